package catalog

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"hcfs/format"
)

// A primed decoder has had its first bytes looked at. Its first cursor from the
// start goes on from there, so that a small file is decoded once and a pipe read once.
type primed struct {
	format.Decoder[[]byte]
	head  []byte // up to headSize bytes
	first atomic.Pointer[primedCursor]

	// merged says that the first cursor gives several pieces as one, and so may run past a point.
	merged bool
}

type primedCursor struct {
	format.Cursor[[]byte] // nil if it could not be opened
	pending               []byte
	err                   error
}

// prime fails only if the source cannot be read. Damage is kept for the cursor to report.
func prime(ctx context.Context, dec format.Decoder[[]byte]) (*primed, error) {
	c := new(primedCursor)
	if cur, err := dec.Open(ctx, format.Point{}); err == nil {
		c.Cursor = cur
	} else {
		c.err = err
	}
	merged := false
	for len(c.pending) < headSize && c.err == nil {
		var piece []byte
		if piece, c.err = c.Cursor.Next(); len(c.pending) == 0 && len(piece) >= headSize {
			c.pending = piece
		} else {
			merged = merged || len(c.pending) > 0 && len(piece) > 0
			c.pending = append(c.pending, piece...)
		}
	}
	if c.err != nil && !errors.Is(c.err, io.EOF) && !format.IsDamage(c.err) {
		c.Close()
		return nil, c.err
	}
	p := &primed{Decoder: dec, merged: merged, head: append([]byte{}, c.pending[:min(len(c.pending), headSize)]...)}
	p.first.Store(c)
	return p, nil
}

// failure is the damage met so far, before any cursor has been opened.
func (p *primed) failure() error {
	if err := p.first.Load().err; format.IsDamage(err) {
		return err
	}
	return nil
}

// decoder returns p as a format.Sizer if its stream is one.
func (p *primed) decoder() format.Decoder[[]byte] {
	if sizer, ok := p.Decoder.(format.Sizer); ok {
		return struct {
			*primed
			format.Sizer
		}{p, sizer}
	}
	return p
}

func (p *primed) Open(ctx context.Context, from format.Point) (format.Cursor[[]byte], error) {
	if from.Equal(format.Point{}) {
		if c := p.first.Swap(nil); c != nil {
			return c, nil
		}
	}
	return p.Decoder.Open(ctx, from)
}

func (p *primed) close() {
	if c := p.first.Swap(nil); c != nil {
		c.Close()
	}
}

func (c *primedCursor) Next() (piece []byte, err error) {
	if piece, c.pending = c.pending, nil; len(piece) > 0 {
		return piece, nil
	} else if c.err != nil {
		return nil, c.err
	}
	return c.Cursor.Next()
}

func (c *primedCursor) Pos() (int64, bool) {
	if c.err != nil || len(c.pending) > 0 {
		return 0, false
	}
	return c.Cursor.Pos()
}

func (c *primedCursor) UseCores(cores int) {
	if s, ok := c.Cursor.(format.ParallelCursor); ok && c.err == nil {
		s.UseCores(cores)
	}
}

func (c *primedCursor) Close() {
	if c.Cursor != nil {
		c.Cursor.Close()
	}
}
