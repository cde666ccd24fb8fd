package view

import (
	"errors"
	"slices"
	"sort"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/index"
)

// shortSegment is the most that is cheap to decode again from its start.
const shortSegment = 4 << 20

// A layout is what is known of a View's text. The indexer adds to it.
type layout struct {
	segments []*segment
	frontier int64 // where the known text ends
	complete bool
	damage   error // what lies at the frontier of a complete View, if not its end
	holes    []hole
}

// A segment is the text between two seek points. Its Size and Sums grow while it is the last one.
type segment struct {
	*index.Segment
	index   *index.Index // nil for the newline after a part
	heir    *index.Index // the part's own index, if that has taken the segment over from index
	part    int
	viewOff int64
	owner   cache.Owner

	unverified bool // its size came from headers, and it has not been decoded to its end
	segmentPagers
}

func (s *segment) end() int64               { return s.viewOff + s.Size }
func (s *segment) short() bool              { return s.Size <= shortSegment }
func (s *segment) pages() int               { return int((s.Size + pageSize - 1) / pageSize) }
func (s *segment) pageAt(off int64) int     { return int((off - s.viewOff) / pageSize) }
func (s *segment) pageStart(page int) int64 { return s.viewOff + int64(page)*pageSize }
func (s *segment) key(page int) cache.Key   { return cache.Key{Owner: s.owner, A: int64(page)} }

// A hole is damage found behind the frontier: in text whose size came from
// headers, or that a later checksum refused.
type hole struct {
	from, to int64
	err      error
}

func (l *layout) addSegment(part int, x *index.Index, s *index.Segment) {
	l.segments = append(l.segments, &segment{
		Segment: s, index: x, part: part, viewOff: l.frontier, owner: cache.NewOwner(),
		unverified: x != nil && s.Size > 0 && len(s.Sums) == 0,
	})
	l.frontier += s.Size
}

func (l *layout) lastSegment() *segment { return l.segments[len(l.segments)-1] }

func (l *layout) dropLastSegment() {
	l.frontier = l.lastSegment().viewOff
	l.segments = l.segments[:len(l.segments)-1]
}

// segmentAt returns the segment that holds off, which is behind the frontier.
func (l *layout) segmentAt(off int64) *segment {
	return l.segments[sort.Search(len(l.segments), func(i int) bool { return l.segments[i].end() > off })]
}

// readable returns where good text from off stops, at the latest at end, and the damage that stops it.
func (l *layout) readable(off, end int64) (stop int64, damage error) {
	if end > l.frontier {
		end, damage = l.frontier, l.damage
	}
	for _, h := range l.holes {
		if h.from < end && h.to > off {
			end, damage = h.from, h.err
		}
	}
	return max(off, end), damage
}

// partStart is where a part's text begins, and so as far back as its damage can reach.
func (l *layout) partStart(part int) int64 {
	i := sort.Search(len(l.segments), func(i int) bool { return l.segments[i].part >= part })
	if i == len(l.segments) {
		return l.frontier
	}
	return l.segments[i].viewOff
}

// addHole reports whether h is new.
func (l *layout) addHole(h hole) bool {
	if slices.ContainsFunc(l.holes, func(old hole) bool { return old.from <= h.from && old.to >= h.to }) {
		return false
	}
	l.holes = append(l.holes, h)
	return true
}

// taints is how much text before a failure is known to be bad.
func taints(err error) int64 {
	if e, ok := errors.AsType[*format.Error](err); ok {
		return e.Taints
	}
	return 0
}
