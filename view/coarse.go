package view

import (
	"context"
	"slices"

	"hcfs/index"
)

// A zstd frame or an xz block states its size in a header, so its index can be made without
// decoding. But that index has no seek point inside the frame, and neither has one from before
// there were such points. It is coarse if a segment is long.
//
// A read in a View of one such segment has to decode from the start anyway. So there the coarse
// index gives only the size, and the read drives a scan that replaces it. Among many
// segments a read costs only its own, so their index stays until Index is called.

const longSegment = 8 << 20

func isCoarse(x *index.Index) bool {
	return x != nil && slices.ContainsFunc(x.Segments, func(s *index.Segment) bool {
		return s.Size > longSegment && (len(s.Sums) == 0 || x.LacksWindowPoints())
	})
}

// givesOnlySize reports whether x, the index of one of v's parts, is of no use to reads.
func (v *View) givesOnlySize(x *index.Index) bool {
	if v.parts.Len() > 1 || !isCoarse(x) {
		return false
	}
	size := x.Size()
	return slices.ContainsFunc(x.Segments, func(s *index.Segment) bool { return s.Size == size })
}

// takeSizeLocked ends the scan that has found a coarse index. The next one passes it over.
func (x *indexer) takeSizeLocked(coarse *index.Index) {
	v := x.view
	if !coarse.Stored() {
		x.saveLocked(coarse, v.saves)
	}
	v.statedSize, v.refining = coarse.Size(), true
	if x.building != nil && x.lastPartial {
		x.stopLocked() // what has been decoded stays
		return
	}
	x.resetLocked()
}

// Index is Size, but scans all that has no index, or only a coarse one.
func (v *View) Index(ctx context.Context) (int64, error) {
	v.mu.Lock()
	v.refining = true
	if slices.ContainsFunc(v.segments, func(s *segment) bool { return s.Size > longSegment && isCoarse(s.index) }) {
		v.indexer.resetLocked()
	}
	v.mu.Unlock()
	return v.waitForSize(ctx, false)
}
