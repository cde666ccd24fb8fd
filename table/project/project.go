// Package project shows a file under a schema that is stated elsewhere, by a log or a catalogue.
//
// Since the file was written, columns may have been renamed, moved, added,
// dropped or widened, at any depth. Table finds each stated column in the file, by
// id or by name, and converts its values. Without leaves out rows that have been deleted.
package project

import (
	"context"
	"iter"
	"slices"
	"strings"

	"hcfs/format"
	"hcfs/table"
)

// A Column is a stated column, or a child of one.
type Column struct {
	table.Field
	Children []Column // one for each of the Type's Fields

	// Stored are the names that a file may have for it. They count where the column or the file has no ids.
	Stored []string

	// AsStored keeps the file's type, for one that only the file's reader knows, such as VARIANT.
	AsStored bool

	// Default, if not nil, has one slot: the value in a file that lacks the column. Otherwise that is NULL.
	Default *table.Column

	// Constant says that Default holds whatever the file has, as a partition's value does.
	Constant bool
}

// Nested returns a column of a nested kind, whose Type agrees with its children.
func Nested(kind table.Kind, children ...Column) Column {
	return Column{Field: table.Field{Type: &table.Type{Kind: kind, Fields: Fields(children)}}, Children: children}
}

// NestedOf is Nested for children that are still in a log's own terms.
func NestedOf[T any](kind table.Kind, convert func(T) (Column, error), stated ...T) (_ Column, err error) {
	children := make([]Column, len(stated))
	for i := 0; i < len(stated) && err == nil; i++ {
		children[i], err = convert(stated[i])
	}
	return Nested(kind, children...), err
}

// Fields returns the columns' names and types.
func Fields(columns []Column) []table.Field {
	fields := make([]table.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.Field
	}
	return fields
}

// ByName returns columns that are found by their own names, at any depth. The fields' types must not contain themselves.
func ByName(fields []table.Field) []Column {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i] = Column{Field: table.Field{Name: f.Name, Type: f.Type}, Stored: []string{f.Name}, Children: ByName(f.Type.Fields)}
	}
	return columns
}

// A fieldIndex finds a file's fields by id, by name, and by name in lower case. Of two with one key, it has the first.
type fieldIndex struct {
	byID             map[int32]int
	byName, byFolded map[string]int
}

func indexFields(fields []table.Field) fieldIndex {
	x := fieldIndex{map[int32]int{}, map[string]int{}, map[string]int{}}
	for i, f := range slices.Backward(fields) {
		x.byName[f.Name], x.byFolded[strings.ToLower(f.Name)] = i, i
		if f.ID != nil {
			x.byID[*f.ID] = i
		}
	}
	return x
}

// find returns the index of c among the fields, or -1.
func (x fieldIndex) find(c *Column) int {
	if c.Constant {
		return -1
	}
	if c.ID != nil && len(x.byID) > 0 {
		if i, ok := x.byID[*c.ID]; ok {
			return i
		}
		return -1
	}
	if i := firstOf(c.Stored, x.byName, strings.Clone); i >= 0 {
		return i
	}
	return firstOf(c.Stored, x.byFolded, strings.ToLower)
}

func firstOf(names []string, index map[string]int, key func(string) string) int {
	first := -1
	for _, name := range names {
		if i, ok := index[key(name)]; ok && (first < 0 || i < first) {
			first = i
		}
	}
	return first
}

type projected struct {
	file     table.Table
	fields   []table.Field
	bindings []binding
}

// Table returns file with the given columns. It refuses one whose stored type cannot become the stated one.
func Table(file table.Table, columns []Column) (table.Table, error) {
	bindings, err := bindAll(file.Fields(), columns)
	if err != nil {
		return nil, err
	}
	return &projected{file, fieldsOf(columns, bindings), bindings}, nil
}

func (p *projected) Fields() []table.Field { return p.fields }

func (p *projected) Describe(ctx context.Context) (format.Report, error) { return p.file.Describe(ctx) }

func (p *projected) Summary(ctx context.Context) (table.Summary, error) {
	stored, err := p.file.Summary(ctx)
	s := table.Summary{Rows: stored.Rows, Fields: make([]table.Stats, len(p.bindings))}
	for i, b := range p.bindings {
		switch {
		case b.unchanged():
			s.Fields[i] = stored.Field(b.source)
		case b.source < 0 && b.fill == nil:
			s.Fields[i] = table.Stats{AllNull: true, Nulls: stored.Rows}
		case b.source < 0:
			s.Fields[i] = Exactly(b.typ, b.fill.Values())
		}
	}
	return s, err
}

// Exactly returns the statistics of a column that has one value throughout. That is NULL if one is nil.
func Exactly(t *table.Type, one *table.Column) table.Stats {
	if one == nil {
		return table.Stats{AllNull: true}
	}
	twice := &table.Column{Dict: table.NewDictionary(*one, 1), Codes: []uint32{0, 0}}
	return table.Stats{Bounds: new(withoutDictionary(t, twice, 2)), Nulls: new(int64)}
}

func (p *projected) Scan(fields []int, where []table.Predicate) format.Decoder[*table.Batch] {
	var sources []int
	slotOf := map[int]int{-1: -1}
	slots := make([]int, len(fields)) // where each is in the file's batches
	for i, field := range fields {
		source := p.bindings[field].source
		if _, seen := slotOf[source]; !seen {
			slotOf[source], sources = len(sources), append(sources, source)
		}
		slots[i] = slotOf[source]
	}
	return mapBatches(p.file.Scan(sources, p.prunable(where)), func() func(*table.Batch) (*table.Batch, error) {
		var out table.Batch
		var shared filler
		return func(in *table.Batch) (*table.Batch, error) {
			out = table.Batch{Rows: in.Rows, Keep: in.Keep, Position: in.Position, Columns: out.Columns[:0]}
			for i := 0; i < len(fields) && in.Rows > 0; i++ {
				out.Columns = append(out.Columns, p.bindings[fields[i]].apply(in.Columns, slots[i], in.Rows, &shared))
			}
			return &out, nil
		}
	})
}

// prunable returns the conditions that the file's own statistics can answer.
func (p *projected) prunable(where []table.Predicate) []table.Predicate {
	return table.MapFields(where, func(field int) int {
		if b := p.bindings[field]; b.unchanged() {
			return b.source
		}
		return -1
	})
}

// mapBatches passes each batch through a function. Each cursor gets its own from start.
func mapBatches(dec format.Decoder[*table.Batch], start func() func(*table.Batch) (*table.Batch, error)) format.Decoder[*table.Batch] {
	return mapped{dec, start}
}

type mapped struct {
	inner format.Decoder[*table.Batch]
	start func() func(*table.Batch) (*table.Batch, error)
}

func (m mapped) Splits(ctx context.Context) iter.Seq[format.Point] { return m.inner.Splits(ctx) }

func (m mapped) Open(ctx context.Context, from format.Point) (format.Cursor[*table.Batch], error) {
	cur, err := m.inner.Open(ctx, from)
	if err != nil {
		return nil, err
	}
	return mappedCursor{cur, m.start()}, nil
}

type mappedCursor struct {
	format.Cursor[*table.Batch]
	change func(*table.Batch) (*table.Batch, error)
}

func (c mappedCursor) Next() (*table.Batch, error) {
	b, err := c.Cursor.Next()
	if err != nil {
		return nil, err
	}
	return c.change(b)
}
