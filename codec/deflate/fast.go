package deflate

import "encoding/binary"

// The fast loops check their buffers once for each entry, and so keep clear of the ends.
const (
	srcMargin = 16
	outMargin = 1 + maxMatch + 64 // a literal, a match, and what a wide copy spills
)

// decodeFastGo decodes until it comes near the end of a buffer, or to a symbol
// that is neither a literal nor a good match, which it leaves unread.
func (f *inflater) decodeFastGo() {
	src, out, t := f.src, f.out, f.tables
	pos, n := f.pos, f.n
	for pos>>3+srcMargin <= len(src) && n+outMargin <= len(out) {
		in := binary.LittleEndian.Uint64(src[pos>>3:]) >> (pos & 7)
		e := t.litEntry(in)
		binary.LittleEndian.PutUint16(out[n:], uint16(e.value()))
		if e&noMatch != 0 {
			pos, n = pos+int(e.bits()), n+e.literals()
			// There are bits enough for more literals, without the wait for another load.
			in >>= e.bits()
			e = t.lit[in%(1<<litBits)]
			if e&noMatch != 0 {
				binary.LittleEndian.PutUint16(out[n:], uint16(e.value()))
				pos, n = pos+int(e.bits()), n+e.literals()
			}
			continue
		}
		length, at := e.length(in), n+e.literals()
		in >>= e.bits()
		d := t.distEntry(in)
		dist := d.distance(in)
		if (e|d)&special != 0 || dist > at-f.floor {
			break
		}
		if length <= min(dist, 32) {
			copy32(out, at, dist)
		} else {
			copyMatch(out, at, dist, length)
		}
		pos, n = pos+int(e.bits()+d.bits()), at+length
	}
	f.pos, f.n = pos, n
}

// copy32 serves any match that is no longer than 32 bytes and than its distance.
func copy32(out []byte, n, dist int) {
	from, to := (*[32]byte)(out[n-dist:]), (*[32]byte)(out[n:])
	low, high := [16]byte(from[:]), [16]byte(from[16:])
	*(*[16]byte)(to[:]), *(*[16]byte)(to[16:]) = low, high
}
