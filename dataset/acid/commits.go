package acid

import (
	"fmt"
	"math"
	"slices"
)

// IDs say which transactions, or which writes to one table, had been committed at some moment.
type IDs struct {
	Last          int64   // any after this had not begun
	Open, Aborted []int64 // in order
}

func (ids *IDs) committed(id int64) bool {
	_, open := slices.BinarySearch(ids.Open, id)
	_, aborted := slices.BinarySearch(ids.Aborted, id)
	return id <= ids.Last && !open && !aborted
}

// settledUpTo reports whether all up to id had ended, one way or the other.
func (ids *IDs) settledUpTo(id int64) bool {
	return id <= ids.Last && (len(ids.Open) == 0 || id < ids.Open[0])
}

// within returns what ids says of a range, and how many in it are committed.
func (ids *IDs) within(first, last int64) (part IDs, committed int64) {
	clip := func(sorted []int64) []int64 {
		from, _ := slices.BinarySearch(sorted, first)
		to, found := slices.BinarySearch(sorted, part.Last)
		if found {
			to++
		}
		return sorted[from:max(from, to)]
	}
	part.Last = min(last, ids.Last)
	part.Open, part.Aborted = clip(ids.Open), clip(ids.Aborted)
	return part, max(part.Last-first+1, 0) - int64(len(part.Open)+len(part.Aborted))
}

// Commits is what the metastore lets a reader of one table see.
type Commits struct {
	Transactions, Writes IDs

	// Hive2 says that only compactors write a base.
	Hive2 bool
}

// Live is like the function of that name, but goes by the commits and so needs no guess about compactions.
// isMarked reports whether a base holds the mark that Hive 3's compactor leaves.
func (c *Commits) Live(writes []*Write, isMarked func(dir string) (bool, error)) (live map[*Write]bool, hasBase bool, err error) {
	var valid []*Write
	for _, w := range writes {
		// The mark matters only where a compaction and an INSERT OVERWRITE would be judged differently.
		if w.isBase() && !c.Hive2 && !w.IsCompaction() && c.Writes.committed(w.last) != c.Writes.settledUpTo(w.last) {
			if w.marked, err = isMarked(w.dir); err != nil {
				return nil, false, err
			}
		}
		if !c.admits(w) {
			w.withheld = true
			continue
		}
		if part, committed := c.Writes.within(w.first, w.last); !w.isBase() && committed <= w.last-w.first {
			w.partly = &part
		}
		valid = append(valid, w)
	}
	valid = liveWrites(valid)
	return setOf(valid), slices.ContainsFunc(valid, (*Write).isBase), nil
}

func (c *Commits) admits(w *Write) bool {
	switch {
	case w.IsCompaction() && !c.Transactions.committed(w.visibility):
		return false
	case !w.isBase():
		_, committed := c.Writes.within(w.first, w.last)
		return committed > 0
	case w.last == math.MinInt64:
		return true
	case c.Hive2 || w.IsCompaction() || w.marked:
		return c.Writes.settledUpTo(w.last) // the last write may have been aborted, and left out
	}
	return c.Writes.committed(w.last)
}

// MayReplace reports whether w was left out as not committed, and would make other directories obsolete if it were.
func (w *Write) MayReplace() bool {
	return w.withheld && (w.isBase() || w.IsCompaction() || w.first < w.last)
}

// Overtaken reports whether a write that earlier commits withheld counts by now.
// Hive's cleaner may then have removed what it replaces, before that was listed.
func (c *Commits) Overtaken(withheld []*Write) bool { return slices.ContainsFunc(withheld, c.admits) }

// uncommitted reports whether an event is of a write that does not count, in a directory where others do.
func (w *Write) uncommitted(write int64) bool { return w.partly != nil && !w.partly.committed(write) }

// commitsLabel is empty unless the rows of some files depend on more than which files they are.
func commitsLabel(files []File) (label string) {
	for _, f := range files {
		if f.Write != nil && f.Write.partly != nil {
			label += fmt.Sprintf(" of writes %v", *f.Write.partly)
		}
	}
	return label
}
