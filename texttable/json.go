package texttable

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"hcfs/format"
	"hcfs/table"
)

var errNotObject = errors.New("not one whole JSON object")

// eachKey goes through the object that is a line. It reports false for a blank line.
func eachKey(line []byte, visit func(key, value []byte) bool) (found bool, err error) {
	line = bytes.TrimPrefix(line, []byte(bom)) // that of a joined file
	at := skipSpace(line, 0)
	if at == len(line) {
		return false, nil
	}
	if line[at] != '{' {
		return false, errNotObject
	}
	end := eachMember(line, at, 0, visit)
	if end < 0 || skipSpace(line, end) < len(line) {
		return false, errNotObject
	}
	return true, nil
}

// A jsonParser reads a row from each line, which is an object.
type jsonParser struct {
	*builder
	header  *table.Header
	slots   []int          // for each of the table's fields, its column in the batch, or -1
	byKey   map[string]int // the same for each key that has been met, with its quotes
	recent  []knownKey     // the keys of the last row, which the next one is likely to repeat
	values  [][]byte
	keyText []byte
}

type knownKey struct {
	quoted string
	slot   int
}

func newJSONParser(b *builder, fields []int) *jsonParser {
	all := b.layout.Fields
	p := &jsonParser{builder: b, header: table.NewHeader(table.FieldNames(all)), byKey: map[string]int{}}
	p.slots, p.values = slices.Repeat([]int{-1}, len(all)), make([][]byte, len(fields))
	for slot, field := range fields {
		p.slots[field] = slot
	}
	return p
}

// slotOf returns the column of a row's nth key, or -1.
func (p *jsonParser) slotOf(n int, key []byte) int {
	if n < len(p.recent) && p.recent[n].quoted == string(key) {
		return p.recent[n].slot
	}
	slot, known := p.byKey[string(key)]
	if !known {
		slot = p.header.Match([]string{string(unquoteJSON(&p.keyText, key))})[0]
		if slot >= 0 {
			slot = p.slots[slot]
		}
		if int64(len(p.byKey)) < format.Columns.Max {
			p.byKey[string(key)] = slot
		}
	}
	if n == len(p.recent) {
		p.recent = append(p.recent, knownKey{string(key), slot})
	}
	return slot
}

func (p *jsonParser) parse(text []byte, lineEnd int) (end int, err error) {
	clear(p.values)
	n := 0
	found, err := eachKey(text[:lineEnd], func(key, value []byte) bool {
		if slot := p.slotOf(n, key); slot >= 0 {
			p.values[slot] = value
		}
		n++
		return true
	})
	if !found {
		return lineEnd, err
	}
	for i, value := range p.values {
		t, c := p.types[i], &p.batch.Columns[i]
		if t.Untyped {
			c.Bare = append(c.Bare, len(value) > 0 && value[0] != '"' && !isNotANumber(value))
		}
		if err := p.check(p.appendJSON(t, c, value), i, value); err != nil {
			return 0, err
		}
	}
	p.batch.Rows++
	return lineEnd, nil
}

func isNotANumber(value []byte) bool { return value[0] == 'N' || value[len(value)-1] == 'y' }

// appendJSON appends a value that has been checked, and reports whether it fits its type. An empty one is NULL.
func (b *builder) appendJSON(t *valueType, c *table.Column, value []byte) bool {
	switch {
	case len(value) == 0 || value[0] == 'n':
		t.appendNull(c)
		return true
	case t.children == nil && value[0] == '"':
		return b.appendScalar(t, c, unquoteJSON(&b.scratch, value))
	case t.children == nil && (value[0] == '{' || value[0] == '['):
		b.scratch = appendCompact(b.scratch[:0], value)
		return b.appendScalar(t, c, b.scratch)
	case t.children == nil:
		return b.appendScalar(t, c, value)
	case t.Kind == table.List && value[0] == '[', t.Kind == table.Map && value[0] == '{':
		last := len(t.children) - 1
		end := eachMember(value, 0, 0, func(key, item []byte) bool {
			return (key == nil || b.appendJSON(t.children[0], &c.Children[0], key)) && b.appendJSON(t.children[last], &c.Children[last], item)
		})
		endItems(c)
		return end >= 0
	case t.Kind == table.Struct && value[0] == '{':
		return b.appendObject(t, c, value)
	}
	return false
}

func (b *builder) appendObject(t *valueType, c *table.Column, object []byte) bool {
	values := make([][]byte, len(t.Fields))
	end := eachMember(object, 0, 0, func(key, value []byte) bool {
		name := string(unquoteJSON(&b.scratch, key))
		at := slices.IndexFunc(t.Fields, func(f table.Field) bool { return f.Name == name })
		if at < 0 {
			at = slices.IndexFunc(t.Fields, func(f table.Field) bool { return strings.EqualFold(f.Name, name) })
		}
		if at >= 0 {
			values[at] = value
		}
		return true
	})
	for i, child := range t.children {
		if !b.appendJSON(child, &c.Children[i], values[i]) {
			return false
		}
	}
	c.Nulls = append(c.Nulls, false)
	return end >= 0
}

// A keyFinder is a parser that only notes keys.
type keyFinder struct {
	names   []string
	seen    map[string]bool
	scratch []byte
}

func (f *keyFinder) parse(text []byte, lineEnd int) (end int, err error) {
	had := len(f.names)
	_, err = eachKey(text[:lineEnd], func(key, _ []byte) bool {
		name := unquoteJSON(&f.scratch, key)
		if !f.seen[string(name)] {
			f.seen[string(name)] = true
			f.names = append(f.names, string(name))
		}
		return int64(len(f.names)) <= format.Columns.Max
	})
	if tooMany := format.Columns.Check(format.NoOffset, int64(len(f.names))); tooMany != nil {
		err = errors.New("there are more keys than a table may have columns; name some with schema=")
	}
	if err != nil {
		f.names = f.names[:had]
	}
	return lineEnd, err
}

// NeedsKeys reports whether the Layout lacks its Fields, which are the keys of all of a part's lines.
func (l Layout) NeedsKeys() bool { return l.Kind == JSONLines && l.Fields == nil }

// Keys reads all of src, and returns its top-level keys in order of first appearance.
func Keys(ctx context.Context, src Source, l Layout) ([]string, error) {
	finder := &keyFinder{seen: map[string]bool{}}
	t := &textTable{src: src, layout: l}
	err := readThrough(ctx, t.scan(func() (*builder, parser) { return t.newBuilder(nil), finder }))
	return finder.names, err
}

// WithKeys returns the Layout with a column for each name.
func (l Layout) WithKeys(names []string) Layout {
	l.Fields = untypedFields(names)
	return l
}

func untypedFields(names []string) []table.Field {
	untyped := &table.Type{Kind: table.String, Untyped: true}
	fields := make([]table.Field, len(names))
	for i, name := range names {
		fields[i] = table.Field{Name: name, Type: untyped}
	}
	return fields
}
