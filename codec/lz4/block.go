package lz4

import (
	"slices"

	"github.com/pierrec/lz4/v4"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

// maxRatio bounds expansion: each further byte of a match's length adds 255.
const maxRatio = 255

func invalidBlock(srcOff int64) *format.Error { return format.Corruptf(srcOff, "invalid LZ4 block") }

// Decode is the codec.Block for one raw block.
func Decode(dst, src []byte, limit int) ([]byte, error) {
	// A block does not state its size, and finding it costs half of a decode, so
	// first see whether there is room already.
	if room := min(cap(dst)-len(dst), limit); room > 0 {
		if n, err := lz4.UncompressBlock(src, dst[len(dst):len(dst)+room]); err == nil {
			return dst[:len(dst)+n], nil
		}
	}
	size, ok := plainSize(src)
	if !ok {
		return dst, invalidBlock(format.NoOffset)
	} else if size > limit {
		return dst, blocks.TooLong("LZ4", limit)
	} else if size == 0 {
		return dst, nil
	}
	out := slices.Grow(dst, size)[:len(dst)+size]
	if n, err := lz4.UncompressBlock(src, out[len(dst):]); err != nil || n != size {
		return dst, invalidBlock(format.NoOffset)
	}
	return out, nil
}

// plainSize adds up a block's sequences: token, literals, u16 offset, match.
func plainSize(src []byte) (size int, ok bool) {
	const minMatch = 4
	i := 0
	length := func(n int) int {
		for more := n == 15; more; i++ {
			if i < len(src) {
				n += int(src[i])
			}
			more = i < len(src) && src[i] == 255
		}
		return n
	}
	for i < len(src) {
		token := int(src[i])
		i++
		literals := length(token >> 4)
		size += literals
		i += literals
		if i >= len(src) {
			break
		}
		i += 2
		size += length(token&15) + minMatch
	}
	return size, i == len(src)
}
