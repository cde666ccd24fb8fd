package view

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"hcfs/cache"
)

const (
	reorder      = 2 << 20   // how far out of order the kernel's read-ahead may arrive
	minRun       = 128 << 10 // read in order before anything is decoded ahead
	aheadPerCore = 3 << 20
)

var errAgain = errors.New("the view has changed under the read")

// A Reader is one user's place in a View. It is safe for concurrent use. Reading
// in order earns read-ahead on all cores; reading at random gets none.
type Reader struct {
	view       *View
	dropBehind bool

	// Guarded by View.mu.
	high, run int64 // where the present run of reads has got to, and how much it has read
	next, end int64 // read-ahead has been started up to next, and may go on to end
	streaming bool
	passed    []cache.Key
}

// NewReader returns a Reader, which keeps the View's sources open.
func (v *View) NewReader() *Reader {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.use()
	v.readers++
	return &Reader{view: v}
}

// NewDropBehindReader is NewReader for a caller with a cache of its own, such as
// the kernel. Pages that it has read in order are dropped from ours, because
// using their memory again is much faster than touching more.
func (v *View) NewDropBehindReader() *Reader {
	r := v.NewReader()
	r.dropBehind = true
	return r
}

// Close ends the Reader's read-ahead.
func (r *Reader) Close() {
	v := r.view
	v.mu.Lock()
	r.dropPassed(0)
	r.endRun()
	v.readers--
	v.mu.Unlock()
	v.unuse()
}

// Read returns n bytes at off, or those that come before the end (io.EOF) or an error.
func (r *Reader) Read(ctx context.Context, off int64, n int) (Text, error) {
	return r.read(ctx, off, n, n)
}

// ReadSome is Read, except that it does not wait for more once it has some.
func (r *Reader) ReadSome(ctx context.Context, off int64, n int) (Text, error) {
	return r.read(ctx, off, n, 1)
}

func (r *Reader) read(ctx context.Context, off int64, n, enough int) (text Text, err error) {
	v := r.view
	v.mu.Lock()
	defer v.mu.Unlock()
	end := off + int64(n)
	r.note(off, end)
	for at := off; ; at = off + int64(text.Len) {
		if end > v.frontier && !v.complete {
			v.want(at, end)
		}
		// What lies before a failed read of the source is still good.
		err = v.await(ctx, at, end, func() bool { return v.frontier > at || text.Len >= enough })
		stop, why := v.readable(off, end)
		if err != nil && v.mismatch == nil {
			return text, err
		} else if err != nil || stop < at {
			text.Release()
			if err != nil {
				return text, err
			}
			continue
		}
		switch {
		case text.Len >= enough:
			r.readAhead()
			return text, nil
		case at == stop && why == nil:
			return text, io.EOF
		case at == stop:
			return text, why
		}
		s := v.segmentAt(at)
		if err := r.readSegment(ctx, &text, s, at, min(stop, s.end())); err != nil && !errors.Is(err, errAgain) {
			return text, err
		}
	}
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

func (r *Reader) readSegment(ctx context.Context, text *Text, s *segment, from, to int64) error {
	if s.index == nil {
		text.add(nil, newline)
		return nil
	}
	first := s.pageAt(from)
	pages := make([]*cache.Buffer, s.pageAt(to-1)+1-first)
	err := r.load(ctx, s, first, pages)
	for i, b := range pages {
		start := s.viewOff + int64(first+i)*pageSize
		if b == nil || int64(len(b.B)) < min(to-start, pageSize) || r.view.gated(s) {
			release(pages[i:])
			return cmp.Or(err, errAgain)
		}
		text.add(b, b.B[max(from-start, 0):min(to-start, pageSize)])
		if r.dropBehind && (r.streaming || r.run == r.high) && to >= start+int64(len(b.B)) {
			r.passed = append(r.passed, s.key(first+i))
		}
	}
	r.dropPassed(reorder / pageSize)
	return nil
}

// load fills pages from the cache, the spill file or a pager. It gives up View.mu to wait.
func (r *Reader) load(ctx context.Context, s *segment, first int, pages []*cache.Buffer) error {
	v := r.view
	for i := 0; i < len(pages) && !v.gated(s); i++ {
		if pages[i] = v.engine.cache.Get(s.key(first + i)); pages[i] == nil && s.spilled {
			v.mu.Unlock()
			if pages[i] = v.engine.spill.get(s.key(first + i)); pages[i] != nil {
				v.engine.cache.Put(s.key(first+i), pages[i]) // tac comes back for each 8 KiB of it
			}
			v.mu.Lock()
		}
	}
	from := slices.Index(pages, nil)
	if from < 0 {
		return nil
	}
	to := len(pages)
	for pages[to-1] != nil {
		to--
	}
	f := &fetch{first: first + from, pages: pages[from:to], done: make(chan struct{})}
	p := v.pagerFor(s, f.first, r.keepFrom(s, f.first))
	if p.fetches = append(p.fetches, f); r.streaming || r.run == r.high {
		p.ahead = max(p.ahead, r.aheadIn(s))
	}
	p.start()
	r.readAhead()
	v.mu.Unlock()
	select {
	case <-f.done:
		v.mu.Lock()
		return f.err
	case <-ctx.Done():
		v.mu.Lock()
		p.fetches = slices.DeleteFunc(p.fetches, func(g *fetch) bool { return g == f })
		return ctx.Err()
	}
}

// note follows the reads, and lets read-ahead grow with the run.
func (r *Reader) note(off, end int64) {
	v := r.view
	if off < r.high-reorder || off > r.high+reorder {
		r.endRun()
		r.high = off
	}
	if end <= r.high {
		return
	}
	first := r.run == 0 && off > 0 // one large read is no run
	r.run, r.high = r.run+end-max(off, r.high), end
	if r.run < minRun || first {
		return
	}
	if !r.streaming {
		r.streaming = true
		v.engine.streaming.Add(1)
	}
	perCore := int64(aheadPerCore)
	if off < v.frontier {
		perCore = max(perCore, v.segmentAt(off).Size)
	}
	room := v.engine.cache.Budget() / 3 / int64(v.engine.streaming.Load())
	r.next, r.end = max(r.next, end), end+min(8*r.run, perCore*int64(v.engine.cores), room)
}

func (r *Reader) endRun() {
	if r.streaming {
		r.view.engine.streaming.Add(-1)
	}
	r.run, r.next, r.end, r.streaming, r.passed = 0, 0, 0, false, nil
}

// keepFrom is the first page worth caching on the way to a wanted one.
func (r *Reader) keepFrom(s *segment, page int) int {
	if r.streaming {
		return min(page, s.pageAt(max(r.high-reorder, s.viewOff)))
	}
	return page
}

// aheadIn is how many of s's pages a reader in order should have decoded. A short
// segment is finished at once, since its pager will not be parked.
func (r *Reader) aheadIn(s *segment) int {
	if s.Size <= shortSegment || r.view.gated(s) {
		return s.pages()
	}
	return min(s.pages(), s.pageAt(max(r.end, s.viewOff))+1)
}

func (r *Reader) readAhead() {
	v := r.view
	for r.next < min(r.end, v.frontier) && v.mismatch == nil {
		s := v.segmentAt(r.next)
		page, ahead := s.pageAt(r.next), r.aheadIn(s)
		for page < ahead && (s.index == nil || v.engine.cache.Has(s.key(page)) || s.spilled && v.engine.spill.has(s.key(page))) {
			page++
		}
		from := r.next
		r.next = min(s.end(), s.viewOff+int64(ahead)*pageSize)
		if stop, _ := v.readable(from, from+1); page < ahead && stop > from && !r.startAhead(s, page, ahead) {
			r.next = from
			return
		}
	}
	if r.end > v.frontier && !v.complete && v.mismatch == nil && v.run != nil {
		v.want(r.high, r.end)
		v.driveScan()
	}
}

// startAhead reports false if no core is free.
func (r *Reader) startAhead(s *segment, page, ahead int) bool {
	v := r.view
	running := slices.ContainsFunc(s.pagers, func(p *pager) bool { return p.running && p.reaches(page) })
	if !running && !v.engine.pagers.try() {
		return false
	}
	p := v.pagerFor(s, page, r.keepFrom(s, page))
	if p.ahead = max(p.ahead, ahead); !running {
		p.stopped = func() {
			v.engine.pagers.give()
			v.mu.Lock()
			defer v.mu.Unlock()
			r.readAhead()
		}
		r.extend(p)
	}
	p.start()
	return true
}

// extend lines up pagers for the short segments after p's, which its cursor can run straight on into.
func (r *Reader) extend(p *pager) {
	v := r.view
	for limit := p.seg.viewOff + min(r.run/4, aheadPerCore/2); p.seg.Size <= shortSegment && r.next < min(limit, v.frontier); p = p.then {
		s := v.segmentAt(r.next)
		if stop, _ := v.readable(s.viewOff, s.end()); stop < s.end() || s.index != p.seg.index || s.Size > shortSegment ||
			len(s.pagers) > 0 || v.engine.cache.Has(s.key(0)) {
			return
		}
		p.then = v.pagerFor(s, 0, 0)
		p.then.ahead, p.then.running, r.next = s.pages(), true, s.end()
	}
}

func (r *Reader) dropPassed(keep int) {
	if n := len(r.passed) - keep; n > 0 {
		for _, key := range r.passed[:n] {
			r.view.engine.cache.Drop(key)
		}
		r.passed = slices.Delete(r.passed, 0, n)
	}
}
