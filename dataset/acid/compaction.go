package acid

import (
	"errors"
	"io/fs"
	"slices"
)

// A Lister returns the names in a directory that hold data. It also reports whether a job seems to be writing there.
type Lister func(dir string) (names []string, writing bool, err error)

// Live returns those of a partition's writes that count. originals are the names of the
// files beside them, from before the table was transactional. Those count unless there is a base.
func Live(writes []*Write, originals []string, list Lister) (live map[*Write]bool, hasBase bool, err error) {
	buckets := contents{}
	for _, name := range originals {
		if bucket, ok := parseOriginalFile(name); ok {
			buckets[bucketEvents{bucket: bucket}] = true
		}
	}
	finished, err := finishedWrites(writes, buckets, list)
	return setOf(finished), slices.ContainsFunc(finished, (*Write).isBase), err
}

func (w *Write) isBase() bool { return w.kind == base }

func setOf(writes []*Write) map[*Write]bool {
	set := make(map[*Write]bool, len(writes))
	for _, w := range writes {
		set[w] = true
	}
	return set
}

// finishedWrites is liveWrites without the output of compactions that are still
// running or have failed. A compaction changes no rows, so reading its input
// instead is right too, even if it did finish and found all rows deleted.
//
// Only a compactor's directories end in _vN. An empty base without that comes
// from INSERT OVERWRITE or TRUNCATE, and does hide all before it.
func finishedWrites(writes []*Write, originals contents, list Lister) ([]*Write, error) {
	finished := map[int64]bool{0: true} // by visibility
	for {
		live := liveWrites(writes)
		next := slices.IndexFunc(live, func(l *Write) bool { return !finished[l.visibility] })
		if next < 0 {
			return live, nil
		}
		id, isLive := live[next].visibility, setOf(live)
		others := slices.DeleteFunc(slices.Clone(writes), func(o *Write) bool { return o.visibility == id })
		c := compaction{
			output: slices.DeleteFunc(live, func(l *Write) bool { return l.visibility != id }),
			input:  slices.DeleteFunc(liveWrites(others), func(o *Write) bool { return isLive[o] }),
		}
		if c.isMajor() && !slices.ContainsFunc(c.input, (*Write).isBase) {
			c.originals = originals
		}
		unfinished, err := c.isUnfinished(list)
		// If a directory has gone, the cleaner is at work, which waits for the compaction.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if unfinished {
			writes = others
		} else {
			finished[id] = true
		}
	}
}

// A compaction is the directories that one compactor wrote, and what they would replace.
type compaction struct {
	output, input []*Write
	originals     contents
}

func (c compaction) isMajor() bool { return c.output[0].isBase() }

// contents says which buckets some directories have files for.
type contents map[bucketEvents]bool

type bucketEvents struct {
	bucket  int64 // anyBucket in an insert-only table, whose compactor picks its own number of files
	deletes bool
}

const anyBucket = -1

// isUnfinished reports whether a compaction's output is empty, is still being
// written, or lacks one of its input's buckets.
func (c compaction) isUnfinished(list Lister) (bool, error) {
	hasInput := len(c.input) > 0 || len(c.originals) > 0
	if !hasInput && !c.isMajor() {
		return false, nil
	}
	output, writing, err := contentsOf(c.output, list)
	switch {
	case err != nil:
		return false, err
	case len(output) == 0:
		return true, nil
	case writing:
		return hasInput, nil
	case output[bucketEvents{bucket: anyBucket}]:
		return false, nil
	}
	input, _, err := contentsOf(c.input, list)
	if err != nil {
		return false, err
	}
	for _, needed := range []contents{input, c.originals} {
		for events := range needed {
			applied := events.deletes && c.isMajor() // a base leaves deleted rows out
			if !output[events] && !applied && events.bucket != anyBucket {
				return true, nil
			}
		}
	}
	return false, nil
}

func contentsOf(writes []*Write, list Lister) (found contents, writing bool, err error) {
	found = contents{}
	for _, in := range writes {
		names, busy, err := list(in.dir)
		if err != nil {
			return nil, false, err
		}
		writing = writing || busy
		for _, name := range names {
			bucket, _, isBucket := parseBucketFile(name)
			if !isBucket {
				bucket = anyBucket
			}
			found[bucketEvents{bucket, in.kind == deleteDelta}] = true
		}
	}
	return found, writing, nil
}
