package avro

import (
	"encoding/binary"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"

	"hcfs/format"
	"hcfs/table"
)

// A decoder reads one block's plain bytes. Its first error sticks, and moves it
// to their end, where every read gives zero: so only loops need to look for one.
type decoder struct {
	data   []byte
	at     int
	srcOff int64 // of the block
	hybrid *table.HybridCalendar
	err    error

	depth  int
	values int // met in this batch
	empty  int // met in this block, in records and items that took no bytes
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err, d.at = err, len(d.data)
	}
}

func (d *decoder) corrupt(cause string, n ...int64) {
	if d.err != nil {
		return
	}
	args := make([]any, len(n))
	for i := range n {
		args[i] = n[i]
	}
	d.fail(format.Corruptf(d.srcOff, cause, args...))
}

func (d *decoder) check(limit format.Limit, n int64) {
	if n > limit.Max {
		d.fail(limit.Check(d.srcOff, n))
	}
}

// long decodes up to eight bytes at once, with no branch on their number.
func (d *decoder) long() int64 {
	rest := d.data[d.at:]
	if len(rest) >= 8 {
		word := binary.LittleEndian.Uint64(rest)
		if word&0x80 == 0 {
			d.at++
			return protowire.DecodeZigZag(word & 0x7f)
		}
		if stops := ^word & 0x8080808080808080; stops != 0 {
			d.at += bits.TrailingZeros64(stops)/8 + 1
			word &= stops ^ (stops - 1)
			word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
			word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
			return protowire.DecodeZigZag(word&0x0fffffff | word>>32<<28)
		}
	}
	v, size := binary.Varint(rest)
	if size <= 0 {
		d.corrupt("a number is too long, or runs past its block")
		return 0
	}
	d.at += size
	return v
}

func (d *decoder) int() int64 {
	v := d.long()
	if v != int64(int32(v)) {
		d.corrupt("the int %d has more than 32 bits", v)
		return 0
	}
	return v
}

// index reads a union's tag or an enum's symbol.
func (d *decoder) index(count int64) int64 {
	if rest := d.data[d.at:]; len(rest) > 0 && rest[0]&0x81 == 0 && int64(rest[0]>>1) < count {
		d.at++
		return int64(rest[0] >> 1)
	}
	v := d.long()
	if uint64(v) >= uint64(count) {
		d.corrupt("a union or enum of %d has no member %d", count, v)
		return 0
	}
	return v
}

// take returns nil if there are not n bytes.
func (d *decoder) take(n int64) []byte {
	rest := d.data[d.at:]
	if uint64(n) > uint64(len(rest)) {
		d.corrupt("a value of %d bytes does not fit its block", n)
		return nil
	}
	d.at += int(n)
	return rest[:n]
}

func (d *decoder) bytes() []byte {
	// Most lengths are one byte, with neither a sign nor more to come.
	if rest := d.data[d.at:]; len(rest) > 0 && rest[0]&0x81 == 0 {
		if end := 1 + int(rest[0]>>1); end <= len(rest) {
			d.at += end
			return rest[1:end]
		}
	}
	return d.take(d.long())
}

// items reads the count that starts each run of an array's or a map's items, 0
// after the last. A writer may give the run's size too; otherwise that is -1.
func (d *decoder) items() (count, size int64) {
	count = d.long()
	if count >= 0 {
		return count, -1
	}
	count, size = -count, d.long()
	if count < 0 || size < 0 {
		d.corrupt("an array or map claims %d items in %d bytes", count, size)
		return 0, -1
	}
	return count, size
}
