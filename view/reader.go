package view

import (
	"context"
	"io"
)

// A Reader is one user's place in a View. It is safe for concurrent use. Reading
// in order earns read-ahead on all cores; reading at random gets none.
type Reader struct {
	view  *View
	ahead readAhead
}

// NewReader returns a Reader, which keeps the View's sources open.
func (v *View) NewReader() *Reader {
	v.join(&v.readers)
	return &Reader{view: v, ahead: readAhead{view: v}}
}

// NewDropBehindReader is NewReader for a caller with a cache of its own, such as
// the kernel. Pages that it has read in order are dropped from ours, because
// using their memory again is much faster than touching more.
func (v *View) NewDropBehindReader() *Reader {
	r := v.NewReader()
	r.ahead.dropBehind = true
	return r
}

// Close ends the Reader's read-ahead.
func (r *Reader) Close() {
	r.ahead.close()
	r.view.leave(&r.view.readers)
}

// Read returns n bytes at off, or those that come before the end (io.EOF) or an error.
func (r *Reader) Read(ctx context.Context, off int64, n int) (Text, error) {
	return r.read(ctx, request{off: off, end: off + int64(n), enough: n})
}

// ReadSome is Read, except that it does not wait for more once it has some.
func (r *Reader) ReadSome(ctx context.Context, off int64, n int) (Text, error) {
	return r.read(ctx, request{off: off, end: off + int64(n), enough: min(n, 1)})
}

// ReadAt is Read into p.
func (r *Reader) ReadAt(ctx context.Context, p []byte, off int64) (n int, err error) {
	text, err := r.Read(ctx, off, len(p))
	defer text.Release()
	for _, slice := range text.Slices {
		n += copy(p[n:], slice)
	}
	return n, err
}

// A request is a read in progress.
type request struct {
	off, end int64
	enough   int  // it may return once it has this many bytes
	text     Text // what it has so far
	scanWait
}

// read takes one segment's pages at a time. The layout may change whenever the
// lock is not held, so each round looks at it afresh.
func (r *Reader) read(ctx context.Context, q request) (Text, error) {
	r.ahead.noteRead(q.off, q.end)
	for {
		f, done, err := r.locate(&q)
		switch {
		case done:
			return q.text, err
		case f == nil:
			err = q.wait(ctx)
		default:
			err = r.view.paging.load(ctx, f, &r.ahead)
			if r.collect(f, &q.text) {
				err = nil // whatever has failed lies after these pages
			}
		}
		if err != nil {
			return q.text, err
		}
	}
}

// locate decides what q does next: it is done, or it loads f, or with neither it waits for the scan.
func (r *Reader) locate(q *request) (f *fetch, done bool, err error) {
	v := r.view
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.mismatch != nil {
		q.text.Release()
		return nil, true, v.mismatch
	}
	stop, damage := v.readable(q.off, q.end)
	if stop < q.off+int64(q.text.Len) {
		q.text.Release() // some of it has turned out to be damaged, or is being scanned again
	}
	at := q.off + int64(q.text.Len)
	if q.end > v.frontier && !v.complete {
		v.indexer.wantLocked(at, q.end)
	}
	switch {
	case q.text.Len >= q.enough:
		r.ahead.startLocked()
		return nil, true, nil
	case at < stop:
		s := v.segmentAt(at)
		return newFetch(s, at, min(stop, s.end())), false, nil
	case damage != nil:
		return nil, true, damage
	case v.complete:
		return nil, true, io.EOF
	}
	err = v.indexer.prepareWaitLocked(&q.scanWait)
	return nil, err != nil, err
}

// collect moves f's pages into text, up to the first that is missing, and reports whether none was.
func (r *Reader) collect(f *fetch, text *Text) bool {
	v, s := r.view, f.seg
	v.mu.Lock()
	defer v.mu.Unlock()
	for i, b := range f.pages {
		page := f.first + i
		from := max(f.from-s.pageStart(page), 0)
		to := min(f.to-s.pageStart(page), pageSize)
		if b == nil || int64(len(b.B)) < to || v.paging.verifyFirstLocked(s) {
			release(f.pages[i:])
			return false
		}
		if to == int64(len(b.B)) {
			r.ahead.notePassedLocked(s.key(page))
		}
		text.add(b, b.B[from:to])
	}
	return true
}
