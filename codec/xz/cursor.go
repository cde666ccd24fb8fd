package xz

import (
	"errors"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/codec/internal/lzmacore"
	"hcfs/codec/internal/window"
	"hcfs/format"
)

// A cursor stops after each stream's header, after each block, before each further stream, and between chunks.
type cursor struct {
	*blocks.Input
	budget  *cache.Cache // may be nil
	ring    *window.Ring
	symbols lzmacore.Decoder

	inStream bool
	tally    tally
	err      error // met after the last piece

	// Inside a block, one of these two is set.
	plain    *plainBlock
	filtered *filteredBlock
	given    int64 // of its text
}

func resume(in *blocks.Input, state []byte, budget *cache.Cache) (blocks.Cursor, error) {
	c := &cursor{Input: in, budget: budget, ring: window.NewRing(in, budget)}
	if err := c.restore(state); err != nil {
		window.NewCursor(c, c.ring).Close()
		return nil, err
	}
	return window.NewCursor(c, c.ring), nil
}

func (c *cursor) InFrame() bool { return c.plain != nil }

func (c *cursor) Pos() (int64, bool) {
	return c.Offset(), c.err == nil && c.filtered == nil && (c.plain == nil || c.plain.canResume())
}

func (c *cursor) State() []byte {
	switch {
	case !c.inStream:
		return nil
	case c.plain != nil:
		return c.plain.appendState(c.tally.state())
	}
	return c.tally.state()
}

func (c *cursor) restore(state []byte) error {
	if len(state) == 0 {
		return nil
	}
	c.tally, c.inStream = parseTally(state[:min(len(state), tallySize)])
	if !c.inStream {
		return blocks.BadState(c.Offset())
	}
	if len(state) == tallySize {
		return nil
	}
	c.plain = c.newPlainBlock(header{}, resetNothing)
	err := c.plain.restore(state[tallySize:])
	c.given = c.plain.plain
	return err
}

func (c *cursor) newPlainBlock(h header, needs int) *plainBlock {
	return &plainBlock{header: h, in: c.Input, ring: c.ring, symbols: &c.symbols, sum: newSum(c.tally.check), needs: needs}
}

func (c *cursor) Close() {
	c.endBlock()
	c.Input.Close()
}

func (c *cursor) Next() ([]byte, error) {
	switch {
	case c.err != nil:
		return nil, c.err
	case c.plain != nil || c.filtered != nil:
		return c.decode()
	case !c.inStream:
		return nil, c.startStream()
	}
	first, err := c.Look(1, "an xz stream")
	if err != nil {
		return nil, err
	}
	if first[0] == 0 {
		return nil, c.endStream()
	}
	if err := c.startBlock(); err != nil {
		return nil, err
	}
	return c.decode()
}

func (c *cursor) startStream() error {
	if _, err := c.Word("an xz stream header"); err != nil {
		return err
	}
	check, err := readStreamHeader(c.Input)
	c.tally, c.inStream = tally{check: check}, true
	return err
}

func (c *cursor) startBlock() error {
	h, err := readHeader(c.Input)
	if err != nil {
		return err
	}
	c.given = 0
	if h.isFiltered {
		c.filtered = &filteredBlock{header: h, in: c.Input, check: c.tally.check}
		return c.blame(c.filtered.start(c.budget), h.srcOff)
	}
	c.ring.Start(int(h.dictSize))
	c.plain = c.newPlainBlock(h, resetDictionary)
	return nil
}

func (c *cursor) decode() (piece []byte, err error) {
	var h *header
	if c.plain != nil {
		h = &c.plain.header
		piece, err = c.plain.next()
	} else {
		h = &c.filtered.header
		piece, err = c.filtered.next()
	}
	switch {
	case errors.Is(err, errBlockEnd):
		c.tally.add(h.record)
		c.endBlock()
	case format.IsCut(err) && len(piece) > 0:
		c.err = err // what came before a cut is good
	case err != nil:
		return nil, c.blame(err, h.srcOff)
	}
	c.given += int64(len(piece))
	return piece, nil
}

func (c *cursor) endBlock() {
	if c.filtered != nil {
		c.filtered.reserved.Release()
	}
	c.plain, c.filtered = nil, nil
}

// blame lets bad data taint the block's text so far, which a cut or a failed read does not.
func (c *cursor) blame(err error, srcOff int64) error {
	if !errors.Is(err, errMalformed) {
		return err
	}
	bad := format.Corruptf(srcOff, "%v", err)
	bad.Taints = c.given
	return bad
}

func (c *cursor) endStream() error {
	srcOff, listed := c.Offset(), tally{check: c.tally.check}
	err := readIndex(c.Input, listed.check, func(r record) bool {
		listed.add(r)
		return true
	})
	if err != nil {
		return err
	} else if listed != c.tally {
		return format.Corruptf(srcOff, "xz index does not match the blocks")
	}
	c.inStream = false
	return c.SkipZeroWords()
}
