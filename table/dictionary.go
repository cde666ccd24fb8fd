package table

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A Dictionary is the values that a column's Codes stand for. It is safe for
// concurrent use, and is always used with one Type, but for the forms of a Binary.
type Dictionary struct {
	values Column
	n      int
	forms  [formats]renderedForm
}

type renderedForm struct {
	uses    atomic.Int64
	once    sync.Once
	kind    Kind // that the entries were rendered as
	entries *cells
}

// NewDictionary keeps the n slots of values, which must not change afterwards.
// None of them is NULL.
func NewDictionary(values Column, n int) *Dictionary { return &Dictionary{values: values, n: n} }

// Values returns the entries, which must not be changed.
func (d *Dictionary) Values() *Column { return &d.values }

// maxRendered is the most text that is kept for a dictionary. A second copy of a
// larger one would cost more memory than it saves time.
const maxRendered = 8 << 20

// Size is the memory of the entries, and of their text in one format.
func (d *Dictionary) Size() int {
	const overhead = 512
	v := &d.values
	size := overhead + cap(v.Bytes) + 8*(cap(v.Ints)+cap(v.Floats)) + 4*(cap(v.Offsets)+cap(v.Nanos)+cap(v.Scales))
	if text := d.textSize(); text <= maxRendered {
		size += text
	}
	return size
}

func (d *Dictionary) textSize() int {
	const spanSize, scalarText = 8, 24
	if len(d.values.Offsets) > 0 {
		return len(d.values.Bytes) + (2+spanSize)*d.n
	}
	return (scalarText + spanSize) * d.n
}

// gather copies the strings that c's codes stand for into to, unless they pass budget.
func (d *Dictionary) gather(to, c *Column, rows, budget int) bool {
	from := d.values.Offsets
	to.Nulls, to.Offsets = c.Nulls, slices.Grow(to.Offsets[:0], rows+1)[:rows+1]
	// Two loops, so that the cache misses of each overlap.
	size, ends := 0, to.Offsets[1:]
	for i, code := range c.Codes[:rows] {
		if !c.isNull(i) {
			size += int(from[code+1] - from[code])
		}
		ends[i] = uint32(size)
	}
	if size > budget {
		return false
	}
	to.Offsets[0], to.Bytes = 0, slices.Grow(to.Bytes[:0], size+slack)[:size]
	for i, code := range c.Codes[:rows] {
		if cell := to.Bytes[to.Offsets[i]:ends[i]]; len(cell) > 0 {
			copy(cell, d.values.Bytes[from[code]:])
		}
	}
	return true
}

// rendered returns the cells of all entries, once enough rows have used the
// dictionary to pay for them. Until then it returns nil, so that a random read
// renders only the entries that it meets.
func (d *Dictionary) rendered(t *Type, f Format, rows int) *cells {
	if d.textSize() > maxRendered {
		return nil
	}
	form, due := &d.forms[f], 4*int64(d.n)
	if form.uses.Load() < due {
		form.uses.Add(int64(rows))
	}
	if form.uses.Load() < due {
		return nil
	}
	form.once.Do(func() {
		if d.n == 0 {
			return
		}
		var w valueWriter
		m := cellMaker{format: f, budget: 8 * d.Size(), inPlace: f == CSV}
		if all := m.render(&w, t, &d.values, d.n, nil); w.err == nil && len(all.spans) == d.n {
			form.kind, form.entries = t.Kind, &all
		}
	})
	if form.kind != t.Kind {
		return nil
	}
	return form.entries
}
