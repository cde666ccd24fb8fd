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
	gathered Column // from a dictionary that is not rendered
}

// sparse is the share of rows below which those kept are rendered one by one.
const sparse = 6

// render returns the cells of the rows in keep, or of all n if keep is nil. To
// bound memory it may return only the first few, but at least one.
func (m *cellMaker) render(w *valueWriter, t *Type, c *Column, n int, keep []int32) cells {
	if keep != nil && len(keep) < n/sparse {
		return m.oneByOne(w, t, c, n, keep)
	}
	m.own.text = append(m.own.text[:0], preamble...)
	m.own.spans = slices.Grow(m.own.spans[:0], n)[:n]
	text, ok := m.wholeColumn(t, c)
	if !ok {
		return m.oneByOne(w, t, c, n, keep)
	}
	spans := m.own.spans
	if len(c.Nulls) > 0 {
		null := m.null
		for i, isNull := range c.Nulls[:n] {
			s := spans[i]
			if isNull {
				s = null
			}
			spans[i] = s
		}
	}
	if keep == nil {
		return cells{text, spans}
	}
	m.picked = slices.Grow(m.picked[:0], len(keep))[:len(keep)]
	for i, row := range keep {
		m.picked[i] = spans[row]
	}
	return cells{text, m.picked}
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
	case Float32, Float64, Decimal, Date, Time, Timestamp, Instant:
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
		if t.Kind != String || c.Dict.n == 0 || !c.Dict.gather(&m.gathered, c, len(spans), m.budget) {
			return nil, false
		}
		return m.strings(&m.gathered)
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
		case Decimal:
			v, fits := c.unscaled(i)
			stored, shown := c.scales(t, i)
			if !fits || !isShortScale(stored, shown) {
				return nil, false
			}
			n, quoted = putDecimal(b, v, stored, shown), false
		default:
			n, quoted = putFloat(b, c.Floats[i], kind), isJSON && !isFinite(c.Floats[i])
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
