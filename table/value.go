package table

import (
	"encoding/base64"
	"encoding/hex"

	"hcfs/format"
)

// A value is one slot of a column.
type value struct {
	*Type
	col  *Column
	slot int
}

// resolve follows unions and dictionaries to where the value is held. It
// reports false for NULL.
func (v value) resolve() (value, bool) {
	for v.Kind != Null && !v.col.isNull(v.slot) {
		switch {
		case v.Kind == Union:
			v = v.child(int(v.col.Ints[v.slot]), int(v.col.Codes[v.slot]))
		case v.col.Dict != nil:
			v = value{v.Type, &v.col.Dict.values, int(v.col.Codes[v.slot])}
		default:
			return v, true
		}
	}
	return v, false
}

func (v value) child(n, slot int) value {
	if t := v.Fields[n].Type; t.Kind == Null {
		return value{Type: t}
	}
	return value{v.Fields[n].Type, &v.col.Children[n], slot}
}

func (k Kind) isNested() bool {
	return k == List || k == Map || k == Struct || k == Union || k == Variant
}

// isOrdered reports whether values of the kind can be compared with each other.
// An Interval cannot, since a month is no number of days.
func (k Kind) isOrdered() bool { return !k.isNested() && k != Interval && k != Geometry }

// needsEscaping reports whether the kind's text may be empty, hold a separator, or look like a formula.
func (k Kind) needsEscaping() bool {
	return k.isNested() || k == Binary || k == Hex || k == Geometry || k == Months || k == Duration
}

// A valueWriter writes values one at a time. It can write any value, and so is
// what rare cases use; cells.go and nested.go have the fast ways.
type valueWriter struct {
	dates   dateMemo
	text    []byte // a cell before it is escaped
	mapKey  []byte
	variant variantState
	err     error // of the first value that was malformed or past a limit
}

// appendCell writes a resolved value as a cell of f.
func (w *valueWriter) appendCell(dst []byte, f Format, v value) []byte {
	switch {
	case f == JSONL:
		return w.appendJSON(dst, v)
	case v.Kind == String:
		return f.appendString(dst, v.col.bytesAt(v.slot))
	case v.Kind.needsEscaping():
		w.text = w.appendText(w.text[:0], v)
		return f.appendString(dst, w.text)
	}
	return w.appendText(dst, v)
}

// appendText writes a resolved value with nothing quoted or escaped.
func (w *valueWriter) appendText(dst []byte, v value) []byte {
	c, i := v.col, v.slot
	dst, free := room(dst)
	var n int
	switch v.Kind {
	case Bool:
		n = copy(free, "false")
		if c.Ints[i] != 0 {
			n = copy(free, "true")
		}
	case Int:
		n = putInt(free, c.Ints[i])
	case Uint:
		n = putUint(free, uint64(c.Ints[i]))
	case Float32, Float64:
		n = putFloat(free, c.Floats[i], v.Kind)
	case Date:
		n = putDate(free, c.Ints[i])
	case Time:
		n = putTime(free, c.Ints[i])
	case Timestamp, Instant:
		n = w.dates.putTimestamp(free, c.Ints[i], c.nanosAt(i), v.Kind)
	case Decimal:
		dst, err := appendDecimal(dst, v.Type, c, i)
		w.fail(err)
		return dst
	case String:
		return append(dst, c.bytesAt(i)...)
	case Binary:
		return base64.StdEncoding.AppendEncode(dst, c.bytesAt(i))
	case Hex:
		return hex.AppendEncode(dst, c.bytesAt(i))
	case Months, Duration, Interval:
		return w.periodOf(v).appendTo(dst)
	case Geometry:
		dst, err := appendWKT(dst, c.bytesAt(i))
		w.fail(err)
		return dst
	case UUID:
		return appendUUID(dst, c.bytesAt(i))
	default:
		return w.appendJSON(dst, v)
	}
	return dst[:len(dst)+n]
}

func appendUUID(dst, id []byte) []byte {
	for _, size := range [...]int{4, 2, 2, 2} {
		size = min(size, len(id))
		dst, id = append(hex.AppendEncode(dst, id[:size]), '-'), id[size:]
	}
	return hex.AppendEncode(dst, id)
}

func (w *valueWriter) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *valueWriter) appendJSON(dst []byte, v value) []byte {
	v, ok := v.resolve()
	if !ok {
		return append(dst, "null"...)
	}
	switch v.Kind {
	case Bool, Int, Uint, Decimal:
		return w.appendText(dst, v)
	case Float32, Float64:
		if isFinite(v.col.Floats[v.slot]) {
			return w.appendText(dst, v)
		}
	case String:
		if len(v.col.Bare) > 0 && v.col.Bare[v.slot] {
			return appendValidUTF8(dst, v.col.bytesAt(v.slot))
		}
		return appendJSONString(dst, v.col.bytesAt(v.slot))
	case Variant:
		return w.appendVariant(dst, v)
	case List:
		return append(w.appendItems(append(dst, '['), v), ']')
	case Map:
		return append(w.appendItems(append(dst, '{'), v), '}')
	case Struct:
		dst = append(dst, '{')
		for n := 0; n < len(v.Fields) && w.fits(dst); n++ {
			if n > 0 {
				dst = append(dst, ',')
			}
			dst = appendName(dst, v.Fields[n].Name)
			dst = w.appendJSON(dst, v.child(n, v.slot))
		}
		return append(dst, '}')
	}
	return append(w.appendText(append(dst, '"'), v), '"')
}

// fits stops a value that repeats a long name or dictionary entry without end.
func (w *valueWriter) fits(text []byte) bool {
	if int64(len(text)) > format.RecordSize.Max {
		w.fail(format.RecordSize.Check(format.NoOffset, int64(len(text))))
	}
	return w.err == nil
}

// appendItems writes what a list or map has between its brackets.
func (w *valueWriter) appendItems(dst []byte, v value) []byte {
	first, end := int(v.col.Offsets[v.slot]), int(v.col.Offsets[v.slot+1])
	for i := first; i < end && w.fits(dst); i++ {
		if i > first {
			dst = append(dst, ',')
		}
		start := len(dst)
		dst = w.appendJSON(dst, v.child(0, i))
		if v.Kind == List {
			continue
		}
		if w.fits(dst) && dst[start] != '"' {
			w.mapKey = append(w.mapKey[:0], dst[start:]...)
			dst = appendJSONString(dst[:start], w.mapKey)
		}
		dst = w.appendJSON(append(dst, ':'), v.child(1, i))
	}
	return dst
}
