package view

import (
	"context"
	"slices"

	"hcfs/cache"
)

const maxParked = 8 // pagers of one View

// paging gets the pages of a View's known segments, and chooses the pager for those that have to be decoded.
type paging struct {
	view   *View
	parked []*pager // oldest first
}

// segmentPagers is what paging knows of one segment.
type segmentPagers struct {
	pagers  []*pager // running or parked
	visited bool     // a pager has been started before
	evicted bool     // one was closed because the cache needed its room
	spilled bool     // some of its pages may be in the spill file
}

// A fetch is the part of a read that lies in one segment.
type fetch struct {
	seg      *segment
	from, to int64 // offsets in the View
	first    int
	pages    []*cache.Buffer // from the page first on; nil where one is missing

	// While it waits for a pager:
	pager *pager
	last  int // the last page that is missing
	done  chan struct{}
	err   error
}

func newFetch(s *segment, from, to int64) *fetch {
	first := s.pageAt(from)
	return &fetch{seg: s, from: from, to: to, first: first, pages: make([]*cache.Buffer, s.pageAt(to-1)+1-first)}
}

// verifyFirstLocked reports whether none of s may be served until all of it has
// been decoded. Its index has no checksums, and the format's own may come last.
// A segment too large to hold is served at once, and retracted if that one fails.
func (g *paging) verifyFirstLocked(s *segment) bool {
	return s.unverified && s.Size <= g.view.engine.cache.Budget()/8
}

// hasLocked reports whether a page can be had without decoding.
func (g *paging) hasLocked(s *segment, page int) bool {
	e := g.view.engine
	return s.index == nil || e.cache.Has(s.key(page)) || s.spilled && e.spill.has(s.key(page))
}

// load fills f from the cache, the spill file or a pager. If pages are still
// missing and there is no error, the layout has changed and says why.
func (g *paging) load(ctx context.Context, f *fetch, a *readAhead) error {
	if f.seg.index == nil {
		f.pages[0] = newline()
		return nil
	}
	if !g.request(f, a, true) {
		g.loadSpilled(f)
		g.request(f, a, false)
	}
	if f.pager == nil {
		return nil
	}
	select {
	case <-f.done:
		return f.err
	case <-ctx.Done():
		f.pager.withdraw(f)
		return ctx.Err()
	}
}

// request takes what the cache has for f, and asks a pager for the rest. With
// trySpill it stops short, and reports false, if the spill file is worth a look.
func (g *paging) request(f *fetch, a *readAhead, trySpill bool) bool {
	v, s := g.view, f.seg
	v.mu.Lock()
	defer v.mu.Unlock()
	firstMissing := -1
	for i := range f.pages {
		page := f.first + i
		if f.pages[i] == nil && !g.verifyFirstLocked(s) {
			f.pages[i] = v.engine.cache.Get(s.key(page))
		}
		if f.pages[i] != nil {
			continue
		}
		if trySpill && s.spilled && v.engine.spill.has(s.key(page)) {
			return false
		}
		if firstMissing < 0 {
			firstMissing = page
		}
		f.last = page
	}
	if firstMissing < 0 {
		return true
	}
	p := g.pagerForLocked(s, firstMissing, a.keepFromLocked(s, firstMissing))
	f.pager, f.done = p, make(chan struct{})
	p.fetches = append(p.fetches, f)
	if a.inOrderLocked() {
		p.aheadTo = max(p.aheadTo, a.pagesWantedLocked(s))
	}
	p.startLocked()
	a.startLocked()
	return true
}

func (g *paging) loadSpilled(f *fetch) {
	e := g.view.engine
	for i := range f.pages {
		if f.pages[i] != nil {
			continue
		}
		key := f.seg.key(f.first + i)
		f.pages[i] = e.spill.get(key)
		if f.pages[i] != nil {
			e.cache.Put(key, f.pages[i]) // tac comes back for each 8 KiB of it
		}
	}
}

// pagerForLocked returns the nearest pager that has not passed a page, or a new one.
func (g *paging) pagerForLocked(s *segment, page, keepFrom int) *pager {
	var best *pager
	for _, p := range s.pagers {
		if p.reachesLocked(page) && (best == nil || p.next > best.next) {
			best = p
		}
	}
	if best == nil {
		return g.newPagerLocked(s, page, keepFrom)
	}
	if best.running || best.next == 0 {
		keepFrom = min(best.keepFrom, keepFrom)
	}
	best.keepFrom = keepFrom
	return best
}

// newPagerLocked also keeps the time linear where a segment has to be decoded
// from its start again and again, by having the pager keep more than is wanted.
func (g *paging) newPagerLocked(s *segment, page, keepFrom int) *pager {
	v := g.view
	p := &pager{view: v, parts: v.open, seg: s, keepFrom: keepFrom}
	switch {
	case !s.visited:
	case s.short():
		p.keepFrom, p.aheadTo = 0, s.pages()
	case s.evicted:
		// This pager may be evicted too, so it goes twice as far as it has to.
		reach := min(page, int(v.engine.spill.capacity/8/pageSize))
		p.spillFrom, p.spillTo, p.runOnTo = page-reach, page+reach, page+reach
	case keepFrom > 0:
		// The reader goes backwards or all over, and will want what is passed.
		p.spillTo = s.pages()
	}
	s.visited = true
	s.spilled = s.spilled || p.spillTo > 0
	s.pagers = append(s.pagers, p)
	return p
}

// parkLocked keeps a stopped pager for the next read.
func (g *paging) parkLocked(p *pager) {
	if len(g.parked) == maxParked {
		oldest := g.parked[0]
		g.removeLocked(oldest)
		go oldest.close()
	}
	g.parked = append(g.parked, p)
	p.parked = g.view.engine.cache.Park(decoderSize, func() { g.evict(p) })
}

func (g *paging) unparkLocked(p *pager) {
	p.parked.Unpark()
	p.parked = nil
	g.parked = without(g.parked, p)
}

// removeLocked puts p out of every read's reach, for the caller to close.
func (g *paging) removeLocked(p *pager) {
	g.unparkLocked(p)
	p.seg.pagers = without(p.seg.pagers, p)
}

// evict closes p if it is still parked.
func (g *paging) evict(p *pager) {
	g.view.mu.Lock()
	parked := p.parked != nil
	if parked {
		p.seg.evicted = true
		g.removeLocked(p)
	}
	g.view.mu.Unlock()
	if parked {
		p.close()
	}
}

// takeParkedLocked removes all parked pagers, for the caller to close.
func (g *paging) takeParkedLocked() []*pager {
	parked := slices.Clone(g.parked)
	for _, p := range parked {
		g.removeLocked(p)
	}
	return parked
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
