// Package brotli reads .br files, with a library.
//
// A file is one stream, with no magic number, no checksum and no place to resume but its start.
package brotli

import (
	"context"

	"github.com/andybalholm/brotli"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const (
	aStream   = "a Brotli stream"
	pieceSize = 128 << 10

	// The low bits of the first byte give the window's size.
	longestWindow     = 16 << 20
	longestWindowBits = 0x0f
	largeWindowByte   = 0x11 // starts the extension of RFC 9841
)

// Open returns src as a stream. A long window counts against the cache's budget.
func Open(_ context.Context, src source.File, budget *cache.Cache) (format.Stream, error) {
	return &blocks.Stream{
		Src:    src,
		Report: format.Report{Format: "brotli", Codec: "brotli"},
		Walk:   blocks.NoWalk,
		Resume: func(in *blocks.Input, state []byte) (blocks.Cursor, error) {
			if in.Offset() > 0 || len(state) > 0 {
				return nil, blocks.BadState(in.Offset())
			}
			return &cursor{Input: in, budget: budget, feeder: &feeder{in: in}}, nil
		},
	}, nil
}

type cursor struct {
	*blocks.Input
	budget     *cache.Cache
	feeder     *feeder
	reader     *brotli.Reader // nil before the first piece
	unreserved int64          // the window, if the budget has yet to be asked for it
	reserved   *cache.Reservation
	err        error // met after the text that was returned last
}

func (c *cursor) Pos() (int64, bool) { return 0, false }

func (c *cursor) Close() {
	c.reserved.Release()
	c.reserved = nil
	c.Input.Close()
}

func (c *cursor) Next() ([]byte, error) {
	if c.err == nil {
		c.err = c.prepare()
	}
	if c.err != nil {
		return nil, c.err
	}
	out := c.Out(pieceSize)[:pieceSize]
	n, err := c.reader.Read(out)
	if format.IsEnd(err) {
		c.err = err
	} else if err != nil {
		c.err = c.feeder.blame()
	}
	return out[:n], nil
}

// prepare asks for a long window only at the second piece. Many cursors are
// opened just for a look at their first, and should neither wait nor keep others waiting.
func (c *cursor) prepare() (err error) {
	if c.reader == nil {
		return c.start()
	}
	if c.unreserved > 0 {
		c.reserved, err = c.ReserveWindow(c.budget, c.unreserved)
		c.unreserved = 0
	}
	c.reserved.Progress()
	return err
}

func (c *cursor) start() error {
	first, err := c.Look(1, aStream)
	switch {
	case err != nil:
		return err
	case first[0] == largeWindowByte:
		return format.Unsupportedf(0, "Brotli with a large window")
	case first[0]&longestWindowBits == longestWindowBits:
		c.unreserved = longestWindow
	}
	c.reader = brotli.NewReader(c.feeder)
	return nil
}
