package table

import (
	"context"
	"math/big"
	"slices"

	"hcfs/format"
)

// A Value is one slot of a column, for code that reads a table's contents
// itself, such as a log's. The zero Value is NULL, and so is any part of it.
type Value struct{ v value }

// ValueAt returns slot i of c.
func ValueAt(t *Type, c *Column, i int) Value {
	if v, ok := (value{t, c, i}).resolve(); ok {
		return Value{v}
	}
	return Value{}
}

// Kind is Null for NULL.
func (v Value) Kind() Kind {
	if v.v.Type == nil {
		return Null
	}
	return v.v.Kind
}

func (v Value) IsNull() bool { return v.Kind() == Null }

// Int is the number that an integer, a date or a time is held as, and else 0. That of a timestamp is its microseconds.
func (v Value) Int() int64 {
	switch v.Kind() {
	case Bool, Int, Uint, Date, Time:
		return v.v.col.Ints[v.v.slot]
	case Timestamp, Instant:
		return v.v.col.Ints[v.v.slot]*1e6 + int64(v.v.col.nanosAt(v.v.slot))/1e3
	}
	return 0
}

// Float is 0 for anything but a float or a double.
func (v Value) Float() float64 {
	if v.Kind() == Float32 || v.Kind() == Float64 {
		return v.v.col.Floats[v.v.slot]
	}
	return 0
}

// Bytes is nil for anything but a string or a binary. It is valid as long as the batch.
func (v Value) Bytes() []byte {
	if v.Kind() == String || v.Kind() == Binary {
		return v.v.col.bytesAt(v.v.slot)
	}
	return nil
}

// AppendText appends the value as a view writes it, with nothing quoted. NULL is nothing.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Kind() {
	case Null:
		return dst
	case String:
		return append(dst, v.Bytes()...)
	}
	return new(valueWriter).appendText(dst, v.v)
}

func (v Value) String() string { return string(v.AppendText(nil)) }

// Field returns the field of a struct that has this name.
func (v Value) Field(name string) Value {
	return v.child(func(f Field) bool { return f.Name == name })
}

// FieldByID returns the field of a struct that has this id.
func (v Value) FieldByID(id int32) Value {
	return v.child(func(f Field) bool { return f.ID != nil && *f.ID == id })
}

func (v Value) child(is func(Field) bool) Value {
	if v.Kind() != Struct {
		return Value{}
	}
	if i := slices.IndexFunc(v.v.Fields, is); i >= 0 {
		return v.part(i, v.v.slot)
	}
	return Value{}
}

func (v Value) part(child, slot int) Value {
	c := v.v.child(child, slot)
	return ValueAt(c.Type, c.col, c.slot)
}

// Items yields a list's elements, a map's keys or a struct's fields.
func (v Value) Items(yield func(Value) bool) {
	switch v.Kind() {
	case Struct:
		for i := 0; i < len(v.v.Fields) && yield(v.part(i, v.v.slot)); i++ {
		}
	case List, Map:
		offsets := v.v.col.Offsets[v.v.slot:]
		for i := int(offsets[0]); i < int(offsets[1]) && yield(v.part(0, i)); i++ {
		}
	}
}

// Entries yields the keys and values of a map, or of a list of pairs, which is how Avro holds most maps.
func (v Value) Entries(yield func(key, value Value) bool) {
	if v.Kind() != List && v.Kind() != Map {
		return
	}
	offsets := v.v.col.Offsets[v.v.slot:]
	for i := int(offsets[0]); i < int(offsets[1]); i++ {
		first := v.part(0, i)
		if v.Kind() == Map && !yield(first, v.part(1, i)) || v.Kind() == List && !yield(first.Field("key"), first.Field("value")) {
			return
		}
	}
}

// EachRow calls use with each row of t that counts, as a struct of the fields that want chooses, and with its Position.
func EachRow(ctx context.Context, t Table, want func(Field) bool, use func(row Value, position int64) error) error {
	var fields []int
	rowType := &Type{Kind: Struct}
	for i, f := range t.Fields() {
		if want(f) {
			fields, rowType.Fields = append(fields, i), append(rowType.Fields, f)
		}
	}
	return format.Each(ctx, t.Scan(fields, nil), func(b *Batch) error {
		rows := &Column{Children: b.Columns}
		for row := range b.Kept {
			if err := use(ValueAt(rowType, rows, row), b.Position.Row+int64(row)); err != nil {
				return err
			}
		}
		return nil
	})
}

// CountRows scans no columns, and nothing at all if the table states its rows.
func CountRows(ctx context.Context, t Table) (rows int64, err error) {
	summary, err := t.Summary(ctx)
	if err != nil {
		return 0, err
	}
	if summary.Rows != nil {
		return *summary.Rows, nil
	}
	err = format.Each(ctx, t.Scan(nil, nil), func(b *Batch) error {
		if b.Keep != nil {
			rows += int64(len(b.Keep))
		} else {
			rows += int64(b.Rows)
		}
		return nil
	})
	return rows, err
}

// Kept yields the rows of b that count.
func (b *Batch) Kept(yield func(row int) bool) {
	if b.Keep == nil {
		for row := 0; row < b.Rows && yield(row); row++ {
		}
	}
	for i := 0; i < len(b.Keep) && yield(int(b.Keep[i])); i++ {
	}
}

// ParseColumn returns a column with a slot for each text, which is written as a
// view would write it. It reports false unless the type holds each one exactly.
func ParseColumn(t *Type, texts ...string) (*Column, bool) {
	c := new(Column)
	for _, text := range texts {
		if t.Kind == Decimal {
			unscaled, ok := parseUnscaled(text, t.Scale)
			if !ok {
				return nil, false
			}
			c.AppendBytes(unscaled)
			continue
		}
		l, ok := parseLiteral(t, text)
		switch {
		case !ok || l.tie != Equal || t.Kind == Null || t.Kind.isNested():
			return nil, false
		case t.Kind == Float32 || t.Kind == Float64:
			c.Floats = append(c.Floats, l.float)
		case t.Kind == String || t.Kind == Binary || t.Kind == UUID:
			c.AppendBytes(l.bytes)
		case t.Kind == Timestamp || t.Kind == Instant:
			c.Ints, c.Nanos = append(c.Ints, l.int), append(c.Nanos, l.nanos)
		default:
			c.Ints = append(c.Ints, l.int)
		}
	}
	return c, true
}

// parseUnscaled returns a decimal's digits in two's complement.
func parseUnscaled(text string, scale int) ([]byte, bool) {
	const size, maxScale = 17, 38 // bytes for 38 digits and a sign, with some to spare
	var l literal
	if scale < 0 || scale > maxScale || !l.setNumber(&Type{Kind: Decimal, Scale: scale}, text) {
		return nil, false
	}
	exact, _ := new(big.Rat).SetString(text)
	exact.Mul(exact, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)))
	if !exact.IsInt() || exact.Num().BitLen() >= 8*(size-1) {
		return nil, false
	}
	wrapped := new(big.Int).Mod(exact.Num(), new(big.Int).Lsh(big.NewInt(1), 8*size))
	return wrapped.FillBytes(make([]byte, size))[1:], true
}

// AppendBytes adds a slot to a column that is held in Offsets and Bytes.
func (c *Column) AppendBytes(b []byte) {
	if len(c.Offsets) == 0 {
		c.Offsets = append(c.Offsets, 0)
	}
	c.Bytes = append(c.Bytes, b...)
	c.Offsets = append(c.Offsets, uint32(len(c.Bytes)))
}
