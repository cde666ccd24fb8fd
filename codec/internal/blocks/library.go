package blocks

import (
	"io"

	"hcfs/format"
)

// A Feeder gives an Input to a library's decoder, which may not pass errors on as they are.
type Feeder struct {
	in     *Input
	ahead  []byte // of the Input, which has not moved over it yet
	used   int    // of ahead
	ended  bool
	failed error
}

// NewFeeder returns a Feeder at in's offset. Call Settle before in is used again.
func NewFeeder(in *Input) *Feeder { return &Feeder{in: in} }

// Settle moves the Input over what the library has read.
func (f *Feeder) Settle() {
	f.in.Skip(int64(f.used))
	f.ahead, f.used = nil, 0
}

func (f *Feeder) fill() error {
	f.Settle()
	var err error
	f.ahead, err = f.in.Peek(1)
	if format.IsEnd(err) {
		f.ended = true
	} else if err != nil {
		f.failed = err
	}
	return err
}

func (f *Feeder) ReadByte() (byte, error) {
	if f.used == len(f.ahead) {
		if err := f.fill(); err != nil {
			return 0, err
		}
	}
	f.used++
	return f.ahead[f.used-1], nil
}

func (f *Feeder) Read(p []byte) (int, error) {
	if f.used == len(f.ahead) {
		if err := f.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, f.ahead[f.used:])
	f.used += n
	return n, nil
}

// IsCut reports whether the library has asked for more than the source has.
func (f *Feeder) IsCut() bool { return f.ended }

// Blame says why the library has failed in what: a failed read, a cut, or else bad data.
func (f *Feeder) Blame(what string) error {
	f.Settle()
	switch {
	case f.failed != nil:
		return f.failed
	case f.ended:
		return f.in.Cut(what)
	}
	return format.Corruptf(f.in.Offset(), "invalid data in %s", what)
}

var _ io.ByteReader = (*Feeder)(nil)
