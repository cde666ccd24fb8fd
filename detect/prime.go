package detect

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
	head  []byte // the first bytes
	first atomic.Pointer[primedCursor]

	// merged says that the first cursor gives several pieces as one, and so may run past a point.
	merged bool
}

type primedCursor struct {
	format.Cursor[[]byte] // nil if it could not be opened
	pending               []byte
	err                   error

	// The cursor outlives the request that primes it, so it has a context of its own.
	// That ends with the context of whoever is using the cursor at the time.
	cancel context.CancelFunc
	detach func() bool
}

// prime fails only if the source cannot be read. Damage is kept for the cursor to report.
func prime(ctx context.Context, dec format.Decoder[[]byte]) (*primed, error) {
	return primeTo(ctx, dec, headSize)
}

// primeTo is prime with a head of another size.
func primeTo(ctx context.Context, dec format.Decoder[[]byte], size int) (*primed, error) {
	own, cancel := context.WithCancel(context.Background())
	c := &primedCursor{cancel: cancel, detach: context.AfterFunc(ctx, cancel)}
	if cur, err := dec.Open(own, format.Point{}); err == nil {
		c.Cursor = cur
	} else {
		c.err = err
	}
	p := &primed{Decoder: dec}
	for len(c.pending) < size && c.err == nil {
		var piece []byte
		piece, c.err = c.Cursor.Next()
		if len(c.pending) == 0 && len(piece) >= size {
			c.pending = piece
		} else {
			p.merged = p.merged || len(c.pending) > 0 && len(piece) > 0
			c.pending = append(c.pending, piece...)
		}
	}
	if !c.detach() {
		c.err = ctx.Err()
	}
	if c.err != nil && !errors.Is(c.err, io.EOF) && !format.IsDamage(c.err) {
		c.Close()
		return nil, c.err
	}
	p.head = append([]byte{}, c.pending[:min(len(c.pending), size)]...)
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
			c.detach = context.AfterFunc(ctx, c.cancel)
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

func (c *primedCursor) Next() ([]byte, error) {
	if piece := c.pending; len(piece) > 0 {
		c.pending = nil
		return piece, nil
	}
	if c.err != nil {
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
	c.detach()
	c.cancel()
	if c.Cursor != nil {
		c.Cursor.Close()
	}
}
