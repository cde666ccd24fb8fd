package xz

import (
	"errors"
	"math"
	"sync"

	"github.com/mikelolasagasti/xz"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const pieceSize = 128 << 10

var readers sync.Pool

// A cursor stops after each stream's header, after each block, and before each further stream.
type cursor struct {
	*blocks.Input
	budget   *cache.Cache // may be nil
	inStream bool
	tally    tally

	block    block
	reader   *xz.Reader         // nil between blocks
	reserved *cache.Reservation // for its dictionary, if that is long
	given    int64              // of this block's output
	held     []byte             // decoded, but kept back for the next piece
}

func resume(in *blocks.Input, state []byte, budget *cache.Cache) (blocks.Cursor, error) {
	t, inStream := parseTally(state)
	if len(state) > 0 && !inStream {
		return nil, blocks.BadState(in.Offset())
	}
	return &cursor{Input: in, budget: budget, inStream: inStream, tally: t}, nil
}

func (c *cursor) Pos() (int64, bool) { return c.Offset(), c.reader == nil }

func (c *cursor) State() []byte {
	if !c.inStream {
		return nil
	}
	return c.tally.state()
}

func (c *cursor) Close() {
	c.endBlock()
	c.Input.Close()
}

func (c *cursor) Next() ([]byte, error) {
	if c.reader != nil && c.block.trial {
		if err := c.restartBlock(); err != nil {
			return nil, err
		}
	}
	if c.reader != nil {
		return c.decode()
	}
	if !c.inStream {
		if _, err := c.Word("an xz stream header"); err != nil {
			return nil, err
		}
		check, err := readStreamHeader(c.Input)
		c.tally, c.inStream = tally{check: check}, true
		return nil, err
	}
	first, err := c.Look(1, "an xz stream")
	if err != nil {
		return nil, err
	} else if first[0] == 0 {
		return nil, c.endStream()
	}
	// Many cursors are opened only for a look at their first piece, or long before
	// their turn. They should not wait for a long dictionary, nor keep others from one.
	canRewind := c.Size != source.Unknown
	if err := c.startBlock(canRewind && c.budget != nil); err != nil {
		return nil, err
	}
	return c.decode()
}

func (c *cursor) startBlock(mayTry bool) (err error) {
	c.given, c.held = 0, nil
	if err := c.block.start(c.Input, c.tally.check, mayTry); err != nil {
		return err
	}
	c.reserved, err = c.ReserveWindow(c.budget, c.block.dictSize)
	if err != nil {
		return err
	}
	c.reader, _ = readers.Get().(*xz.Reader)
	if c.reader != nil {
		err = c.reader.Reset(&c.block)
	} else {
		c.reader, err = xz.NewReader(&c.block, math.MaxUint32)
	}
	if err != nil {
		return c.blame(err)
	}
	return nil
}

// restartBlock decodes the block's first piece again, with the dictionary that the rest needs.
func (c *cursor) restartBlock() error {
	c.endBlock()
	c.Rewind(c.block.srcOff)
	if err := c.startBlock(false); err != nil {
		return err
	}
	_, err := c.decode()
	return err
}

// decode returns the block's next piece. It stays a byte ahead, so that the last
// piece waits for the check: a reader that knows the size asks for nothing after it.
func (c *cursor) decode() ([]byte, error) {
	c.reserved.Progress()
	buf := append(c.Out(pieceSize+1), c.held...)[:pieceSize+1]
	n, err := c.reader.Read(buf[len(c.held):])
	n += len(c.held)
	switch {
	case err == nil:
		n--
		c.held = buf[n:]
	case errors.Is(err, errBlockEnd):
		c.tally.add(c.block.record)
		c.endBlock()
	case n > 0 && format.IsDamage(err) && !c.block.last:
		c.held = nil // what came before a cut is good, and the library repeats its error
	default:
		return nil, c.blame(err)
	}
	c.given += int64(n)
	return buf[:n], nil
}

func (c *cursor) endBlock() {
	// A reader keeps its dictionary, so one with a long dictionary is not used again.
	if c.reader != nil && c.block.dictSize <= blocks.LongWindow {
		readers.Put(c.reader)
	}
	c.reserved.Release()
	c.reader, c.reserved = nil, nil
}

// blame tells a cut or a failed read, which leave earlier bytes good, from bad data.
func (c *cursor) blame(err error) error {
	if errors.Is(err, c.block.err) {
		return err
	} else if errors.Is(err, xz.ErrOptions) {
		return format.Unsupportedf(c.block.srcOff, "options of an xz filter")
	}
	bad := format.Corruptf(c.block.srcOff, "xz block is malformed or fails its check")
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
