// Package lzma reads .lzma files, the format that came before xz.
//
//	stream: properties, u32 dictionary size, u64 plain size or all ones, 00, range-coded data
//
// Integers are little-endian. There is no checksum. Streams may be joined. A Point
// lies after any piece, and has a State unless that ends a stream.
package lzma

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/codec/internal/lzmacore"
	"hcfs/format"
	"hcfs/source"
)

const (
	aStream         = "an LZMA stream"
	headerSize      = 13
	usualProperties = 0x5d // lc=3 lp=0 pb=2, which every tool has by default
	unknownSize     = math.MaxUint64
	maxPlainSize    = 1 << 48
)

// HasHeader reports whether head could start a stream.
func HasHeader(head []byte) bool {
	if len(head) <= headerSize {
		return false
	}
	plain := binary.LittleEndian.Uint64(head[5:])
	return head[0] <= lzmacore.MaxProperties && (plain == unknownSize || plain < maxPlainSize) && head[headerSize] == 0
}

// Match reports whether head starts a stream with the usual properties or no stated size, either of which is as good as a magic number.
func Match(head []byte) bool {
	if !HasHeader(head) {
		return false
	}
	dictionary, plain := binary.LittleEndian.Uint32(head[1:]), binary.LittleEndian.Uint64(head[5:])
	isRound := dictionary>>bits.TrailingZeros32(dictionary) <= 3 // two or three times a power of two
	return dictionary >= lzmacore.MinWindow && isRound && (plain == unknownSize || head[0] == usualProperties && plain > 0)
}

// Open returns src as a stream. A long dictionary counts against the cache's budget.
func Open(_ context.Context, src source.File, budget *cache.Cache) (format.Stream, error) {
	return &blocks.Stream{
		Src:    src,
		Report: format.Report{Format: "lzma", Codec: "lzma"},
		Walk:   blocks.NoWalk,
		Resume: func(in *blocks.Input, state []byte) (blocks.Cursor, error) {
			return resume(in, state, budget)
		},
	}, nil
}
