package seqfile

import (
	"bytes"
	"math"
	"strconv"
)

// appendJavaFloat writes v as Float.toString and Double.toString do from Java 19 on.
func appendJavaFloat(dst []byte, v float64, bits int) []byte {
	start := len(dst)
	switch abs := math.Abs(v); {
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case abs == 0 || abs >= 1e-3 && abs < 1e7:
		dst = strconv.AppendFloat(dst, v, 'f', -1, bits)
		if v == math.Trunc(v) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, v, 'E', -1, bits)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		// Java takes the nearest of the decimals with two digits: 4.9E-324, not 5.0E-324.
		dst = strconv.AppendFloat(dst[:start], v, 'E', 1, bits)
	}
	// Go signs the exponent, and pads it to two digits.
	sign := bytes.LastIndexByte(dst, 'E') + 1
	digits := bytes.TrimPrefix(dst[sign+1:], []byte("0"))
	if dst[sign] == '-' {
		sign++
	}
	return append(dst[:sign], digits...)
}
