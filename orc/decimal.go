package orc

import (
	"encoding/binary"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"

	"hcfs/table"
)

const (
	maxPrecision = 38
	maxScale     = 2 * maxPrecision // of one value
	wideBytes    = 16
)

var powersOfTen = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// An int128 is in two's complement.
type int128 struct{ hi, lo int64 }

func widen(v int64) int128 { return int128{v >> 63, v} }

func (v int128) narrow() bool { return v.hi == v.lo>>63 }

func (v int128) negate() int128 {
	lo, borrow := bits.Sub64(0, uint64(v.lo), 0)
	return int128{-v.hi - int64(borrow), int64(lo)}
}

// shift multiplies by a power of ten. Dropped digits round half away from zero, as in Hive.
func (v int128) shift(digits int) (_ int128, fits bool) {
	negative := v.hi < 0
	if negative {
		v = v.negate()
	}
	hi, lo := uint64(v.hi), uint64(v.lo)
	for digits > 0 {
		step := min(digits, len(powersOfTen)-1)
		var over, middle, carry uint64
		over, hi = bits.Mul64(hi, powersOfTen[step])
		middle, lo = bits.Mul64(lo, powersOfTen[step])
		hi, carry = bits.Add64(hi, middle, 0)
		if over|carry|hi>>63 != 0 {
			return v, false
		}
		digits -= step
	}
	var dropped uint64
	for ; digits < 0; digits++ {
		lo, dropped = bits.Div64(hi%10, lo, 10)
		hi /= 10
	}
	lo, carry := bits.Add64(lo, dropped/5, 0)
	v = (int128{int64(hi + carry), int64(lo)})
	if negative {
		v = v.negate()
	}
	return v, true
}

// decimal reads a zigzag varint of up to 128 bits.
func (s *stream) decimal() int128 {
	if v, n := binary.Uvarint(s.buf); n > 0 {
		s.buf = s.buf[n:]
		return widen(protowire.DecodeZigZag(v))
	}
	var hi, lo uint64
	for shift := 0; shift < 128; shift += 7 {
		b := s.byte()
		digit := uint64(b & 0x7f)
		if shift < 64 {
			lo, hi = lo|digit<<shift, digit>>(64-shift)
		} else if shift+bits.Len64(digit) > 128 {
			break
		} else {
			hi |= digit << (shift - 64)
		}
		if b < 0x80 {
			sign := -(lo & 1)
			return int128{int64(hi>>1 ^ sign), int64((lo>>1 | hi<<63) ^ sign)}
		}
	}
	s.fail("an ORC decimal has more than 128 bits")
	return int128{}
}

// readDecimals brings each value from its own scale to the type's. A batch is
// in Ints if all its values fit there.
func (c *column) readDecimals(s slots, out *table.Column) error {
	// Each value's high half takes the place of its scale.
	lows, highs := resize(&c.ints, s.n), resize(&c.cur.scratch, s.n)
	if err := c.extra.read(highs[:s.dense]); err != nil {
		return err
	}
	if c.Scale == table.OwnScale {
		out.Scales = resize(&c.small, s.n)
	}
	narrow := true
	for i, scale := range highs[:s.dense] {
		v, want := c.data.decimal(), int64(c.Scale)
		if want == table.OwnScale {
			want = min(max(scale, 0), maxScale)
			out.Scales[i] = int32(want)
		}
		if scale != want {
			fits := -maxScale <= scale && scale <= maxScale
			if fits {
				v, fits = v.shift(int(want - scale))
			}
			if !fits {
				c.data.fail("an ORC decimal of scale %d does not fit its type", scale)
			}
		}
		lows[i], highs[i], narrow = v.lo, v.hi, narrow && v.narrow()
	}
	if out.Scales != nil {
		spread(out.Scales, s)
	}
	spread(lows, s)
	if narrow {
		out.Ints = lows
		return c.data.err
	}
	out.Offsets, out.Bytes = resize(&c.offsets, s.n+1), resize(&c.bytes, wideBytes*s.n)
	out.Offsets[0] = 0
	for i, hi := range spread(highs, s) {
		binary.BigEndian.PutUint64(out.Bytes[wideBytes*i:], uint64(hi))
		binary.BigEndian.PutUint64(out.Bytes[wideBytes*i+8:], uint64(lows[i]))
		out.Offsets[i+1] = uint32(wideBytes * (i + 1))
	}
	return c.data.err
}
