//go:build !purego

package table

import "golang.org/x/sys/cpu"

// The places of the decimal point that have a layout, as the number of digits before it.
const minPoint, maxPoint = -5, 16

// A floatLayout turns 17 digits into text. Its lower half picks from the first 16, and its upper half from the last 16.
type floatLayout struct {
	shuffle, fill [32]byte
	extra         int // bytes besides the digits
}

var floatLayouts = func() (all [maxPoint - minPoint + 1]floatLayout) {
	const noDigit = 0x80
	for point := minPoint; point <= maxPoint; point++ {
		l, dot := &all[point-minPoint], max(point, 1)
		l.extra = max(2-point, 1)
		for i := range l.fill {
			digit := i - l.extra
			if i < point {
				digit = i
			}
			l.shuffle[i], l.fill[i] = byte(digit-i/16), '0'
			if digit < 0 || i == dot {
				l.shuffle[i] = noDigit
			}
		}
		l.fill[dot] = '.'
	}
	return all
}()

// putFloats is putFloat for each value, each in floatRoom bytes from text[at] on, and sets their spans. It stops
// before a power of two, a tie, or a float whose point has no layout, and returns how many it has done.
func putFloats(text []byte, at int, values []float64, spans []span, kind Kind) int {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 {
		return 0
	}
	return putFloatsAVX2(text, at, values, spans, widthOf(kind), &floatLayouts[0])
}

//go:noescape
func putFloatsAVX2(text []byte, at int, values []float64, spans []span, width *floatWidth, layouts *floatLayout) int
