package project

import (
	"slices"
	"strconv"

	"hcfs/format"
	"hcfs/table"
)

// A binding says how one stated column is made from a file's.
type binding struct {
	typ    *table.Type
	source int               // among the file's fields at this depth; -1 if it has none
	stored *table.Type       // of that field
	fill   *table.Dictionary // the one value of a column with no source; nil for NULL

	convert  func(c *table.Column, slots int) // of a scalar whose type has changed
	children []binding
	isPairs  bool // a map that is stored as a list of keys and values
}

func (b *binding) unchanged() bool { return b.source >= 0 && b.convert == nil && b.children == nil }

func bindAll(stored []table.Field, columns []Column) ([]binding, error) {
	bindings, index := make([]binding, len(columns)), indexFields(stored)
	for i := range columns {
		var err error
		if bindings[i], err = bind(stored, index.find(&columns[i]), &columns[i]); err != nil {
			return nil, err
		}
	}
	return bindings, nil
}

func fieldsOf(columns []Column, bindings []binding) []table.Field {
	fields := Fields(columns)
	for i := range fields {
		fields[i].Type = bindings[i].typ
	}
	return fields
}

func bind(fields []table.Field, source int, c *Column) (b binding, err error) {
	b = binding{typ: c.Type, source: -1}
	if source < 0 && c.Default != nil {
		b.fill = table.NewDictionary(*c.Default, 1)
	}
	if source < 0 || fields[source].Type.Kind == table.Null {
		return b, nil
	}
	stored := fields[source].Type
	b.source, b.stored = source, stored
	b.isPairs = c.Type.Kind == table.Map && stored.Kind == table.List && len(stored.Fields[0].Type.Fields) == 2
	switch {
	case c.AsStored:
		b.typ = markedAs(c.Type.Name, stored)
		return b, nil
	case c.Type.Kind == table.Struct && stored.Kind == table.Struct:
		b.children, err = bindAll(stored.Fields, c.Children)
	case b.isPairs:
		b.children, err = bindInOrder(stored.Fields[0].Type.Fields, c.Children)
	case len(c.Children) > 0 && c.Type.Kind == stored.Kind && len(c.Children) == len(stored.Fields):
		b.children, err = bindInOrder(stored.Fields, c.Children)
	default:
		var ok bool
		if b.convert, ok = conversion(stored, c.Type); !ok {
			err = format.Unsupportedf(format.NoOffset, "column %q is stored as %v, which cannot be read as the table's %v", c.Name, stored, c.Type)
		}
		return b, err
	}
	if err == nil {
		b.typ = &table.Type{Kind: c.Type.Kind, Fields: fieldsOf(c.Children, b.children)}
	}
	return b, err
}

// markedAs returns the variant or interval that a stated type names, for a file that does not mark it so itself.
func markedAs(name string, stored *table.Type) *table.Type {
	if interval, ok := table.SparkInterval(name); ok && stored.Kind == table.Int {
		return &interval
	}
	if variant, ok := table.AsVariant(stored); ok && name == "variant" {
		return &variant
	}
	return stored
}

// bindInOrder binds the element of a list, or the key and value of a map, whose names mean nothing.
func bindInOrder(stored []table.Field, columns []Column) (bindings []binding, err error) {
	bindings = make([]binding, len(columns))
	for i := 0; i < len(columns) && err == nil; i++ {
		bindings[i], err = bind(stored, i, &columns[i])
	}
	return bindings, err
}

// conversion returns nil for types that are held and written alike.
func conversion(from, to *table.Type) (convert func(*table.Column, int), ok bool) {
	is := func(a, b table.Kind) bool { return from.Kind == a && to.Kind == b }
	switch {
	case len(from.Fields) > 0 || len(to.Fields) > 0:
		return nil, false
	case from.Kind == to.Kind && (from.Kind != table.Decimal && from.Kind != table.Duration || from.Scale == to.Scale):
		return nil, true
	case is(table.Decimal, table.Decimal), is(table.Int, table.Decimal):
		return func(c *table.Column, slots int) {
			if len(c.Scales) == 0 {
				c.Scales = slices.Repeat([]int32{int32(max(from.Scale, 0))}, slots)
			}
		}, true
	case is(table.Int, table.Float64), is(table.Int, table.Float32):
		return func(c *table.Column, slots int) {
			c.Floats = make([]float64, slots)
			for i, n := range c.Ints[:slots] {
				c.Floats[i] = float64(n)
				if to.Kind == table.Float32 {
					c.Floats[i] = float64(float32(n))
				}
			}
			c.Ints = nil
		}, true
	case is(table.Int, table.String):
		return func(c *table.Column, slots int) {
			text := table.Column{Nulls: c.Nulls}
			var digits [20]byte
			for _, n := range c.Ints[:slots] {
				text.AppendBytes(strconv.AppendInt(digits[:0], n, 10))
			}
			*c = text
		}, true
	case is(table.Date, table.Timestamp):
		return multiply(24 * 60 * 60), true
	case is(table.Int, table.Time): // ORC has no time of day, so Iceberg stores microseconds
		return multiply(1000), true
	case is(table.Float32, table.Float64), is(table.Instant, table.Timestamp), is(table.Timestamp, table.Instant),
		is(table.Binary, table.String), is(table.String, table.Binary), is(table.UUID, table.Binary), is(table.Binary, table.UUID),
		is(table.Binary, table.Geometry), is(table.Geometry, table.Binary),
		is(table.Int, table.Months), is(table.Months, table.Int), is(table.Int, table.Duration), is(table.Duration, table.Int):
		return func(*table.Column, int) {}, true // only the text differs
	}
	return nil, false
}

func multiply(factor int64) func(*table.Column, int) {
	return func(c *table.Column, slots int) {
		c.Ints = slices.Clone(c.Ints[:slots])
		for i := range c.Ints {
			c.Ints[i] *= factor
		}
	}
}

// apply returns the stated column, given the file's columns at its depth and its own place among them.
func (b *binding) apply(columns []table.Column, at, slots int, shared *filler) table.Column {
	if b.source < 0 || len(columns) == 0 { // children may be left out where no slot has one
		return shared.constant(b.typ, b.fill, slots)
	}
	c := columns[at]
	if b.convert != nil {
		c = withoutDictionary(b.stored, &c, slots)
		b.convert(&c, slots)
	}
	if b.children == nil {
		return c
	}
	stored := c.Children
	if b.isPairs && len(stored) > 0 {
		stored = stored[0].Children
	}
	if b.typ.Kind != table.Struct {
		slots = int(c.Offsets[slots])
	}
	c.Children = make([]table.Column, len(b.children))
	for i := range b.children {
		c.Children[i] = b.children[i].apply(stored, b.children[i].source, slots, shared)
	}
	return c
}

// withoutDictionary returns c with each value in its own slot. A dictionary keeps its text, so it cannot change its type.
func withoutDictionary(t *table.Type, c *table.Column, slots int) table.Column {
	if c.Dict == nil {
		return *c
	}
	entries, out := c.Dict.Values(), table.Column{Nulls: c.Nulls}
	isNull := func(i int) bool { return len(c.Nulls) > 0 && c.Nulls[i] }
	out.Ints, out.Floats = pick(entries.Ints, c.Codes[:slots], isNull), pick(entries.Floats, c.Codes[:slots], isNull)
	out.Nanos, out.Scales = pick(entries.Nanos, c.Codes[:slots], isNull), pick(entries.Scales, c.Codes[:slots], isNull)
	for i := 0; i < slots && len(entries.Offsets) > 1; i++ {
		if code := c.Codes[i]; isNull(i) {
			out.AppendBytes(nil)
		} else {
			out.AppendBytes(entries.Bytes[entries.Offsets[code]:entries.Offsets[code+1]])
		}
	}
	if len(out.Ints)+len(out.Floats)+len(out.Offsets) == 0 { // the dictionary is empty
		return new(filler).constant(t, nil, slots)
	}
	return out
}

func pick[T any](entries []T, codes []uint32, isNull func(int) bool) []T {
	if len(entries) == 0 {
		return nil
	}
	picked := make([]T, len(codes))
	for i, code := range codes {
		if !isNull(i) {
			picked[i] = entries[code]
		}
	}
	return picked
}

// A filler makes the columns that a file lacks, from slices that it shares between them.
type filler struct {
	table.NullFiller
	zeros []uint32
}

// constant returns slots that all have the one value of a dictionary, or are NULL if that is nil.
func (f *filler) constant(t *table.Type, one *table.Dictionary, slots int) table.Column {
	if one == nil {
		return f.Nulls(t, slots)
	}
	if len(f.zeros) < slots {
		f.zeros = make([]uint32, slots)
	}
	return table.Column{Dict: one, Codes: f.zeros[:slots]}
}
