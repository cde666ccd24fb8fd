package table

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// The put functions write at the start of b and return the text's length. They
// store whole words, so b needs room for maxPut bytes however short the text is.
const maxPut = 64

const asciiZeros = 0x3030303030303030

var pow10 = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9,
	1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// room returns dst with room for a put, and that room.
func room(dst []byte) (grown, free []byte) {
	dst = slices.Grow(dst, maxPut)
	return dst, dst[len(dst) : len(dst)+maxPut]
}

// eightDigits returns the digits of u < 1e8, one a byte and the first lowest.
// It divides the lanes of one word together: by 10,000, by 100, then by 10.
func eightDigits(u uint32) uint64 {
	x := uint64(u/1e4) | uint64(u%1e4)<<32
	q := x * 10486 >> 20 & 0x7f_0000007f
	return splitPairs(q | (x-100*q)<<16)
}

// splitPairs turns each 16-bit lane, which is below 100, into its two digits.
func splitPairs(x uint64) uint64 {
	q := x * 103 >> 10 & 0x000f_000f_000f_000f
	return q | (x-10*q)<<8
}

// putShort writes the result of eightDigits without its leading zeros.
func putShort(b []byte, digits uint64) int {
	skip := bits.TrailingZeros64(digits|1<<56) & 56
	binary.LittleEndian.PutUint64(b, (digits|asciiZeros)>>skip)
	return 8 - skip>>3
}

func putUint(b []byte, u uint64) int {
	if u < 1e8 {
		return putShort(b, eightDigits(uint32(u)))
	}
	n := putUint(b, u/1e8)
	binary.LittleEndian.PutUint64(b[n:], eightDigits(uint32(u%1e8))|asciiZeros)
	return n + 8
}

// putSign writes v's sign, if any, and returns its magnitude too.
func putSign(b []byte, v int64) (int, uint64) {
	b[0] = '-'
	negative := v >> 63
	return int(negative & 1), uint64(v ^ negative - negative)
}

func putInt(b []byte, v int64) int {
	n, u := putSign(b, v)
	return n + putUint(b[n:], u)
}

// AppendInt is strconv.AppendInt in base 10, but quicker.
func AppendInt(dst []byte, v int64) []byte {
	dst, free := room(dst)
	return dst[:len(dst)+putInt(free, v)]
}

// putPadded writes exactly width digits of u, which has no more.
func putPadded(b []byte, u uint64, width int) int {
	if width <= 8 {
		binary.LittleEndian.PutUint64(b, (eightDigits(uint32(u))|asciiZeros)>>(uint(64-8*width)&63))
		return width
	}
	n := putPadded(b, u/1e8, width-8)
	binary.LittleEndian.PutUint64(b[n:], eightDigits(uint32(u%1e8))|asciiZeros)
	return width
}

// putFraction writes eight decimal places without their trailing zeros.
func putFraction(b []byte, u uint32) int {
	digits := eightDigits(u)
	binary.LittleEndian.PutUint64(b, digits|asciiZeros)
	return (bits.Len64(digits) + 7) >> 3
}
