package table

import (
	"slices"
	"sync"
)

// maxPiece is the size at which a piece ends, unless a single row is longer.
// A batch seldom has more, but a dictionary can repeat a long entry.
const maxPiece = 1 << 20

// A renderer turns batches into text in two steps. First each column becomes
// cells, in a tight loop for its kind; then join copies the cells, and the
// literals between them, into rows.
type renderer struct {
	rows    *rowDecoder
	writer  valueWriter
	filter  filter
	makers  []cellMaker
	columns []joinColumn
	out     []byte

	batch     *Batch
	waiting   []int32 // rows of the batch that have no cells yet
	next, end int     // the cells that are not joined yet
}

var renderers = sync.Pool{New: func() any { return new(renderer) }}

func newRenderer(d *rowDecoder) *renderer {
	r := renderers.Get().(*renderer)
	n := len(d.outputs)
	r.rows = d
	r.makers = slices.Grow(r.makers[:0], n)[:n]
	r.columns = slices.Grow(r.columns[:0], n)[:n]
	for i := range n {
		m := &r.makers[i]
		m.format, m.null, m.budget, m.inPlace = d.layout.format, d.layout.null, maxPiece, true
		r.columns[i].after = d.layout.literals[i+1]
	}
	return r
}

// release keeps the scratch space, but nothing of the table.
func (r *renderer) release() {
	clear(r.columns)
	r.filter.forget()
	r.rows, r.batch, r.waiting, r.next, r.end, r.writer.err = nil, nil, nil, 0, 0, nil
	renderers.Put(r)
}

// busy reports whether some of the batch is still to be returned.
func (r *renderer) busy() bool { return r.next < r.end || len(r.waiting) > 0 }

// start takes a batch, which stays valid for as long as the renderer is busy.
func (r *renderer) start(b *Batch) error {
	keep, err := r.filter.apply(b, r.rows.where)
	if err != nil || b.Rows == 0 || keep != nil && len(keep) == 0 {
		return err
	}
	r.batch = b
	return r.makeCells(keep)
}

func (r *renderer) makeCells(keep []int32) error {
	b, wanted := r.batch, keep
	r.next, r.end = 0, b.Rows
	if keep != nil {
		r.end = len(keep)
	}
	for i, out := range r.rows.outputs {
		c := r.makers[i].render(&r.writer, out.typ, &b.Columns[out.column], b.Rows, keep)
		if r.writer.err != nil {
			return r.writer.err
		}
		r.columns[i].cells = c
		if len(c.spans) < r.end {
			if wanted == nil {
				wanted = r.filter.all(b.Rows)
			}
			r.end = len(c.spans)
			keep = wanted[:r.end]
		}
	}
	r.waiting = wanted[min(r.end, len(wanted)):]
	return nil
}

// piece returns the next rows of the batch.
func (r *renderer) piece() ([]byte, error) {
	if r.next == r.end && len(r.waiting) > 0 {
		if err := r.makeCells(r.waiting); err != nil {
			return nil, err
		}
	}
	lead := r.rows.layout.literals[0]
	r.out = r.out[:0]
	switch {
	case r.next == r.end:
		return nil, nil
	case len(r.columns) == 0:
		for ; r.next < r.end && len(r.out) < maxPiece; r.next++ {
			r.out = append(r.out, lead...)
		}
		return r.out, nil
	}
	// The last literal ends one row and leads the next, so one lead is left over.
	r.out = append(r.out, lead...)
	first := r.next
	for limit := min(max(cap(r.out)-slack, 8*(r.end-first)*len(r.columns)), maxPiece); ; limit *= 2 {
		limit = max(limit, len(r.out))
		r.out = slices.Grow(r.out, limit+slack-len(r.out))
		row, size := join(r.out[len(r.out):limit], r.columns, r.next, r.end)
		r.next, r.out = row, r.out[:len(r.out)+size]
		if row == r.end || row > first && limit >= maxPiece {
			return r.out[:len(r.out)-len(lead)], nil
		}
	}
}
