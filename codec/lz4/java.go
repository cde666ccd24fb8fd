package lz4

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/pierrec/lz4/v4"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

// lz4-java's LZ4BlockOutputStream, which Spark writes its event logs with, has a framing of its own:
//
//	stream: blocks, then an empty one; streams may be joined
//	block:  "LZ4Block", method and level, u32 stored size, u32 plain size, u32 checksum, bytes
//
// Blocks are independent, so a Point lies before each and has no State.
const (
	javaMagic      = "LZ4Block"
	javaHeaderSize = len(javaMagic) + 1 + 3*4
	javaRaw        = 0x10
	javaCompressed = 0x20

	// The checksum is XXH32 of the plain bytes with this seed, less its top four bits.
	javaSeed    = 0x9747b28c
	javaSumMask = 1<<28 - 1
)

// MatchJava reports whether head starts a stream of lz4-java's blocks.
func MatchJava(head []byte) bool {
	// The method's byte may be a space or a letter. The stored size's top byte is not text, since a block has 32 MiB at most.
	const topByte = len(javaMagic) + 4
	return bytes.HasPrefix(head, []byte(javaMagic)) && len(head) > topByte && head[topByte] <= 2
}

// OpenJava returns src as a stream of lz4-java's blocks.
func OpenJava(_ context.Context, src source.File) (format.Stream, error) {
	return &blocks.Stream{
		Src:     src,
		Report:  format.Report{Format: "lz4-java", Codec: "lz4"},
		Guarded: true,
		Resume:  func(in *blocks.Input, _ []byte) (blocks.Cursor, error) { return javaCursor{in}, nil },
		Walk: blocks.Hop(func(in *blocks.Input) (int, error) {
			b, err := nextJavaBlock(in)
			if err != nil {
				return 0, err
			}
			return b.plain, in.Pass(int64(b.stored), aBlock)
		}),
	}, nil
}

type javaBlock struct {
	raw           bool
	stored, plain int
	sum           uint32
}

// nextJavaBlock moves over a block's header. It returns io.EOF only after the empty block that ends the last stream.
func nextJavaBlock(in *blocks.Input) (javaBlock, error) {
	srcOff := in.Offset()
	header, err := in.Need(javaHeaderSize, "an lz4-java stream")
	if err != nil {
		return javaBlock{}, err
	}
	fields, ok := bytes.CutPrefix(header, []byte(javaMagic))
	if !ok {
		return javaBlock{}, format.Corruptf(srcOff, "expected an lz4-java block")
	}
	method, largest := fields[0]&0xf0, 1<<(10+fields[0]&0x0f)
	b := javaBlock{
		raw:    method == javaRaw,
		stored: int(binary.LittleEndian.Uint32(fields[1:])),
		plain:  int(binary.LittleEndian.Uint32(fields[5:])),
		sum:    binary.LittleEndian.Uint32(fields[9:]),
	}
	switch {
	case method != javaRaw && method != javaCompressed,
		b.plain > largest || b.plain > maxRatio*b.stored || b.stored > lz4.CompressBlockBound(b.plain),
		b.raw && b.stored != b.plain,
		b.plain == 0 && (b.stored != 0 || b.sum != 0):
		return b, format.Corruptf(srcOff, "invalid lz4-java block header")
	case b.plain == 0:
		_, err = in.Word("an lz4-java stream")
	}
	return b, err
}

type javaCursor struct{ *blocks.Input }

func (c javaCursor) Next() ([]byte, error) {
	srcOff := c.Offset()
	b, err := nextJavaBlock(c.Input)
	if err != nil || b.plain == 0 {
		return nil, err
	}
	text, err := c.Need(b.stored, aBlock)
	if err != nil {
		return nil, err
	}
	if !b.raw {
		text, err = Decode(c.Out(b.plain), text, b.plain)
		if err != nil || len(text) != b.plain {
			return nil, invalidBlock(srcOff)
		}
	}
	d := newSeededDigest(javaSeed)
	d.write(text)
	if d.sum()&javaSumMask != b.sum {
		return nil, format.Corruptf(srcOff, "lz4-java block fails its checksum")
	}
	return text, nil
}
