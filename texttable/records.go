package texttable

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"hcfs/format"
	"hcfs/table"
)

// The columns of a SequenceFile's own table.
const (
	keyColumn = iota
	valueColumn
)

// A rowReader appends one row of a batch of stored bytes.
type rowReader func(stored []table.Column, row int) error

// A recordDecoder reads the rows of a SequenceFile or an RCFile. It has that file's points.
type recordDecoder struct {
	stored    format.Decoder[*table.Batch]
	newReader func() (*builder, rowReader)
}

func cellAt(c *table.Column, row int) []byte { return c.Bytes[c.Offsets[row]:c.Offsets[row+1]] }

// scanValues reads each value of a SequenceFile as a row, whatever line ends it holds.
func (t *textTable) scanValues(newParser func() (*builder, parser)) recordDecoder {
	pairs, _ := t.src.Records.Table() // only an RCFile has none
	return recordDecoder{pairs.Scan([]int{valueColumn}, nil), func() (*builder, rowReader) {
		b, p := newParser()
		return b, func(stored []table.Column, row int) error {
			if len(stored[0].Offsets) == 0 {
				return errors.New("the value is neither Text nor BytesWritable")
			}
			value := cellAt(&stored[0], row)
			_, err := p.parse(value, len(value))
			return err
		}
	}}
}

func (t *textTable) scanCells(fields []int) recordDecoder {
	count, _ := t.src.Records.Columns()
	var columns []int
	for _, field := range fields {
		if field < count { // a later one was added to the table after the file was written
			columns = append(columns, field)
		}
	}
	return recordDecoder{t.src.Records.Cells(columns), func() (*builder, rowReader) {
		b := t.newBuilder(fields)
		return b, func(stored []table.Column, row int) error {
			for i, field := range fields {
				if field >= count {
					b.addNull(i)
					continue
				}
				if err := b.addCell(i, cellAt(&stored[0], row)); err != nil {
					return err
				}
				stored = stored[1:]
			}
			b.batch.Rows++
			return nil
		}
	}}
}

// addCell appends a cell of an RCFile.
func (b *builder) addCell(i int, cell []byte) error {
	switch {
	case b.layout.Kind == RCBinary:
		return b.addBinary(i, cell)
	case b.layout.unsure && (len(cell) == 0 || string(cell) == emptyBinaryString):
		return fmt.Errorf(`column %q has an empty cell, and nothing shows if cells are text or binary: give null=\N for text, or null= for binary`, b.names[i])
	}
	return b.addText(i, cell)
}

func (d recordDecoder) Splits(ctx context.Context) iter.Seq[format.Point] {
	return d.stored.Splits(ctx)
}

func (d recordDecoder) Open(ctx context.Context, from format.Point) (format.Cursor[*table.Batch], error) {
	stored, err := d.stored.Open(ctx, from)
	if err != nil {
		return nil, err
	}
	c := &recordCursor{Cursor: stored}
	c.rows, c.read = d.newReader()
	c.rows.batch.Position.Known = from.Pos == 0
	return c, nil
}

type recordCursor struct {
	format.Cursor[*table.Batch]
	rows   *builder
	read   rowReader
	passed int64
	err    error // due at the next call
}

func (c *recordCursor) Pos() (int64, bool) {
	pos, ok := c.Cursor.Pos()
	return pos, ok && c.err == nil
}

func (c *recordCursor) Close() {
	c.Cursor.Close()
	c.rows.release()
}

func (c *recordCursor) Next() (*table.Batch, error) {
	if c.err != nil {
		return nil, c.err
	}
	stored, err := c.Cursor.Next()
	if err != nil {
		return nil, err
	}
	good, err := c.readRows(stored.Columns, stored.Rows)
	c.passed += int64(good)
	if err != nil {
		c.err = &misfit{"row", c.passed + 1, err}
		// The bad row has left some of its values in the columns.
		_, _ = c.readRows(stored.Columns, good)
	}
	return c.rows.finish(), nil
}

func (c *recordCursor) readRows(stored []table.Column, rows int) (good int, err error) {
	c.rows.reset()
	for row := range rows {
		if err := c.read(stored, row); err != nil {
			return row, err
		}
	}
	return rows, nil
}
