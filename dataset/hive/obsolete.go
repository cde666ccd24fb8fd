package hive

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"hcfs/dataset/acid"
	"hcfs/format"
	"hcfs/source"
)

// dropObsolete leaves an ACID directory only its live children, and returns its live files.
func (w *walker) dropObsolete(ctx context.Context, d *directory, entries []source.Entry, files []int32) ([]int32, error) {
	var writes []*acid.Write
	for _, child := range d.children {
		if parsed, ok := acid.ParseWrite(child.path); ok {
			child.write, writes = parsed, append(writes, parsed)
		}
	}
	d.isACID = len(writes) > 0
	if !d.isACID {
		return files, nil
	}
	var originals []string
	for _, i := range files {
		originals = append(originals, entries[i].Name)
	}
	live, hasBase, err := w.liveWrites(ctx, d, writes, originals)
	if err != nil {
		return nil, err
	}
	d.children = slices.DeleteFunc(d.children, func(child *directory) bool {
		if child.write != nil {
			return !live[child.write]
		}
		_, isPartition := parsePartition(path.Base(child.path))
		return hasBase && !isPartition
	})
	if hasBase {
		return nil, nil
	}
	return files, nil
}

// An UnknownCommit refuses a directory whose rows depend on what only the metastore knows.
type UnknownCommit struct {
	Dir   string // the table or the partition
	cause error
}

func (u *UnknownCommit) Error() string { return u.cause.Error() }
func (u *UnknownCommit) Unwrap() error { return u.cause }

func (w *walker) liveWrites(ctx context.Context, d *directory, writes []*acid.Write, originals []string) (live map[*acid.Write]bool, hasBase bool, err error) {
	if w.commits != nil {
		live, hasBase, err = w.commits.Live(writes, func(dir string) (bool, error) { return w.isMarked(ctx, dir) })
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, write := range writes {
			if write.MayReplace() {
				w.commits.Withheld = append(w.commits.Withheld, write)
			}
		}
		return live, hasBase, err
	}
	live, hasBase, err = acid.Live(writes, originals, func(dir string) ([]string, bool, error) { return w.listWrite(ctx, dir) })
	for _, write := range writes {
		if err == nil && live[write] && !write.IsCompaction() && !w.query.Committed {
			err = &UnknownCommit{d.path, format.Unsupportedf(format.NoOffset, "only Hive's metastore knows whether %s was committed. "+
				"Read the table through the metastore (hive://HOST/DB/TABLE, or name it in hive-site.xml), "+
				"or count every write on disk with @committed (--committed)", write)}
		}
	}
	return live, hasBase, err
}

// isMarked reports whether a base says that a compactor wrote it.
func (w *walker) isMarked(ctx context.Context, dir string) (bool, error) {
	const longest = 1 << 10
	mark, err := w.readPart(ctx, childPath(dir, "_metadata_acid"), func(size int64) source.Range { return source.Range{Len: min(size, longest)} })
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return bytes.Contains(mark, []byte(`"compacted"`)), err
}

// listWrite is an acid.Lister. An empty file is one that a job has only just made.
func (w *walker) listWrite(ctx context.Context, dir string) (names []string, writing bool, err error) {
	entries, err := w.fsys.List(ctx, dir)
	if err != nil {
		return nil, false, err
	}
	for _, e := range entries {
		writing = writing || isStaging(e.Name)
		if isLitter(e.Name, false) {
			continue
		}
		info, err := w.infoOf(ctx, childPath(dir, e.Name), e)
		if err != nil {
			return nil, false, err
		}
		if info.Size == 0 && !info.Mode.IsDir() {
			writing = true
		} else {
			names = append(names, e.Name)
		}
	}
	return names, writing, nil
}
