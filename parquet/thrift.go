package parquet

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"

	"hcfs/format"
)

// The types of Thrift's compact protocol. tNone also means that no value is due.
const (
	tNone = iota
	tTrue
	tFalse
	tByte
	tI16
	tI32
	tI64
	tDouble
	tBinary
	tList
	tSet
	tMap
	tStruct
	tUUID
)

// A thrift reads the compact protocol without allocating. Ranging over fields
// or items makes each value due in turn; one that the loop does not read is
// skipped. After a failure every value is zero and every loop ends.
type thrift struct {
	b     []byte
	pos   int
	due   byte
	depth int64
	bad   bool
	short bool // the failure was the end of b
}

// newThrift returns a reader of the struct that b starts with.
func newThrift(b []byte) thrift { return thrift{b: b, due: tStruct} }

func (t *thrift) fail() { t.bad, t.pos = true, len(t.b) }

func (t *thrift) take(n uint64) []byte {
	if n > uint64(len(t.b)-t.pos) {
		t.short = t.short || !t.bad
		t.fail()
		return nil
	}
	t.pos += int(n)
	return t.b[t.pos-int(n) : t.pos]
}

func (t *thrift) byte() byte {
	if b := t.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (t *thrift) uvarint() uint64 {
	v, n := binary.Uvarint(t.b[t.pos:])
	if n <= 0 {
		t.short = t.short || n == 0 && !t.bad
		t.fail()
		return 0
	}
	t.pos += n
	return v
}

// expect consumes the due type, which has to lie between lo and hi.
func (t *thrift) expect(lo, hi byte) bool {
	if t.due < lo || t.due > hi {
		t.fail()
	}
	t.due = tNone
	return !t.bad
}

func (t *thrift) int() int64 {
	t.expect(tI16, tI64)
	return protowire.DecodeZigZag(t.uvarint())
}

func (t *thrift) int8() int8 {
	t.expect(tByte, tByte)
	return int8(t.byte())
}

func (t *thrift) bool() bool {
	v := t.due == tTrue
	return t.expect(tTrue, tFalse) && v
}

func (t *thrift) bytes() []byte {
	t.expect(tBinary, tBinary)
	return t.take(t.uvarint())
}

// raw returns the due value's encoding, to be parsed if it is ever needed.
func (t *thrift) raw() []byte {
	start := t.pos
	t.skip()
	return t.b[start:t.pos]
}

func (t *thrift) enter() {
	t.depth++
	if t.depth > format.SchemaDepth.Max {
		t.fail()
	}
}

// fields yields the ids of the due struct's fields.
func (t *thrift) fields(yield func(id int) bool) {
	t.expect(tStruct, tStruct)
	t.enter()
	for id := 0; ; {
		head := t.byte()
		if head == 0 {
			break
		}
		id += int(head >> 4)
		if head>>4 == 0 {
			id = int(protowire.DecodeZigZag(t.uvarint()))
		}
		t.due = head & 15
		if !yield(id) {
			return
		}
		t.skip()
	}
	t.depth--
}

// items yields the length of the due list, once for each of its items.
func (t *thrift) items(yield func(length int) bool) {
	t.expect(tList, tSet)
	t.enter()
	head := t.byte()
	n := uint64(head >> 4)
	if n == 15 {
		n = t.uvarint()
	}
	if n > uint64(len(t.b)-t.pos) {
		t.take(n)
	}
	for i := uint64(0); i < n && !t.bad; i++ {
		t.item(head & 15)
		if !yield(int(n)) {
			return
		}
		t.skip()
	}
	t.depth--
}

// item makes a container's next value due. Only there does a boolean take a byte.
func (t *thrift) item(typ byte) {
	t.due = typ
	switch typ {
	case tNone:
		t.fail()
	case tTrue, tFalse:
		t.due = tFalse
		if t.byte() == 1 {
			t.due = tTrue
		}
	}
}

func (t *thrift) skip() {
	switch t.due {
	case tNone, tTrue, tFalse:
	case tByte:
		t.take(1)
	case tI16, tI32, tI64:
		t.uvarint()
	case tDouble:
		t.take(8)
	case tUUID:
		t.take(16)
	case tBinary:
		t.bytes()
	case tList, tSet:
		t.items(ignore)
	case tStruct:
		t.fields(ignore)
	case tMap:
		t.skipMap()
	default:
		t.fail()
	}
	t.due = tNone
}

func ignore(int) bool { return true }

func (t *thrift) skipMap() {
	t.enter()
	if n := t.uvarint(); n > 0 {
		for types := t.byte(); n > 0 && !t.bad; n-- {
			t.item(types >> 4)
			t.skip()
			t.item(types & 15)
			t.skip()
		}
	}
	t.depth--
}
