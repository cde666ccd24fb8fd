// Package lzf reads the chunks that liblzf's lzf and Java's compress-lzf write, as in Spark's event logs.
//
//	file:       chunks
//	raw:        "ZV" 00, u16 size, bytes
//	compressed: "ZV" 01, u16 stored size, u16 plain size, tokens
//	token:      000lllll and l+1 literals; or lllddddd, [more length if l is 7], the distance's low byte
//
// Sizes are big-endian. Chunks are independent, so a Point lies before each and has
// no State. There is no checksum and no end marker.
package lzf

import (
	"bytes"
	"context"
	"encoding/binary"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const (
	rawMagic        = "ZV\x00"
	compressedMagic = "ZV\x01"
	rawHeader       = 5
	packedHeader    = 7
	aChunk          = "an LZF chunk"
)

// HasMagic reports whether head starts as an LZF chunk does. So does a row of
// Hive's text whose first cell is ZV, which Match tells apart.
func HasMagic(head []byte) bool {
	return bytes.HasPrefix(head, []byte(rawMagic)) || bytes.HasPrefix(head, []byte(compressedMagic))
}

// Match reports whether head starts an LZF chunk, and goes on like one.
func Match(head []byte) bool {
	if !HasMagic(head) || len(head) <= rawHeader {
		return false
	}
	if head[2] == 0 {
		return true
	}
	if len(head) <= packedHeader {
		return false
	}
	c := parseChunk(head)
	tokens := head[packedHeader:min(len(head), packedHeader+c.stored)]
	size, used := decode(make([]byte, c.plain+slack), tokens)
	if len(tokens) == c.stored {
		return used == c.stored && size == c.plain
	}
	// The head may end inside a token.
	return used > maxToken && len(tokens)-used < maxToken
}

// Open returns src as a stream.
func Open(_ context.Context, src source.File) (format.Stream, error) {
	return &blocks.Stream{
		Src:    src,
		Report: format.Report{Format: "lzf", Codec: "lzf"},
		Resume: func(in *blocks.Input, _ []byte) (blocks.Cursor, error) { return cursor{in}, nil },
		Walk: blocks.Hop(func(in *blocks.Input) (int, error) {
			c, err := nextChunk(in)
			if err != nil {
				return 0, err
			}
			return c.plain, in.Pass(int64(c.stored), aChunk)
		}),
	}, nil
}

type chunk struct {
	raw           bool
	stored, plain int
}

// parseChunk needs the whole header.
func parseChunk(header []byte) chunk {
	stored := int(binary.BigEndian.Uint16(header[3:]))
	if header[2] == 0 {
		return chunk{raw: true, stored: stored, plain: stored}
	}
	return chunk{stored: stored, plain: int(binary.BigEndian.Uint16(header[5:]))}
}

// nextChunk moves over a chunk's header.
func nextChunk(in *blocks.Input) (chunk, error) {
	word, err := in.Word(aChunk)
	if err != nil {
		return chunk{}, err
	}
	start := binary.LittleEndian.AppendUint32(make([]byte, 0, 4), word)
	if !HasMagic(start) {
		return chunk{}, format.Corruptf(in.Offset(), "expected an LZF chunk or the end of the file")
	}
	size := packedHeader
	if start[2] == 0 {
		size = rawHeader
	}
	header, err := in.Need(size, aChunk)
	if err != nil {
		return chunk{}, err
	}
	return parseChunk(header), nil
}

type cursor struct{ *blocks.Input }

func (c cursor) Next() ([]byte, error) {
	srcOff := c.Offset()
	chunk, err := nextChunk(c.Input)
	if err != nil {
		return nil, err
	}
	stored, err := c.Need(chunk.stored, aChunk)
	if err != nil || chunk.raw {
		return stored, err
	}
	out := c.Out(chunk.plain + slack)[:chunk.plain+slack]
	if size, used := decode(out, stored); size != chunk.plain || used != chunk.stored {
		return nil, format.Corruptf(srcOff, "invalid LZF chunk")
	}
	return out[:chunk.plain], nil
}
