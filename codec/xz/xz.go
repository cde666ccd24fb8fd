// Package xz reads .xz files.
//
//	file:   streams, with zeros in fours between them
//	stream: header (magic, flags, CRC-32), blocks, index, footer (CRC-32, index size, flags, "YZ")
//	block:  header (sizes, filters, CRC-32), LZMA2 chunks, zeros to a multiple of four, check
//	index:  00, count, each block's stored and plain size, zeros to a multiple of four, CRC-32
//
// Blocks are independent, so a Point lies between any two. Its State is what it takes to check
// the index (see tally), and is empty between streams. A Point also lies between two chunks,
// unless the block has a filter. There the State goes on as lzma2.go says, and ends with the window.
package xz

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const (
	magic      = "\xfd7zXZ\x00"
	headerSize = 12
	footerSize = 12
)

// Match reports whether head starts an xz stream.
func Match(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// Open returns src as a stream. Long windows count against the cache's budget.
func Open(ctx context.Context, src source.File, budget *cache.Cache) (format.Stream, error) {
	var head [len(magic) + 2]byte
	if _, err := src.ReadAt(ctx, head[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return &blocks.Stream{
		Src:     src,
		Report:  format.Report{Format: "xz", Codec: "lzma2"},
		Guarded: head[len(head)-1] != 0,
		Resume: func(in *blocks.Input, state []byte) (blocks.Cursor, error) {
			return resume(in, state, budget)
		},
		Walk: walk,
	}, nil
}

// Decode is the codec.Block for whole streams, which may be joined.
func Decode(dst, src []byte, limit int) ([]byte, error) {
	c, _ := resume(blocks.NewInput(context.Background(), source.Bytes(src), 0), nil, nil) // only a State can fail
	defer c.Close()
	for out := dst; ; {
		piece, err := c.Next()
		if errors.Is(err, io.EOF) {
			return out, nil
		} else if err != nil {
			return dst, format.At(format.NoOffset, err)
		} else if len(out)-len(dst)+len(piece) > limit {
			return dst, blocks.TooLong("xz", limit)
		}
		out = append(out, piece...)
	}
}

// appendHeader appends the header of a stream that has this check.
func (c check) appendHeader(dst []byte) []byte {
	dst = append(append(dst, magic...), 0, byte(c))
	return appendCRC(dst, dst[len(dst)-2:])
}

// appendFooter appends the footer that follows an index of that size.
func (c check) appendFooter(dst []byte, indexSize int64) []byte {
	fields := append(binary.LittleEndian.AppendUint32(nil, uint32(indexSize/4-1)), 0, byte(c))
	return append(append(appendCRC(dst, fields), fields...), "YZ"...)
}

func appendCRC(dst, of []byte) []byte {
	return binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(of))
}

// sealed reports whether data ends with the CRC-32 of the rest.
func sealed(data []byte) bool {
	end := len(data) - 4
	return crc32.ChecksumIEEE(data[:end]) == binary.LittleEndian.Uint32(data[end:])
}

func readStreamHeader(in *blocks.Input) (check, error) {
	srcOff := in.Offset()
	header, err := in.Need(headerSize, "an xz stream header")
	if err != nil {
		return 0, err
	} else if !Match(header) {
		return 0, format.Corruptf(srcOff, "expected an xz stream or the end of the file")
	} else if !sealed(header[len(magic):]) {
		return 0, format.Corruptf(srcOff, "xz stream header fails its CRC")
	}
	flags := binary.BigEndian.Uint16(header[len(magic):])
	if _, known := check(flags).size(); !known || flags > 0xff {
		return 0, format.Unsupportedf(srcOff, "xz check type %#x", flags)
	}
	return check(flags), nil
}

// padding is the count of zeros that bring n to a multiple of four.
func padding(n int64) int64 { return -n & 3 }
