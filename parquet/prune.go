package parquet

import (
	"context"
	"sort"

	"hcfs/cache"
	"hcfs/table"
)

// A rowRange is some rows of a group.
type rowRange struct{ start, end int64 }

// rowRanges are in order, and apart.
type rowRanges []rowRange

func (r rowRanges) Size() int { return 16 * cap(r) }

// liveRows returns the rows of g that statistics do not rule out.
func (s *scan) liveRows(ctx context.Context, g *rowGroup) (rowRanges, error) {
	kept := table.MayMatch(s.where, func(field int) table.Stats {
		l := s.flatLeaf(field)
		if l == nil {
			return table.Stats{}
		}
		return s.pruningStats(l, &g.chunks[l.index])
	})
	if !kept {
		return nil, nil
	}
	indexed := false
	for field := range table.TestedFields(s.where) {
		l := s.flatLeaf(field)
		indexed = indexed || l != nil && s.holdsIndex(g.chunks[l.index].columnIndex)
	}
	if !indexed {
		return rowRanges{{0, g.rows}}, nil
	}
	return cache.Load(ctx, s.cache, cache.Key{Owner: s.pruned, A: g.first}, func() (rowRanges, error) { return s.livePages(ctx, g) })
}

// A run is the rows of a column up to end, from where the run before it ends.
type run struct {
	end   int64
	stats table.Stats
}

// livePages goes through g in steps. Each column has pages of its own, and
// a step ends with the first of the pages on which its verdict rests.
func (s *scan) livePages(ctx context.Context, g *rowGroup) (live rowRanges, err error) {
	columns := map[int][]run{}
	for row := int64(0); row < g.rows && err == nil; {
		end := g.rows
		kept := table.MayMatch(s.where, func(field int) table.Stats {
			if columns[field] == nil && err == nil {
				columns[field], err = s.runs(ctx, g, field)
			}
			if err != nil {
				return table.Stats{}
			}
			runs := columns[field]
			r := runs[sort.Search(len(runs), func(i int) bool { return runs[i].end > row })]
			end = min(end, r.end)
			return r.stats
		})
		switch last := len(live) - 1; {
		case !kept:
		case last >= 0 && live[last].end == row:
			live[last].end = end
		default:
			live = append(live, rowRange{row, end})
		}
		row = end
	}
	return live, err
}

// pruningStats leaves out a count of NULLs that may be too low.
func (f *file) pruningStats(l *leaf, ch *chunk) table.Stats {
	stats := f.chunkStats(l, ch)
	if l.def > 0 && !f.countsNulls() {
		stats.Nulls = nil
	}
	return stats
}

// flatLeaf returns a field's leaf if that is all of the field.
func (f *file) flatLeaf(field int) *leaf {
	if n := &f.root.children[field]; len(n.children) == 0 && n.leaves() == 1 {
		return &f.leaves[n.leaf]
	}
	return nil
}

// runs returns the statistics of a field's pages. An index is optional, so
// without one that makes sense the whole chunk is one run.
func (f *file) runs(ctx context.Context, g *rowGroup, field int) ([]run, error) {
	l := f.flatLeaf(field)
	if l == nil {
		return []run{{end: g.rows}}, nil
	}
	ch := &g.chunks[l.index]
	whole := []run{{g.rows, f.pruningStats(l, ch)}}
	if !f.holdsIndex(ch.columnIndex) {
		return whole, nil
	}
	places, err := f.offsetIndex(ctx, g, ch)
	if len(places) < 2 {
		return whole, err
	}
	pg := pager{ctx: ctx, file: f, chunk: ch}
	defer pg.close()
	raw, err := pg.bytes(ch.columnIndex.Off, ch.columnIndex.Len)
	if err != nil {
		return nil, err
	}
	pages := parseColumnIndex(raw[:ch.columnIndex.Len], len(places))
	if pages == nil {
		return whole, nil
	}
	runs, trusted := make([]run, len(pages)), f.trustsOrder(l)
	for i, page := range pages {
		r := &runs[i]
		*r = whole[0] // what holds for the chunk holds for its pages
		if i+1 < len(places) {
			r.end = places[i+1].row
		}
		// parquet-mr has called pages null for which it merely had no statistics.
		r.stats.AllNull = r.stats.AllNull || page.null && page.nulls == r.end-places[i].row
		if page.null {
			continue
		}
		if page.nulls >= 0 && f.countsNulls() {
			r.stats.Nulls = &pages[i].nulls
		}
		if trusted {
			r.stats.Bounds = l.bounds(page.min, page.max)
		}
	}
	return runs, nil
}
