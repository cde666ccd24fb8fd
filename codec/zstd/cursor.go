package zstd

import (
	"errors"
	"iter"

	"github.com/klauspost/compress/zstd"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

// A frame that states a smaller size ends before a pipeline pays off.
const minPipelined = 1 << 20

// errClosed stops the library when the cursor is closed inside a frame.
var errClosed = errors.New("the cursor is closed")

// A cursor returns blocks straight from the library's window. Only WriteTo
// shows them without a copy, so it runs as a coroutine.
type cursor struct {
	*blocks.Input
	budget   *cache.Cache
	parallel bool

	frame frame
	given int64 // of this frame's output
	next  func() ([]byte, error, bool)
	stop  func() // nil between frames
}

func (c *cursor) UseCores(cores int) { c.parallel = cores > 1 }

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
		c.given = 0
		c.next, c.stop = iter.Pull2(c.decode)
	}
	piece, err, more := c.next()
	if more && err == nil && f.HasFCS && uint64(c.given)+uint64(len(piece)) >= f.FrameContentSize {
		// A reader that knows the size asks for nothing after these bytes, so they wait for the checksum.
		piece = append(c.Out(len(piece)), piece...)
		_, err, more = c.next()
		if more && err == nil {
			err = c.blame(zstd.ErrFrameSizeExceeded)
		}
	}
	if !more || err != nil {
		c.endFrame()
	}
	if err != nil {
		return nil, err
	}
	c.given += int64(len(piece))
	return piece, nil
}

// decode yields the frame's blocks, and then any error.
func (c *cursor) decode(yield func([]byte, error) bool) {
	if err := c.decodeFrame(yield); err != nil {
		yield(nil, err)
	}
}

// decodeFrame gives the frame no larger a window than it proves to need. The
// library allocates all that a frame declares, and zstd --long declares up to 2 GiB
// whatever the data. So it is first told of a smaller window. If it then refuses
// a match that reaches further back, the frame is decoded again with a window of
// twice the text so far, which keeps the total time linear.
func (c *cursor) decodeFrame(yield func([]byte, error) bool) (err error) {
	defer format.Contain(&err) // here, because leaving the coroutine loses the stack
	f := &c.frame
	most := min(c.Size-f.srcOff, format.WindowSize.Max) * maxRatio // that the rest of the file could fill
	if f.HasFCS {
		most = int64(min(uint64(most), f.FrameContentSize))
	}
	size := min(most, blocks.LongWindow)
	if c.Size == source.Unknown {
		size = most // a pipe cannot be read again
	}
	for {
		size = f.limitWindow(size)
		reserved, err := c.ReserveWindow(c.budget, size)
		if err != nil {
			return err
		}
		err = c.runLibrary(&output{yield: yield, skip: c.given, reserved: reserved})
		if err == nil || errors.Is(err, errClosed) {
			return nil
		}
		windowSufficed := size >= min(most, int64(window(&f.Header)), c.given+maxBlock)
		if windowSufficed || errors.Is(err, f.err) || errors.Is(err, zstd.ErrCRCMismatch) {
			return c.blame(err)
		}
		size = min(most, 2*max(c.given, size))
		c.Rewind(f.srcOff)
		if err := f.start(c.Input); err != nil {
			return err
		}
	}
}

// runLibrary decodes the frame from its start, and releases out's reservation.
func (c *cursor) runLibrary(out *output) error {
	defer out.reserved.Release()
	f, from := &c.frame, &serial
	small := f.HasFCS && f.FrameContentSize < minPipelined || c.Size-f.srcOff <= maxBlock
	if c.parallel && !small {
		from = &pipelined
	}
	dec := from.get()
	err := dec.Reset(f)
	if err == nil {
		_, err = dec.WriteTo(out)
	}
	// A decoder keeps its window, so one with a long window is not used again.
	if dec.Reset(nil) == nil && out.reserved == nil {
		from.Put(dec)
	}
	return err
}

// An output yields what the library writes.
type output struct {
	yield    func([]byte, error) bool
	skip     int64 // bytes that an earlier try has given
	reserved *cache.Reservation
}

func (o *output) Write(p []byte) (int, error) {
	o.reserved.Progress()
	skipped := min(o.skip, int64(len(p)))
	o.skip -= skipped
	if !o.yield(p[skipped:], nil) {
		return 0, errClosed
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
