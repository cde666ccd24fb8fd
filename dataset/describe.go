package dataset

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"hcfs/format"
	"hcfs/table"
	"hcfs/table/project"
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
	if l := j.snapshot.Listing; l != nil {
		// The columns are known without opening a part, and counting the rows of text would take a full decode.
		r.Format, r.Schema = "Hive table", table.DescribeFields(j.snapshot.Schema, table.Summary{})
		r.Partitions, r.PartitionKeys, r.PartitionList = new(int64(len(l.Partitions))), l.Keys, l.Partitions
		return r, nil
	}
	if j.form.Tabular() {
		r.Format = "table directory"
	}
	if log := j.snapshot.Log; log != nil {
		r.Format, r.Version, r.History, r.DeletedRows = log.Format, log.Version, log.History, new(int64)
		r.Parts, r.SmallParts, r.Partitions = new(int64(len(j.parts))), nil, nil
	}
	if !j.form.Tabular() {
		return r, nil
	}
	err := j.describeColumns(ctx, &r)
	return r, err
}

// A columnTally is what the parts say of one column of the header.
type columnTally struct {
	table.Totals
	types    []string
	rows     int64 // of the parts that have the column
	textKeys bool  // it is a partition key with a value that is no integer
}

func (j *Join) describeColumns(ctx context.Context, r *format.Report) error {
	names, err := j.header(ctx)
	if err != nil {
		return err
	}
	firstKey := len(names) - len(r.PartitionKeys)
	columns := make([]columnTally, len(names))
	header, keys := table.NewHeader(names), table.NewHeader(names[firstKey:])
	all := make([]int, len(j.parts))
	for i, p := range j.parts {
		all[i] = i
		for n, key := range keys.Match(table.ConstantNames(p.Partition)) {
			if key >= 0 && !p.Partition[n].IsInteger() {
				columns[firstKey+key].textKeys = true
			}
		}
	}
	var mu sync.Mutex
	r.Rows = new(int64)
	err = j.eachTable(ctx, j.parts, all, func(i int, t table.Table) error {
		summary, err := t.Summary(ctx)
		if err != nil {
			return err
		}
		rows, err := table.CountRows(ctx, t)
		if err != nil {
			return err
		}
		stored := rows
		if undeleted, ok := project.Undeleted(t); ok {
			if stored, err = table.CountRows(ctx, undeleted); err != nil {
				return err
			}
		}
		mu.Lock()
		defer mu.Unlock()
		*r.Rows += rows
		if r.DeletedRows != nil {
			*r.DeletedRows += stored - rows
		}
		partition, fields := j.parts[i].Partition, t.Fields()
		keyOfPart := keys.Match(table.ConstantNames(partition))
		for n, key := range keyOfPart {
			if key >= 0 {
				c := &columns[firstKey+key]
				c.AddKey(partition[n], rows, !c.textKeys)
				c.rows += rows
			}
		}
		for n, column := range header.Match(table.FieldNames(fields)) {
			// A partition's value hides a stored column of the same name.
			if column >= 0 && (column < firstKey || !slices.Contains(keyOfPart, column-firstKey)) {
				columns[column].addField(fields[n].Type, summary.Field(n), rows)
			}
		}
		return nil
	})
	for i, name := range names {
		if i >= firstKey {
			columns[i].types = []string{"string"}
		}
		r.Schema = append(r.Schema, columns[i].report(name, *r.Rows))
	}
	return err
}

func (c *columnTally) addField(t *table.Type, stats table.Stats, rows int64) {
	if name := t.String(); !slices.Contains(c.types, name) {
		c.types = append(c.types, name)
	}
	c.Add(t, stats, rows)
	c.rows += rows
}

func (c *columnTally) report(name string, allRows int64) format.ColumnReport {
	c.Add(&table.Type{Kind: table.Null}, table.Stats{}, allRows-c.rows) // the parts that lack it
	slices.Sort(c.types)
	r := format.ColumnReport{Name: name, Type: strings.Join(c.types, " or ")}
	c.Report(&r)
	return r
}
