package project

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hcfs/format"
	"hcfs/table"
)

// Deletes say which rows of a file no longer count.
type Deletes struct {
	Positions *roaring64.Bitmap // may be nil
	Keys      []KeySet
}

// A KeySet deletes the rows that have one of some values in some columns. NULL equals NULL.
type KeySet struct {
	Fields []int           // of the table
	Keys   map[string]bool // made by AppendKey
}

// AppendKey adds one column's value to a key.
func AppendKey(key []byte, v table.Value) []byte {
	if v.IsNull() {
		return append(key, 0)
	}
	before := len(key)
	key = v.AppendText(key)
	return append(binary.LittleEndian.AppendUint32(key, uint32(len(key)-before)), 1)
}

// Without returns the first fields of t, less the rows that load names. The other
// fields are there for KeySets. load is called for each cursor, and so should keep its result.
func Without(ctx context.Context, t table.Table, fields int, load func(context.Context) (*Deletes, error)) (table.Table, error) {
	summary, err := t.Summary(ctx)
	// A file that cannot tell how many rows it has cannot tell their positions either.
	return &remaining{t, fields, load, summary.Rows == nil}, err
}

// Undeleted returns the table that t was made from, if Without made it.
func Undeleted(t table.Table) (table.Table, bool) {
	if r, ok := t.(*remaining); ok {
		return r.Table, true
	}
	return nil, false
}

type remaining struct {
	table.Table
	shown  int
	load   func(context.Context) (*Deletes, error)
	counts bool // rows have to be counted from the start, and the count is kept in each Point
}

func (r *remaining) Fields() []table.Field { return r.Table.Fields()[:r.shown] }

// Summary says nothing, since what is stored includes the deleted rows.
func (r *remaining) Summary(context.Context) (table.Summary, error) { return table.Summary{}, nil }

func (r *remaining) Scan(fields []int, where []table.Predicate) format.Decoder[*table.Batch] {
	return &remainingScan{r, fields, where}
}

type remainingScan struct {
	*remaining
	fields []int
	where  []table.Predicate
}

// inner returns a decoder of the fields asked for, and then of those that only keys need.
func (s *remainingScan) inner(d *Deletes) (_ format.Decoder[*table.Batch], fields []int) {
	fields = slices.Clone(s.fields)
	for _, set := range d.Keys {
		for _, field := range set.Fields {
			if !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		}
	}
	return s.Table.Scan(fields, s.where), fields
}

func (s *remainingScan) Splits(ctx context.Context) iter.Seq[format.Point] {
	d, err := s.load(ctx)
	if err != nil || s.counts {
		return format.NoSplits
	}
	dec, _ := s.inner(d)
	return dec.Splits(ctx)
}

func (s *remainingScan) Open(ctx context.Context, from format.Point) (format.Cursor[*table.Batch], error) {
	d, err := s.load(ctx)
	if err != nil {
		return nil, err
	}
	dec, fields := s.inner(d)
	c := &remainingCursor{scan: s, deletes: d, fields: fields}
	if s.counts && from.Pos != 0 {
		row, width := binary.Uvarint(from.State)
		if width <= 0 {
			return nil, format.Corruptf(format.NoOffset, "a stored point lacks its row")
		}
		c.row, from.State = int64(row), from.State[width:]
	}
	if c.Cursor, err = dec.Open(ctx, from); err != nil {
		return nil, err
	}
	return c, nil
}

type remainingCursor struct {
	format.Cursor[*table.Batch]
	scan    *remainingScan
	deletes *Deletes
	fields  []int
	row     int64 // the next one, if they are counted

	batch table.Batch
	gone  []bool
	keep  []int32
	key   []byte
}

func (c *remainingCursor) State() []byte {
	if !c.scan.counts {
		return c.Cursor.State()
	}
	return append(binary.AppendUvarint(nil, uint64(c.row)), c.Cursor.State()...)
}

func (c *remainingCursor) Next() (*table.Batch, error) {
	b, err := c.Cursor.Next()
	if err != nil || b.Rows == 0 {
		return b, err
	}
	c.batch = *b
	if c.scan.counts {
		c.batch.Position = table.Position{Row: c.row, Known: true}
		c.row += int64(b.Rows)
	}
	c.gone = append(c.gone[:0], make([]bool, b.Rows)...)
	if c.markPositions()+c.markKeys() > 0 {
		c.keep = slices.Grow(c.keep[:0], b.Rows)
		for row := range b.Kept {
			if !c.gone[row] {
				c.keep = append(c.keep, int32(row))
			}
		}
		c.batch.Keep = c.keep
	}
	c.batch.Columns = b.Columns[:len(c.scan.fields)]
	return &c.batch, nil
}

func (c *remainingCursor) markPositions() (marked int) {
	if c.deletes.Positions == nil {
		return 0
	}
	first, positions := uint64(c.batch.Position.Row), c.deletes.Positions.Iterator()
	positions.AdvanceIfNeeded(first)
	for ; positions.HasNext() && positions.PeekNext()-first < uint64(c.batch.Rows); marked++ {
		c.gone[positions.Next()-first] = true
	}
	return marked
}

func (c *remainingCursor) markKeys() (marked int) {
	all := c.scan.Table.Fields()
	for _, set := range c.deletes.Keys {
		for row := range c.batch.Kept {
			c.key = c.key[:0]
			for _, field := range set.Fields {
				c.key = AppendKey(c.key, table.ValueAt(all[field].Type, &c.batch.Columns[slices.Index(c.fields, field)], row))
			}
			if set.Keys[string(c.key)] {
				c.gone[row] = true
				marked++
			}
		}
	}
	return marked
}
