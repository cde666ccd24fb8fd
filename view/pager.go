package view

import (
	"errors"
	"slices"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/index"
)

// A pager decodes one known segment, forwards, on a goroutine of its own. It
// runs as far as anyone wants. In a long segment it is then parked for the next
// read, since starting again would cost as much as all that it has done.
type pager struct {
	view  *View
	parts *partSet
	seg   *segment

	// View.mu guards these. They count pages.
	next               int // the first that a read can still get from it
	keepFrom           int // earlier pages are not cached
	aheadTo            int // pages before this one are wanted soon
	runOnTo            int // it does not stop before this one
	spillFrom, spillTo int // these go to the spill file

	// View.mu guards these too.
	fetches   []*fetch
	running   bool
	failed    bool
	parked    *cache.Parked
	startedBy *readAhead // which has taken one of the Engine's tokens for it
	successor *pager     // of the next segment, waiting to take over its goroutine and its cursor

	pageReader
}

// A pagerExit is what a pager that has stopped still has to do, without the lock.
type pagerExit struct {
	parked    bool
	startedBy *readAhead
	successor *pager
}

// reachesLocked reports whether waiting for p will give a page.
func (p *pager) reachesLocked(page int) bool {
	verifying := p.running && p.view.paging.verifyFirstLocked(p.seg)
	return p.parts == p.view.open && (p.next <= page || verifying)
}

func (p *pager) startLocked() {
	if p.running {
		return
	}
	p.running = true
	p.view.paging.unparkLocked(p)
	p.view.engine.workers.run(func() {
		for p != nil {
			p = p.run()
		}
	})
}

// run decodes pages while they are wanted, and returns the pager to run next, if any.
func (p *pager) run() *pager {
	job, exit := p.begin()
	for exit == nil {
		text, err := p.read(job)
		if err != nil {
			err = p.diagnose(job, err)
		} else if job.spill {
			p.view.engine.spill.put(p.seg.key(job.page), text.B)
		}
		job, exit = p.finishPage(job, text, err)
	}
	if !exit.parked {
		p.close()
	}
	if exit.startedBy != nil {
		exit.startedBy.pagerStopped()
	}
	return exit.successor
}

func (p *pager) begin() (pageJob, *pagerExit) {
	p.view.mu.Lock()
	defer p.view.mu.Unlock()
	return p.nextJobLocked()
}

// finishPage hands a page or its error over, and returns what p does next.
func (p *pager) finishPage(job pageJob, text *cache.Buffer, err error) (pageJob, *pagerExit) {
	p.view.mu.Lock()
	defer p.view.mu.Unlock()
	p.next = job.page + 1
	if err != nil {
		p.failed = true
		err = p.recordLocked(err)
	} else if job.verifyEnd {
		p.seg.unverified = false
	}
	p.deliverLocked(job, text)
	if p.failed {
		return pageJob{}, p.stopLocked(err)
	}
	return p.nextJobLocked()
}

// nextJobLocked returns the next page to decode, or stops p if none is wanted.
func (p *pager) nextJobLocked() (pageJob, *pagerExit) {
	v, s, page := p.view, p.seg, p.next
	possible := page < s.pages() && p.parts.ctx.Err() == nil && v.mismatch == nil
	wanted := page < max(p.aheadTo, p.runOnTo) || len(p.fetches) > 0 || v.paging.verifyFirstLocked(s)
	if !possible || !wanted {
		return pageJob{}, p.stopLocked(nil)
	}
	awaited := slices.ContainsFunc(p.fetches, func(f *fetch) bool { return page <= f.last })
	job := pageJob{
		page:   page,
		size:   int(min(pageSize, s.end()-s.pageStart(page))),
		keep:   page >= p.keepFrom && (page < p.aheadTo || awaited),
		spill:  page >= p.spillFrom && page < p.spillTo,
		hasSum: len(s.Sums) > 0,
	}
	if job.hasSum {
		job.sum = s.Sums[page]
	} else {
		job.verifyEnd = page == s.pages()-1
	}
	if !job.keep && !job.spill {
		p.next++ // its text will be thrown away, so it is too late for a read to ask for it
	}
	return job, nil
}

// deliverLocked gives a page, which damage may have cut short, to the cache and to the reads that wait.
func (p *pager) deliverLocked(job pageJob, text *cache.Buffer) {
	if text != nil {
		if job.keep {
			text = p.view.engine.cachePage(p.seg.key(job.page), text)
		}
		defer text.Release()
	}
	verifying := p.view.paging.verifyFirstLocked(p.seg)
	p.fetches = slices.DeleteFunc(p.fetches, func(f *fetch) bool {
		needed := job.page >= f.first && job.page <= f.last && f.pages[job.page-f.first] == nil
		if needed && text != nil {
			f.pages[job.page-f.first] = text.Retain()
		}
		served := job.page > f.last || job.page == f.last && text != nil
		if verifying || !served {
			return false
		}
		close(f.done)
		return true
	})
}

// withdraw takes back the fetch of a read that has been cancelled.
func (p *pager) withdraw(f *fetch) {
	p.view.mu.Lock()
	defer p.view.mu.Unlock()
	p.fetches = without(p.fetches, f)
}

// stopLocked answers the reads that still wait with err, and parks or removes p.
func (p *pager) stopLocked(err error) *pagerExit {
	v, s := p.view, p.seg
	for _, f := range p.fetches {
		f.err = err
		close(f.done)
	}
	exit := &pagerExit{startedBy: p.startedBy, successor: p.successor}
	p.running, p.fetches, p.startedBy, p.successor = false, nil, nil, nil
	if next := exit.successor; next != nil {
		next.startedBy, exit.startedBy = exit.startedBy, nil
		// Opening a cursor costs a window, or a chunk of every column, so this one is handed on.
		if !p.failed && p.next == s.pages() {
			next.pageReader, p.pageReader = p.pageReader, pageReader{}
			next.decoded = int64(len(next.rest))
		}
	}
	exit.parked = !p.failed && p.parts == v.open && p.next < s.pages() && !s.short()
	if exit.parked {
		v.paging.parkLocked(p)
	} else {
		v.paging.removeLocked(p)
	}
	return exit
}

// recordLocked puts a failure that has to be remembered into the View, where
// the waiting reads will find it. It returns any other, for them alone.
func (p *pager) recordLocked(cause error) error {
	v, s := p.view, p.seg
	err := blame(v.parts, s.part, cause)
	abandoned := p.parts != v.open // by the View's last user, who cancelled its reads
	switch {
	case abandoned:
	case errors.Is(cause, index.ErrLost):
		if v.frontier > s.viewOff && v.segmentAt(s.viewOff) == s {
			v.engine.store.Distrust(s.index)
			v.indexer.resetLocked()
		}
	case errors.Is(cause, ErrMismatch):
		v.engine.store.Reject(s.index)
		if s.heir != nil {
			v.engine.store.Reject(s.heir)
		}
		v.markMismatchedLocked(err)
	case format.IsDamage(cause):
		from := min(s.viewOff+p.decoded-taints(cause), s.end()-1)
		earliest := min(v.partStart(s.part), s.viewOff)
		v.markDamagedLocked(hole{max(from, earliest), s.end(), err})
		if v.paging.verifyFirstLocked(s) {
			s.unverified = false // what lies before the hole may be served
		}
	default:
		return err
	}
	return nil
}
