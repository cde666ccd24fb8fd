package acid

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/table"
)

// The fields of an event.
const (
	operationField = iota
	originalWriteField
	bucketField
	rowIDField
	currentWriteField
	rowField
)

const (
	insertEvent = 0
	updateEvent = 1 // before split updates: the new row, under the old one's id
)

// An opener opens one file of a part as a table.
type opener = func(context.Context, File) (table.Table, io.Closer, error)

// A Table is an ACID part's live rows, in the order of their keys.
//
// The keys of all updated and deleted rows are held in memory, and found without
// predicates. Any file can then be pruned without bringing an old row back.
type Table struct {
	members []member
	fields  []table.Field
	mixed   []bool  // for each field: it is a union of its members' types
	groups  [][]int // members whose keys overlap, in order
	files   *openFiles
	cache   *cache.Cache
	owner   cache.Owner
}

// openTable reads the footers of a part's files. It opens files
// again as it needs them, a bounded number at a time.
func openTable(ctx context.Context, files []File, open opener, c *cache.Cache) (*Table, error) {
	const parallelFooters = 8
	a := &Table{members: make([]member, len(files)), files: newOpenFiles(open), cache: c, owner: cache.NewOwner()}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFooters)
	for i, f := range files {
		m := &a.members[i]
		m.File = f
		group.Go(func() error {
			return a.files.use(groupCtx, &m.File, func(t table.Table) error { return m.survey(groupCtx, t) })
		})
	}
	err := group.Wait()
	if err == nil {
		err = a.numberRawRows()
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	a.joinSchemas()
	a.groupMembers()
	return a, nil
}

// Close closes the files. Those of a cursor that is still open close with it.
func (a *Table) Close() error {
	a.files.pool.Shut()
	return nil
}

// Fields are the columns of the rows, joined by position over all files. One whose
// type has been altered is a union, so that each value keeps its own.
func (a *Table) Fields() []table.Field { return a.fields }

// Summary says nothing, since the files' counts and statistics include dead rows.
func (a *Table) Summary(context.Context) (table.Summary, error) { return table.Summary{}, nil }

// Describe gives the format of the last file, and the size of all.
func (a *Table) Describe(ctx context.Context) (format.Report, error) {
	r := format.Report{Schema: table.DescribeFields(a.fields, table.Summary{})}
	for _, m := range a.members {
		r.StoredBytes += m.Info.Size
	}
	err := a.files.use(ctx, &a.members[len(a.members)-1].File, func(t table.Table) error {
		last, err := t.Describe(ctx)
		r.Format, r.Version, r.Codec, r.Writer = last.Format, last.Version, last.Codec, last.Writer
		return err
	})
	return r, err
}

// numberRawRows gives raw files the keys that Hive does: the write and statement
// of their directory, the bucket in their name, and rows counted through the
// files of that bucket in order of their paths.
func (a *Table) numberRawRows() error {
	next := map[key]int64{}
	for i := range a.members {
		m := &a.members[i]
		if !m.raw {
			continue
		}
		bucket, ok := parseOriginalFile(path.Base(m.Path))
		if !ok {
			return format.Unsupportedf(format.NoOffset, "%s is not named for a bucket, so it is not known which of its rows are deleted", m.Path)
		}
		first := key{bucket: packBucket(bucket, 0)}
		if m.Write != nil {
			first = key{write: m.Write.first, bucket: packBucket(bucket, m.Write.statement)}
		}
		m.low = key{first.write, first.bucket, next[first]}
		next[first] += *m.rows
		m.high = key{first.write, first.bucket, next[first] - 1}
	}
	return nil
}

func (a *Table) groupMembers() {
	var order []int
	for i, m := range a.members {
		isEmpty := m.rows != nil && *m.rows == 0
		if !isEmpty && !m.onlyDeletes() {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return a.members[i].low.compare(a.members[j].low) })
	var high key
	for _, i := range order {
		m := &a.members[i]
		if len(a.groups) == 0 || m.low.compare(high) > 0 {
			a.groups, high = append(a.groups, nil), m.high
		} else if m.high.compare(high) > 0 {
			high = m.high
		}
		a.groups[len(a.groups)-1] = append(a.groups[len(a.groups)-1], i)
	}
}

// blame names the file in an error about its bytes.
func blame(f *File, err error) error {
	if e, ok := errors.AsType[*format.Error](err); ok {
		return &format.Error{Class: e.Class, SrcOff: e.SrcOff, Cause: fmt.Sprintf("%s: %s", f.Path, e.Cause)}
	}
	return err
}
