package snappy

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const (
	framedMagic = "\xff\x06\x00\x00sNaPpY"
	aChunk      = "a Snappy chunk"
	crcSize     = 4
)

// Chunk types. The rest below firstSkippable are reserved.
const (
	compressed     = 0x00
	uncompressed   = 0x01
	firstSkippable = 0x80
	identifier     = 0xff
)

// MatchFramed reports whether head starts Snappy's framing format.
func MatchFramed(head []byte) bool { return bytes.HasPrefix(head, []byte(framedMagic)) }

// OpenFramed returns src as a stream in Snappy's framing format.
func OpenFramed(_ context.Context, src source.File) (format.Stream, error) {
	return &blocks.Stream{
		Src:     src,
		Report:  format.Report{Format: "snappy-framed", Codec: "snappy"},
		Guarded: true,
		Resume:  func(in *blocks.Input, _ []byte) (blocks.Cursor, error) { return framed{in}, nil },
		Walk:    blocks.Hop(measureChunk),
	}, nil
}

type framed struct{ *blocks.Input }

func (f framed) Next() ([]byte, error) {
	srcOff := f.Offset()
	kind, length, crc, err := nextChunk(f.Input)
	if err != nil || length == 0 && kind >= firstSkippable {
		return nil, err
	}
	data, err := f.Need(length, aChunk)
	if err != nil {
		return nil, err
	}
	if kind&^firstSkippable == compressed {
		data, err = decodeAt(f.Input, srcOff, data)
	}
	const mask = 0xa282ead8
	if err == nil && bits.RotateLeft32(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)), -15)+mask != crc {
		err = format.Corruptf(srcOff, "Snappy chunk fails its checksum")
	}
	if kind < firstSkippable {
		return data, err
	} else if err == nil {
		return nil, format.Corruptf(srcOff, "Snappy data chunk is marked as skippable")
	}
	return nil, nil
}

// nextChunk moves to a data chunk's data, or over a chunk of any other kind.
// No checksum covers the type, and one flipped bit would make data skippable, so
// a chunk that may have come about that way is left for a closer look too.
func nextChunk(in *blocks.Input) (kind byte, length int, crc uint32, err error) {
	srcOff := in.Offset()
	header, err := in.Word(aChunk)
	if err != nil {
		return 0, 0, 0, err
	}
	kind, length = byte(header), int(header>>8)
	switch {
	case kind == identifier || srcOff == 0:
		return identifier, 0, 0, passMagic(in, framedMagic, 0)
	case kind > firstSkippable|uncompressed, kind >= firstSkippable && length < crcSize:
		return kind, 0, 0, in.Pass(4+int64(length), aChunk)
	case kind&^firstSkippable > uncompressed:
		return 0, 0, 0, format.Corruptf(srcOff, "Snappy chunk of reserved type %#x", kind)
	case length < crcSize:
		return 0, 0, 0, format.Corruptf(srcOff, "Snappy chunk has no room for its checksum")
	}
	start, err := in.Need(4+crcSize, aChunk)
	if err != nil {
		return 0, 0, 0, err
	}
	return kind, length - crcSize, binary.LittleEndian.Uint32(start[4:]), nil
}

func measureChunk(in *blocks.Input) (int, error) {
	kind, length, _, err := nextChunk(in)
	if err != nil {
		return 0, err
	} else if kind == compressed {
		return Measure(in, length)
	} else if kind >= firstSkippable && length > 0 {
		return 0, format.ErrNoSizes
	}
	return length, in.Pass(int64(length), aChunk)
}

// passMagic moves over a stream's header: its magic and that many more bytes.
func passMagic(in *blocks.Input, magic string, more int) error {
	srcOff := in.Offset()
	header, err := in.Need(len(magic)+more, "a Snappy stream header")
	if err == nil && string(header[:len(magic)]) != magic {
		return format.Corruptf(srcOff, "invalid Snappy stream header")
	}
	return err
}
