package window

import (
	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

// A Decoder is a cursor that decodes into a Ring. Its State leaves the window out.
type Decoder interface {
	blocks.Cursor

	// InFrame reports whether the next piece can refer to the last one.
	InFrame() bool
}

// A Cursor adds the window to a Decoder's States. To find out which of its
// bytes count it decodes ahead, and then hands out those pieces as they are asked for.
type Cursor struct {
	Decoder
	ring *Ring

	pos       int64
	resumable bool
	state     []byte // of pos, once it has been asked for

	ahead [][]byte
	err   error // due after them
}

// NewCursor takes over a Decoder and its Ring.
func NewCursor(d Decoder, ring *Ring) *Cursor {
	c := &Cursor{Decoder: d, ring: ring}
	c.notePos()
	return c
}

func (c *Cursor) Next() (piece []byte, err error) {
	switch {
	case len(c.ahead) > 0:
		piece, c.ahead = c.ahead[0], c.ahead[1:]
	case c.err != nil:
		err = c.err
	default:
		piece, err = c.Decoder.Next()
	}
	c.notePos()
	return piece, err
}

func (c *Cursor) notePos() {
	c.pos, c.resumable = c.Decoder.Pos()
	c.resumable = c.resumable && len(c.ahead) == 0 && c.err == nil && (!c.InFrame() || c.ring.Size <= MaxStored)
	c.state = nil
}

func (c *Cursor) Pos() (int64, bool) { return c.pos, c.resumable }

func (c *Cursor) State() []byte {
	if c.state != nil {
		return c.state
	}
	c.state = c.Decoder.State()
	if !c.InFrame() {
		return c.state
	}
	r := c.ring
	// Decoding ahead writes over the window.
	before := cache.NewBuffer(r.Held)
	defer before.Release()
	older := max(r.Held-r.Pos, 0)
	before.B = append(append(before.B, r.Buf[r.Wrap-older:r.Wrap]...), r.Buf[r.Pos-(r.Held-older):r.Pos]...)

	c.state = c.markAhead().appendWindow(c.state, before.B)
	return c.state
}

// markAhead decodes until no match can reach behind the point any more.
func (c *Cursor) markAhead() *Marks {
	marks := newMarks(c.ring.Held)
	c.ring.Marks = marks
	defer func() { c.ring.Marks = nil }()
	for c.InFrame() && marks.Ahead < c.ring.Size {
		piece, err := c.Decoder.Next()
		if err != nil {
			// The rest of a cut file may come yet, and refer to anything.
			c.err = err
			marks.Add(-marks.held, marks.held)
			break
		}
		if len(piece) > 0 || len(c.ahead) == 0 {
			c.ahead = append(c.ahead, piece)
		}
		marks.Ahead += len(piece)
	}
	return marks
}

func (c *Cursor) UseCores(cores int) {
	if parallel, ok := c.Decoder.(format.ParallelCursor); ok {
		parallel.UseCores(cores)
	}
}

func (c *Cursor) Close() {
	c.Decoder.Close()
	c.ring.Release()
}
