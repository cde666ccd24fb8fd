package orc

import "google.golang.org/protobuf/encoding/protowire"

// A message walks the fields of an encoded protocol buffer, without allocating.
type message struct {
	rest []byte
	bad  bool // the walk ended at bytes that are no field

	num   protowire.Number
	kind  protowire.Type
	value uint64 // of a numeric field
	bytes []byte // of a string or a nested message
}

func (m *message) next() bool {
	if len(m.rest) == 0 {
		return false
	}
	var tag, n int
	m.value, m.bytes = 0, nil
	m.num, m.kind, tag = protowire.ConsumeTag(m.rest)
	if tag < 0 {
		return m.fail()
	}
	body := m.rest[tag:]
	switch m.kind {
	case protowire.VarintType:
		m.value, n = protowire.ConsumeVarint(body)
	case protowire.Fixed64Type:
		m.value, n = protowire.ConsumeFixed64(body)
	case protowire.BytesType:
		m.bytes, n = protowire.ConsumeBytes(body)
	case protowire.Fixed32Type:
		_, n = protowire.ConsumeFixed32(body)
	default:
		n = -1
	}
	if n < 0 {
		return m.fail()
	}
	m.rest = body[n:]
	return true
}

func (m *message) fail() bool {
	m.rest, m.bad = nil, true
	return false
}

// appendValues appends the numbers of a repeated field, packed or not.
func (m *message) appendValues(dst []uint64) []uint64 {
	if m.kind == protowire.VarintType {
		return append(dst, m.value)
	}
	for packed := m.bytes; len(packed) > 0; {
		v, n := protowire.ConsumeVarint(packed)
		if n < 0 {
			m.fail()
			break
		}
		dst, packed = append(dst, v), packed[n:]
	}
	return dst
}

// numbers stores the numeric fields 1, 2, ... of the nested message in dst.
func (m *message) numbers(dst []uint64) {
	inner := message{rest: m.bytes}
	for inner.next() {
		if int(inner.num) <= len(dst) {
			dst[inner.num-1] = inner.value
		}
	}
	if inner.bad {
		m.fail()
	}
}

// repeated returns every nested message with the given number, or nil if data is malformed.
func repeated(data []byte, num protowire.Number) [][]byte {
	var all [][]byte
	m := message{rest: data}
	for m.next() {
		if m.num == num {
			all = append(all, m.bytes)
		}
	}
	if m.bad {
		return nil
	}
	return all
}

// lookup returns the i'th field with the given number.
func lookup(data []byte, num protowire.Number, i int) (m message, found bool) {
	for m.rest = data; m.next(); {
		if m.num == num {
			i--
			if i < 0 {
				return m, true
			}
		}
	}
	return message{}, false
}
