package view

import (
	"slices"

	"hcfs/cache"
)

const (
	reorder      = 2 << 20   // how far out of order the kernel's reads may arrive
	minRun       = 128 << 10 // read in order before anything is decoded ahead
	aheadPerCore = 3 << 20
	streamRun    = 16 << 20 // read in order before the reader is expected to go on to the end
)

// A readAhead follows one Reader's reads. While they form a run, each near the
// end of the one before, it has the text after them decoded. View.mu guards it.
type readAhead struct {
	view       *View
	dropBehind bool

	runEnd     int64 // the furthest that the present run has read
	runLength  int64 // how much it has read
	sequential bool  // it is long enough for read-ahead

	started int64 // decoding has been started up to here
	limit   int64 // and may be started up to here

	passed []cache.Key // pages to drop behind, oldest first
}

// noteRead extends the run or starts another, and lets the limit grow with it.
func (a *readAhead) noteRead(off, end int64) {
	v := a.view
	v.mu.Lock()
	defer v.mu.Unlock()
	if off < a.runEnd-reorder || off > a.runEnd+reorder {
		a.endRunLocked()
		a.runEnd = off
	}
	if end <= a.runEnd {
		return
	}
	afterSeek := a.runLength == 0 && off > 0 // one large read is no run
	a.runLength += end - max(off, a.runEnd)
	a.runEnd = end
	if a.runLength < minRun || afterSeek {
		return
	}
	if !a.sequential {
		a.sequential = true
		v.engine.sequential.Add(1)
	}
	perCore := int64(aheadPerCore)
	if off < v.frontier {
		perCore = max(perCore, v.segmentAt(off).Size)
	}
	room := v.engine.cache.Room() / 3 / int64(v.engine.sequential.Load())
	a.started = max(a.started, end)
	a.limit = end + min(8*a.runLength, perCore*int64(v.engine.cores), room)
}

func (a *readAhead) endRunLocked() {
	if a.sequential {
		a.view.engine.sequential.Add(-1)
	}
	a.runLength, a.sequential, a.started, a.limit, a.passed = 0, false, 0, 0, nil
}

func (a *readAhead) close() {
	a.view.mu.Lock()
	defer a.view.mu.Unlock()
	a.dropPassedLocked(0)
	a.endRunLocked()
}

// inOrderLocked also holds for a run that is still short, if it began at the start of the View.
func (a *readAhead) inOrderLocked() bool { return a.sequential || a.runLength == a.runEnd }

// notePassedLocked notes a page that has been read to its end. The latest stay
// cached, for reads that arrive out of order.
func (a *readAhead) notePassedLocked(key cache.Key) {
	if a.dropBehind && a.inOrderLocked() {
		a.passed = append(a.passed, key)
		a.dropPassedLocked(reorder / pageSize)
	}
}

func (a *readAhead) dropPassedLocked(keep int) {
	n := max(len(a.passed)-keep, 0)
	for _, key := range a.passed[:n] {
		a.view.engine.cache.Drop(key)
	}
	a.passed = slices.Delete(a.passed, 0, n)
}

// keepFromLocked is the first page of s that is worth caching on the way to a wanted one.
func (a *readAhead) keepFromLocked(s *segment, page int) int {
	if a.sequential {
		return min(page, s.pageAt(max(a.runEnd-reorder, s.viewOff)))
	}
	return page
}

// pagesWantedLocked is how many of s's pages should be decoded by now. A short
// segment is finished at once, since its pager will not be parked.
func (a *readAhead) pagesWantedLocked(s *segment) int {
	if s.short() || a.view.paging.verifyFirstLocked(s) {
		return s.pages()
	}
	return min(s.pages(), s.pageAt(max(a.limit, s.viewOff))+1)
}

// startLocked starts pagers up to the limit, for as long as cores are free.
// Past the frontier it keeps a running scan going.
func (a *readAhead) startLocked() {
	v := a.view
	if v.mismatch != nil {
		return
	}
	for a.started < min(a.limit, v.frontier) {
		from := a.started
		s := v.segmentAt(from)
		page, end := s.pageAt(from), a.pagesWantedLocked(s)
		for page < end && v.paging.hasLocked(s, page) {
			page++
		}
		a.started = min(s.end(), s.pageStart(end))
		if stop, _ := v.readable(from, from+1); page >= end || stop == from {
			continue
		}
		if !a.startPagerLocked(s, page, end) {
			a.started = from
			return
		}
	}
	if a.limit > v.frontier && !v.complete && v.indexer.scan != nil {
		v.indexer.wantLocked(a.runEnd, a.limit)
		// The reader keeps one core busy, and decoding in order another.
		if a.runLength >= streamRun && v.engine.cores > 2 {
			v.indexer.scan.streamed = true
		}
		v.indexer.driveLocked()
	}
}

// startPagerLocked has s decoded from page to end. It reports false if no core is free.
func (a *readAhead) startPagerLocked(s *segment, page, end int) bool {
	v := a.view
	running := slices.ContainsFunc(s.pagers, func(p *pager) bool { return p.running && p.reachesLocked(page) })
	if !running && !v.engine.pagers.try() {
		return false
	}
	p := v.paging.pagerForLocked(s, page, a.keepFromLocked(s, page))
	p.aheadTo = max(p.aheadTo, end)
	if !running {
		p.startedBy = a
		a.addSuccessorsLocked(p)
	}
	p.startLocked()
	return true
}

// pagerStopped takes back the token of a pager that a started, and starts the next.
func (a *readAhead) pagerStopped() {
	v := a.view
	v.engine.pagers.give()
	v.mu.Lock()
	defer v.mu.Unlock()
	a.startLocked()
}

// addSuccessorsLocked lines up pagers for the short segments after p's, which
// its cursor can run straight on into.
func (a *readAhead) addSuccessorsLocked(p *pager) {
	v := a.view
	end := min(p.seg.viewOff+min(a.runLength/4, aheadPerCore/2), v.frontier)
	for ; p.seg.short() && a.started < end; p = p.successor {
		s := v.segmentAt(a.started)
		stop, _ := v.readable(s.viewOff, s.end())
		follows := s.index == p.seg.index && s.short() && stop == s.end()
		if !follows || len(s.pagers) > 0 || v.engine.cache.Has(s.key(0)) {
			return
		}
		p.successor = v.paging.pagerForLocked(s, 0, 0)
		p.successor.aheadTo, p.successor.running = s.pages(), true
		a.started = s.end()
	}
}
