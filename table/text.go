package table

import (
	"context"
	"io"
	"iter"
	"slices"

	"hcfs/format"
)

// Text is the view of all of t's columns, header included.
func Text(t Table, f Format) format.Decoder[[]byte] {
	fields := t.Fields()
	d := &rowDecoder{header: headerRow(FieldNames(fields), f), layout: newLayout(f, len(fields))}
	all := make([]int, len(fields))
	for i, field := range fields {
		all[i] = i
		d.addOutput(field.Name, field.Type, i)
	}
	return d.finish(t.Scan(all, nil))
}

func headerRow(names []string, f Format) []byte {
	if f == JSONL {
		return nil
	}
	l := newLayout(f, len(names))
	for _, name := range names {
		l.addConstant(Constant{Value: name})
	}
	l.endRow()
	return l.literals[0]
}

// A rowDecoder writes batches as text. Its points are those of the batches.
type rowDecoder struct {
	batches format.Decoder[*Batch]
	header  []byte
	layout  layout
	outputs []output
	where   []Predicate // on the columns of the batch
}

// An output is a cell that varies from row to row.
type output struct {
	typ    *Type
	column int // in the batch
}

func (d *rowDecoder) addOutput(name string, t *Type, column int) {
	d.layout.addVarying(name)
	d.outputs = append(d.outputs, output{t, column})
}

func (d *rowDecoder) finish(batches format.Decoder[*Batch]) *rowDecoder {
	d.batches = batches
	d.layout.endRow()
	if literals := d.layout.literals; len(d.outputs) > 0 {
		*d.layout.last() = append(*d.layout.last(), literals[0]...)
		all := slices.Grow(slices.Concat(literals...), slack)
		for i, literal := range literals {
			literals[i], all = all[:len(literal)], all[len(literal):]
		}
	}
	return d
}

func (d *rowDecoder) Splits(ctx context.Context) iter.Seq[format.Point] { return d.batches.Splits(ctx) }

func (d *rowDecoder) Open(ctx context.Context, from format.Point) (format.Cursor[[]byte], error) {
	batches, err := d.batches.Open(ctx, from)
	if err != nil {
		return nil, err
	}
	c := &rowCursor{batches: batches, renderer: newRenderer(d)}
	if from.Equal(format.Point{}) {
		c.header = d.header
	}
	return c, nil
}

type rowCursor struct {
	batches  format.Cursor[*Batch]
	renderer *renderer
	header   []byte // still to be returned
	started  bool
	err      error
}

func (c *rowCursor) Next() (piece []byte, err error) {
	if len(c.header) > 0 {
		piece, c.header = c.header, nil
		return piece, nil
	}
	if c.err == nil && !c.renderer.busy() {
		batch, err := c.batches.Next()
		if err != nil {
			return nil, err
		}
		c.started = true
		if batch != nil {
			c.err = c.renderer.start(batch)
		}
	}
	if c.err == nil {
		piece, c.err = c.renderer.piece()
	}
	return piece, c.err
}

// Pos never offers the start, where the header would be written again.
func (c *rowCursor) Pos() (int64, bool) {
	if !c.started || c.err != nil || c.renderer.busy() {
		return 0, false
	}
	pos, ok := c.batches.Pos()
	return pos, ok && pos != 0
}

func (c *rowCursor) State() []byte { return c.batches.State() }

func (c *rowCursor) Close() {
	if c.renderer != nil {
		c.batches.Close()
		c.renderer.release()
		c.renderer = nil
	}
}

// noRows is the decoder, and the cursor, of a part that a query rules out.
type noRows struct{}

func (noRows) Splits(context.Context) iter.Seq[format.Point] { return format.NoSplits }

func (noRows) Open(context.Context, format.Point) (format.Cursor[[]byte], error) {
	return noRows{}, nil
}

func (noRows) Next() ([]byte, error) { return nil, io.EOF }
func (noRows) Pos() (int64, bool)    { return 0, false }
func (noRows) State() []byte         { return nil }
func (noRows) Close()                {}
