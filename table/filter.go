package table

import (
	"bytes"
	"slices"
)

// A filter finds the rows of each batch that satisfy some predicates, whose fields are
// the batch's columns. Each test narrows a list of rows, and so sees only those still in question.
type filter struct {
	keep   []int32
	memos  []memo     // one for each test
	levels []*choices // one for each OR that is under way
	depth  int
	writer valueWriter // for LIKE on what is no string
}

// A memo has the verdict on each entry of a dictionary.
type memo struct {
	dict     *Dictionary
	verdicts []verdict
}

type verdict uint8

const (
	notMet verdict = iota
	fails
	passes
)

// choices is the scratch space of an OR.
type choices struct {
	left, tried []int32
	passed      []bool // by row
}

func (f *filter) forget() {
	for i := range f.memos {
		f.memos[i].dict = nil
	}
	f.depth, f.writer.err = 0, nil
}

func (f *filter) all(n int) []int32 {
	f.keep = firstRows(f.keep, n)
	return f.keep
}

// firstRows returns the numbers below n, in the memory of rows.
func firstRows(rows []int32, n int) []int32 {
	rows = slices.Grow(rows[:0], n)[:n]
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// apply returns the rows to keep, or nil for all.
func (f *filter) apply(b *Batch, where []Predicate) (keep []int32, err error) {
	switch {
	case len(where) == 0 || b.Rows == 0 || b.Keep != nil && len(b.Keep) == 0:
		return b.Keep, nil
	case b.Keep == nil:
		keep = f.all(b.Rows)
	default:
		f.keep = append(f.keep[:0], b.Keep...)
		keep = f.keep
	}
	keep, err = f.narrowAll(keep, b, where)
	if b.Keep == nil && len(keep) == b.Rows {
		return nil, err
	}
	return keep, err
}

// narrow removes the rows that do not satisfy p, in place. The loops below store every
// row and count only the matches, since a branch on the data would be mispredicted.
func (f *filter) narrow(rows []int32, b *Batch, p *Predicate) ([]int32, error) {
	switch {
	case p.set != nil || !p.form.isGroup():
		return f.narrowColumn(rows, &b.Columns[p.Field], p)
	case p.form == allOf:
		return f.narrowAll(rows, b, p.terms)
	}
	return f.narrowAny(rows, b, p.terms)
}

func (f *filter) narrowAll(rows []int32, b *Batch, terms []Predicate) (_ []int32, err error) {
	for i := 0; i < len(terms) && len(rows) > 0 && err == nil; i++ {
		rows, err = f.narrow(rows, b, &terms[i])
	}
	return rows, err
}

func (f *filter) narrowAny(rows []int32, b *Batch, terms []Predicate) ([]int32, error) {
	if f.depth == len(f.levels) {
		f.levels = append(f.levels, new(choices))
	}
	c := f.levels[f.depth]
	f.depth++
	defer func() { f.depth-- }()
	c.passed = slices.Grow(c.passed[:0], b.Rows)[:b.Rows]
	clear(c.passed)
	c.left = append(c.left[:0], rows...)
	for i := 0; i < len(terms) && len(c.left) > 0; i++ {
		c.tried = append(c.tried[:0], c.left...)
		passed, err := f.narrow(c.tried, b, &terms[i])
		if err != nil {
			return nil, err
		}
		for _, row := range passed {
			c.passed[row] = true
		}
		if len(passed) > 0 {
			c.left = narrowFlags(c.left, c.passed, false)
		}
	}
	return narrowFlags(rows, c.passed, true), nil
}

func narrowFlags(rows []int32, flags []bool, want bool) []int32 {
	n := 0
	for _, row := range rows {
		rows[n] = row
		n += count(flags[row] == want)
	}
	return rows[:n]
}

func (f *filter) narrowColumn(rows []int32, c *Column, p *Predicate) ([]int32, error) {
	if p.form == nullTest {
		return p.narrowNulls(rows, c), nil
	}
	if len(c.Nulls) > 0 {
		rows = narrowFlags(rows, c.Nulls, false)
	}
	switch {
	case len(rows) == 0:
		return rows, nil
	case c.Dict != nil:
		return f.narrowCodes(rows, c, p)
	case p.form == comparison && p.typ.Kind.comparesAsInt():
		return p.narrowInts(rows, c.Ints), nil
	case p.form == comparison && p.typ.Kind == String && !p.literal.numeral:
		return p.narrowStrings(rows, c), nil
	case p.form == comparison:
		return p.narrowValues(rows, c)
	}
	n := 0
	for _, row := range rows {
		ok, err := p.passes(&f.writer, c, int(row))
		if err != nil {
			return nil, err
		}
		rows[n] = row
		n += count(ok)
	}
	return rows[:n], nil
}

func (p *Predicate) narrowNulls(rows []int32, c *Column) []int32 {
	switch {
	case p.typ.Kind == Union:
		return slices.DeleteFunc(rows, func(row int32) bool {
			_, present := value{p.typ, c, int(row)}.resolve()
			return present != p.negated
		})
	case len(c.Nulls) > 0:
		return narrowFlags(rows, c.Nulls, !p.negated)
	case p.negated:
		return rows
	}
	return rows[:0]
}

func (p *Predicate) narrowValues(rows []int32, c *Column) ([]int32, error) {
	n := 0
	for _, row := range rows {
		got, err := p.compare(c, int(row))
		if err != nil {
			return nil, err
		}
		rows[n] = row
		n += count(got&p.op != 0)
	}
	return rows[:n], nil
}

func (p *Predicate) narrowStrings(rows []int32, c *Column) []int32 {
	n, op, constant := 0, p.op, p.literal.bytes
	for _, row := range rows {
		rows[n] = row
		n += count(outcome(bytes.Compare(c.bytesAt(int(row)), constant))&op != 0)
	}
	return rows[:n]
}

func (p *Predicate) narrowInts(rows []int32, values []int64) []int32 {
	below, at, above := count(p.op&Less != 0), count(p.op&p.literal.tie != 0), count(p.op&Greater != 0)
	n, constant := 0, p.literal.int
	for _, row := range rows {
		v := values[row]
		rows[n] = row
		n += below&count(v < constant) | at&count(v == constant) | above&count(v > constant)
	}
	return rows[:n]
}

func (f *filter) narrowCodes(rows []int32, c *Column, p *Predicate) ([]int32, error) {
	for len(f.memos) <= p.memo {
		f.memos = append(f.memos, memo{})
	}
	m := &f.memos[p.memo]
	if m.dict != c.Dict {
		m.dict, m.verdicts = c.Dict, slices.Grow(m.verdicts[:0], c.Dict.n)[:c.Dict.n]
		clear(m.verdicts)
	}
	n, verdicts, codes := 0, m.verdicts, c.Codes
	for _, row := range rows {
		code := codes[row]
		if verdicts[code] == notMet {
			ok, err := p.passes(&f.writer, &c.Dict.values, int(code))
			if err != nil {
				return nil, err
			}
			verdicts[code] = fails + verdict(count(ok))
		}
		rows[n] = row
		n += count(verdicts[code] == passes)
	}
	return rows[:n], nil
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
