package snappy

import (
	"bytes"
	"context"
	"math/bits"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const (
	javaMagic    = "\x82SNAPPY\x00"
	javaVersions = 8 // bytes; the format has had only the one
	aBlock       = "a Snappy block"
)

// MatchJava reports whether head starts a stream of snappy-java's SnappyOutputStream.
func MatchJava(head []byte) bool { return bytes.HasPrefix(head, []byte(javaMagic)) }

// OpenJava returns src as a snappy-java stream.
func OpenJava(_ context.Context, src source.File) (format.Stream, error) {
	return &blocks.Stream{
		Src:    src,
		Report: format.Report{Format: "snappy-java", Codec: "snappy"},
		Resume: func(in *blocks.Input, _ []byte) (blocks.Cursor, error) { return java{in}, nil },
		Walk: blocks.Hop(func(in *blocks.Input) (int, error) {
			stored, err := nextJavaBlock(in)
			if err != nil || stored == 0 {
				return 0, err
			}
			return Measure(in, stored)
		}),
	}, nil
}

type java struct{ *blocks.Input }

func (j java) Next() ([]byte, error) {
	stored, err := nextJavaBlock(j.Input)
	if err != nil || stored == 0 {
		return nil, err
	}
	srcOff := j.Offset()
	block, err := j.Need(stored, aBlock)
	if err != nil {
		return nil, err
	}
	return decodeAt(j.Input, srcOff, block)
}

// nextJavaBlock moves to a block's bytes and returns their count, or over a header and returns zero.
func nextJavaBlock(in *blocks.Input) (int, error) {
	srcOff := in.Offset()
	word, err := in.Word(aBlock)
	if err != nil {
		return 0, err
	} else if byte(word) == javaMagic[0] || srcOff == 0 {
		return 0, passMagic(in, javaMagic, javaVersions)
	}
	in.Skip(4)
	stored := int32(bits.ReverseBytes32(word))
	return int(stored), format.BlockSize.Check(srcOff, int64(stored))
}
