package parquet

import (
	"context"
	"iter"

	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
)

// Splits yields only rows at which a cursor's batch ends, so none that follows a pruned row.
func (s *scan) Splits(ctx context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		f := pageFinder{ctx: ctx, scan: s}
		defer f.close()
		text := 0.0 // since the last split
		for i := range s.groups {
			g := &s.groups[i]
			live, err := s.liveRows(ctx, g)
			if err != nil {
				return
			}
			step, rowText := s.step(g), s.rowText(g)
			// Until its pages are known, all of the group may be in memory at once.
			tooLarge := s.plainSize(g) > float64(container.CursorShare(s.cache))
			for _, r := range live {
				for row := r.start; row < r.end && ctx.Err() == nil; {
					end := min(row+step-row%step, r.end)
					text += float64(end-row) * rowText
					row = end
					if text < s.splitText/2 || g.first+row == s.rows {
						continue
					}
					state, ok := f.state(g, row)
					if !ok {
						return
					}
					if state != nil {
						tooLarge = f.tooLargeToShare()
					}
					// A split at the group's end is left out too, or each core would hold a group's pages.
					if tooLarge {
						continue
					}
					if !yield(format.Point{Pos: g.first + row, State: state}) {
						return
					}
					text = 0
				}
			}
		}
	}
}

// A pageFinder works out the State of rising rows without decoding values. A
// cursor has to reach that very State, so it may believe an offset index.
type pageFinder struct {
	ctx     context.Context
	scan    *scan
	group   *rowGroup
	walkers []walker
	scratch scratch
}

// A walker follows one chunk's pages.
type walker struct {
	pager
	index []place // the offset index's, from the current page on; empty if there is none
	here  place
	rows  int64 // that start in the current page
}

func (f *pageFinder) close() {
	for i := range f.walkers {
		f.walkers[i].close()
	}
}

func (f *pageFinder) enter(g *rowGroup) bool {
	f.close()
	f.group = g
	if f.scan.remote {
		var ranges []source.Range
		for _, l := range f.scan.leaves {
			if r := g.chunks[l.index].offsetIndex; f.scan.holdsIndex(r) {
				ranges = append(ranges, r)
			}
		}
		source.Prefetch(f.ctx, f.scan.src, ranges...)
	}
	size := f.scan.plainSize(g)
	for i := range resize(&f.walkers, len(f.scan.leaves)) {
		ch := &g.chunks[f.scan.leaves[i].index]
		index, err := f.scan.offsetIndex(f.ctx, g, ch)
		if err != nil {
			return false
		}
		f.walkers[i] = walker{
			pager: pager{ctx: f.ctx, file: f.scan.file, chunk: ch, scanSize: size},
			index: index, here: place{off: ch.start},
		}
	}
	return true
}

func (f *pageFinder) state(g *rowGroup, row int64) (state []byte, ok bool) {
	if row == g.rows {
		return nil, true
	}
	if g != f.group && !f.enter(g) {
		return nil, false
	}
	if f.scan.remote {
		f.prefetch()
	}
	for i := range f.walkers {
		w := &f.walkers[i]
		if !w.find(f.scan.leaves[i], row-1, &f.scratch) {
			return nil, false
		}
		state = appendPlace(state, w.chunk, w.here)
	}
	return state, true
}

// tooLargeToShare reports whether the dictionaries and current pages would crowd
// one another out of the cache, so that a split among them costs more than it gains.
func (f *pageFinder) tooLargeToShare() bool {
	size := 0.0
	for i := range f.walkers {
		w := &f.walkers[i]
		size += w.chunk.plainOf(w.chunk.dataStart - w.chunk.start + w.here.size)
	}
	return size > float64(f.scan.cache.Budget()/2)
}

// prefetch spares a walk a slow request for each header. Cursors are about to want the same bytes.
func (f *pageFinder) prefetch() {
	var ranges []source.Range
	step := f.scan.step(f.group)
	for i := range f.walkers {
		if w := &f.walkers[i]; len(w.index) == 0 {
			ranges = w.wanted(ranges, w.here.off+w.here.size, f.scan.lookahead(f.group, w.chunk, step, w.here.size))
		}
	}
	if len(ranges) > 0 {
		source.Prefetch(f.ctx, f.scan.src, ranges...)
	}
}

// find moves to the page in which row starts.
func (w *walker) find(l *leaf, row int64, s *scratch) bool {
	if len(w.index) > 0 {
		for len(w.index) > 1 && w.index[1].row <= row {
			w.index = w.index[1:]
		}
		w.here = w.index[0]
		return true
	}
	for w.here.row+w.rows <= row {
		h, ok, _ := w.nextData(w.here.off + w.here.size)
		if !ok {
			return false
		}
		w.here, w.rows = place{h.off, h.end() - h.off, w.here.row + w.rows}, h.slots
		if l.rep > 0 {
			if w.rows, ok = w.countRows(l, &h, s); !ok {
				return false
			}
		}
	}
	return true
}

// countRows reads a repeated leaf's levels. Only v2 headers count rows, and old writers got that wrong.
func (w *walker) countRows(l *leaf, h *header, s *scratch) (int64, bool) {
	page, err := w.page(h)
	if err != nil {
		return 0, false
	}
	defer page.Release()
	var p position
	if p.open(l, h, page.B) != nil {
		return 0, false
	}
	return p.countRows(page.B, s)
}
