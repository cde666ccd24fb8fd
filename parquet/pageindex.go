package parquet

import (
	"context"
	"slices"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
)

type pageStats struct {
	null     bool
	min, max []byte
	nulls    int64 // negative if they were not counted
}

// parseColumnIndex returns nil unless raw is a ColumnIndex of n pages.
func parseColumnIndex(raw []byte, n int) []pageStats {
	pages, t := slices.Repeat([]pageStats{{nulls: -1}}, n), newThrift(raw)
	for id := range t.fields {
		if id > 3 && id != 5 {
			continue
		}
		i := 0
		for length := range t.items {
			if length != n {
				return nil
			}
			switch id {
			case 1:
				pages[i].null = t.bool()
			case 2:
				pages[i].min = t.bytes()
			case 3:
				pages[i].max = t.bytes()
			case 5:
				pages[i].nulls = t.int()
			}
			i++
		}
	}
	if t.bad {
		return nil
	}
	return pages
}

func (f *file) holdsIndex(r source.Range) bool {
	return r.Off > 0 && r.Len > 0 && r.Len <= min(f.dataEnd-r.Off, format.FooterSize.Max)
}

type places []place

func (p places) Size() int { return 24 * cap(p) }

// offsetIndex returns a chunk's pages, or none if it has no index that fits it.
func (f *file) offsetIndex(ctx context.Context, g *rowGroup, ch *chunk) (places, error) {
	if !f.holdsIndex(ch.offsetIndex) {
		return nil, nil
	}
	pages, err := cache.Load(ctx, f.cache, f.key(ch.offsetIndex.Off, keyOffsetIndex), func() (places, error) {
		pg := pager{ctx: ctx, file: f, chunk: ch}
		defer pg.close()
		raw, err := pg.bytes(ch.offsetIndex.Off, ch.offsetIndex.Len)
		if err != nil {
			return nil, err
		}
		return parseOffsetIndex(raw[:ch.offsetIndex.Len]), nil
	})
	if n := len(pages); n == 0 || pages[0].off < ch.start || pages[n-1].off >= ch.end || pages[n-1].row >= g.rows {
		return nil, err
	}
	return pages, nil
}

// parseOffsetIndex returns nil unless raw is an OffsetIndex of pages in order, from row 0.
func parseOffsetIndex(raw []byte) (pages places) {
	t := newThrift(raw)
	for id := range t.fields {
		if id != 1 {
			continue
		}
		for range t.items {
			var p place
			for id := range t.fields {
				switch id {
				case 1:
					p.off = t.int()
				case 2:
					p.size = t.int()
				case 3:
					p.row = t.int()
				}
			}
			if n := len(pages); n == 0 && p.row != 0 || n > 0 && (p.row <= pages[n-1].row || p.off <= pages[n-1].off) {
				return nil
			}
			pages = append(pages, p)
		}
	}
	if t.bad {
		return nil
	}
	return pages
}
