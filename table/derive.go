package table

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"sync/atomic"

	"hcfs/format"
)

// A selection is the columns that a query needs of one table. Some are fields
// as they are scanned; the others are derived: a field of a struct, or the row's number.
type selection struct {
	table   Table
	scanned []int // fields
	columns []selected
	slots   map[int]int // the place in scanned of a field
}

// selected is one column of a selection.
type selected struct {
	typ   *Type
	slot  int   // in the scan; -1 for the row's number
	steps []int // into structs
}

func (k selected) isRowNumber() bool { return k.slot < 0 }
func (k selected) isDerived() bool   { return k.isRowNumber() || len(k.steps) > 0 }

// add returns the column of the selection's batches that has the values from o.
func (s *selection) add(o origin) int {
	k := selected{typ: o.typ, slot: -1, steps: o.steps}
	if o.field >= 0 {
		if _, ok := s.slots[o.field]; !ok {
			s.slots[o.field], s.scanned = len(s.scanned), append(s.scanned, o.field)
		}
		k.slot = s.slots[o.field]
	}
	s.columns = append(s.columns, k)
	return len(s.columns) - 1
}

// scan prunes by where, whose fields are the selection's columns.
func (s *selection) scan(where []Predicate) format.Decoder[*Batch] {
	where = MapFields(where, func(column int) int {
		if k := s.columns[column]; !k.isDerived() {
			return s.scanned[k.slot]
		}
		return -1
	})
	pruned := s.table.Scan(s.scanned, where)
	if !slices.ContainsFunc(s.columns, selected.isDerived) {
		return pruned
	}
	d := &deriver{columns: s.columns, table: s.table, pruned: pruned}
	if slices.ContainsFunc(s.columns, selected.isRowNumber) {
		d.whole = s.table.Scan(s.scanned, nil)
	}
	return d
}

// A deriver makes the batches of a selection that has derived columns.
//
// Row numbers come from the batches' Positions if the table knows them at every
// point. Otherwise the cursor counts: it reads every row, takes no splits, and keeps its count in each point.
type deriver struct {
	columns []selected
	table   Table
	pruned  format.Decoder[*Batch]
	whole   format.Decoder[*Batch] // nil unless rows are numbered
	counts  atomic.Pointer[bool]   // nil until it is known
}

// mustCount goes by whether the table has an index of rows, which shows in that it states their number.
func (d *deriver) mustCount(ctx context.Context) (bool, error) {
	if d.whole == nil {
		return false, nil
	}
	if known := d.counts.Load(); known != nil {
		return *known, nil
	}
	summary, err := d.table.Summary(ctx)
	if err != nil {
		return false, err
	}
	counts := summary.Rows == nil
	d.counts.Store(&counts)
	return counts, nil
}

func (d *deriver) Splits(ctx context.Context) iter.Seq[format.Point] {
	if counts, err := d.mustCount(ctx); counts || err != nil {
		return format.NoSplits
	}
	return d.pruned.Splits(ctx)
}

func (d *deriver) Open(ctx context.Context, from format.Point) (format.Cursor[*Batch], error) {
	counts, err := d.mustCount(ctx)
	if err != nil {
		return nil, err
	}
	c := &derivingCursor{columns: d.columns, counts: counts, scratch: make([]Column, len(d.columns))}
	c.batch.Columns = make([]Column, len(d.columns))
	batches := d.pruned
	if counts {
		batches = d.whole
	}
	if counts && !from.Equal(format.Point{}) {
		row, size := binary.Varint(from.State)
		if size <= 0 {
			return nil, format.Corruptf(format.NoOffset, "a stored point has no count of rows")
		}
		c.nextRow, from.State = row, from.State[size:]
	}
	c.Cursor, err = batches.Open(ctx, from)
	if err != nil {
		return nil, err
	}
	return c, nil
}

type derivingCursor struct {
	format.Cursor[*Batch]
	columns []selected
	counts  bool
	nextRow int64
	batch   Batch
	scratch []Column // for each column, its row numbers or its Nulls
	filler  NullFiller
}

func (c *derivingCursor) State() []byte {
	if !c.counts {
		return c.Cursor.State()
	}
	return append(binary.AppendVarint(nil, c.nextRow), c.Cursor.State()...)
}

func (c *derivingCursor) Next() (*Batch, error) {
	b, err := c.Cursor.Next()
	if err != nil || b == nil || b.Rows == 0 {
		return b, err
	}
	c.batch.Rows, c.batch.Keep, c.batch.Position = b.Rows, b.Keep, b.Position
	for i, k := range c.columns {
		if !k.isRowNumber() {
			c.batch.Columns[i] = c.field(&b.Columns[k.slot], k, b.Rows, &c.scratch[i])
			continue
		}
		if !b.Position.Known && !c.counts {
			return nil, format.Unsupportedf(format.NoOffset, "this table cannot number its rows")
		}
		c.number(b, &c.scratch[i])
		c.batch.Columns[i] = c.scratch[i]
	}
	return &c.batch, nil
}

// number counts from 1, as lines are. A table with no Positions has only the rows that it keeps.
func (c *derivingCursor) number(b *Batch, numbers *Column) {
	numbers.Ints = slices.Grow(numbers.Ints[:0], b.Rows)[:b.Rows]
	if b.Position.Known {
		c.nextRow = b.Position.Row
	} else if b.Keep != nil {
		for _, row := range b.Keep {
			c.nextRow++
			numbers.Ints[row] = c.nextRow
		}
		return
	}
	for row := range numbers.Ints {
		c.nextRow++
		numbers.Ints[row] = c.nextRow
	}
}

// field returns a field of a struct, which is NULL wherever a struct above it is.
func (c *derivingCursor) field(column *Column, k selected, rows int, scratch *Column) Column {
	nulls := column.Nulls
	for _, step := range k.steps {
		if len(column.Children) == 0 {
			return c.filler.Nulls(k.typ, rows)
		}
		column = &column.Children[step]
		if len(nulls) == 0 {
			nulls = column.Nulls
		} else if len(column.Nulls) > 0 {
			scratch.Nulls = append(scratch.Nulls[:0], nulls[:rows]...)
			nulls = scratch.Nulls
			for row, isNull := range column.Nulls[:rows] {
				nulls[row] = nulls[row] || isNull
			}
		}
	}
	child := *column
	child.Nulls = nulls
	return child
}

// A NullFiller makes columns of NULLs, from slices that it shares between them.
type NullFiller struct{ zeros Column }

// Nulls returns a column of a type in which every row is NULL.
func (f *NullFiller) Nulls(t *Type, rows int) (c Column) {
	z := &f.zeros
	if len(z.Offsets) <= rows {
		*z = Column{Nulls: slices.Repeat([]bool{true}, rows), Ints: make([]int64, rows),
			Floats: make([]float64, rows), Offsets: make([]uint32, rows+1)}
	}
	c.Nulls = z.Nulls[:rows]
	switch t.Kind {
	case Null, Struct, Union, Variant:
	case Float32, Float64:
		c.Floats = z.Floats[:rows]
	case String, Binary, UUID, Hex, Interval, Geometry, List, Map:
		c.Offsets = z.Offsets[:rows+1]
	default:
		c.Ints = z.Ints[:rows]
	}
	return c
}
