// Package zstd reads Zstandard files (RFC 8878).
//
//	file:   frames and skippable frames, in any order
//	frame:  28 b5 2f fd, descriptor, [window], [dictionary], [plain size], blocks, [u32 checksum]
//	block:  u24le (last, type, size), then that many bytes, or one byte to repeat
//
// A block is decoded in two steps. The first undoes its entropy coding (entropy.go), which gives
// literals and sequences. The second copies those literals and the matches that the sequences name
// (execute.go). Only the first step leans on earlier blocks' tables, and only the second on their text.
//
// A Point lies between any two blocks. At a frame's start it has no State; state.go has the one
// inside a frame. Frames are found by hopping over block headers. A library reads the frame
// header and the Huffman codes. The rest is ours, because no library resumes inside a frame.
package zstd

import (
	"bytes"
	"context"
	"encoding/binary"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const (
	magic    = 0xfd2fb528
	maxBlock = 128 << 10

	// splitReach is how far into one frame the search for splits goes. A file of
	// one huge frame would otherwise be read twice for nothing.
	splitReach = 16 << 20
)

// Match reports whether head starts a zstd frame or a skippable one. LZ4 has
// the latter too; SkipFrames tells the two apart.
func Match(head []byte) bool {
	if len(head) < 4 {
		return false
	}
	word := binary.LittleEndian.Uint32(head)
	return word == magic || blocks.Skippable(word)
}

// SkipFrames returns the head of what follows any skippable frames at the start
// of src. It is empty if the file ends first.
func SkipFrames(ctx context.Context, src source.File) ([]byte, error) {
	in := blocks.NewInput(ctx, src, 0)
	defer in.Close()
	head, err := in.FirstFrame()
	return bytes.Clone(head), err
}

// Open returns src as a stream. Long windows count against the cache's budget.
func Open(ctx context.Context, src source.File, budget *cache.Cache) (format.Stream, error) {
	head, err := SkipFrames(ctx, src)
	if err != nil {
		return nil, err
	}
	var first frameHeader
	return &blocks.Stream{
		Src:     src,
		Report:  format.Report{Format: "zstd", Codec: "zstd"},
		Guarded: first.Decode(head) == nil && first.HasCheckSum,
		Resume: func(in *blocks.Input, state []byte) (blocks.Cursor, error) {
			return resume(in, state, budget)
		},
		Walk: walk,
	}, nil
}
