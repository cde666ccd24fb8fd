package hive

import (
	"context"
	"path"
	"slices"

	"hcfs/source"
)

// dropObsolete leaves an ACID directory only its live children, and returns its
// live files. A base replaces those from before the table was transactional.
func (w *walker) dropObsolete(ctx context.Context, d *directory, entries []source.Entry, files []int32) ([]int32, error) {
	var writes []*write
	for _, child := range d.children {
		if parsed, ok := parseWrite(path.Base(child.path)); ok {
			parsed.dir, child.write = child.path, parsed
			writes = append(writes, parsed)
		}
	}
	d.isACID = len(writes) > 0
	if !d.isACID {
		return files, nil
	}
	originals := contents{}
	for _, i := range files {
		if bucket, ok := parseOriginalFile(entries[i].Name); ok {
			originals[bucketEvents{bucket: bucket}] = true
		}
	}
	live, err := w.finishedWrites(ctx, writes, originals)
	if err != nil {
		return nil, err
	}
	isLive, hasBase := setOf(live), slices.ContainsFunc(live, (*write).isBase)
	d.children = slices.DeleteFunc(d.children, func(child *directory) bool {
		if child.write != nil {
			return !isLive[child.write]
		}
		_, isPartition := parsePartition(path.Base(child.path))
		return hasBase && !isPartition
	})
	if hasBase {
		return nil, nil
	}
	return files, nil
}

func (w *write) isBase() bool { return w.kind == base }

func setOf(writes []*write) map[*write]bool {
	set := make(map[*write]bool, len(writes))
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
func (w *walker) finishedWrites(ctx context.Context, writes []*write, originals contents) ([]*write, error) {
	finished := map[int64]bool{0: true} // by visibility
	for {
		live := liveWrites(writes)
		next := slices.IndexFunc(live, func(l *write) bool { return !finished[l.visibility] })
		if next < 0 {
			return live, nil
		}
		id, isLive := live[next].visibility, setOf(live)
		others := slices.DeleteFunc(slices.Clone(writes), func(o *write) bool { return o.visibility == id })
		c := compaction{
			output: slices.DeleteFunc(live, func(l *write) bool { return l.visibility != id }),
			input:  slices.DeleteFunc(liveWrites(others), func(o *write) bool { return isLive[o] }),
		}
		if c.isMajor() && !slices.ContainsFunc(c.input, (*write).isBase) {
			c.originals = originals
		}
		unfinished, err := w.isUnfinished(ctx, c)
		// If a directory has gone, the cleaner is at work, which waits for the compaction.
		if err != nil && !leadsNowhere(err) {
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
	output, input []*write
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
func (w *walker) isUnfinished(ctx context.Context, c compaction) (bool, error) {
	hasInput := len(c.input) > 0 || len(c.originals) > 0
	if !hasInput && !c.isMajor() {
		return false, nil
	}
	output, writing, err := w.contentsOf(ctx, c.output)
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
	input, _, err := w.contentsOf(ctx, c.input)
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

// contentsOf lists directories. It also reports whether a job seems to be writing in one.
func (w *walker) contentsOf(ctx context.Context, writes []*write) (found contents, writing bool, err error) {
	found = contents{}
	for _, in := range writes {
		entries, err := w.fsys.List(ctx, in.dir)
		if err != nil {
			return nil, false, err
		}
		for _, e := range entries {
			writing = writing || isStaging(e.Name)
			if isLitter(e.Name, false) {
				continue
			}
			info, err := w.infoOf(ctx, in.dir, e)
			if err != nil {
				return nil, false, err
			}
			bucket, _, isBucket := parseBucketFile(e.Name)
			if !isBucket {
				bucket = anyBucket
			}
			if info.Size == 0 && !info.Mode.IsDir() {
				writing = true
			} else {
				found[bucketEvents{bucket, in.kind == deleteDelta}] = true
			}
		}
	}
	return found, writing, nil
}
