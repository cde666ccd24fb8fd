package table

import (
	"math"
	"slices"

	"hcfs/format"
)

// A strip renders a run of a table's columns, or all of them.
type strip struct {
	writer  valueWriter
	makers  []cellMaker
	columns []joinColumn
	every   []int32 // the rows from 0 up
	sizes   []int
}

// forget keeps the scratch space, but nothing of the table.
func (s *strip) forget() {
	clear(s.columns[:cap(s.columns)])
	for i := range s.makers {
		s.makers[i].forget()
	}
	s.writer.err = nil
}

// render makes the cells of the outputs from first up to end, for the rows in keep or else for all.
// It returns for how many of those rows it had room, which is at least one.
func (s *strip) render(d *rowDecoder, first, end int, b *Batch, keep []int32) (rows int, err error) {
	n := end - first
	s.makers, s.columns = slices.Grow(s.makers[:0], n)[:n], slices.Grow(s.columns[:0], n)[:n]
	rows = b.Rows
	if keep != nil {
		rows = len(keep)
	}
	for i, out := range d.outputs[first:end] {
		m := &s.makers[i]
		m.format, m.null, m.budget, m.inPlace = d.layout.format, d.layout.null, maxPiece, true
		c := m.render(&s.writer, out.typ, &b.Columns[out.column], b.Rows, keep)
		if s.writer.err != nil {
			return 0, s.writer.err
		}
		s.columns[i] = joinColumn{c, d.layout.literals[first+i+1]}
		if len(c.spans) < rows {
			if keep == nil {
				s.every = firstRows(s.every, b.Rows)
				keep = s.every
			}
			rows = len(c.spans)
			keep = keep[:rows]
		}
	}
	return rows, nil
}

// joinInto makes each row's cells into one, until those reach maxPiece.
func (s *strip) joinInto(to *cells, rows int) error {
	s.sizes = rowSizes(s.sizes, s.columns, rows)
	to.spans = to.spans[:0]
	size := 0
	for i := 0; i < rows && size < maxPiece; i++ {
		if s.sizes[i] > math.MaxInt32 {
			return format.RecordSize.Check(format.NoOffset, int64(s.sizes[i]))
		}
		to.spans = append(to.spans, span{uint32(size), uint32(s.sizes[i])})
		size += s.sizes[i]
	}
	to.text = slices.Grow(to.text[:0], size+slack)[:size]
	join(to.text, s.columns, 0, len(to.spans))
	return nil
}
