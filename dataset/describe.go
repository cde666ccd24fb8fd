package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"hcfs/format"
	"hcfs/table"
)

// smallPart is the size below which Hive itself merges files by default.
const smallPart = 16 << 20

// Describe adds up what the parts' footers say.
func (j *Join) Describe(ctx context.Context) (format.Report, error) {
	var stored, files, small int64
	for f := range j.snapshot.Files() {
		stored += f.Info.Size
		files++
		if f.Info.Size < smallPart {
			small++
		}
	}
	partitions := map[string]bool{}
	for _, p := range j.parts {
		if len(p.Partition) > 0 {
			partitions[fmt.Sprintf("%#v", p.Partition)] = true
		}
	}
	r := format.Report{
		Format: "text directory", StoredBytes: stored, Parts: &files, SmallParts: &small,
		Partitions: new(int64(len(partitions))), PartitionKeys: j.snapshot.Keys,
	}
	if !j.form.Tabular() {
		return r, nil
	}
	r.Format = "table directory"
	err := j.describeColumns(ctx, &r)
	return r, err
}

func (j *Join) describeColumns(ctx context.Context, r *format.Report) error {
	names, err := j.header(ctx)
	if err != nil {
		return err
	}
	all := make([]int, len(j.parts))
	for i := range all {
		all[i] = i
	}
	header := table.NewHeader(names)
	var mu sync.Mutex
	types := make([][]string, len(names))
	r.Rows = new(int64)
	err = j.eachTable(ctx, j.parts, all, func(_ int, t table.Table) error {
		rows, err := countRows(ctx, t)
		if err != nil {
			return err
		}
		columns := header.Match(table.FieldNames(t.Fields()))
		mu.Lock()
		defer mu.Unlock()
		*r.Rows += rows
		for i, field := range t.Fields() {
			name := table.Describe(field, table.Stats{}).Type
			if column := columns[i]; column >= 0 && !slices.Contains(types[column], name) {
				types[column] = append(types[column], name)
			}
		}
		return nil
	})
	for i, name := range names {
		if i >= len(names)-len(r.PartitionKeys) {
			types[i] = []string{"string"}
		}
		slices.Sort(types[i])
		r.Schema = append(r.Schema, format.ColumnReport{Name: name, Type: strings.Join(types[i], " or ")})
	}
	return err
}

// countRows scans no columns, and nothing at all if the table states its rows.
func countRows(ctx context.Context, t table.Table) (rows int64, err error) {
	summary, err := t.Summary(ctx)
	if err != nil {
		return 0, err
	}
	if summary.Rows != nil {
		return *summary.Rows, nil
	}
	cur, err := t.Scan(nil, nil).Open(ctx, format.Point{})
	if err != nil {
		return 0, err
	}
	defer cur.Close()
	for {
		batch, err := cur.Next()
		switch {
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return 0, err
		case batch.Keep != nil:
			rows += int64(len(batch.Keep))
		default:
			rows += int64(batch.Rows)
		}
	}
}
