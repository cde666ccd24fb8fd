package snappy

import "encoding/binary"

// A tag's low two bits say what follows it.
const (
	tagLiteral = iota
	tagCopy1
	tagCopy2
	tagCopy4

	longLiteral = 60 // from here up, the length is in the next bytes
)

// decodeTags fills dst exactly from src, a block after its stated length.
func decodeTags(dst, src []byte) bool {
	for in, out := 0, 0; ; {
		in, out = fastLoop(dst, src, in, out)
		if in == len(src) {
			return out == len(dst)
		}
		var ok bool
		in, out, ok = step(dst, src, in, out)
		if !ok {
			return false
		}
	}
}

// step decodes any one tag, with every check.
func step(dst, src []byte, in, out int) (nextIn, nextOut int, ok bool) {
	tag := src[in]
	kind, length := tag&3, int(tag>>2)+1
	extra := [...]int{tagLiteral: max(length-longLiteral, 0), tagCopy1: 1, tagCopy2: 2, tagCopy4: 4}[kind]
	in++
	if extra > len(src)-in {
		return 0, 0, false
	}
	var word [4]byte
	copy(word[:], src[in:in+extra])
	number := int(binary.LittleEndian.Uint32(word[:]))
	switch in += extra; {
	case kind == tagCopy1:
		length, number = 4+int(tag>>2&7), number|int(tag>>5)<<8
	case kind == tagLiteral && extra > 0:
		length = number + 1
	}
	if length > len(dst)-out {
		return 0, 0, false
	}
	if kind == tagLiteral {
		return in + length, out + length, length <= len(src)-in && copy(dst[out:], src[in:in+length]) == length
	}
	if number == 0 || number > out {
		return 0, 0, false
	}
	// A copy may overlap its own output, which then repeats.
	for from, end := out-number, out+length; out < end; {
		out += copy(dst[out:end], dst[from:out])
	}
	return in, out, true
}

// margin is how far the fast loop's wide moves may reach past a tag, in both buffers.
const margin = 128

// fastLoopPlain decodes short tags while both buffers have room, and stops at any other.
func fastLoopPlain(dst, src []byte, in, out int) (nextIn, nextOut int) {
	const word = 16
	for in+margin < len(src) && out+margin < len(dst) {
		tag := int(src[in])
		length, size, distance := tag>>2+1, 3, int(binary.LittleEndian.Uint16(src[in+1:]))
		var from []byte
		switch tag & 3 {
		case tagLiteral:
			from, size = src[in+1:], 1+length
		case tagCopy1:
			length, size, distance = 4+tag>>2&7, 2, distance&0xff|tag>>5<<8
			fallthrough
		case tagCopy2:
			if length <= distance && distance <= out {
				from = dst[out-distance:]
			}
		}
		switch {
		case from == nil || size > 1+longLiteral:
			return in, out
		case length <= word:
			*(*[word]byte)(dst[out:]) = [word]byte(from)
		default:
			copy(dst[out:], from[:length])
		}
		in, out = in+size, out+length
	}
	return in, out
}
