package seqfile

import (
	"context"
	"slices"

	"hcfs/format"
	"hcfs/table"
)

// A pairTable is a SequenceFile as two columns.
type pairTable struct{ file *File }

func (t pairTable) Fields() []table.Field {
	return []table.Field{
		{Name: "key", Type: &table.Type{Kind: writableOf(t.file.keyClass).kind()}},
		{Name: "value", Type: &table.Type{Kind: writableOf(t.file.valueClass).kind()}},
	}
}

func (t pairTable) Describe(ctx context.Context) (format.Report, error) {
	r, err := t.file.Describe(ctx)
	r.Schema = table.DescribeFields(t.Fields(), table.Summary{})
	return r, err
}

// Summary says nothing: a SequenceFile does not count its records.
func (t pairTable) Summary(context.Context) (table.Summary, error) { return table.Summary{}, nil }

// Scan skips no rows: a SequenceFile has no statistics.
func (t pairTable) Scan(fields []int, _ []table.Predicate) format.Decoder[*table.Batch] {
	return decoder[*table.Batch]{t.file, func(in input) format.Cursor[*table.Batch] {
		c := &batchCursor{fields: fields, position: table.Position{Known: in.w.Offset() <= t.file.start}}
		c.reader = newReader(in, slices.Contains(fields, keySide), slices.Contains(fields, valueSide))
		return c
	}}
}

func (w writable) kind() table.Kind {
	switch w {
	case nullWritable:
		return table.Null
	case booleanWritable:
		return table.Bool
	case byteWritable, shortWritable, intWritable, longWritable, vintWritable:
		return table.Int
	case floatWritable:
		return table.Float32
	case doubleWritable:
		return table.Float64
	case bytesWritable:
		return table.Binary
	}
	return table.String
}

type batchCursor struct {
	reader
	fields   []int
	position table.Position // of the next batch
	batch    table.Batch
}

func (c *batchCursor) Next() (*table.Batch, error) {
	if err := c.next(); err != nil {
		return nil, err
	}
	// A malformed record shortens the run, so the columns before it are filled again.
	for i := 0; i < len(c.fields); i++ {
		side := c.fields[i]
		if good := c.fill(&c.columns[i], side); good < len(c.pairs) {
			c.malformed(good, side)
			c.pairs, i = c.pairs[:good], -1
		}
	}
	c.batch = table.Batch{Rows: len(c.pairs), Columns: c.columns[:len(c.fields)], Position: c.position}
	c.position.Row += int64(len(c.pairs))
	return &c.batch, nil
}

// fill makes col one side of the run, and returns how many records were well formed.
func (c *batchCursor) fill(col *table.Column, side int) int {
	col.Reset()
	class, data := c.class[side], c.data[side]
	kind := class.kind()
	if kind == table.Binary {
		class = rawBytes
	}
	if kind == table.Binary || kind == table.String {
		col.Offsets = append(col.Offsets, 0)
		for i, p := range c.pairs {
			var ok bool
			if col.Bytes, ok = class.appendWhole(col.Bytes, data[p[side].from:p[side].to]); !ok {
				return i
			}
			col.Offsets = append(col.Offsets, uint32(len(col.Bytes)))
		}
		return len(c.pairs)
	}
	for i, p := range c.pairs {
		switch body, ok := class.whole(data[p[side].from:p[side].to]); {
		case !ok:
			return i
		case kind == table.Null:
			col.Nulls = append(col.Nulls, true)
		case kind == table.Float32 || kind == table.Float64:
			col.Floats = append(col.Floats, float(body))
		default:
			col.Ints = append(col.Ints, class.integer(body))
		}
	}
	return len(c.pairs)
}
