// Package bzip2 reads bzip2 files from any block, and so in parallel.
//
//	source: stream... zeros
//	stream: "BZh", level '1'-'9', block..., 48-bit end magic, u32 combined CRC, bits to a whole byte
//	block:  48-bit magic, u32 CRC, 1 bit randomised, u24 origin, byte map, selectors, codes, symbols
//
// Nothing inside a stream is aligned to bytes. A block is undone in four steps:
// its symbols are decoded (symbols.go), straight into the links of the inverse
// Burrows-Wheeler transform, which are then followed (walk.go); runs are
// expanded (runs.go); and the CRC is checked before any byte is given out.
//
// A Point's Pos is the bit offset of a block's magic. Its State is the stream's
// level, then the combined CRC of the blocks before. Splits predicts that from
// the CRCs that blocks state, so that a parallel read too notices a lost block.
package bzip2

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"hcfs/format"
	"hcfs/source"
)

const (
	blockMagic = 0x314159265359
	endMagic   = 0x177245385090
	magicBits  = 48
	headerBits = 32
	levelSize  = 100_000 // a block's bytes before its runs are expanded, for each level
	maxPiece   = 512 << 10
)

// Match reports whether head starts a bzip2 stream. The header is all letters
// and digits, so the magic after it has to be there too.
func Match(head []byte) bool {
	if len(head) < (headerBits+magicBits)/8 || levelOf(binary.BigEndian.Uint32(head)) == 0 {
		return false
	}
	magic := binary.BigEndian.Uint64(head[2:]) & (1<<magicBits - 1)
	return magic == blockMagic || magic == endMagic
}

// levelOf returns the level in a stream's header, or 0 if that is no header.
func levelOf(header uint32) int {
	if level := header - ('B'<<24 | 'Z'<<16 | 'h'<<8 | '0'); level <= 9 {
		return int(level)
	}
	return 0
}

// Decode appends the output of whole, possibly joined streams to dst. It is a codec.Block.
func Decode(dst, src []byte, limit int) ([]byte, error) {
	c := cursor{in: bitReader{data: src, end: 8 * len(src), err: io.EOF}}
	defer c.Close()
	for {
		piece, err := c.Next()
		if errors.Is(err, io.EOF) {
			return dst, nil
		} else if err != nil {
			return nil, format.At(format.NoOffset, err)
		}
		limit -= len(piece)
		if limit < 0 {
			return nil, format.Corruptf(format.NoOffset, "bzip2 data is longer than it should be")
		}
		dst = append(dst, piece...)
	}
}

type stream struct {
	src   source.File
	trail *source.Trail
}

func newStream(src source.File) stream { return stream{src, new(source.Trail)} }

// Open returns the bzip2 file in src.
func Open(_ context.Context, src source.File) (format.Stream, error) { return newStream(src), nil }

func (stream) Checksummed() bool { return true }

func (s stream) Describe(ctx context.Context) (format.Report, error) {
	c := cursor{in: newBitReader(ctx, s.src, 0)}
	defer c.Close()
	if err := c.readStreamHeader(); err != nil {
		return format.Report{}, err
	}
	r := format.Report{Format: "bzip2", Codec: "bzip2", Metadata: map[string]string{"level": string(rune('0' + c.level))}}
	if s.src.Size() != source.Unknown {
		r.StoredBytes = s.src.Size()
	}
	return r, nil
}

func (s stream) Open(ctx context.Context, from format.Point) (format.Cursor[[]byte], error) {
	var p progress
	if !from.Equal(format.Point{}) {
		var ok bool
		p, ok = parseState(from.State)
		if !ok || from.Pos < headerBits {
			return nil, format.Corruptf(format.NoOffset, "not a point in a bzip2 file")
		}
	}
	return &cursor{in: newBitReader(ctx, s.trail.Follow(s.src), from.Pos), progress: p}, nil
}
