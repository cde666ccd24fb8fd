package table

import (
	"runtime"
	"slices"
	"sync"
)

// maxPiece is the size at which a piece ends, unless a single row is longer.
// A batch seldom has more, but a dictionary can repeat a long entry.
const maxPiece = 1 << 20

// A renderer turns batches into text in two steps. First each column becomes
// cells, in a tight loop for its kind; then join copies the cells, and the
// literals between them, into rows.
//
// A row of a Wide table would touch more memory than the processor's cache holds. So there each
// strip of columns is joined first, on any core, and its rows are the cells of the last join.
type renderer struct {
	rows    *rowDecoder
	filter  filter
	strips  []strip      // one for each core
	joined  []joinColumn // a Wide table's strips
	columns []joinColumn // those, or else the first strip's
	out     []byte

	batch     *Batch
	waiting   []int32 // rows of the batch that have no cells yet
	next, end int     // the cells that are not joined yet
}

var renderers = sync.Pool{New: func() any { return &renderer{strips: make([]strip, runtime.GOMAXPROCS(0))} }}

func newRenderer(d *rowDecoder) *renderer {
	r := renderers.Get().(*renderer)
	r.rows = d
	return r
}

// release keeps the scratch space, but nothing of the table.
func (r *renderer) release() {
	for i := range r.strips {
		r.strips[i].forget()
	}
	r.filter.forget()
	r.rows, r.batch, r.columns, r.waiting, r.next, r.end = nil, nil, nil, nil, 0, 0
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

// makeCells renders the rows in keep, or all if that is nil. Those that there is no room for are left waiting.
func (r *renderer) makeCells(keep []int32) (err error) {
	r.next = 0
	if n := len(r.rows.outputs); n < Wide {
		r.end, err = r.strips[0].render(r.rows, 0, n, r.batch, keep)
		r.columns = r.strips[0].columns
	} else {
		r.end, err = r.joinStrips(keep)
	}
	if keep == nil && r.end < r.batch.Rows {
		keep = r.filter.all(r.batch.Rows)
	}
	r.waiting = keep[min(r.end, len(keep)):]
	return err
}

var nothingAfter = make([]byte, 0, slack)

func (r *renderer) joinStrips(keep []int32) (rows int, err error) {
	n := len(r.rows.outputs)
	count := (n + stripWidth - 1) / stripWidth
	r.joined = slices.Grow(r.joined[:0], count)[:count]
	err = EachStrip(n, len(r.strips), func(worker, first, end int) error {
		s, joined := &r.strips[worker], &r.joined[first/stripWidth]
		rows, err := s.render(r.rows, first, end, r.batch, keep)
		if err != nil {
			return err
		}
		joined.after = nothingAfter
		return s.joinInto(&joined.cells, rows)
	})
	r.columns, rows = r.joined, r.batch.Rows
	for _, c := range r.joined {
		rows = min(rows, len(c.spans))
	}
	return rows, err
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
