package orc

import (
	"hcfs/format"
	"hcfs/source"
)

// A remote source is asked for about this much at a time, over all streams.
const (
	prefetchBudget = 16 << 20
	minPrefetch    = 128 << 10
)

const preloadCores = 4

// preload decompresses the chunks at c.positions on several cores. That is
// nearly all the cost of a random read: every stream starts in a chunk of its own.
func (c *cursor) preload() {
	format.Parallel(len(c.decoders), preloadCores, func(_, i int) { c.decoders[i].preload(c.positions[i].chunk) })
}

// prefetch announces, in one call, what each stream needs for about a row group
// from c.positions on. A stream that reads further announces more by itself.
func (c *cursor) prefetch() {
	if !c.remote {
		return
	}
	var ranges []source.Range
	share := float64(c.groupEnd-c.row) / float64(c.stripe.endRow-c.stripe.firstRow)
	for i, d := range c.decoders {
		d.maxAhead = max(prefetchBudget/int64(len(c.decoders)), minPrefetch)
		d.ahead = min(int64(share*float64(d.span.size()))+minPrefetch, d.maxAhead)
		if chunk := c.positions[i].chunk; chunk >= 0 && chunk < d.span.size() {
			ranges = append(ranges, d.announce(d.span.off+chunk))
		}
	}
	if c.row == c.stripe.firstRow {
		room := int64(prefetchBudget)
		for _, col := range c.columns {
			for _, r := range col.dictionaryRanges() {
				room -= r.Len
				if room >= 0 {
					ranges = append(ranges, r)
				}
			}
		}
	}
	source.Prefetch(c.ctx, c.src, ranges...)
}
