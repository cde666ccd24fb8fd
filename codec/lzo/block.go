package lzo

import (
	"encoding/binary"
	"slices"

	"hcfs/format"
)

// An LZO1X block is a run of instructions. A match copies earlier output and
// is followed by S literals; what a first byte below 16 means depends on how
// many literals came just before it. A length of 0 goes on in the next bytes.
//
//	1LLDDDSS H       5+L bytes from 8H+D+1 back
//	01LDDDSS H       3+L bytes from 8H+D+1 back
//	001LLLLL DS      2+L bytes from D+1 back; DS is 14+2 bits, little-endian
//	0001HLLL DS      2+L bytes from 16384(H+1)+D back; H and D of 0 end the block
//	0000LLLL         after no literals:  3+L literals
//	0000DDSS H       after 1 to 3:       2 bytes from 4H+D+1 back
//	0000DDSS H       after more:         3 bytes from 4H+D+2049 back
const (
	manyLiterals = 4
	endDistance  = 16384
	maxExpansion = 256 // a byte of length adds at most 255 bytes of output
)

// A decoder stands between two instructions.
type decoder struct {
	src      []byte
	dst      []byte // the room for this block's output
	in, out  int
	literals int // just copied, up to manyLiterals
}

// An outcome is why a decoder stopped.
type outcome int

const (
	paused outcome = iota
	finished
	needsRoom
	cutShort
	tooFarBack
)

// Decode appends the output of one raw LZO1X block to dst. It is a codec.Block.
func Decode(dst, src []byte, limit int) ([]byte, error) { return decode(dst, src, limit, false) }

// decode keeps to the plain twin if asked, so that tests can compare the two.
func decode(dst, src []byte, limit int, plain bool) ([]byte, error) {
	start := len(dst)
	limit = max(limit, 0)
	for d := (decoder{src: src}); ; {
		d.dst = dst[start:][:min(cap(dst)-start, limit)]
		var why outcome
		if plain {
			why = d.runPlain()
		} else {
			why = d.run()
		}
		switch why {
		case finished:
			if d.in < len(src) {
				return nil, format.Corruptf(format.NoOffset, "%d bytes follow the end of an LZO block", len(src)-d.in)
			}
			return dst[:start+d.out], nil
		case needsRoom:
			if len(d.dst) == limit {
				return nil, format.Corruptf(format.NoOffset, "LZO block holds more than %d bytes", limit)
			}
			room := min(max(2*len(d.dst), 4*len(src)), limit)
			dst = slices.Grow(dst[:start+d.out], room-d.out)
		case tooFarBack:
			return nil, format.Corruptf(format.NoOffset, "LZO match starts before its block")
		default:
			return nil, format.Corruptf(format.NoOffset, "LZO block is cut short")
		}
	}
}

// runPlain decodes as far as it can.
func (d *decoder) runPlain() outcome { return d.steps(len(d.src)) }

// steps carries out each instruction that starts at or before src[last],
// either whole or not at all.
func (d *decoder) steps(last int) outcome {
	src, dst := d.src, d.dst
	for d.in <= last {
		in, out := d.in, d.out
		if len(src)-in < 3 { // the end marker is still to come
			return cutShort
		}
		op, next := int(src[in]), int(src[in+1])
		in++
		var length, distance, literals int
		switch {
		case in == 1 && op > 17: // with nothing to match yet, these are literals
			literals = op - 17
		case op >= 64:
			length, distance, literals = op>>5+1, next<<3+op>>2&7+1, op&3
			in++
		case op >= 16:
			mask, nearest := 31, 1
			if op < 32 {
				mask, nearest = 7, endDistance+op&8<<11
			}
			length = op & mask
			if length == 0 {
				length, in = longLength(src, in, mask)
			}
			if len(src)-in < 2 {
				return cutShort
			}
			operand := int(binary.LittleEndian.Uint16(src[in:]))
			length, distance, literals = length+2, nearest+operand>>2, operand&3
			in += 2
			if op < 32 && distance == endDistance {
				d.in = in
				return finished
			}
		case d.literals == 0:
			literals = op
			if op == 0 {
				literals, in = longLength(src, in, 15)
			}
			literals += 3
		default:
			far := d.literals / manyLiterals
			length, distance, literals = 2+far, next<<2+op>>2+1+2048*far, op&3
			in++
		}
		switch {
		case literals > len(src)-in:
			return cutShort
		case distance > out:
			return tooFarBack
		case length+literals > len(dst)-out:
			return needsRoom
		}

		if length <= 16 && distance >= length && len(dst)-out >= 16 {
			*(*[16]byte)(dst[out:]) = [16]byte(dst[out-distance:])
		} else {
			for done := 0; done < length; { // an overlapping match doubles as it goes
				done += copy(dst[out+done:out+length], dst[out-distance:out+done])
			}
		}
		out += length
		if literals <= 16 && len(src)-in >= 16 && len(dst)-out >= 16 {
			*(*[16]byte)(dst[out:]) = [16]byte(src[in:])
		} else {
			copy(dst[out:], src[in:in+literals])
		}
		d.in, d.out, d.literals = in+literals, out+literals, min(literals, manyLiterals)
	}
	return paused
}

// longLength reads the rest of a length. If src ends first, end lies past it.
func longLength(src []byte, in, base int) (length, end int) {
	for ; in < len(src); in++ {
		if src[in] != 0 {
			return base + int(src[in]), in + 1
		}
		base += 255
	}
	return base, in + 1
}
