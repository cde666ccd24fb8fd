package dataset

import (
	"context"
	"fmt"
	"slices"

	"hcfs/format"
	"hcfs/index"
	"hcfs/table"
)

// Hive 1 called the columns of its ORC files _col0, _col1 and so on, and Hive matches those to a table's
// by position. So where such parts lie among others, they are opened under the others' names.

// A partSchema is a list of column names, and the first part that has it.
type partSchema struct {
	names []string
	part  *Part
}

// joinSchemas returns the column names in order of first appearance. If there are both positional
// and other parts, byPosition has the names that the positional ones take.
func joinSchemas(schemas []partSchema) (names, byPosition []string, err error) {
	var widest partSchema // of the positional ones
	var header table.Header
	for _, s := range schemas {
		if !table.ArePositional(s.names) {
			header.Add(s.names)
		} else if len(s.names) > len(widest.names) {
			widest = s
		}
	}
	byPosition = header.Names()[:min(len(header.Names()), len(widest.names))]
	for _, s := range schemas {
		if table.ArePositional(s.names) {
			continue
		}
		for i, column := range header.Match(s.names[:min(len(s.names), len(byPosition))]) {
			if column != i {
				return nil, nil, format.Unsupportedf(format.NoOffset, "parts cannot be joined: %s has its columns by position, and _col%d is %q in %s but %q in another part; "+
					"leave some out with @exclude=GLOB (--exclude)", widest.part.URI, i, s.names[i], s.part.URI, byPosition[i])
			}
		}
	}
	header.Add(slices.Concat(byPosition, widest.names[len(byPosition):]))
	return header.Names(), byPosition, nil
}

// positionedRows is a part of a table that has both kinds of part.
type positionedRows struct {
	Rows
	names []string
}

func (r positionedRows) Key(ctx context.Context, label string) (index.Key, error) {
	return r.Rows.Key(ctx, fmt.Sprintf("%s with _col named %q", label, r.names))
}

func (r positionedRows) Table(ctx context.Context) (table.Table, error) {
	t, err := r.Rows.Table(ctx)
	if err != nil || !table.ArePositional(table.FieldNames(t.Fields())) {
		return t, err
	}
	fields := slices.Clone(t.Fields())
	for i := range min(len(fields), len(r.names)) {
		fields[i].Name = r.names[i]
	}
	return renamedTable{t, fields}, nil
}

type renamedTable struct {
	table.Table
	fields []table.Field
}

func (t renamedTable) Fields() []table.Field { return t.fields }

// storedNames returns the names that t's file has.
func storedNames(t table.Table) []string {
	if renamed, ok := t.(renamedTable); ok {
		t = renamed.Table
	}
	return table.FieldNames(t.Fields())
}
