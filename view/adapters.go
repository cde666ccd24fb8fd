package view

import (
	"context"
	"iter"

	"hcfs/format"
	"hcfs/index"
	"hcfs/source"
)

// OnePart returns the Parts of a single file.
func OnePart(name string, stored int64, open func(context.Context) (Source, error)) Parts {
	return onePart{name, stored, open}
}

type onePart struct {
	name   string
	stored int64
	open   func(context.Context) (Source, error)
}

func (p onePart) Len() int                 { return 1 }
func (p onePart) Lines() bool              { return false }
func (p onePart) Part(int) (string, int64) { return p.name, p.stored }

func (p onePart) Open(ctx context.Context, _ int) (Source, error) { return p.open(ctx) }

// SourceFuncs is a Source made of functions. Only DecoderFunc has to be set.
type SourceFuncs struct {
	KeyFunc      func() (index.Key, error)
	DecoderFunc  func() (format.Decoder[[]byte], error)
	ProgressFunc func() float64
	CloseFunc    func()
	Writing      bool
}

// SourceOf returns a Source whose index is not stored.
func SourceOf(dec format.Decoder[[]byte]) SourceFuncs {
	return SourceFuncs{DecoderFunc: func() (format.Decoder[[]byte], error) { return dec, nil }}
}

func (s SourceFuncs) Decoder() (format.Decoder[[]byte], error) { return s.DecoderFunc() }

func (s SourceFuncs) Key() (index.Key, error) {
	if s.KeyFunc == nil {
		return index.Key{}, nil
	}
	return s.KeyFunc()
}

func (s SourceFuncs) Progress() float64 {
	if s.ProgressFunc == nil {
		return 0
	}
	return s.ProgressFunc()
}

func (s SourceFuncs) Live() bool { return s.Writing }

func (s SourceFuncs) Close() {
	if s.CloseFunc != nil {
		s.CloseFunc()
	}
}

// Verbatim is the decoder that gives a file's bytes as they are.
type Verbatim struct{ File source.File }

func (Verbatim) Splits(context.Context) iter.Seq[format.Point] { return format.NoSplits }

func (d Verbatim) Open(ctx context.Context, from format.Point) (format.Cursor[[]byte], error) {
	return verbatimCursor{source.NewWindow(ctx, d.File, from.Pos)}, nil
}

type verbatimCursor struct{ *source.Window }

func (c verbatimCursor) Pos() (int64, bool) { return c.Offset(), true }
func (c verbatimCursor) State() []byte      { return nil }

func (c verbatimCursor) Next() ([]byte, error) {
	data, err := c.Peek(1)
	c.Skip(int64(len(data)))
	return data, err
}
