package snappy

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

// headSize is the length of a head that is not the whole file.
const headSize = 512

// MatchBare reports whether head parses as the start of one raw block. With no
// magic to go by, it is only for files whose suffix promises Snappy.
func MatchBare(head []byte) bool {
	end, ok := scan(head)
	if end > len(head) {
		return ok && len(head) >= headSize
	}
	// Hadoop's framing starts with zeros too, but no such file is an empty block.
	return ok && blocks.LeadingZeros(head[end:]) == len(head)-end && (end > 1 || len(head) == 1)
}

// scan follows a block's elements and returns where it ends, which is past the
// end of src if more is to come. It is ok if an encoder could have written them.
func scan(src []byte) (end int, ok bool) {
	const (
		literal, copy1, copy2 = 0, 1, 2
		fragment              = 64 << 10 // encoders start afresh no more often than this
	)
	size, end := binary.Uvarint(src)
	if end <= 0 || size > math.MaxUint32 {
		return 0, false
	}
	number := func(width int) (n uint64) {
		for i := range min(width, max(len(src)-end, 0)) {
			n |= uint64(src[end+i]) << (8 * i)
		}
		end += width
		return n
	}
	var done uint64
	for afterLiteral := false; done < size; {
		tag := number(1)
		length, offset := tag>>2+1, uint64(0)
		switch tag & 3 {
		case literal:
			if length > 60 {
				length = number(int(length-60)) + 1
			}
		case copy1:
			length, offset = tag>>2&7+4, tag>>5<<8|number(1)
		case copy2:
			offset = number(2)
		default:
			offset = number(4)
		}
		if end > len(src) {
			break
		}
		if tag&3 == literal {
			end += int(length)
			ok = !afterLiteral || done >= fragment
		} else {
			ok = offset > 0 && offset <= done
		}
		done, afterLiteral = done+length, tag&3 == literal
		if !ok || done > size {
			return 0, false
		}
	}
	return end, true
}

// OpenBare returns src as one raw block, which is decoded whole.
func OpenBare(_ context.Context, src source.File) (format.Stream, error) {
	return &blocks.Stream{
		Src:    src,
		Report: format.Report{Format: "snappy-bare", Codec: "snappy"},
		Resume: func(in *blocks.Input, _ []byte) (blocks.Cursor, error) { return bare{in}, nil },
		// Only decoding shows that the block is all there.
		Walk: func(*blocks.Input, bool, func(format.Span) bool) error { return format.ErrNoSizes },
	}, nil
}

type bare struct{ *blocks.Input }

func (b bare) Next() ([]byte, error) {
	if b.Offset() > 0 {
		return nil, io.EOF
	}
	if b.Size != source.Unknown {
		if err := format.BlockSize.Check(0, b.Size); err != nil {
			return nil, err
		}
	}
	block, err := b.Peek(int(format.BlockSize.Max) + 1)
	if err == nil {
		err = format.BlockSize.Check(0, int64(len(block)))
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	b.Skip(int64(len(block)))
	plain, err := decodeAt(b.Input, 0, block)
	if err == nil {
		return plain, nil
	}
	if end, ok := scan(block); ok && end > len(block) {
		return nil, b.Cut(aBlock)
	} else if ok && blocks.LeadingZeros(block[end:]) == len(block)-end {
		return decodeAt(b.Input, 0, block[:end])
	}
	return nil, err
}
