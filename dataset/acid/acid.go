// Package acid reads the live rows of one partition of a transactional Hive table.
//
//	region=south/
//	  000000_0                                    rows from before the table was transactional
//	  base_0000005/bucket_00000                   all rows up to write 5; the file above is obsolete
//	  delta_0000004_0000004_0000/bucket_00000     obsolete: the base has it
//	  delta_0000006_0000006_0000/bucket_00000     rows that write 6 inserted
//	  delete_delta_0000006_0000006_0000/...       ids of rows that it deleted
//
// Live says which of these directories count, and Part makes one dataset.Part of their files.
//
// Only the metastore knows which transactions were aborted or are still open.
// Commits.Live goes by its word. Without that, Live counts every write on disk as
// committed, and a compaction unless its files show that it has not finished.
package acid

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"hcfs/dataset"
	"hcfs/index"
	"hcfs/share"
	"hcfs/table"
)

// A File is a file of a partition.
type File struct {
	*dataset.File
	Write *Write // the base or delta that holds it, if any
}

// Part returns the part that merges a partition's live files. It reports false
// if none holds events, since each file is then a part of its own.
func Part(files []File) (p dataset.Part, ok bool) {
	if !slices.ContainsFunc(files, File.holdsEvents) {
		return p, false
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	files = lastAttempts(files)
	p.Label = commitsLabel(files)
	for _, f := range files {
		p.Files = append(p.Files, f.File)
	}
	p.Open = func(_ context.Context, o *dataset.Opener) (dataset.Rows, error) {
		return &openPart{opener: o, files: files}, nil
	}
	return p, true
}

// An openPart is a dataset.Rows.
type openPart struct {
	opener *dataset.Opener
	files  []File
	table  share.Once[*Table]
}

func (p *openPart) Table(ctx context.Context) (table.Table, error) { return p.merged(ctx) }

func (p *openPart) merged(ctx context.Context) (*Table, error) {
	return p.table.Get(ctx, func() (*Table, error) { return openTable(ctx, p.files, p.openFile, p.opener.Cache) })
}

func (p *openPart) openFile(ctx context.Context, file File) (table.Table, io.Closer, error) {
	f, err := p.opener.OpenFile(ctx, file.File)
	if err != nil {
		return nil, nil, err
	}
	t, err := f.Table(ctx)
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return t, closer(f.Close), nil
}

type closer func()

func (c closer) Close() error {
	c()
	return nil
}

// Key can be worked out only by someone who can read every file.
func (p *openPart) Key(ctx context.Context, label string) (all index.Key, err error) {
	t, err := p.merged(ctx)
	if err != nil {
		return all, err
	}
	label += commitsLabel(p.files)
	if t.hasRenames() {
		label += " by position" // stored indexes without this label matched columns by name
	}
	for _, file := range p.files {
		f, err := p.opener.OpenFile(ctx, file.File)
		if err != nil {
			return all, err
		}
		key, err := f.SourceKey(ctx)
		f.Close()
		if err != nil {
			return all, err
		}
		all = all.And(key, fmt.Sprintf("%s %q", label, path.Join(path.Base(path.Dir(file.Path)), file.Name)))
	}
	return all, nil
}

func (p *openPart) Progress() float64 { return 0 }

func (p *openPart) Close() {
	if t, open := p.table.Peek(); open {
		t.Close()
	}
}

// holdsEvents tells a full ACID table from an insert-only one, whose
// directories hold ordinary files of any format.
func (f File) holdsEvents() bool {
	if f.Write == nil {
		return false
	}
	_, _, isBucket := parseBucketFile(path.Base(f.Path))
	return isBucket || f.Write.kind == deleteDelta
}

// lastAttempts drops the bucket files of tasks that were run again.
func lastAttempts(files []File) []File {
	type task struct {
		dir    string
		bucket int64
	}
	parse := func(f File) (task, int64) {
		dir, name := path.Split(f.Path)
		if bucket, attempt, ok := parseBucketFile(name); ok {
			return task{dir, bucket}, attempt
		}
		return task{}, -1
	}
	last := map[task]int64{}
	for _, f := range files {
		t, attempt := parse(f)
		last[t] = max(last[t], attempt)
	}
	return slices.DeleteFunc(files, func(f File) bool {
		t, attempt := parse(f)
		return attempt >= 0 && attempt < last[t]
	})
}
