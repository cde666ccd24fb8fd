package brotli

import (
	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

// A feeder gives an Input to the library, which does not pass errors on as they are.
type feeder struct {
	in  *blocks.Input
	err error // of the last read
}

func (f *feeder) Read(p []byte) (n int, err error) {
	n, f.err = f.in.Read(p)
	return n, f.err
}

// blame says why the library has failed: a cut, a failed read, or else bad data.
func (f *feeder) blame() error {
	switch {
	case format.IsEnd(f.err):
		return f.in.Cut(aStream)
	case f.err != nil:
		return f.err
	}
	return format.Corruptf(f.in.Offset(), "invalid data in %s", aStream)
}
