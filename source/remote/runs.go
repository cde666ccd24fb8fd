package remote

import "slices"

const (
	maxRuns  = 16
	runGap   = 288 << 10 // between reads of one run: a little more than an lzop block, whose headers a walk hops over
	runTrail = 8 << 20   // how far a parallel scan's slowest reader may be behind its fastest

	aheadGrowth = 16 // bytes of read-ahead for each byte that a run has come
	maxAhead    = 16 << 20
)

// A run is a stretch of a file that has been read more or less throughout. Runs
// show which reads are sequential, and so deserve read-ahead. A parallel scan reads
// at several places; each starts a run, and they join as the gaps between them close.
type run struct {
	start, end int64
	asked      int64 // read-ahead has been queued up to here
}

// scans tells a scan from a random read, which one request covers.
func (r run) scans() bool { return r.end-r.start > streamFetch }

// runs are a file's latest runs, the last read last.
type runs []run

// note takes in a read, and returns the range to fetch ahead for it.
func (all *runs) note(off, end int64) (from, to int64) {
	joined := run{start: off, end: end}
	*all = slices.DeleteFunc(*all, func(r run) bool {
		near := off <= r.end+runGap && end >= max(r.start, r.end-runTrail)-runGap
		if near {
			joined = run{min(joined.start, r.start), max(joined.end, r.end), max(joined.asked, r.asked)}
		}
		return near
	})
	if joined.scans() {
		from = max(joined.asked, joined.end)
		limit := joined.end + min(aheadGrowth*(joined.end-joined.start), maxAhead)
		to = limit - limit%pieceSize
		joined.asked = max(from, to)
	}
	if len(*all) == maxRuns {
		*all = slices.Delete(*all, 0, 1)
	}
	*all = append(*all, joined)
	return from, to
}

// reach reports whether a scan is about to fetch the byte at off by itself.
func (all runs) reach(off int64) bool {
	return slices.ContainsFunc(all, func(r run) bool { return r.scans() && off >= r.end && off < r.asked+2*maxAhead })
}
