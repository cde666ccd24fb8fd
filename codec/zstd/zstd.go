// Package zstd reads Zstandard files (RFC 8878).
//
//	file:   frames and skippable frames, in any order
//	frame:  28 b5 2f fd, descriptor, [window], [dictionary], [plain size], blocks, [u32 checksum]
//	block:  u24le (last, type, size), then that many bytes, or one byte to repeat
//
// Blocks lean on the window and the tables before them, so only a frame's start
// is a Point; it has no State. Frames are found by hopping over block headers,
// and the library is shown one at a time.
package zstd

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/zstd"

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
	var first zstd.Header
	return &blocks.Stream{
		Src:     src,
		Report:  format.Report{Format: "zstd", Codec: "zstd"},
		Guarded: first.Decode(head) == nil && first.HasCheckSum,
		Resume: func(in *blocks.Input, _ []byte) (blocks.Cursor, error) {
			return &cursor{Input: in, budget: budget}, nil
		},
		Walk: walk,
	}, nil
}

// A frame follows the layout of one frame. As an io.Reader it gives that frame's bytes.
type frame struct {
	zstd.Header
	in     *blocks.Input
	srcOff int64
	header []byte // the part not yet read
	left   int    // of the current block, with the checksum after the last one
	last   bool
	err    error // the reason why Read failed
}

// start reads a frame's header, or all of a skippable frame.
func (f *frame) start(in *blocks.Input) error {
	const what = "a zstd frame header"
	*f = frame{in: in, srcOff: in.Offset()}
	word, err := in.Word(what)
	if err != nil {
		return err
	} else if blocks.Skippable(word) {
		f.Skippable = true
		return in.PassSkippable()
	} else if word != magic {
		return format.Corruptf(f.srcOff, "expected a zstd frame or the end of the file")
	}
	head, readErr := in.Peek(zstd.HeaderMaxSize + 4) // the library's figure leaves the magic out
	if err := f.Decode(head[:min(len(head), zstd.HeaderMaxSize+4)]); errors.Is(err, io.ErrUnexpectedEOF) {
		if !errors.Is(readErr, io.EOF) {
			return readErr
		}
		return in.Cut(what)
	} else if err != nil {
		return damage(f.srcOff, err)
	}
	f.header = bytes.Clone(head[:f.HeaderSize])
	in.Skip(int64(f.HeaderSize))
	return supported(f.srcOff, &f.Header)
}

// nextBlock learns the length of the block that in stands at.
func (f *frame) nextBlock() error {
	const repeated = 1
	b, err := f.in.Look(3, "a zstd frame")
	if err != nil {
		return err
	}
	header := int(b[0]) | int(b[1])<<8 | int(b[2])<<16
	f.last, f.left = header&1 != 0, 3+header>>3
	if header>>1&3 == repeated {
		f.left = 3 + 1
	}
	if f.last && f.HasCheckSum {
		f.left += 4
	}
	return nil
}

// limitWindow changes the header that the library will see, so that it declares
// the least power of two that holds size, if that is less than it does now. It returns the window.
func (f *frame) limitWindow(size int64) int64 {
	const descriptor, singleSegment, windowDescriptor, minLog = 4, 1 << 5, 5, 10
	declared := int64(window(&f.Header))
	log := bits.Len64(uint64(max(size, maxBlock) - 1))
	if 1<<log >= declared {
		return declared
	}
	if f.SingleSegment { // its window is its content's size, and has no field
		f.header[descriptor] &^= singleSegment
		f.header = slices.Insert(f.header, windowDescriptor, 0)
	}
	f.header[windowDescriptor] = byte(log-minLog) << 3
	return 1 << log
}

// Read may be called on a goroutine of the library's, where a panic would end the process.
func (f *frame) Read(p []byte) (n int, err error) {
	defer func() {
		if err != nil && !format.IsEnd(err) {
			f.err = err
		}
	}()
	defer format.Contain(&err)
	if len(f.header) > 0 {
		n = copy(p, f.header)
		f.header = f.header[n:]
		return n, nil
	}
	if f.left == 0 {
		if f.last {
			return 0, io.EOF
		}
		if err := f.nextBlock(); err != nil {
			return 0, err
		}
	}
	return f.in.Feed(p, &f.left, "a zstd block")
}

func walk(in *blocks.Input, exact bool, yield func(format.Span) bool) error {
	for f := new(frame); ; {
		if err := f.start(in); err != nil {
			return err
		}
		if exact && !f.Skippable && !f.HasFCS {
			return format.ErrNoSizes
		}
		var size int64 // at most
		for !f.Skippable && !f.last && (exact || in.Offset()-f.srcOff < splitReach) {
			if err := f.nextBlock(); err != nil {
				return err
			} else if err := in.Pass(int64(f.left), "a zstd block"); err != nil {
				return err
			}
			size += maxBlock
		}
		if exact && f.FrameContentSize > uint64(size) {
			return format.Corruptf(f.srcOff, "zstd frame states more bytes than its blocks can hold")
		} else if f.HasFCS {
			size = int64(min(f.FrameContentSize, uint64(size)))
		}
		if !yield(format.Span{Point: format.Point{Pos: f.srcOff}, Size: size}) || !f.Skippable && !f.last {
			return nil
		}
	}
}
