package parquet

import (
	"encoding/binary"
	"slices"

	"hcfs/format"
	"hcfs/table"
)

// extendOffsets adds n slots to a column of byte arrays, and returns their ends to be set.
func extendOffsets(col *table.Column, n int) []uint32 {
	if len(col.Offsets) == 0 {
		col.Offsets = append(col.Offsets, 0)
	}
	return extend(&col.Offsets, n)
}

// copyPadded copies n bytes between slices that both have padding to spare.
// Most strings are short, and two fixed moves cost less than a call.
func copyPadded(dst, src []byte, n int) {
	if n > padding {
		copy(dst, src[:n])
		return
	}
	d, s := (*[padding]byte)(dst), (*[padding]byte)(src)
	*(*[16]byte)(d[:16]) = [16]byte(s[:16])
	*(*[16]byte)(d[16:]) = [16]byte(s[16:])
}

func (v *values) readByteArrays(data []byte, col *table.Column, n int) bool {
	pos, end := v.pos, v.end
	if 4*n > end-pos {
		return false
	}
	ends := extendOffsets(col, n)
	out, used := col.Bytes[:cap(col.Bytes)], len(col.Bytes)
	for i := range ends {
		size := int(binary.LittleEndian.Uint32(data[pos:]))
		pos += 4
		if size > end-pos {
			return false
		}
		if size+padding > len(out)-used {
			out = slices.Grow(out[:used], size+padding)
			out = out[:cap(out)]
		}
		copyPadded(out[used:], data[pos:], size)
		pos += size
		used += size
		ends[i] = uint32(used)
	}
	v.pos, col.Bytes = pos, out[:used]
	return true
}

func (v *values) skipByteArrays(data []byte, n int) bool {
	pos := v.pos
	for range n {
		pos += 4 + int(binary.LittleEndian.Uint32(data[pos:]))
		if pos > v.end {
			return false
		}
	}
	v.pos = pos
	return true
}

// readLengths reads n lengths into s, and returns their sum if the page has that many bytes.
func (v *values) readLengths(data []byte, n int, s *scratch) (size int, ok bool) {
	if !v.numbers.read32(data, resize(&s.lengths, n)) {
		return 0, false
	}
	for _, length := range s.lengths {
		size += int(uint32(length))
	}
	return size, size <= v.end-v.pos
}

func (v *values) readDeltaLength(data []byte, col *table.Column, n int, s *scratch) bool {
	size, ok := v.readLengths(data, n, s)
	if !ok {
		return false
	}
	ends, used := extendOffsets(col, n), uint32(len(col.Bytes))
	for i, length := range s.lengths {
		used += uint32(length)
		ends[i] = used
	}
	col.Bytes = append(col.Bytes, data[v.pos:][:size]...)
	return v.advance(size)
}

// readAffixes reads n prefix and suffix lengths into s, checks them, and returns their sum.
func (v *values) readAffixes(data []byte, n int, s *scratch) (size int64, ok bool) {
	if _, ok := v.readLengths(data, n, s); !ok || !v.prefixes.read32(data, resize(&s.prefixes, n)) {
		return 0, false
	}
	last, fixed := int64(len(v.last)), v.leaf.physical == typeFixed
	for i, prefix := range s.prefixes {
		if prefix < 0 || prefix > last {
			return 0, false
		}
		last = prefix + s.lengths[i]
		if fixed && last != int64(v.leaf.width) {
			return 0, false
		}
		size += last
	}
	return size, true
}

func (v *values) readDeltaBytes(data []byte, col *table.Column, n int, s *scratch) bool {
	size, ok := v.readAffixes(data, n, s)
	if !ok || size > format.RecordSize.Max {
		return false
	}
	ends, used := extendOffsets(col, n), len(col.Bytes)
	extend(&col.Bytes, int(size)+padding)
	out, last := col.Bytes, v.last
	for i := range ends {
		prefix, suffix := int(s.prefixes[i]), int(s.lengths[i])
		copy(out[used:], last[:prefix])
		copyPadded(out[used+prefix:], data[v.pos:], suffix)
		last = out[used : used+prefix+suffix]
		v.pos += suffix
		used += prefix + suffix
		ends[i] = uint32(used)
	}
	col.Bytes, v.last = out[:used], append(v.last[:0], last...)
	return true
}

func (v *values) skipDeltaBytes(data []byte, n int, s *scratch) bool {
	if _, ok := v.readAffixes(data, n, s); !ok {
		return false
	}
	for i, suffix := range s.lengths {
		v.last = append(v.last[:s.prefixes[i]], data[v.pos:][:suffix]...)
		v.pos += int(suffix)
	}
	return true
}

// fitPrefixes returns how many of the next n values repeat at most budget bytes
// of those before them. A page's size says nothing of that.
func (v *values) fitPrefixes(data []byte, n, budget int, s *scratch) int {
	probe := v.prefixes
	if !probe.read32(data, resize(&s.prefixes, min(n, probe.left))) {
		return n
	}
	for i, prefix := range s.prefixes {
		budget -= int(uint32(prefix))
		if budget < 0 {
			return max(i, 1)
		}
	}
	return n
}
