package acid

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
)

type writeKind uint8

const (
	base writeKind = iota
	delta
	deleteDelta
)

// A Write is what the name of a base or delta directory says:
//
//	base_LAST[_vVISIBILITY]
//	[delete_]delta_FIRST_LAST[_STATEMENT][_vVISIBILITY]
type Write struct {
	dir         string
	kind        writeKind
	first, last int64
	statement   int64 // -1 if there is none, as after a compaction
	visibility  int64 // the compactor's transaction

	// covered is the last write that an earlier live directory holds. A streaming
	// delta can straddle a compaction, and then repeats the events up to there.
	covered int64

	// These are set by Commits.Live.
	marked   bool // a base from Hive 3's compactor
	withheld bool // none of it is committed
	partly   *IDs // which of its writes are, if only some
}

// String returns the directory's path.
func (w *Write) String() string { return w.dir }

// IsCompaction reports whether the name shows that a compactor wrote the directory,
// which then holds only writes that were committed.
func (w *Write) IsCompaction() bool { return w.visibility != 0 }

// convertedBase is the id of a base that was compacted from original files alone.
const convertedBase = "-9223372036854775808"

// ParseWrite reports false for a directory that is no base or delta.
func ParseWrite(dir string) (*Write, bool) {
	// Hive pads ids to this width, which tells them from someone's base_2024.
	const idDigits = 7
	for kind, prefix := range [...]string{base: "base_", delta: "delta_", deleteDelta: "delete_delta_"} {
		rest, ok := strings.CutPrefix(path.Base(dir), prefix)
		if !ok {
			continue
		}
		w := &Write{dir: dir, kind: writeKind(kind), statement: -1}
		rest, visibility, hasVisibility := strings.Cut(rest, "_v")
		if v := numbers(visibility); len(v) == 1 {
			w.visibility = v[0]
		} else if hasVisibility {
			return nil, false
		}
		n := numbers(rest)
		switch {
		case w.kind == base && rest == convertedBase:
			w.first, w.last = math.MinInt64, math.MinInt64
		case strings.IndexByte(rest+"_", '_') < idDigits:
			return nil, false
		case w.kind == base && len(n) == 1:
			w.first, w.last = n[0], n[0]
		case w.kind != base && len(n) == 2:
			w.first, w.last = n[0], n[1]
		case w.kind != base && len(n) == 3:
			w.first, w.last, w.statement = n[0], n[1], n[2]
		default:
			return nil, false
		}
		return w, true
	}
	return nil, false
}

// liveWrites returns the newest base, if there is one, and then the fewest
// deltas that cover the rest. The others wait for Hive's cleaner.
func liveWrites(all []*Write) (live []*Write) {
	var newest *Write
	var deltas []*Write
	for _, w := range all {
		if w.kind != base {
			deltas = append(deltas, w)
		} else if newest == nil || cmp.Or(cmp.Compare(w.last, newest.last), cmp.Compare(w.visibility, newest.visibility)) > 0 {
			newest = w
		}
	}
	covered := int64(-1)
	if newest != nil {
		newest.covered = covered
		live, covered = append(live, newest), newest.last
	}
	// A compacted delta sorts before those that it replaces.
	slices.SortFunc(deltas, func(a, b *Write) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(b.last, a.last), cmp.Compare(a.statement, b.statement),
			cmp.Compare(a.kind, b.kind), cmp.Compare(b.visibility, a.visibility))
	})
	var previous *Write
	for _, w := range deltas {
		switch {
		case w.last > covered:
			w.covered, covered = covered, w.last
		case previous != nil && w.complements(previous):
			w.covered = previous.covered
		default:
			continue
		}
		live, previous = append(live, w), w
	}
	return live
}

// complements reports whether w is another statement of previous's
// transaction, or the deletions that go with its insertions.
func (w *Write) complements(previous *Write) bool {
	if w.first != previous.first || w.last != previous.last {
		return false
	}
	if w.statement == previous.statement {
		return w.kind != previous.kind
	}
	return previous.statement >= 0
}
