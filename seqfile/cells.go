package seqfile

import (
	"slices"

	"hcfs/format"
	"hcfs/table"
)

// Columns returns the number of an RCFile's columns. It reports false for a SequenceFile.
func (f *File) Columns() (n int, isRCFile bool) { return f.columns, f.unit == rowGroups }

// Cells decodes the given columns of an RCFile as they are stored, into Offsets
// and Bytes. The other columns are neither read nor decompressed.
func (f *File) Cells(columns []int) format.Decoder[*table.Batch] {
	wanted := make([]bool, f.columns)
	for _, column := range columns {
		wanted[column] = true
	}
	return decoder[*table.Batch]{f, func(in input) format.Cursor[*table.Batch] {
		c := &cellCursor{groupCursor: groupCursor{input: in, wanted: wanted}, chosen: columns}
		c.batch.Columns = make([]table.Column, len(columns))
		c.batch.Position.Known = in.w.Offset() <= f.start
		return c
	}}
}

type cellCursor struct {
	groupCursor
	chosen []int
	batch  table.Batch
}

func (c *cellCursor) Next() (*table.Batch, error) {
	if err := c.nextGroup(); err != nil {
		return nil, err
	}
	rows := int(min(c.left, runLength))
	for i, column := range c.chosen {
		cells := &c.cells[column]
		offsets := slices.Grow(c.batch.Columns[i].Offsets[:0], rows+1)
		offsets = append(offsets, uint32(cells.at))
		for range rows {
			cells.step()
			cells.at += cells.size
			offsets = append(offsets, uint32(cells.at))
		}
		c.batch.Columns[i] = table.Column{Offsets: offsets, Bytes: c.plain[1]}
	}
	c.left -= int64(rows)
	c.batch.Position.Row += int64(c.batch.Rows)
	c.batch.Rows = rows
	return &c.batch, nil
}
