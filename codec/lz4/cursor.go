package lz4

import (
	"encoding/binary"
	"sync"

	"github.com/pierrec/lz4/v4"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

const (
	// Beyond this many decoders, the checksum cannot keep up.
	maxAhead = 4

	// A shorter block is decoded sooner than it is handed to another core.
	minHandOff = 8 << 10
)

// A job is a unit on its way from the parser to the caller.
type job struct {
	unit
	frame // in force after the unit
	end   int64
	data  []byte        // stored bytes, until decode makes them plain
	out   *cache.Buffer // holds the plain bytes
	err   error
	busy  sync.WaitGroup

	begun, invalid bool
}

// A cursor's parser may be some jobs ahead of its progress, which is the caller's.
type cursor struct {
	parser parser
	queue  []*job
	ahead  int

	progress
	pos  int64
	last *job // whose bytes the caller has
}

func resume(in *blocks.Input, state []byte) (blocks.Cursor, error) {
	at, ok := parseState(state)
	if !ok {
		return nil, blocks.BadState(in.Offset())
	}
	return &cursor{parser: parser{in, at.frame}, progress: at, pos: in.Offset()}, nil
}

func (c *cursor) UseCores(cores int) {
	if cores > 1 {
		c.ahead = min(cores, maxAhead)
	}
}

func (c *cursor) Pos() (int64, bool) { return c.pos, true }
func (c *cursor) State() []byte      { return c.state() }

func (c *cursor) Close() {
	for _, j := range c.queue {
		j.release()
	}
	c.last.release()
	c.queue, c.last = nil, nil
	c.parser.in.Close()
}

func (c *cursor) Next() ([]byte, error) {
	c.last.release()
	// A job that has not begun still points into the Input, so none may follow it.
	for len(c.queue) == 0 || len(c.queue) <= c.ahead && c.queue[len(c.queue)-1].begun {
		c.queue = append(c.queue, c.read())
	}
	j := c.queue[0]
	c.queue, c.last = append(c.queue[:0], c.queue[1:]...), j
	if !j.begun && j.err == nil && j.kind == dataBlock {
		j.decode(c.window)
	}
	j.busy.Wait()
	if j.err != nil {
		return nil, j.err
	}
	if err := c.accept(j); err != nil {
		return nil, err
	}
	c.pos = j.end
	return j.data, nil
}

// read parses a unit, and starts to decode it if that can be done on the side.
func (c *cursor) read() *job {
	j, in := new(job), c.parser.in
	j.unit, j.err = c.parser.next()
	if j.err == nil {
		j.data, j.err = in.Need(j.stored, aBlock)
	}
	j.frame, j.end = c.parser.frame, in.Offset()
	j.begun = c.ahead > 0 && j.err == nil && j.stored >= minHandOff && !j.linked()
	if j.begun {
		own := cache.NewBuffer(j.stored)
		j.data = append(own.B, j.data...)
		j.busy.Go(func() {
			defer own.Release()
			defer format.Contain(&j.err)
			j.decode(nil)
		})
	}
	return j
}

func (j *job) decode(window []byte) {
	block := j.data
	if j.flags&blockSums != 0 {
		block = block[:len(block)-4]
		if checksum(block) != binary.LittleEndian.Uint32(j.data[len(block):]) {
			j.err = format.Corruptf(j.srcOff, "LZ4 block fails its checksum")
			return
		}
	}
	if j.raw {
		j.out = cache.NewBuffer(len(block))
		j.data = append(j.out.B, block...)
		return
	}
	room := min(int(j.blockMax), maxRatio*len(block))
	j.out = cache.NewBuffer(room)
	n, err := lz4.UncompressBlockWithDict(block, j.out.B[:room], window)
	j.data, j.invalid = j.out.B[:n], err != nil
}

func (j *job) release() {
	if j == nil {
		return
	}
	j.busy.Wait()
	if j.out != nil {
		j.out.Release()
		j.out = nil
	}
}

// accept moves the progress past a job, and holds a frame's end against its header.
func (c *cursor) accept(j *job) error {
	sized := c.flags&contentSize != 0
	switch j.kind {
	case dataBlock:
		if j.invalid {
			return c.taint(invalidBlock(j.srcOff))
		} else if sized && c.plain+int64(len(j.data)) > c.size {
			return c.taint(format.Corruptf(j.srcOff, "LZ4 frame is longer than its stated %d bytes", c.size))
		}
		c.advance(j.data)
		return nil
	case endMark:
		if sized && c.plain != c.size {
			return c.taint(format.Corruptf(j.srcOff, "LZ4 frame has %d bytes, not its stated %d", c.plain, c.size))
		} else if len(j.data) > 0 && binary.LittleEndian.Uint32(j.data) != c.sum.sum() {
			return c.taint(format.Corruptf(j.srcOff, "LZ4 frame fails its checksum"))
		}
	}
	j.data = nil
	c.progress = progress{frame: j.frame, sum: newDigest(), window: c.window[:0]}
	return nil
}

// taint disowns the frame's bytes so far, which its checksum can no longer vouch for.
func (c *cursor) taint(bad *format.Error) error {
	if c.flags&contentSum != 0 {
		bad.Taints = c.plain
	}
	return bad
}
