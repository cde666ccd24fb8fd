// Package blocks is the common part of formats that are a run of units: blocks,
// frames, and headers that decode to nothing.
//
// Such a format brings two passes over its framing. Its cursor decodes a unit at
// a time, and its walk hops from unit to unit without decoding. Stream makes
// splits, spans and a report out of the walk. A Point's Pos is a byte offset.
package blocks

import (
	"context"
	"errors"
	"io"
	"iter"

	"hcfs/format"
	"hcfs/source"
)

const (
	splitEvery = 1 << 20
	maxPiece   = 512 << 10
)

// A Cursor is a format's own cursor. Its pieces may be of any size, and it is
// not used after an error.
type Cursor = format.Cursor[[]byte]

// A Stream is a format.Stream and a format.Sizer.
type Stream struct {
	Src     source.File
	Report  format.Report
	Guarded bool // what Checksummed reports

	// Resume returns a cursor on in, which stands at a Point with that State.
	Resume func(in *Input, state []byte) (Cursor, error)

	// Walk yields each unit from the start, and ends with nil or io.EOF. If exact
	// is set it returns format.ErrNoSizes rather than guess; if not, it may stop early.
	Walk func(in *Input, exact bool, yield func(format.Span) bool) error
}

// Hop returns the Walk of a format whose Points have no State. measure moves over a unit and returns its plain size.
func Hop(measure func(*Input) (int, error)) func(*Input, bool, func(format.Span) bool) error {
	return func(in *Input, _ bool, yield func(format.Span) bool) error {
		for {
			at := format.Point{Pos: in.Offset()}
			size, err := measure(in)
			if err != nil || !yield(format.Span{Point: at, Size: int64(size)}) {
				return err
			}
		}
	}
}

// NoWalk is the Walk of a format whose units cannot be found without decoding.
func NoWalk(*Input, bool, func(format.Span) bool) error { return format.ErrNoSizes }

func (s *Stream) Checksummed() bool { return s.Guarded }

func (s *Stream) walk(ctx context.Context, exact bool, yield func(format.Span) bool) error {
	if s.Src.Size() == source.Unknown {
		return format.ErrNoSizes // a pipe has only the one pass
	}
	in := NewInput(ctx, s.Src, 0)
	defer in.Close()
	if err := s.Walk(in, exact, yield); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (s *Stream) Splits(ctx context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		var since int64
		_ = s.walk(ctx, false, func(span format.Span) bool {
			if since < splitEvery || span.Size == 0 {
				since += span.Size
				return true
			}
			since = span.Size
			return yield(span.Point)
		})
	}
}

func (s *Stream) Spans(ctx context.Context) iter.Seq2[format.Span, error] {
	return func(yield func(format.Span, error) bool) {
		if err := s.walk(ctx, true, func(span format.Span) bool { return yield(span, nil) }); err != nil {
			yield(format.Span{}, err)
		}
	}
}

func (s *Stream) Describe(ctx context.Context) (format.Report, error) {
	report := s.Report
	if s.Src.Size() != source.Unknown {
		report.StoredBytes = s.Src.Size()
	}
	var plain, blocks int64
	err := s.walk(ctx, true, func(span format.Span) bool {
		plain += span.Size
		blocks += min(span.Size, 1)
		return true
	})
	if err == nil {
		report.PlainBytes, report.Blocks = &plain, &blocks
	} else if !errors.Is(err, format.ErrNoSizes) {
		return report, err
	}
	return report, nil
}

func (s *Stream) Open(ctx context.Context, from format.Point) (Cursor, error) {
	if from.Pos < 0 {
		return nil, BadState(from.Pos)
	}
	cur, err := s.Resume(NewInput(ctx, s.Src, from.Pos), from.State)
	if err != nil {
		return nil, err
	}
	return &pieces{Cursor: cur, ctx: ctx}, nil
}

// BadState refuses a Point that no cursor can have given.
func BadState(pos int64) error { return format.Corruptf(pos, "invalid seek point") }

// pieces cuts a cursor's large blocks down, and keeps its first error.
type pieces struct {
	Cursor
	ctx  context.Context
	rest []byte
	err  error
}

func (p *pieces) Next() ([]byte, error) {
	if p.err == nil {
		p.err = p.ctx.Err()
	}
	if p.err == nil && len(p.rest) == 0 {
		p.rest, p.err = p.Cursor.Next()
	}
	if p.err != nil {
		return nil, p.err
	}
	piece := p.rest[:min(len(p.rest), maxPiece)]
	p.rest = p.rest[len(piece):]
	return piece, nil
}

func (p *pieces) Pos() (int64, bool) {
	if len(p.rest) > 0 || p.err != nil {
		return 0, false
	}
	return p.Cursor.Pos()
}

func (p *pieces) UseCores(cores int) {
	if s, ok := p.Cursor.(format.ParallelCursor); ok {
		s.UseCores(cores)
	}
}
