package texttable

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hcfs/table"
)

// A valueType is a column's type, with what reading its values needs.
type valueType struct {
	*table.Type
	children   []*valueType
	delimiters []byte // of its level of nesting and those below
	most       int64  // the largest integer
	length     int    // of a char or varchar
	padded     bool   // it is a char
}

var largestInts = map[string]int64{"tinyint": math.MaxInt8, "smallint": math.MaxInt16, "int": math.MaxInt32}

func compile(t *table.Type, delimiters []byte) (*valueType, error) {
	v := &valueType{Type: t, delimiters: delimiters, most: math.MaxInt64}
	levels := 1
	switch t.Kind {
	case table.Int:
		if most, ok := largestInts[t.Name]; ok {
			v.most = most
		}
	case table.String:
		name, length, _ := strings.Cut(strings.TrimSuffix(t.Name, ")"), "(")
		v.length, _ = strconv.Atoi(length)
		v.padded = name == "char"
	case table.Map:
		levels = 2
	case table.Uint, table.UUID, table.Time:
		return nil, refusef("Hive has no type %v", t)
	}
	for _, f := range t.Fields {
		if len(delimiters) < levels {
			return nil, refusef("its type is nested deeper than Hive has delimiters")
		}
		child, err := compile(f.Type, delimiters[levels:])
		if err != nil {
			return nil, err
		}
		v.children = append(v.children, child)
	}
	return v, nil
}

// isWide reports whether a decimal is held in Bytes.
func (t *valueType) isWide() bool { return t.Kind == table.Decimal && t.Precision > 18 }

func (t *valueType) reset(c *table.Column) {
	c.Reset()
	switch {
	case t.Kind == table.String, t.Kind == table.Binary, t.Kind == table.List, t.Kind == table.Map, t.isWide():
		c.Offsets = append(c.Offsets, 0)
	}
	c.Children = slices.Grow(c.Children, len(t.children))[:len(t.children)]
	for i, child := range t.children {
		child.reset(&c.Children[i])
	}
}

// Each slot adds to Nulls, whose length is therefore the column's.

func (t *valueType) appendNull(c *table.Column) {
	c.Nulls = append(c.Nulls, true)
	switch {
	case len(c.Offsets) > 0:
		c.Offsets = append(c.Offsets, c.Offsets[len(c.Offsets)-1])
	case t.Kind == table.Struct:
		for i, child := range t.children {
			child.appendNull(&c.Children[i])
		}
	case t.Kind == table.Float32 || t.Kind == table.Float64:
		c.Floats = append(c.Floats, 0)
	case t.Kind == table.Timestamp || t.Kind == table.Instant:
		c.Ints, c.Nanos = append(c.Ints, 0), append(c.Nanos, 0)
	case t.Kind == table.Union:
		c.Ints, c.Codes = append(c.Ints, 0), append(c.Codes, 0)
	default:
		c.Ints = append(c.Ints, 0)
	}
}

func appendInt(c *table.Column, v int64) {
	c.Nulls, c.Ints = append(c.Nulls, false), append(c.Ints, v)
}

func appendFloat(c *table.Column, v float64) {
	c.Nulls, c.Floats = append(c.Nulls, false), append(c.Floats, v)
}

func appendTime(c *table.Column, seconds int64, nanos int) {
	appendInt(c, seconds)
	c.Nanos = append(c.Nanos, int32(nanos))
}

func appendBytes(c *table.Column, v []byte) {
	c.Bytes = append(c.Bytes, v...)
	endBytes(c)
}

func endBytes(c *table.Column) {
	c.Nulls, c.Offsets = append(c.Nulls, false), append(c.Offsets, uint32(len(c.Bytes)))
}

// endItems closes a list or a map.
func endItems(c *table.Column) {
	c.Nulls, c.Offsets = append(c.Nulls, false), append(c.Offsets, uint32(len(c.Children[0].Nulls)))
}

// startBranch adds a slot to a union, and returns the column to which its value has to be appended.
func startBranch(c *table.Column, tag int64) *table.Column {
	appendInt(c, tag)
	c.Codes = append(c.Codes, uint32(len(c.Children[tag].Nulls)))
	return &c.Children[tag]
}

// A builder makes batches, a row at a time.
type builder struct {
	layout *Layout
	types  []*valueType
	names  []string
	batch  table.Batch
	pooled *[]table.Column

	null, otherNull string // the texts of NULL
	escape          byte   // of Hive's text
	scratch         []byte
	next            int64 // the number of the next batch's first row
}

var columnSets = sync.Pool{New: func() any { return new([]table.Column) }}

func (t *textTable) newBuilder(fields []int) *builder {
	l := &t.layout
	b := &builder{layout: l, pooled: columnSets.Get().(*[]table.Column)}
	for _, field := range fields {
		b.types, b.names = append(b.types, t.types[field]), append(b.names, l.Fields[field].Name)
	}
	b.batch.Columns = slices.Grow((*b.pooled)[:0], len(fields))[:len(fields)]
	switch {
	case l.Null != nil:
		b.null, b.otherNull = *l.Null, *l.Null
	case l.Kind != CSV:
		b.null, b.otherNull = hiveNull, hiveNull
	case l.hiveNull:
		b.otherNull = hiveNull
	}
	if l.Kind != CSV {
		b.escape = l.Escape
	}
	return b
}

func (b *builder) release() {
	if b.pooled == nil {
		return
	}
	if !slices.ContainsFunc(b.batch.Columns, func(c table.Column) bool { return cap(c.Bytes) > maxPooled || len(c.Children) > 0 }) {
		*b.pooled = b.batch.Columns
		columnSets.Put(b.pooled)
	}
	b.pooled = nil
}

func (b *builder) reset() {
	b.batch.Rows = 0
	for i, t := range b.types {
		t.reset(&b.batch.Columns[i])
	}
}

func (b *builder) finish() *table.Batch {
	for i := range b.batch.Columns {
		if c := &b.batch.Columns[i]; !slices.Contains(c.Nulls, true) {
			c.Nulls = c.Nulls[:0]
		}
	}
	b.batch.Position.Row = b.next
	b.next += int64(b.batch.Rows)
	return &b.batch
}

func (b *builder) addNull(i int) { b.types[i].appendNull(&b.batch.Columns[i]) }

func (b *builder) isNull(text []byte) bool {
	return string(text) == b.null || string(text) == b.otherNull
}

// addText appends a field to the batch's ith column.
func (b *builder) addText(i int, text []byte) error {
	if b.isNull(text) {
		b.addNull(i)
		return nil
	}
	return b.addQuoted(i, text)
}

// addQuoted is addText for a field that does not stand for NULL.
func (b *builder) addQuoted(i int, text []byte) error {
	t, c := b.types[i], &b.batch.Columns[i]
	var fits bool
	switch {
	case t.Kind == table.String && t.length == 0 && b.escape == 0:
		appendBytes(c, text)
		return nil
	case t.Kind == table.Int && len(text) > 0 && t.appendShortInt(c, text):
		return nil
	case t.children != nil && b.layout.Kind == CSV && isJSONContainer(text):
		fits = b.appendJSON(t, c, text) // as hcfs itself writes a nested value
	default:
		fits = b.appendValue(t, c, text)
	}
	return b.check(fits, i, text)
}

func isJSONContainer(text []byte) bool {
	return len(text) > 0 && (text[0] == '[' || text[0] == '{') && json.Valid(text)
}

func (b *builder) check(fits bool, i int, text []byte) error {
	if fits {
		return nil
	}
	return fmt.Errorf("%.80q in column %q is no %v", text, b.names[i], b.types[i].Type)
}

// forgive makes NULL of a value that does not fit, if Hive would.
func (b *builder) forgive(t *valueType, c *table.Column) bool {
	t.appendNull(c)
	return b.layout.AsHive
}
