package remote

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"slices"

	"hcfs/cache"
	"hcfs/source"
)

// The sizes of requests. Sending one takes as long as receiving a megabyte or so, so small reads are widened.
const (
	smallFile = 256 << 10 // fetched whole
	peekSize  = 16 << 10  // a read at the start that is no longer than this is detection, not a scan

	// The head is for the index key and detection, which decodes a stream's first block.
	minHead, maxHead, headShare = 64 << 10, 480 << 10, 32

	// The tail is for the index key and a footer, which grows with its file.
	minTail, maxTail, tailShare = 64 << 10, 2 << 20, 512

	streamFetch = 1280 << 10 // what a source.Window takes to get through a megabyte
	sparseFetch = 32 << 10   // the least for a reader that picks its ranges
	mergeGap    = 32 << 10   // ranges closer than this share a request
	pieceSize   = 2 << 20    // longer ranges are fetched in parallel
	worthReuse  = 4 << 10    // an extent smaller than this is not worth cutting a request in two
)

// A file decides what to fetch. Its fields are guarded by Cache.mu.
type file struct {
	*object
	closed    bool
	sparse    bool // its reads are small
	selective bool // and most of it is not wanted
	runs      runs
}

var _ interface {
	source.Prefetcher
	source.Guesser
} = (*file)(nil)

func (f *file) Size() int64 { return f.size }

func (f *file) Close() error {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	if f.closed {
		return fs.ErrClosed
	}
	f.closed = true
	f.close()
	return nil
}

func (f *file) GuessLess(selective bool) {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	f.sparse, f.selective = true, selective
}

func (f *file) ReadAt(ctx context.Context, p []byte, off int64) (n int, err error) {
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	end := off + min(int64(len(p)), max(f.size-off, 0))
	for at := off; at < end; at = off + int64(n) {
		e, buf, err := f.extentAt(at, end, n == 0)
		if err != nil {
			return n, err
		}
		from := at - e.off
		to, err := f.cache.await(ctx, e, min(end, e.end)-e.off)
		n += copy(p[n:], buf.B[from:max(from, to)])
		buf.Release()
		if err != nil {
			return n, err
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// extentAt returns a started extent that holds the byte at off, and its buffer,
// which the caller has to release. The first call of a read also plans the rest.
func (f *file) extentAt(off, end int64, isFirst bool) (*extent, *cache.Buffer, error) {
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	if f.closed {
		return nil, nil, fs.ErrClosed
	}
	e := f.find(off)
	if isFirst {
		e = f.plan(e, off, end)
	} else if e == nil {
		e = f.add(f.around(off, end))
	}
	return e, f.cache.use(e), nil
}

// plan queues all that a read calls for. It returns the extent of its first byte, which is e if there was one.
func (f *file) plan(e *extent, off, end int64) *extent {
	// A tiny extent is a block header that was asked for with Prefetch. Reading
	// such headers in order is no scan: the bytes between them are not wanted.
	isHeader := e != nil && e.end-e.off < worthReuse
	if e == nil {
		e = f.add(f.around(off, end))
	}
	if end-e.end > pieceSize {
		f.want(e.end, end)
	}
	if !f.selective && !isHeader {
		f.want(f.runs.note(off, end))
	}
	return e
}

// around returns what to fetch for a read whose first byte is missing.
func (f *file) around(off, end int64) (from, to int64) {
	if from, to, ok := f.edge(off, end); ok {
		return from, to
	}
	least := int64(streamFetch)
	if f.sparse {
		least = sparseFetch
	}
	to = min(max(end, off+least), off+pieceSize, f.size)
	if next := f.find(to - 1); next != nil && next.off > off {
		to = next.off
	}
	return off, to
}

// edge widens a range at either end of the file, where many small reads fall.
func (f *file) edge(off, end int64) (from, to int64, ok bool) {
	tail := f.size - min(max(f.size/tailShare, minTail), maxTail)
	switch {
	case f.size <= smallFile:
		return 0, f.size, true
	case off == 0 && end <= peekSize:
		return 0, min(max(f.size/headShare, minHead), maxHead), true
	case off >= tail:
		return tail, f.size, true
	}
	return off, end, false
}

func (f *file) Prefetch(_ context.Context, ranges []source.Range) {
	ranges = slices.SortedFunc(slices.Values(ranges), func(a, b source.Range) int { return cmp.Compare(a.Off, b.Off) })
	f.cache.mu.Lock()
	defer f.cache.mu.Unlock()
	if f.closed {
		return
	}
	var from, to int64
	for _, r := range ranges {
		if r.Off < 0 || r.Off >= f.size || r.Len <= 0 || f.runs.reach(r.Off) {
			continue
		}
		off, end, _ := f.edge(r.Off, r.Off+min(r.Len, f.size-r.Off))
		if to == 0 || off > to+mergeGap {
			f.want(from, to)
			from = off
		}
		from, to = min(from, off), max(to, end)
	}
	f.want(from, to)
	f.cache.startQueued()
}

// want queues whatever is missing of a range.
func (f *file) want(off, end int64) {
	for end = min(end, f.size); off < end; {
		if e := f.find(off); e != nil {
			off = e.end
			continue
		}
		to := min(off+pieceSize, end)
		for _, e := range f.extents {
			if e.off > off && e.off < to && e.end-e.off >= worthReuse {
				to = e.off
			}
		}
		off = f.add(off, to).end
	}
}
