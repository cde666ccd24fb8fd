package zstd

import (
	"errors"

	"github.com/cespare/xxhash/v2"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/codec/internal/window"
	"hcfs/format"
	"hcfs/source"
)

// Another core joins in only once a frame has given this much, since a short one ends before that pays off.
const minPipelined = 512 << 10

// A cursor returns a block at a time, straight from its window.
type cursor struct {
	in       *blocks.Input
	ring     *window.Ring
	parallel bool

	frame
	blocks *blockReader // nil between frames
	pos    int64        // after the last piece
	err    error        // met after the last piece
}

// A frame is how far a cursor has come in one.
type frame struct {
	srcOff      int64
	window      int
	stated      int64 // its size, or -1
	hasChecksum bool

	size int64 // of its text so far
	hash xxhash.Digest
	last inherited
}

func resume(in *blocks.Input, state []byte, budget *cache.Cache) (blocks.Cursor, error) {
	c := &cursor{in: in, ring: window.NewRing(in, budget), pos: in.Offset()}
	if len(state) > 0 {
		if err := c.restore(state); err != nil {
			window.NewCursor(c, c.ring).Close()
			return nil, err
		}
	}
	return window.NewCursor(c, c.ring), nil
}

// UseCores takes a second goroutine even for one core, since the caller's own is seldom busy all the time.
func (c *cursor) UseCores(cores int) { c.parallel = cores > 0 && c.in.Size != source.Unknown }

func (c *cursor) InFrame() bool { return c.blocks != nil }

func (c *cursor) Pos() (int64, bool) {
	return c.pos, c.err == nil && (!c.InFrame() || c.ring.Size == c.window)
}

func (c *cursor) Close() {
	c.closeBlocks()
	c.in.Close()
}

func (c *cursor) closeBlocks() {
	if c.blocks != nil {
		c.blocks.close()
		c.blocks = nil
	}
}

func (c *cursor) Next() ([]byte, error) {
	if c.err != nil {
		return nil, c.err
	}
	if !c.InFrame() {
		if err := c.startFrame(0); err != nil || !c.InFrame() {
			return nil, err
		}
	}
	piece, err := c.decodeBlock()
	if errors.Is(err, errShortWindow) {
		piece, err = c.decodeAgain()
	}
	// A reader that knows the size asks for nothing after these bytes, so they wait for the checksum.
	for err == nil && c.InFrame() && c.size == c.stated {
		_, err = c.decodeBlock()
	}
	if bad, ok := errors.AsType[*format.Error](err); ok && !bad.Cut && bad.SrcOff == c.srcOff {
		bad.Taints = c.size - int64(len(piece))
	}
	if format.IsCut(err) && len(piece) > 0 {
		c.err, err = err, nil
	}
	if err != nil {
		return nil, err
	}
	return piece, nil
}

// startFrame gives the frame no longer a window than it has proved to need, or than can be
// stored. zstd --long declares up to 2 GiB whatever the data. A pipe gets all of that, since it cannot be read again.
func (c *cursor) startFrame(needed int64) error {
	c.frame = frame{srcOff: c.in.Offset(), stated: -1}
	h, err := readFrameHeader(c.in)
	c.pos = c.in.Offset()
	if err != nil || h.Skippable {
		return err
	}
	c.window, c.hasChecksum = int(h.window()), h.HasCheckSum
	if h.HasFCS {
		c.stated = int64(min(h.FrameContentSize, 1<<62))
	}
	c.hash.Reset()
	size := c.window
	if size > window.MaxStored && c.in.Size != source.Unknown {
		size = min(size, int(max(needed, blocks.LongWindow)))
	}
	c.ring.Start(size)
	c.blocks = newBlockReader(c.in, c.srcOff)
	return nil
}

var errShortWindow = errors.New("the frame needs more of its window")

// decodeAgain takes the frame from its start to the block that needs a longer window. That is
// made twice the text so far, which keeps the total time linear.
func (c *cursor) decodeAgain() (piece []byte, err error) {
	given := c.size
	c.closeBlocks()
	c.in.Rewind(c.srcOff)
	err = c.startFrame(2 * given)
	for err == nil && c.InFrame() && c.size <= given {
		piece, err = c.decodeBlock()
	}
	return piece, err
}

// decodeBlock ends the frame after its last block. It returns that block's text even if the checksum is missing or wrong.
func (c *cursor) decodeBlock() ([]byte, error) {
	if c.parallel && c.size >= minPipelined {
		c.blocks.runAhead()
	}
	b := c.blocks.next()
	if b.err != nil {
		return nil, b.err
	}
	if c.stated >= 0 && c.size+int64(b.size) > c.stated {
		return nil, damage(c.srcOff, errSize)
	}
	if err := c.ring.Room(b.size); err != nil {
		return nil, err
	}
	if err := b.execute(c.ring); err != nil {
		if int64(c.ring.Size) < min(int64(c.window), c.size) {
			return nil, errShortWindow
		}
		return nil, damage(c.srcOff, err)
	}
	if c.ring.Marks != nil {
		b.mark(c.ring.Marks)
	}
	piece := c.ring.Take(b.size)
	c.pos, c.last = b.end, b.after
	c.size += int64(b.size)
	if c.hasChecksum {
		_, _ = c.hash.Write(piece) // it cannot fail
	}
	if b.isLast {
		return piece, c.endFrame()
	}
	return piece, nil
}

func (c *cursor) endFrame() error {
	c.closeBlocks()
	if c.stated >= 0 && c.size != c.stated {
		return damage(c.srcOff, errSize)
	}
	if !c.hasChecksum {
		return nil
	}
	sum, err := c.in.Need(checksumSize, "a zstd frame")
	if err != nil {
		return err
	}
	c.pos = c.in.Offset()
	if !sumMatches(sum, c.hash.Sum64()) {
		return damage(c.srcOff, errChecksum)
	}
	return nil
}
