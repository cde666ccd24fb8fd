// Package format is what every file format promises to the engine.
//
// A format is a resumable cursor. Reading, indexing and printing are the same
// loop over Cursor.Next, so each decoder is written once. A decoder never
// counts offsets in its output; only the engine does.
//
// A Point is a seek point: a Pos in the format's own unit, such as bits or rows,
// and the State that a cursor needs to be opened there, such as a deflate window.
//
// To decode in parallel, the engine opens a cursor at each of a Decoder's
// Splits and accepts its output only if the cursor before it ends on that
// very Point. A split is therefore a guess: a wrong one costs time, never bytes.
//
// Package formattest checks a decoder against these rules.
package format

import (
	"bytes"
	"context"
	"errors"
	"iter"
)

// A Point is a place where decoding can resume. The zero Point is the start.
// Points are stored in indexes, so their meaning is part of the index format.
type Point struct {
	Pos   int64  // in the format's own unit (bytes, bits, rows); grows along the source
	State []byte // whatever else Open needs, such as a deflate window
}

// Equal reports whether p and q resume in the same way.
func (p Point) Equal(q Point) bool { return p.Pos == q.Pos && bytes.Equal(p.State, q.State) }

// A Decoder turns one source into a sequence of T: bytes, or batches of rows.
// It is safe for concurrent use, and does not own its source.
type Decoder[T any] interface {
	// Splits yields, in order and without decoding, likely points after the
	// start, about one for each megabyte or two of text. It reads the source only as far
	// as it is iterated, and just ends on any error, which a cursor will meet too.
	Splits(ctx context.Context) iter.Seq[Point]

	// Open returns a cursor that reads under ctx for as long as it lives. It is
	// called for every split and every random read, so it has to be cheap.
	Open(ctx context.Context, from Point) (Cursor[T], error)
}

// A Cursor is a live decoder, used by one goroutine at a time.
type Cursor[T any] interface {
	// Next returns the next piece, which may be empty and is valid until the next
	// call of Next or Close. A piece is at most a megabyte or so, unless one
	// record is larger, and never runs past a true split. A piece and an error
	// never come together. The end is io.EOF; a cut source is never that.
	Next() (T, error)

	// Pos reports whether decoding can resume right after the last piece, and
	// if so that Point's Pos. It is called after every Next.
	Pos() (pos int64, resumable bool)

	// State returns that Point's State, which the caller keeps.
	State() []byte

	// Close lets the cursor's buffers be used again.
	Close()
}

// A Stream is a compressed file.
type Stream interface {
	Decoder[[]byte]
	Describer

	// Checksummed reports whether the file guards its own data. If it does
	// not, Hadoop's .crc file beside it is checked.
	Checksummed() bool
}

// A Describer tells what a file is without decoding all of it.
type Describer interface {
	Describe(ctx context.Context) (Report, error)
}

// A Span is the output from one Point to the next.
type Span struct {
	Point
	Size int64
}

// A Sizer is a Decoder whose source may state its output's size.
type Sizer interface {
	// Spans yields true points from the start to the end, as close together
	// as the format has them, without decoding. After any error, ErrNoSizes
	// included, the engine drops the spans and decodes instead.
	Spans(ctx context.Context) iter.Seq2[Span, error]
}

// ErrNoSizes says that a source does not state all of its sizes.
var ErrNoSizes = errors.New("sizes are not stored")

// A ParallelCursor is a Cursor that can use more cores where there are no splits.
type ParallelCursor interface {
	// UseCores says that the caller means to read on to the end, and that this
	// many cores are free for it.
	UseCores(cores int)
}

// NoSplits is the Splits of a source that has to be decoded in order.
func NoSplits(func(Point) bool) {}

// Each decodes a source from its start, and calls use with each piece. use can return io.EOF to stop early.
func Each[T any](ctx context.Context, dec Decoder[T], use func(piece T) error) error {
	cur, err := dec.Open(ctx, Point{})
	if err != nil {
		return err
	}
	defer cur.Close()
	for ctx.Err() == nil {
		piece, err := cur.Next()
		if err == nil {
			err = use(piece)
		}
		if IsEnd(err) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
