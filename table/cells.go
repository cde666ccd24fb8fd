package table

import (
	"slices"
	"strconv"
	"sync"
)

// A span is where one cell's text lies.
type span struct{ off, len uint32 }

// cells are the finished text of one column, in no particular order: a cell may
// lie in the stored bytes or in a dictionary, and many rows may share one.
type cells struct {
	text  []byte
	spans []span // one for each row
}

// preamble starts all text but a column's stored bytes, so that these spans mean the same in any.
const preamble = `null\N""`

var (
	jsonNull    = span{0, 4}
	tsvNull     = span{4, 2}
	emptyString = span{6, 2}
)

// A cellMaker renders one column of each batch, reusing its memory.
type cellMaker struct {
	format   Format
	null     span
	budget   int  // the text after which a column whose size is not known in advance is cut short
	inPlace  bool // the text may be the column's own bytes, which have no preamble
	own      cells
	picked   []span
	gathered Column // from a dictionary that is not rendered, or the JSON of a nested column

	children    []cellMaker
	parts       []joinColumn // their cells
	punctuation []byte
	sizes       []int
}

// sparse is the share of rows below which those kept are rendered one by one.
const sparse = 6

// render returns the cells of the rows in keep, or of all n if keep is nil. To
// bound memory it may return only the first few, but at least one.
func (m *cellMaker) render(w *valueWriter, t *Type, c *Column, n int, keep []int32) cells {
	if keep != nil && len(keep) < n/sparse {
		return m.oneByOne(w, t, c, n, keep)
	}
	all, ok := m.renderAll(t, c, n)
	if !ok {
		return m.oneByOne(w, t, c, n, keep)
	}
	if keep == nil {
		return all
	}
	m.picked = slices.Grow(m.picked[:0], len(keep))[:len(keep)]
	for i, row := range keep {
		m.picked[i] = all.spans[row]
	}
	return cells{all.text, m.picked}
}

// renderAll returns the cells of all n rows, if there is a fast way to do so.
func (m *cellMaker) renderAll(t *Type, c *Column, n int) (cells, bool) {
	m.own.text = append(m.own.text[:0], preamble...)
	m.own.spans = slices.Grow(m.own.spans[:0], n)[:n]
	text, ok := m.wholeColumn(t, c)
	spans := m.own.spans
	if ok && len(c.Nulls) > 0 {
		null := m.null
		for i, isNull := range c.Nulls[:n] {
			s := spans[i]
			if isNull {
				s = null
			}
			spans[i] = s
		}
	}
	return cells{text, spans}, ok
}

// forget lets go of the table's memory.
func (m *cellMaker) forget() {
	clear(m.parts)
	for i := range m.children {
		m.children[i].forget()
	}
}

func (m *cellMaker) oneByOne(w *valueWriter, t *Type, c *Column, n int, keep []int32) cells {
	text, spans := append(m.own.text[:0], preamble...), m.own.spans[:0]
	if keep != nil {
		n = len(keep)
	}
	for i := 0; i < n && w.err == nil && (i == 0 || len(text) < m.budget); i++ {
		row, s := i, m.null
		if keep != nil {
			row = int(keep[i])
		}
		if v, ok := (value{t, c, row}).resolve(); ok {
			start := len(text)
			text = w.appendCell(text, m.format, v)
			s = span{uint32(start), uint32(len(text) - start)}
		}
		spans = append(spans, s)
	}
	m.own.spans = spans
	return cells{m.finish(text), spans}
}

// finish keeps text for reuse and gives it the slack that join reads into.
func (m *cellMaker) finish(text []byte) []byte {
	m.own.text = slices.Grow(text, slack)
	return m.own.text
}

// wholeColumn sets every span but those of NULLs and returns their text, if
// there is a fast way to do so.
func (m *cellMaker) wholeColumn(t *Type, c *Column) (text []byte, ok bool) {
	if c.Dict != nil {
		return m.lookUp(t, c)
	}
	switch t.Kind {
	case Bool:
		small := smallValues()
		for i, v := range c.Ints[:len(m.own.spans)] {
			m.own.spans[i] = small.bools[min(uint64(v), 1)]
		}
		return small.text, true
	case Int, Uint:
		return m.integers(t.Kind, c.Ints[:len(m.own.spans)]), true
	case Float32, Float64:
		return m.floats(t.Kind, c), true
	case List, Map, Struct:
		return m.nested(t, c)
	case Decimal, Date, Time, Timestamp, Instant:
		return m.scalars(t, c)
	case String:
		return m.strings(c)
	}
	return nil, false
}

func (m *cellMaker) lookUp(t *Type, c *Column) ([]byte, bool) {
	spans := m.own.spans
	entries := c.Dict.rendered(t, m.format, len(spans))
	if entries == nil {
		return m.gather(t, c)
	}
	byCode := entries.spans
	for i, code := range c.Codes[:len(spans)] {
		if uint(code) < uint(len(byCode)) { // a NULL's code may be anything
			spans[i] = byCode[code]
		} else {
			spans[i] = span{}
		}
	}
	return entries.text, true
}

// gather renders a column whose dictionary is not rendered, from a copy of its entries in row order.
func (m *cellMaker) gather(t *Type, c *Column) ([]byte, bool) {
	rows, entries, to := len(m.own.spans), &c.Dict.values, &m.gathered
	switch {
	case c.Dict.n == 0:
	case t.Kind == Int || t.Kind == Uint:
		to.Ints = entriesOf(to.Ints, entries.Ints[:c.Dict.n], c.Codes[:rows])
		return m.integers(t.Kind, to.Ints), true
	case t.Kind == Float32 || t.Kind == Float64:
		to.Floats = entriesOf(to.Floats, entries.Floats[:c.Dict.n], c.Codes[:rows])
		return m.floats(t.Kind, to), true
	case t.Kind == String && c.Dict.gather(to, c, rows, m.budget):
		return m.strings(to)
	}
	return nil, false
}

// entriesOf returns the entries for the codes, in the memory of dst. A NULL's code may be anything.
func entriesOf[T int64 | float64](dst, entries []T, codes []uint32) []T {
	dst = slices.Grow(dst[:0], len(codes))[:len(codes)]
	for i, code := range codes {
		dst[i] = entries[min(int(code), len(entries)-1)]
	}
	return dst
}

const smallInts = 1 << 10

type smallTable struct {
	text  []byte
	bools [2]span
	ints  [smallInts]span
}

// smallValues is the text of flags, counts and status codes.
var smallValues = sync.OnceValue(func() *smallTable {
	const at = uint32(len(preamble))
	t := &smallTable{bools: [2]span{{at, 5}, {at + 5, 4}}}
	t.text = append(make([]byte, 0, 3*smallInts+slack), preamble+"falsetrue"...)
	for i := range t.ints {
		start := len(t.text)
		t.text = strconv.AppendInt(t.text, int64(i), 10)
		t.ints[i] = span{uint32(start), uint32(len(t.text) - start)}
	}
	return t
})

func (m *cellMaker) integers(kind Kind, values []int64) []byte {
	spans := m.own.spans[:len(values)]
	if len(values) >= smallInts/8 { // fewer do not repay making the table
		small, all := smallValues(), int64(0)
		for i, v := range values {
			all |= v
			if uint64(all) >= smallInts {
				break
			}
			spans[i] = small.ints[v&(smallInts-1)]
		}
		if uint64(all) < smallInts {
			return small.text
		}
	}
	const widest = len("-9223372036854775808")
	end := len(preamble)
	text := slices.Grow(m.own.text, len(values)*widest+maxPut)
	text = text[:cap(text)]
	for i, v := range values {
		var n int
		switch b := text[end : end+maxPut]; {
		case uint64(v) < 1e8:
			n = putShort(b, eightDigits(uint32(v)))
		case kind == Uint:
			n = putUint(b, uint64(v))
		default:
			n = putInt(b, v)
		}
		spans[i] = span{uint32(end), uint32(n)}
		end += n
	}
	return m.finish(text[:end])
}

const floatRoom = len("-0.0000012345678901234567")

func (m *cellMaker) floats(kind Kind, c *Column) []byte {
	spans := m.own.spans
	place := func(i int) int { return len(preamble) + i*floatRoom }
	text := slices.Grow(m.own.text, len(spans)*floatRoom+maxPut)
	text = text[:cap(text)]
	for i := 0; i < len(spans); i++ {
		i += putFloats(text, place(i), c.Floats[i:len(spans)], spans[i:], kind)
		if i == len(spans) {
			break
		}
		x, b := c.Floats[i], text[place(i):]
		n := putFloat(b, x, kind)
		if !isFinite(x) && m.format == JSONL {
			n = copy(b, `"`+string(b[:n])+`"`)
		}
		spans[i] = span{uint32(place(i)), uint32(n)}
	}
	return m.finish(text[:place(len(spans))])
}

// scalars renders the other kinds whose text is short and needs no escapes.
func (m *cellMaker) scalars(t *Type, c *Column) ([]byte, bool) {
	text, spans, kind := m.own.text, m.own.spans, t.Kind
	isJSON := m.format == JSONL
	var dates dateMemo
	for i := range spans {
		if c.isNull(i) {
			continue
		}
		start := len(text)
		text = slices.Grow(text, 1+maxPut)
		b := text[start+1 : start+1+maxPut] // leaves room for an opening quote
		quoted := isJSON
		var n int
		switch kind {
		case Timestamp, Instant:
			n = dates.putTimestamp(b, c.Ints[i], c.nanosAt(i), kind)
		case Date:
			n = putDate(b, c.Ints[i])
		case Time:
			n = putTime(b, c.Ints[i])
		default:
			v, fits := c.unscaled(i)
			stored, shown := c.scales(t, i)
			if !fits || !isShortScale(stored, shown) {
				return nil, false
			}
			n, quoted = putDecimal(b, v, stored, shown), false
		}
		text = text[:start+1+n]
		spans[i] = span{uint32(start + 1), uint32(n)}
		if quoted {
			text = append(text, '"')
			text[start] = '"'
			spans[i] = span{uint32(start), uint32(n + 2)}
		}
	}
	return m.finish(text), true
}
