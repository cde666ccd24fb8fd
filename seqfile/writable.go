package seqfile

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A writable is a Java class of keys or values: how it is stored, and how it prints.
type writable uint8

const (
	unknown writable = iota // prints as hex
	nullWritable
	booleanWritable
	byteWritable
	shortWritable
	intWritable
	longWritable
	vintWritable
	floatWritable
	doubleWritable
	md5Hash
	text
	utf8
	bytesWritable
	rawBytes // a BytesWritable that prints as it is stored
	mapWritable
)

var fixedSize = [...]int{booleanWritable: 1, byteWritable: 1, shortWritable: 2, intWritable: 4, longWritable: 8, floatWritable: 4, doubleWritable: 8, md5Hash: 16}

func writableOf(class string) writable {
	const hadoop, hive = "org.apache.hadoop.io.", "org.apache.hadoop.hive.serde2.io."
	switch class {
	case hive + "ByteWritable", hive + "ShortWritable", hive + "DoubleWritable":
		class = class[len(hive):]
	default:
		var standard bool
		class, standard = strings.CutPrefix(class, hadoop)
		if !standard {
			return unknown
		}
	}
	switch class {
	case "NullWritable":
		return nullWritable
	case "BooleanWritable":
		return booleanWritable
	case "ByteWritable":
		return byteWritable
	case "ShortWritable":
		return shortWritable
	case "IntWritable":
		return intWritable
	case "LongWritable":
		return longWritable
	case "VIntWritable", "VLongWritable":
		return vintWritable
	case "FloatWritable":
		return floatWritable
	case "DoubleWritable":
		return doubleWritable
	case "MD5Hash":
		return md5Hash
	case "Text":
		return text
	case "UTF8":
		return utf8
	case "BytesWritable":
		return bytesWritable
	case "MapWritable", "SortedMapWritable":
		return mapWritable
	}
	return unknown
}

// cut takes a value from the front of b, and returns it without its length.
// An unknown class, or a map, is taken to fill b.
func (w writable) cut(b []byte) (body, rest []byte, ok bool) {
	var size int
	switch w {
	case unknown, mapWritable:
		return b, nil, true
	case text:
		return cutString(b)
	case vintWritable:
		if len(b) == 0 {
			return nil, nil, false
		}
		size = vintSize(b[0])
	case utf8:
		if len(b) < 2 {
			return nil, nil, false
		}
		size, b = int(binary.BigEndian.Uint16(b)), b[2:]
	case bytesWritable, rawBytes:
		if len(b) < 4 {
			return nil, nil, false
		}
		size, b = int(int32At(b, 0)), b[4:]
	default:
		size = fixedSize[w]
	}
	if size < 0 || size > len(b) {
		return nil, nil, false
	}
	return b[:size], b[size:], true
}

// whole returns the body of the one value that must fill b.
func (w writable) whole(b []byte) (body []byte, ok bool) {
	body, rest, ok := w.cut(b)
	return body, ok && len(rest) == 0
}

// appendWhole appends the text of the one value that must fill b.
func (w writable) appendWhole(dst, b []byte) ([]byte, bool) {
	if w == mapWritable {
		return appendWholeMap(dst, b)
	}
	body, ok := w.whole(b)
	if !ok {
		return dst, false
	}
	return w.appendBody(dst, body), true
}

func (w writable) appendBody(dst, body []byte) []byte {
	switch w {
	case text, utf8, rawBytes:
		return append(dst, body...)
	case nullWritable:
		return append(dst, "(null)"...)
	case booleanWritable:
		return strconv.AppendBool(dst, w.integer(body) == 1)
	case byteWritable, shortWritable, intWritable, longWritable, vintWritable:
		return strconv.AppendInt(dst, w.integer(body), 10)
	case floatWritable, doubleWritable:
		return appendJavaFloat(dst, float(body), 8*len(body))
	case md5Hash:
		return hex.AppendEncode(dst, body)
	}
	return appendSpacedHex(dst, body)
}

// integer is the value of a boolean's or an integer's body.
func (w writable) integer(body []byte) (v int64) {
	switch w {
	case booleanWritable:
		v = int64(min(body[0], 1))
	case byteWritable:
		v = int64(int8(body[0]))
	case shortWritable:
		v = int64(int16(binary.BigEndian.Uint16(body)))
	case intWritable:
		v = int32At(body, 0)
	case longWritable:
		v = int64(binary.BigEndian.Uint64(body))
	default:
		v, _ = vint(body)
	}
	return v
}

func float(body []byte) float64 {
	if len(body) == 4 {
		return float64(math.Float32frombits(binary.BigEndian.Uint32(body)))
	}
	return math.Float64frombits(binary.BigEndian.Uint64(body))
}

func appendSpacedHex(dst, b []byte) []byte {
	const digits = "0123456789abcdef"
	if len(b) == 0 {
		return dst
	}
	// Each byte is one four-byte store, whose last byte the next store covers.
	dst = slices.Grow(dst, 3*len(b)+1)
	room := dst[len(dst):cap(dst)]
	for i, c := range b {
		binary.LittleEndian.PutUint32(room[3*i:], uint32(digits[c>>4])|uint32(digits[c&15])<<8|' '<<16)
	}
	return dst[:len(dst)+3*len(b)-1]
}
