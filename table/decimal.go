package table

import (
	"encoding/binary"
	"math/big"
	"math/bits"

	"hcfs/format"
)

// DecimalSize bounds a decimal's stored bytes and its scale, since a few
// bytes of scale can ask for any number of zeros.
var DecimalSize = format.Limit{Name: "decimal size or scale", Max: 1 << 17}

// maxShortScale is the largest scale that putDecimal takes.
const maxShortScale = 18

// scales returns the scale of slot i as stored, and as it is to be shown.
func (c *Column) scales(t *Type, i int) (stored, shown int) {
	switch {
	case len(c.Scales) == 0 && t.Scale == OwnScale:
		return 0, 0
	case len(c.Scales) == 0:
		return t.Scale, max(t.Scale, 0)
	case t.Scale == OwnScale:
		return int(c.Scales[i]), max(int(c.Scales[i]), 0)
	}
	return int(c.Scales[i]), max(t.Scale, 0)
}

// int128 reads at most 16 bytes of big-endian two's complement.
func int128(b []byte) (hi, lo uint64) {
	if len(b) == 16 {
		return binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])
	}
	if len(b) > 0 && b[0] >= 0x80 {
		hi, lo = ^hi, ^lo
	}
	for _, x := range b {
		hi, lo = hi<<8|lo>>56, lo<<8|uint64(x)
	}
	return hi, lo
}

// unscaled returns slot i's digits if they fit an int64.
func (c *Column) unscaled(i int) (v int64, fits bool) {
	if len(c.Offsets) == 0 {
		return c.Ints[i], true
	}
	b := c.bytesAt(i)
	if len(b) > 16 {
		return 0, false
	}
	hi, lo := int128(b)
	return int64(lo), int64(hi) == int64(lo)>>63
}

func isShortScale(stored, shown int) bool {
	return 0 <= stored && stored <= shown && shown <= maxShortScale
}

// putDecimal takes the scales that isShortScale allows.
func putDecimal(b []byte, v int64, stored, shown int) int {
	n, u := putSign(b, v)
	unit := pow10[stored]
	n += putUint(b[n:], u/unit)
	if shown == 0 {
		return n
	}
	b[n] = '.'
	return n + 1 + putPadded(b[n+1:], u%unit*pow10[shown-stored], shown)
}

// appendDecimal writes a decimal of any width and scale. Places that the type
// has no room for are rounded half away from zero, as Hive does.
func appendDecimal(dst []byte, t *Type, c *Column, i int) ([]byte, error) {
	stored, shown := c.scales(t, i)
	v, fits := c.unscaled(i)
	dst, free := room(dst)
	if fits && isShortScale(stored, shown) {
		return dst[:len(dst)+putDecimal(free, v, stored, shown)], nil
	}
	var wide []byte
	if !fits {
		wide = c.bytesAt(i)
	}
	if err := DecimalSize.Check(format.NoOffset, int64(max(len(wide), stored, -stored, shown))); err != nil {
		return dst, err
	}
	var scratch [maxPut]byte
	var digits []byte
	if fits {
		digits = scratch[:putInt(scratch[:], v)]
	} else {
		digits = wideDigits(scratch[:], wide)
	}
	negative := digits[0] == '-'
	if negative {
		digits = digits[1:]
	}
	if stored > shown {
		digits, stored = roundOff(digits, stored-shown), shown
	}
	if string(digits) == "0" {
		stored = max(stored, 0)
	} else if negative {
		dst = append(dst, '-')
	}
	whole := min(max(len(digits)-stored, 0), len(digits))
	dst = append(dst, digits[:whole]...)
	if whole == 0 {
		dst = append(dst, '0')
	}
	dst = appendZeros(dst, -stored)
	if shown == 0 {
		return dst, nil
	}
	dst = append(appendZeros(append(dst, '.'), stored-len(digits)), digits[whole:]...)
	return appendZeros(dst, shown-max(stored, 0)), nil
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// TwosComplement reads a wide decimal's unscaled value.
func TwosComplement(b []byte) *big.Int {
	v := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return v
}

// wideDigits writes big-endian two's complement in decimal, in b if it fits.
func wideDigits(b, stored []byte) []byte {
	if len(stored) > 16 {
		return TwosComplement(stored).Append(b[:0], 10)
	}
	hi, lo := int128(stored)
	n := 0
	if int64(hi) < 0 {
		var borrow uint64
		lo, borrow = bits.Sub64(0, lo, 0)
		hi, b[0], n = -hi-borrow, '-', 1
	}
	top, rest := bits.Div64(hi, lo, 1e19)
	if top == 0 {
		return b[:n+putUint(b[n:], rest)]
	}
	n += putUint(b[n:], top)
	return b[:n+putPadded(b[n:], rest, 19)]
}

// roundOff drops the last n digits, in place.
func roundOff(digits []byte, n int) []byte {
	kept := len(digits) - n
	if kept < 0 || kept == 0 && digits[0] < '5' {
		return append(digits[:0], '0')
	} else if digits[kept] < '5' {
		return digits[:kept]
	}
	digits[kept] = '0'
	for i := kept - 1; i >= 0; i-- {
		if digits[i] != '9' {
			digits[i]++
			return digits[:kept]
		}
		digits[i] = '0'
	}
	digits[0] = '1'
	return digits[:kept+1]
}
