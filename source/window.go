package source

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"hcfs/cache"
)

// A Window's reads start small, for a random read, and grow for a scan. They grow
// slowly, since what a cursor reads past the end of its split is read again by the next.
const (
	firstRead  = 32 << 10
	longRead   = 256 << 10
	nextHeader = 512     // read with a block, to save a read
	diskBlock  = 4 << 10 // a read ends with a whole one, since a store may have to read all of it
	readShare  = 16      // bytes read in a row, for each byte of the next read
)

// A Window reads a File forwards through a pooled buffer. It never reads a
// byte twice, so it also works on a pipe.
type Window struct {
	ctx  context.Context
	file File
	buf  *cache.Buffer
	data []byte // the part of buf not yet consumed
	off  int64  // of data[0] in the file
	run  int64  // the bytes read since the last jump
	err  error  // what ended the last read, due once data runs out
}

// NewWindow returns a Window at off.
func NewWindow(ctx context.Context, f File, off int64) *Window {
	return &Window{ctx: ctx, file: f, off: off}
}

// Offset is the file offset of the next byte.
func (w *Window) Offset() int64 { return w.off }

// Peek returns all buffered bytes, valid until the next Peek, Take or Read.
// With fewer than n it also returns why: io.EOF at the end of the file. Memory
// grows with the bytes that are really there, not with n.
func (w *Window) Peek(n int) ([]byte, error) {
	for len(w.data) < n {
		if w.err != nil {
			return w.data, w.err
		}
		w.fill(n)
	}
	return w.data, nil
}

// Take consumes and returns exactly n bytes, valid as Peek's are. If the file
// ends first, it consumes nothing and returns io.EOF.
func (w *Window) Take(n int) ([]byte, error) {
	data, err := w.Peek(n)
	if err != nil {
		return nil, err
	}
	w.Skip(int64(n))
	return data[:n:n], nil
}

// Skip moves n bytes on, without reading those that are not buffered.
func (w *Window) Skip(n int64) {
	if n > int64(len(w.data)) {
		w.data, w.err, w.run = nil, nil, 0
	} else {
		w.data = w.data[n:]
	}
	w.off += n
}

// Read makes a Window an io.Reader, for library decoders.
func (w *Window) Read(p []byte) (int, error) {
	data, err := w.Peek(1)
	n := copy(p, data)
	w.Skip(int64(n))
	return n, err
}

// Close gives the buffer back.
func (w *Window) Close() {
	if w.buf != nil {
		w.buf.Release()
	}
	w.buf, w.data, w.err = nil, nil, fs.ErrClosed
}

func (w *Window) fill(need int) {
	have := len(w.data)
	end := w.off + int64(have)
	left := w.file.Size() - end
	if left <= 0 || end < 0 {
		w.err = io.EOF
		return
	}
	more := int(min(max(w.run/readShare/firstRead, 1)*firstRead, longRead))
	if need-have >= more/2 { // the caller knows how long its block is
		more = need - have + nextHeader
	}
	more += int(-(end + int64(more)) & (diskBlock - 1))
	if w.file.Size() == Unknown {
		more = min(more, max(have, longRead))
	}
	size := have + int(min(int64(more), left))
	if old := w.buf; old == nil || cap(old.B) < size {
		w.buf = cache.NewBuffer(size)
		if old != nil {
			defer old.Release()
		}
	}
	room := w.buf.B[:size]
	copy(room, w.data)
	n, err := w.file.ReadAt(w.ctx, room[have:], end)
	if errors.Is(err, io.EOF) {
		err = io.EOF
	}
	w.data, w.err, w.run = room[:have+n], err, w.run+int64(n)
}
