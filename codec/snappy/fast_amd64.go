//go:build !purego

package snappy

import "sync"

// tagTable lets the assembly treat a literal as a copy out of the input, with no branch on its kind.
type tagTable struct {
	length   [256]uint8 // 0 for a tag that step has to take
	mask     [256]uint16
	distance [256]uint16 // added to the masked bytes after the tag
}

var tags = sync.OnceValue(func() *tagTable {
	t := new(tagTable)
	for tag := range 256 {
		switch length := uint8(tag>>2 + 1); {
		case tag&3 == tagLiteral && length <= longLiteral:
			t.length[tag], t.distance[tag] = length, margin
		case tag&3 == tagCopy1:
			t.length[tag], t.mask[tag], t.distance[tag] = uint8(4+tag>>2&7), 0xff, uint16(tag>>5<<8)
		case tag&3 == tagCopy2:
			t.length[tag], t.mask[tag] = length, 0xffff
		}
	}
	return t
})

func fastLoop(dst, src []byte, in, out int) (nextIn, nextOut int) {
	if in+margin >= len(src) || out+margin >= len(dst) {
		return in, out
	}
	return fastLoopSSE2(dst, src, in, out, tags())
}

//go:noescape
func fastLoopSSE2(dst, src []byte, in, out int, t *tagTable) (nextIn, nextOut int)
