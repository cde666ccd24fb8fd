package zstd

import (
	"errors"
	"io"
	"iter"

	"github.com/klauspost/compress/zstd"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

const (
	// A frame that states a smaller size ends before a pipeline pays off.
	minPipelined = 1 << 20

	// A decoder keeps its window, so one with a larger window is not kept.
	maxPooledWindow = 16 << 20
)

// A cursor returns blocks straight from the library's window. Only WriteTo
// shows them without a copy, so it runs as a coroutine.
type cursor struct {
	*blocks.Input
	sprint bool

	frame frame
	given int64 // of this frame's output
	next  func() ([]byte, error, bool)
	stop  func() // nil between frames
}

func (c *cursor) UseCores(cores int) { c.sprint = cores > 1 }

func (c *cursor) Pos() (int64, bool) {
	if c.stop != nil {
		return 0, false
	}
	return c.Offset(), true
}

func (c *cursor) Close() {
	c.endFrame()
	c.Input.Close()
}

func (c *cursor) Next() ([]byte, error) {
	f := &c.frame
	if c.stop == nil {
		if err := f.start(c.Input); err != nil || f.Skippable {
			return nil, err
		}
		c.shrinkWindow()
		c.given = 0
		c.next, c.stop = iter.Pull2(c.decode)
	}
	piece, err, more := c.next()
	if more && err == nil && f.HasFCS && uint64(c.given)+uint64(len(piece)) >= f.FrameContentSize {
		// A reader that knows the size asks for nothing after these bytes, so they wait for the checksum.
		piece = append(c.Out(len(piece)), piece...)
		if _, err, more = c.next(); more && err == nil {
			err = zstd.ErrFrameSizeExceeded
		}
	}
	if !more || err != nil {
		c.endFrame()
	}
	if err != nil {
		return nil, c.blame(err)
	}
	c.given += int64(len(piece))
	return piece, nil
}

// shrinkWindow lowers a declared window that the rest of the file could not
// fill, since the library allocates all of it.
func (c *cursor) shrinkWindow() {
	const descriptor, halve = 5, 1 << 3
	f := &c.frame
	need := uint64(min(c.Size-f.srcOff, format.WindowSize.Max)) * maxRatio
	if f.HasFCS {
		need = min(need, f.FrameContentSize)
	}
	for !f.SingleSegment && f.WindowSize/2 >= max(need, maxBlock) {
		f.WindowSize /= 2
		f.header[descriptor] -= halve
	}
}

// decode yields the frame's blocks, and then any error.
func (c *cursor) decode(yield func([]byte, error) bool) {
	f, from := &c.frame, &serial
	if c.sprint && (!f.HasFCS || f.FrameContentSize >= minPipelined) && c.Size-f.srcOff > maxBlock {
		from = &pipelined
	}
	if size := int64(window(&f.Header)); size > maxPooledWindow {
		cache.Reserve(size)
		defer cache.Reserve(-size)
	}
	dec := from.get()
	err := dec.Reset(f)
	if err == nil {
		_, err = dec.WriteTo(yielder(yield))
	}
	if dec.Reset(nil) == nil && window(&f.Header) <= maxPooledWindow {
		from.Put(dec)
	}
	if err != nil {
		yield(nil, err)
	}
}

type yielder func([]byte, error) bool

func (yield yielder) Write(p []byte) (int, error) {
	if !yield(p, nil) {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

// endFrame returns once the library has let go of the Input.
func (c *cursor) endFrame() {
	if c.stop != nil {
		c.stop()
		c.next, c.stop = nil, nil
	}
}

// blame tells a cut or a failed read, which leave earlier bytes good, from bad data.
func (c *cursor) blame(err error) error {
	if f := &c.frame; f.err != nil && errors.Is(err, f.err) {
		return f.err
	}
	bad := damage(c.frame.srcOff, err)
	bad.Taints = c.given
	return bad
}
