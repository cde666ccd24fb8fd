package table

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
)

// An Op is a comparison: the set of outcomes that satisfy it.
type Op uint8

const (
	Less Op = 1 << iota
	Equal
	Greater
	unordered // NaN against a number

	LessOrEqual    = Less | Equal
	GreaterOrEqual = Greater | Equal
	NotEqual       = Less | Greater | unordered
)

// operators has the longer spellings first.
var operators = [...]struct {
	text string
	op   Op
}{{"!=", NotEqual}, {"<=", LessOrEqual}, {">=", GreaterOrEqual}, {"=", Equal}, {"<", Less}, {">", Greater}}

func (op Op) String() string {
	for _, o := range operators {
		if o.op == op {
			return o.text
		}
	}
	return fmt.Sprintf("Op(%d)", uint8(op))
}

// outcome turns the result of a Compare function into an Op.
func outcome(order int) Op { return 1 << (order + 1) }

// A Predicate compares one field with a constant.
//
// NULL matches nothing. NaN equals NaN and is neither less nor greater than
// anything, so it matches only "=NaN", "<=NaN", ">=NaN" and "!=" a number.
// Zero equals minus zero.
type Predicate struct {
	Field int // an index into the table's Fields

	typ      *Type
	op       Op
	literal  literal
	branches []Predicate // of a union; one that cannot hold the constant has no type
}

// NewPredicate compares fields[field] with text, which is written as a view
// would write the value. Its error wraps ErrQuery.
func NewPredicate(fields []Field, field int, op Op, text string) (Predicate, error) {
	f := fields[field]
	if f.Type.Kind == Union {
		return unionPredicate(f, field, op, text)
	} else if !f.Type.Kind.isOrdered() {
		return Predicate{}, queryErrorf("column %q of type %v cannot be compared", f.Name, f.Type)
	}
	l, ok := parseLiteral(f.Type, text)
	if !ok {
		return Predicate{}, queryErrorf("%q is not a value for column %q of type %v", text, f.Name, f.Type)
	}
	return Predicate{Field: field, typ: f.Type, op: op, literal: l}, nil
}

// unionPredicate compares each value in its own branch's type.
func unionPredicate(f Field, field int, op Op, text string) (Predicate, error) {
	p := Predicate{Field: field, typ: f.Type, op: op, branches: make([]Predicate, len(f.Type.Fields))}
	err := queryErrorf("%q is not a value for column %q of type %v", text, f.Name, f.Type)
	for i, branch := range f.Type.Fields {
		if kind := branch.Type.Kind; kind == Null || !kind.isOrdered() {
			continue
		}
		if l, ok := parseLiteral(branch.Type, text); ok {
			p.branches[i], err = Predicate{typ: branch.Type, op: op, literal: l}, nil
		}
	}
	return p, err
}

// Stats are what a file says of a run of one field's values. The zero Stats says nothing.
type Stats struct {
	// Bounds has two slots, laid out as the field's Kind is: no value but NaN is below
	// the first or above the second. It is nil if they are absent or not to be trusted.
	Bounds  *Column
	Nulls   *int64
	AllNull bool
}

// MayMatch reports false only if no value of a run with these statistics can match.
func (p Predicate) MayMatch(s Stats) bool {
	switch {
	case p.typ == nil:
		return true
	case s.AllNull || p.typ.Kind == Null:
		return false
	case s.Bounds == nil || p.typ.Kind == Union:
		return true
	}
	low, lowOK := value{p.typ, s.Bounds, 0}.resolve()
	high, highOK := value{p.typ, s.Bounds, 1}.resolve()
	if !lowOK || !highOK {
		return true
	}
	first, lowErr := p.compare(low.col, low.slot)
	last, highErr := p.compare(high.col, high.slot)
	if lowErr != nil || highErr != nil || first > last || last == unordered {
		return true
	}
	possible := 2*last - first                           // every outcome from first to last
	if p.literal.tie != Equal && p.typ.Kind != Decimal { // a decimal's tie is only for its narrow values
		possible &^= Equal
	}
	if p.typ.Kind == Float32 || p.typ.Kind == Float64 {
		if math.IsNaN(p.literal.float) {
			return true
		}
		possible |= unordered
	}
	return p.op&possible != 0
}

// compare orders a slot that is not NULL, of a column with no dictionary,
// against the constant.
func (p *Predicate) compare(c *Column, i int) (Op, error) {
	l := &p.literal
	var order int
	switch p.typ.Kind {
	case Uint:
		order = cmp.Compare(uint64(c.Ints[i]), uint64(l.int))
	case Float32, Float64:
		if math.IsNaN(c.Floats[i]) != math.IsNaN(l.float) {
			return unordered, nil
		}
		order = cmp.Compare(c.Floats[i], l.float)
	case String, Binary, Hex, UUID:
		order = bytes.Compare(c.bytesAt(i), l.bytes)
	case Timestamp, Instant:
		order = cmp.Or(cmp.Compare(c.Ints[i], l.int), cmp.Compare(c.nanosAt(i), l.nanos))
	case Decimal:
		return p.compareDecimal(c, i)
	case Union:
		v, ok := value{p.typ, c, i}.resolve()
		if branch := &p.branches[c.Ints[i]]; ok && branch.typ != nil {
			return branch.compare(v.col, v.slot)
		}
		return 0, nil
	default:
		order = cmp.Compare(c.Ints[i], l.int)
	}
	return l.breakTie(order), nil
}

// compareDecimal compares the value that the view shows.
func (p *Predicate) compareDecimal(c *Column, i int) (Op, error) {
	hasTypeScale := p.typ.Scale >= 0 && (len(c.Scales) == 0 || int(c.Scales[i]) == p.typ.Scale)
	if v, fits := c.unscaled(i); fits && hasTypeScale {
		return p.literal.breakTie(cmp.Compare(v, p.literal.int)), nil
	}
	var scratch [2 * maxPut]byte
	text, err := appendDecimal(scratch[:0], p.typ, c, i)
	return outcome(splitNumber(text).compare(p.literal.number)), err
}
