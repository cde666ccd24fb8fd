// Package lz4 reads raw LZ4 blocks, LZ4 frames, and lz4-java's stream (see java.go).
// Hadoop's .lz4 is in package hadoop.
//
//	file:   frames, legacy frames and skippable frames, in any order
//	frame:  04 22 4d 18, flags, block size, [u64 plain size], [dictionary], header sum,
//	        blocks, u32 zero, [checksum of the plain bytes]
//	block:  u32 length (top bit: not compressed), bytes, [checksum of those]
//	legacy: 02 21 4c 18, then (u32 length, block) until another magic or the end
//
// Integers are little-endian, and checksums XXH32. A Point lies after each block.
//
// The checksum of a frame's plain bytes cannot be put together from parts, so it
// runs in order and its progress is part of the State, as is the window of linked
// blocks. Neither is known without decoding: such a frame has no splits inside.
// After UseCores its blocks are still decoded side by side, ahead of the checksum.
package lz4

import (
	"context"
	"encoding/binary"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const (
	frameMagic  = 0x184d2204
	legacyMagic = 0x184c2102

	// splitReach is how far the search for splits goes without finding one. A file
	// of one huge frame would otherwise be read twice for nothing.
	splitReach = 16 << 20
)

// Match reports whether head starts an LZ4 frame. For a file that starts with a
// skippable frame, give it the head from zstd.SkipFrames.
func Match(head []byte) bool {
	if len(head) < 4 {
		return false
	}
	word := binary.LittleEndian.Uint32(head)
	return word == frameMagic || word == legacyMagic
}

// Open returns src as a stream.
func Open(ctx context.Context, src source.File) (format.Stream, error) {
	in := blocks.NewInput(ctx, src, 0)
	defer in.Close()
	head, err := in.FirstFrame()
	if err != nil {
		return nil, err
	}
	guarded := len(head) > 4 && binary.LittleEndian.Uint32(head) == frameMagic && head[4]&(blockSums|contentSum) != 0
	return &blocks.Stream{
		Src:     src,
		Report:  format.Report{Format: "lz4", Codec: "lz4"},
		Guarded: guarded,
		Resume:  resume,
		Walk:    walk,
	}, nil
}

// walk never gives spans: blocks do not state their size, and a frame's would
// leave the index with no Point inside it. It takes every block to be full.
func walk(in *blocks.Input, exact bool, yield func(format.Span) bool) error {
	if exact {
		return format.ErrNoSizes
	}
	p := parser{in: in}
	var at progress
	var span format.Span
	for in.Offset()-span.Pos < splitReach {
		u, err := p.next()
		if err != nil {
			return err
		}
		if err := in.Pass(int64(u.stored), aBlock); err != nil {
			return err
		}
		at.frame = p.frame
		if u.kind == dataBlock {
			span.Size += int64(at.blockMax)
			at.plain += int64(at.blockMax)
		} else {
			at.plain = 0
		}
		if at.flags&contentSum == 0 && !at.linked() {
			if !yield(span) {
				return nil
			}
			span = format.Span{Point: format.Point{Pos: in.Offset(), State: at.state()}}
		}
	}
	yield(span)
	return nil
}
