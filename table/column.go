package table

import "slices"

// A Column has one slot for each row, NULL or not. A NULL slot holds any value
// that is safe to read. Slices that the Kind does not use are empty.
type Column struct {
	Nulls []bool // empty if no slot is NULL

	Ints    []int64
	Nanos   []int32 // 0 to 999,999,999, added to the seconds
	Scales  []int32 // each decimal's own scale; empty if all have the type's
	Floats  []float64
	Offsets []uint32 // slot i runs from Offsets[i] to Offsets[i+1]; the first need not be 0
	Bytes   []byte
	Bare    []bool // of a String that was read from JSON: the slot is a number, a list or the like, as JSON text

	// With a Dict, which any Kind without children may have, slot i is its entry
	// Codes[i]. The format has checked that each code of a slot that is not NULL is in range.
	Dict  *Dictionary
	Codes []uint32

	Children []Column // may be empty where no slot has a child's value
}

// Reset empties c and keeps its memory, that of its children included.
func (c *Column) Reset() {
	*c = Column{
		Nulls: c.Nulls[:0], Ints: c.Ints[:0], Nanos: c.Nanos[:0], Scales: c.Scales[:0], Floats: c.Floats[:0],
		Offsets: c.Offsets[:0], Bytes: c.Bytes[:0], Codes: c.Codes[:0], Children: c.Children[:0], Bare: c.Bare[:0],
	}
}

// Clone returns a column that shares nothing with c but its dictionaries.
func (c *Column) Clone() Column {
	children := make([]Column, len(c.Children))
	for i := range children {
		children[i] = c.Children[i].Clone()
	}
	return Column{
		Nulls: slices.Clone(c.Nulls), Ints: slices.Clone(c.Ints), Nanos: slices.Clone(c.Nanos),
		Scales: slices.Clone(c.Scales), Floats: slices.Clone(c.Floats), Offsets: slices.Clone(c.Offsets),
		Bytes: slices.Clone(c.Bytes), Dict: c.Dict, Codes: slices.Clone(c.Codes), Children: children, Bare: slices.Clone(c.Bare),
	}
}

// Spread moves the dense values of the slots that are not NULL, which fill
// the front of values, to their slots, and zeroes the others.
func Spread[T any](values []T, dense int, nulls []bool) {
	var zero T
	for i := len(nulls) - 1; i >= dense; i-- {
		if nulls[i] {
			values[i] = zero
		} else {
			dense--
			values[i] = values[dense]
		}
	}
}

func (c *Column) isNull(i int) bool { return len(c.Nulls) > 0 && c.Nulls[i] }

func (c *Column) bytesAt(i int) []byte { return c.Bytes[c.Offsets[i]:c.Offsets[i+1]] }

func (c *Column) nanosAt(i int) int32 {
	if len(c.Nanos) == 0 {
		return 0
	}
	return c.Nanos[i]
}
