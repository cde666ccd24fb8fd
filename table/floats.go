package table

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"sync"
)

// A float is c·2^q, and any decimal less than half a step from it reads back as that float. Scaled by
// the right power of ten, a step is between 1 and 10. So at most one multiple of ten lies in reach, and
// that is the shortest form. If there is none, the nearest integer is. One product with 128 bits of the
// power settles all but exact ties, which are left to strconv. (This is Giulietti's Schubfach, with a way out.)

const (
	minPower, maxPower = -292, 324

	doubt = 8 // how far a fraction in shortest may be off, in its last bits
)

// A floatWidth says how to take a float64 apart that holds a float of this width.
type floatWidth struct {
	bits                 int
	minBiased, exponents int // the float64's exponent fields that stand for normal numbers
	minQ                 int
	unusedBits           int    // of 64, below c
	digits               int    // that shortest gives at most
	scale                uint64 // brings those to 17
}

var (
	singleWidth = floatWidth{bits: 32, minBiased: 1023 - 126, exponents: 254, minQ: -149, unusedBits: 40, digits: 9, scale: 1e8}
	doubleWidth = floatWidth{bits: 64, minBiased: 1, exponents: 2046, minQ: -1074, unusedBits: 11, digits: 17, scale: 1}
)

// widthOf also makes sure that the powers are there.
func widthOf(kind Kind) *floatWidth {
	makePowers.Do(fillPowers)
	if kind == Float32 {
		return &singleWidth
	}
	return &doubleWidth
}

var (
	powers     [maxPower - minPower + 1]struct{ hi, lo uint64 } // the leading bits of each power of ten
	makePowers sync.Once
)

func fillPowers() {
	set := func(power int, n *big.Int) {
		var top [16]byte
		new(big.Int).Rsh(n, uint(n.BitLen()-128)).FillBytes(top[:])
		powers[power-minPower].hi, powers[power-minPower].lo = binary.BigEndian.Uint64(top[:]), binary.BigEndian.Uint64(top[8:])
	}
	const spareBits = 1200
	ten := big.NewInt(10)
	for power, n := 0, new(big.Int).Lsh(big.NewInt(1), spareBits); power <= maxPower; power++ {
		set(power, n)
		n.Mul(n, ten)
	}
	for power, n := 0, new(big.Int).Lsh(big.NewInt(1), spareBits); power >= minPower; power-- {
		set(power, n)
		n.Quo(n, ten)
	}
}

// shortest returns the digits and the exponent of c·2^q, with trailing zeros. Below a power of two, the step is half as long.
func shortest(c uint64, q int, isPowerOfTwo bool) (digits uint64, exponent int, ok bool) {
	exponent = q * 315653 >> 20             // log10(2^q), rounded down
	shift := q + (-exponent*217707)>>16 + 1 // with log2 of the power; it is 1 to 4
	power := &powers[-exponent-minPower]
	c <<= shift & 63
	below, _ := bits.Mul64(c, power.lo)
	whole, fraction := bits.Mul64(c, power.hi)
	fraction, carry := bits.Add64(fraction, below, 0)
	whole += carry

	// These have 60 bits after the point.
	const ten = 10 << 60
	tens := whole / 10 * 10
	past := (whole-tens)<<60 | fraction>>4
	reachUp := power.hi >> ((5 - shift) & 63)
	reachDown := reachUp
	if isPowerOfTwo {
		reachDown /= 2
		if past >= reachDown && past+reachUp <= ten {
			return 0, 0, false
		}
	}
	if past-reachDown+doubt < 2*doubt || past+reachUp-ten+doubt < 2*doubt || fraction-1<<63+doubt < 2*doubt {
		return 0, 0, false
	}
	digits = whole + fraction>>63
	if past < reachDown {
		digits = tens
	}
	if past+reachUp > ten {
		digits = tens + 10
	}
	return digits, exponent, true
}

func isFinite(x float64) bool { return x-x == 0 }

// putFloat writes the shortest digits that read back as x at the kind's width.
func putFloat(text []byte, x float64, kind Kind) int {
	width, word := widthOf(kind), math.Float64bits(x)
	above := int(word>>52&0x7ff) - width.minBiased
	if above < 0 || above >= width.exponents {
		return putRareFloat(text, x, width.bits)
	}
	digits, exponent, ok := shortest((word<<11|1<<63)>>(width.unusedBits&63), width.minQ+above, word<<12 == 0)
	if !ok {
		return putRareFloat(text, x, width.bits)
	}
	digits *= width.scale
	point := exponent + width.digits // how many digits come before it
	for digits < 1e16 {
		digits, point = digits*10, point-1
	}
	text[0] = '-'
	sign := int(word >> 63)
	b := (*[maxPut - 1]byte)(text[sign:])
	upper := uint32(digits / 1e8)
	first, high, low := upper/1e8, eightDigits(upper%1e8), eightDigits(uint32(digits%1e8))
	count := 1 + (bits.Len64(high)+7)>>3
	if low != 0 {
		count = 9 + (bits.Len64(low)+7)>>3
	}
	high, low = high|asciiZeros, low|asciiZeros
	if point < -5 || point > 8 {
		b[0] = '0' + byte(first)
		binary.LittleEndian.PutUint64(b[1:], high)
		binary.LittleEndian.PutUint64(b[9:], low)
		return sign + placeFarPoint(b[:], count, point)
	}
	// Whether a number is below 1 is hard to predict, so both kinds take the same steps.
	start := (2 - point) & ((point - 1) >> 63) & 7
	gap, before := max(start, 1), max(point-1, 0)&7
	binary.LittleEndian.PutUint64(b[:], asciiZeros)
	b[start] = '0' + byte(first)
	binary.LittleEndian.PutUint64(b[start+1:], high)
	binary.LittleEndian.PutUint64(b[gap+1+before:], high>>(8*before))
	binary.LittleEndian.PutUint64(b[gap+9:], low)
	b[before+1] = '.'
	return sign + gap + max(count, point+1)
}

// placeFarPoint lays out the 17 digits that b starts with, of which count matter.
func placeFarPoint(b []byte, count, point int) int {
	const maxPositional = 21
	if point > 0 && point <= maxPositional {
		copy(b[17:], "00000")
		end := max(count, point+1)
		copy(b[point+1:], b[point:end])
		b[point] = '.'
		return end + 1
	}
	end := 1
	if count > 1 {
		end = 2 + copy(b[2:], b[1:count])
		b[1] = '.'
	}
	end += copy(b[end:], "e+")
	if point < 0 {
		b[end-1] = '-'
	}
	return end + putUint(b[end:], uint64(max(point-1, 1-point)))
}

// putRareFloat writes any float, but slowly.
func putRareFloat(b []byte, x float64, width int) int {
	switch {
	case x != x:
		return copy(b, "NaN")
	case math.IsInf(x, 1):
		return copy(b, "Infinity")
	case math.IsInf(x, -1):
		return copy(b, "-Infinity")
	case x == 0 && !math.Signbit(x):
		return copy(b, "0.0")
	}
	small, large := 1e-6, 1e21
	if width == 32 {
		small, large = float64(float32(small)), float64(float32(large))
	}
	if size := math.Abs(x); size != 0 && size < small || size >= large {
		end := len(strconv.AppendFloat(b[:0], x, 'e', -1, width))
		if string(b[end-4:end-1]) == "e-0" {
			b[end-2] = b[end-1]
			end--
		}
		return end
	}
	end := len(strconv.AppendFloat(b[:0], x, 'f', -1, width))
	if x == math.Trunc(x) {
		end += copy(b[end:], ".0")
	}
	return end
}
