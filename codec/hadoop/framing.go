// Package hadoop reads what Hadoop puts around compressed data: its block
// framing, and the checksum files of its local file system.
//
//	stream: blocks, with no magic, checksum or end marker
//	block:  u32be plain length, then chunks until that much has been decoded
//	chunk:  u32be length, one raw Snappy, LZ4 or LZO1X block
//
// Chunks are independent, and one block may hold gigabytes of them, so a Point
// lies after each. Its State is the u32be count of bytes that the block still
// owes, or empty between blocks.
package hadoop

import (
	"encoding/binary"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

// A decodeFunc is a codec.Block.
type decodeFunc = func(dst, src []byte, limit int) ([]byte, error)

// DecodeBlocks is a codec.Block for a whole stream in memory, given the one for its chunks.
func DecodeBlocks(dst, src []byte, limit int, chunk decodeFunc) ([]byte, error) {
	out := dst
	for owed := 0; owed > 0 || blocks.LeadingZeros(src[:min(len(src), 4)]) < len(src); {
		if len(src) < 4 {
			return dst, format.Corruptf(format.NoOffset, "data ends inside a Hadoop block")
		}
		length := int(binary.BigEndian.Uint32(src))
		src = src[4:]
		if owed == 0 {
			owed = length
			if owed > limit-(len(out)-len(dst)) {
				return dst, blocks.TooLong("Hadoop", limit)
			}
			continue
		}
		if length > len(src) {
			return dst, format.Corruptf(format.NoOffset, "data ends inside a Hadoop chunk")
		}
		longer, err := chunk(out, src[:length:length], owed)
		if err != nil {
			return dst, err
		}
		owed -= len(longer) - len(out)
		out, src = longer, src[length:]
	}
	return out, nil
}
