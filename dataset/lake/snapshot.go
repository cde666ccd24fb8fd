package lake

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hcfs/cache"
	"hcfs/dataset"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/index"
	"hcfs/table"
	"hcfs/table/project"
)

// A Table is what a log says of one version.
type Table struct {
	Format  string
	Version string
	History []format.Commit // if Log.WantHistory is set

	Columns []project.Column
	Hidden  []project.Column // no longer shown, but deletes still go by them
	Schema  string           // differs for any two Columns, such as the log's own text for them

	Files []DataFile // in the order of their rows

	mayMatch sync.Map // a bool for each partition that has been asked about, since many files share one
}

// A DataFile is a live file of a table.
type DataFile struct {
	Path string // in the table's store

	// Partition has the values that the log gives some columns. Where the
	// file has such a column too, they count only if Overrides is set.
	Partition []Value
	Overrides bool

	// Inner, if not nil, finds the rows inside the file. Deletes.ID then has to say where.
	Inner func(context.Context, *dataset.Opener, *dataset.File) (table.Table, error)

	Deletes *Deletes // nil if it has none
}

// A Value is that of one of a Table's Columns throughout a file.
type Value struct {
	Column int
	Text   string // as a view writes it
	Null   bool
}

// Deletes say how to find the rows of a file that are deleted.
type Deletes struct {
	Paths []string // of the files that hold them
	ID    string   // with those files' versions, tells them from any others

	// Load is given the files in the order of Paths.
	Load func(ctx context.Context, o *dataset.Opener, files []*dataset.File) (*project.Deletes, error)
}

// ColumnStats returns the statistics that a partition's value amounts to.
func (t *Table) ColumnStats(v Value) (dataset.ColumnStats, error) {
	one, err := t.parse(v)
	column := t.Columns[v.Column]
	return dataset.ColumnStats{Field: column.Field, Stats: project.Exactly(column.Type, one)}, err
}

// parse returns nil for NULL.
func (t *Table) parse(v Value) (*table.Column, error) {
	if v.Null {
		return nil, nil
	}
	column := t.Columns[v.Column]
	one, ok := table.ParseColumn(column.Type, v.Text)
	if !ok {
		return nil, Damagef("the partition value %q is no %v, as column %q is", v.Text, column.Type, column.Name)
	}
	return one, nil
}

// Filters reports whether statistics are worth reading.
func (l *Log) Filters() bool { return len(l.Query.Where) > 0 }

// MayMatch reports false if a partition's values show that the query wants none of its rows.
// It is safe for concurrent use.
func (l *Log) MayMatch(t *Table, partition []Value) (bool, error) {
	if !l.Filters() {
		return true, nil
	}
	key := make([]byte, 0, 64)
	for _, v := range partition {
		key = strconv.AppendBool(strconv.AppendQuote(strconv.AppendInt(key, int64(v.Column), 10), v.Text), v.Null)
	}
	if may, ok := t.mayMatch.Load(string(key)); ok {
		return may.(bool), nil
	}
	stats := make([]dataset.ColumnStats, len(partition))
	for i, v := range partition {
		var err error
		if stats[i], err = t.ColumnStats(v); err != nil {
			return false, err
		}
	}
	may := dataset.MayMatch(l.Query, stats)
	t.mayMatch.Store(string(key), may)
	return may, nil
}

// Snapshot finds t's files in the store.
func (l *Log) Snapshot(ctx context.Context, t *Table) (*dataset.Snapshot, error) {
	live := t.Files
	var paths []string
	for _, f := range live {
		paths = append(paths, f.Path)
		if f.Deletes != nil {
			paths = append(paths, f.Deletes.Paths...)
		}
	}
	files, err := l.Files(ctx, paths)
	if err != nil {
		return nil, err
	}
	t.Schema = fmt.Sprintf("%x", sha256.Sum256([]byte(t.Schema))) // it goes into each part's key
	s := l.NewSnapshot(t)
	for i := range live {
		p := &part{table: t, DataFile: &live[i], files: []*dataset.File{files[live[i].Path]}, owner: cache.NewOwner()}
		if p.Deletes != nil {
			for _, at := range p.Deletes.Paths {
				p.files = append(p.files, files[at])
			}
		}
		s.Parts = append(s.Parts, dataset.Part{URI: p.files[0].String(), Files: p.files, Open: p.open})
	}
	return s, nil
}

// NewSnapshot returns a Snapshot of t with no parts yet.
func (l *Log) NewSnapshot(t *Table) *dataset.Snapshot {
	s := &dataset.Snapshot{URI: l.Place.Prefix + l.Root, Log: &dataset.Log{ID: l.commit(), Format: t.Format, Version: t.Version, History: t.History}}
	if len(t.Columns) > 0 {
		s.Schema = project.Fields(t.Columns)
	}
	return s
}

// Files finds many files at once.
func (l *Log) Files(ctx context.Context, paths []string) (map[string]*dataset.File, error) {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	if l.Place.Remote {
		l.listCrowded(ctx, paths)
	}
	found := make([]*dataset.File, len(paths))
	const batch = 16
	err := Each(ctx, (len(paths)+batch-1)/batch, func(ctx context.Context, n int) (err error) {
		for i := n * batch; i < min((n+1)*batch, len(paths)) && err == nil; i++ {
			found[i], err = l.File(ctx, paths[i])
		}
		return err
	})
	files := make(map[string]*dataset.File, len(paths))
	for i, at := range paths {
		files[at] = found[i]
	}
	return files, err
}

// listCrowded lists the directories that hold many of the paths. A remote store then knows each file without a request.
func (l *Log) listCrowded(ctx context.Context, paths []string) {
	const many = 16
	var crowded []string
	counts := map[string]int{}
	for _, at := range paths {
		dir := path.Dir(at)
		counts[dir]++
		if counts[dir] == many {
			crowded = append(crowded, dir)
		}
	}
	_ = Each(ctx, len(crowded), func(ctx context.Context, i int) error {
		_, err := l.FS.List(ctx, crowded[i])
		return err // asking for each file finds the same error, or does without
	})
}

// A part is a DataFile whose files have been found.
type part struct {
	*DataFile
	table *Table
	files []*dataset.File // the data file, then those of its deletes
	owner cache.Owner
}

func (p *part) open(ctx context.Context, o *dataset.Opener) (dataset.Rows, error) {
	f, err := o.OpenFile(ctx, p.files[0])
	return &openPart{f, p, o}, err
}

type openPart struct {
	*detect.File
	part   *part
	opener *dataset.Opener
}

// Key covers all that the log says of the file, and nothing else, so a new commit costs only its own files.
func (o *openPart) Key(ctx context.Context, label string) (index.Key, error) {
	p := o.part
	label = fmt.Sprintf("%s schema %s %#v %t", label, p.table.Schema, p.Partition, p.Overrides)
	if p.Deletes != nil {
		label += " deletes " + p.Deletes.ID + versionsOf(p.files[1:])
	}
	return o.File.Key(ctx, label)
}

// versionsOf differs for any two states of some files.
func versionsOf(files []*dataset.File) string {
	var all strings.Builder
	for _, f := range files {
		all.WriteString(versionOf(f))
	}
	return all.String()
}

func (o *openPart) stored(ctx context.Context) (table.Table, error) {
	if o.part.Inner != nil {
		return o.part.Inner(ctx, o.opener, o.part.files[0])
	}
	return tableOf(ctx, o.File)
}

func (o *openPart) Table(ctx context.Context) (table.Table, error) {
	p := o.part
	file, err := o.stored(ctx)
	if err != nil {
		return nil, err
	}
	columns := slices.Clone(p.table.Columns)
	for _, v := range p.Partition {
		columns[v.Column].Constant = p.Overrides
		if columns[v.Column].Default, err = p.table.parse(v); err != nil {
			return nil, err
		}
	}
	if p.Deletes == nil {
		return project.Table(file, columns)
	}
	shown, err := project.Table(file, append(columns, p.table.Hidden...))
	if err != nil {
		return nil, err
	}
	return project.Without(ctx, shown, len(columns), o.deletes)
}

type loadedDeletes struct{ *project.Deletes }

// Size leaves out the sets of keys, which files share.
func (d *loadedDeletes) Size() int {
	if d.Positions == nil {
		return 0
	}
	return int(d.Positions.GetSizeInBytes())
}

func (o *openPart) deletes(ctx context.Context) (*project.Deletes, error) {
	p := o.part
	loaded, err := cache.Share(ctx, o.opener.Cache, cache.Key{Owner: p.owner}, cache.Brief, func() (*loadedDeletes, error) {
		d, err := p.Deletes.Load(ctx, o.opener, p.files[1:])
		return &loadedDeletes{d}, err
	})
	if err != nil {
		return nil, err
	}
	return loaded.Deletes, nil
}
