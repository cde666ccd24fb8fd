package blocks

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
)

// An Input is a Window for which an early end is damage, and a buffer to decode
// into. A cursor that embeds one resumes, with no State, wherever it stands.
type Input struct {
	*source.Window
	Size int64 // of the source

	ctx context.Context
	src source.File
	out *cache.Buffer
}

// NewInput returns an Input at off.
func NewInput(ctx context.Context, src source.File, off int64) *Input {
	return &Input{Window: source.NewWindow(ctx, src, off), Size: src.Size(), ctx: ctx, src: src}
}

// Fork returns a second Input on the same source, which must not be a pipe.
func (in *Input) Fork(off int64) *Input { return NewInput(in.ctx, in.src, off) }

// Rewind goes back to off in a source that is not a pipe.
func (in *Input) Rewind(off int64) {
	in.Window.Close()
	in.Window = source.NewWindow(in.ctx, in.src, off)
}

// LongWindow is the most history that a decoder keeps without asking the budget.
// It covers zstd up to -19 and xz up to -6.
const LongWindow = 8 << 20

// ReserveWindow waits for room for a long window. It returns nil for any other, or if there is no budget.
func (in *Input) ReserveWindow(budget *cache.Cache, size int64) (*cache.Reservation, error) {
	if size <= LongWindow || budget == nil {
		return nil, nil
	}
	return budget.Reserve(in.ctx, size)
}

func (in *Input) Pos() (int64, bool) { return in.Offset(), true }
func (in *Input) State() []byte      { return nil }

func (in *Input) Close() {
	in.Window.Close()
	if in.out != nil {
		in.out.Release()
		in.out = nil
	}
}

// Out returns an empty slice with room for n bytes, valid until the next call.
func (in *Input) Out(n int) []byte {
	if in.out == nil || cap(in.out.B) < n {
		if in.out != nil {
			in.out.Release()
		}
		in.out = cache.NewBuffer(n)
	}
	return in.out.B[:0]
}

// Cut reports that the source ends inside what.
func (in *Input) Cut(what string) error {
	return format.Cutf(in.Offset(), "the file ends inside %s", what)
}

// Look returns at least n bytes of what, and does not consume them.
func (in *Input) Look(n int, what string) ([]byte, error) {
	if int64(n) > in.Size-in.Offset() {
		return nil, in.Cut(what)
	}
	data, err := in.Peek(n)
	if errors.Is(err, io.EOF) {
		return nil, in.Cut(what)
	}
	return data, err
}

// Need consumes and returns exactly n bytes of what.
func (in *Input) Need(n int, what string) ([]byte, error) {
	data, err := in.Look(n, what)
	if err != nil {
		return nil, err
	}
	in.Skip(int64(n))
	return data[:n:n], nil
}

// Pass moves over n bytes of what, which have to be there.
func (in *Input) Pass(n int64, what string) error {
	if n > in.Size-in.Offset() {
		return in.Cut(what)
	}
	if in.Size != source.Unknown || n == 0 {
		in.Skip(n)
		return nil
	}
	in.Skip(n - 1)
	_, err := in.Need(1, what)
	return err
}

// Feed reads at most *left bytes of what into p, and counts them off.
func (in *Input) Feed(p []byte, left *int, what string) (int, error) {
	data, err := in.Look(1, what)
	n := copy(p, data[:min(len(data), *left)])
	in.Skip(int64(n))
	*left -= n
	return n, err
}

// SkipZeroWords moves over zeros, four at a time. It returns io.EOF if nothing else is left.
func (in *Input) SkipZeroWords() error {
	for {
		data, err := in.Peek(4)
		zeros := LeadingZeros(data)
		if err != nil && (zeros == len(data) || !errors.Is(err, io.EOF)) {
			return err
		}
		in.Skip(int64(zeros &^ 3))
		if zeros < len(data) {
			return nil
		}
	}
}

// Word returns the next four bytes, little-endian and unconsumed, at a place
// where the file may also end or be padded to its end with zeros: that is io.EOF.
func (in *Input) Word(what string) (uint32, error) {
	start := in.Offset()
	first, _ := in.Peek(1)
	err := in.SkipZeroWords()
	padsNothing := start == 0 && len(first) > 0 && errors.Is(err, io.EOF)
	if err != nil && !padsNothing {
		return 0, err
	}
	if padsNothing || in.Offset() != start {
		return 0, format.Corruptf(start, "zeros in place of %s", what)
	}
	data, err := in.Look(4, what)
	if err != nil {
		return 0, err
	}
	return binary.LittleEndian.Uint32(data), nil
}

// LeadingZeros counts the zero bytes that data starts with.
func LeadingZeros(data []byte) int {
	for i, b := range data {
		if b != 0 {
			return i
		}
	}
	return len(data)
}

// TooLong reports a block that decodes to more than its container allows.
func TooLong(codec string, limit int) error {
	return format.Corruptf(format.NoOffset, "%s block decodes to more than %d bytes", codec, limit)
}
