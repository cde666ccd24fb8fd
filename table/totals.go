package table

import (
	"bytes"
	"cmp"

	"hcfs/format"
)

// Totals joins one column's statistics over the parts of a table. What one part
// does not state is unknown for the whole. The zero Totals has no parts.
type Totals struct {
	nulls           int64
	least, greatest value // have no Type until a part has a value

	nullsUnknown, boundsUnknown bool
}

// Add counts a part that has this many rows, and in which the column has the type t.
func (all *Totals) Add(t *Type, s Stats, rows int64) {
	if rows == 0 || s.AllNull || t.Kind == Null {
		all.nulls += rows
		return
	}
	if s.Nulls == nil {
		all.nullsUnknown = true
	} else {
		all.nulls += *s.Nulls
	}
	if s.Bounds == nil || !t.Kind.isOrdered() {
		all.boundsUnknown = true
		return
	}
	low, hasLow := value{t, s.Bounds, 0}.resolve()
	high, hasHigh := value{t, s.Bounds, 1}.resolve()
	if !hasLow || !hasHigh || all.least.Type != nil && !sameOrder(t, all.least.Type) {
		all.boundsUnknown = true
		return
	}
	if all.least.Type == nil || compareBounds(low, all.least) < 0 {
		all.least = low
	}
	if all.greatest.Type == nil || compareBounds(high, all.greatest) > 0 {
		all.greatest = high
	}
}

// AddKey counts a part whose rows all have one value of a partition key. With
// asInteger, which needs IsInteger to hold for every part, 9 comes before 10.
func (all *Totals) AddKey(key Constant, rows int64, asInteger bool) {
	n := uint32(len(key.Value))
	t, bounds := &Type{Kind: String}, &Column{Offsets: []uint32{0, n, 2 * n}, Bytes: []byte(key.Value + key.Value)}
	if asInteger {
		t = integerText
	}
	all.Add(t, Stats{Bounds: bounds, Nulls: new(int64(0)), AllNull: key.Null}, rows)
}

// integerText is the type of strings that sort as the integers that they spell.
var integerText = &Type{Kind: String}

// IsInteger reports whether the key is NULL or spells an integer.
func (c Constant) IsInteger() bool {
	_, ok := parseInteger(c.Value)
	return ok || c.Null
}

// Report fills in what is known of the whole column.
func (all *Totals) Report(r *format.ColumnReport) {
	if !all.nullsUnknown {
		r.Nulls = new(all.nulls)
	}
	if !all.boundsUnknown && all.least.Type != nil {
		r.Min, r.Max = boundText(all.least), boundText(all.greatest)
	}
}

// sameOrder reports whether compareBounds takes a value of each type.
func sameOrder(a, b *Type) bool {
	isFloat := func(t *Type) bool { return t.Kind == Float32 || t.Kind == Float64 }
	isExact := func(t *Type) bool { return t.Kind == Int || t.Kind == Uint || t.Kind == Decimal }
	return isFloat(a) && isFloat(b) || isExact(a) && isExact(b) ||
		a.Kind == b.Kind && a.Scale == b.Scale && (a == integerText) == (b == integerText)
}

func compareBounds(a, b value) int {
	switch {
	case a.Kind == Int, a.Kind == Uint, a.Kind == Decimal, a.Type == integerText:
		// Their text is exact whatever their widths and scales.
		var w valueWriter
		numberOf := func(v value) number { return splitNumber(bytes.TrimPrefix(w.appendText(nil, v), []byte("+"))) }
		return numberOf(a).compare(numberOf(b))
	case a.Kind == Float32, a.Kind == Float64:
		return cmp.Compare(a.col.Floats[a.slot], b.col.Floats[b.slot])
	case len(a.col.Offsets) > 0:
		return bytes.Compare(a.col.bytesAt(a.slot), b.col.bytesAt(b.slot))
	}
	return cmp.Or(cmp.Compare(a.col.Ints[a.slot], b.col.Ints[b.slot]), cmp.Compare(a.col.nanosAt(a.slot), b.col.nanosAt(b.slot)))
}
