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
}{{"!=", NotEqual}, {"<>", NotEqual}, {"<=", LessOrEqual}, {">=", GreaterOrEqual}, {"==", Equal}, {"=", Equal}, {"<", Less}, {">", Greater}}

func (op Op) String() string {
	if op == Equal {
		return "="
	}
	for _, o := range operators {
		if o.op == op {
			return o.text
		}
	}
	return fmt.Sprintf("Op(%d)", uint8(op))
}

// negatedIf returns the Op that holds where op is false, if negate is set.
func (op Op) negatedIf(negate bool) Op {
	if negate {
		return op ^ (Equal | NotEqual)
	}
	return op
}

// outcome turns the result of a Compare function into an Op.
func outcome(order int) Op { return 1 << (order + 1) }

// A Predicate is a Condition that is bound to fields and their types: a test of one field, or a group.
//
// NULL passes no test but IS NULL. NaN equals NaN and is neither less nor greater than
// anything, so it matches only "=NaN", "<=NaN", ">=NaN" and "!=" a number.
// Zero equals minus zero.
type Predicate struct {
	Field int // of a test: an index into the table's Fields

	form     form
	typ      *Type
	op       Op
	literal  literal
	branches []Predicate // of a union; one that cannot hold the constant has no type
	negated  bool
	pattern  *pattern
	memo     int // which of a filter's memos is this test's

	terms []Predicate
	set   *valueSet // if not nil, a quicker way to what the terms say
}

// NewPredicate compares fields[field] with text, which is written as a view
// would write the value. Its error wraps ErrQuery.
func NewPredicate(fields []Field, field int, op Op, text string) (Predicate, error) {
	c := Condition{Column: fields[field].Name, Op: op, Value: text}
	return c.bind(fields[field].Type, field)
}

// bind reads a test's constant in the type of its field.
func (c *Condition) bind(t *Type, field int) (Predicate, error) {
	p := Predicate{Field: field, form: c.form, typ: t, op: c.Op, negated: c.negated, pattern: c.pattern}
	switch {
	case c.form != comparison:
		return p, nil
	case c.Op == 0: // with NULL
		return constantPredicate(false), nil
	case t.Kind == Union:
		return unionPredicate(Field{Name: c.name(), Type: t}, field, c.Op, c.Value)
	case !t.Kind.isOrdered():
		return Predicate{}, queryErrorf("column %q of type %v cannot be compared", c.name(), t)
	}
	var ok bool
	if p.literal, ok = parseLiteral(t, c.Value); !ok {
		return Predicate{}, queryErrorf("%q is not a value for column %q of type %v", abbreviate(c.Value), c.name(), t)
	}
	if t.Untyped && !c.quoted {
		p.literal.setNumeral(c.Value)
	}
	return p, nil
}

// constantPredicate is a group with no terms.
func constantPredicate(holds bool) Predicate {
	if holds {
		return Predicate{form: allOf}
	}
	return Predicate{form: anyOf}
}

// joinPredicates makes a group, in which no term is a constant or has the group's own form.
func joinPredicates(f form, terms []Predicate) Predicate {
	g := Predicate{form: f}
	for _, term := range terms {
		switch {
		case term.form == f && term.set == nil:
			g.terms = append(g.terms, term.terms...)
		case term.form.isGroup() && len(term.terms) == 0:
			return term // false in an AND, or true in an OR
		default:
			g.terms = append(g.terms, term)
		}
	}
	if len(g.terms) == 1 {
		return g.terms[0]
	}
	return g
}

// conjuncts returns predicates that all hold where p does. They are none if it always does.
func (p Predicate) conjuncts() []Predicate {
	if p.form == allOf && p.set == nil {
		return p.terms
	}
	return []Predicate{p}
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

// passes tests a slot that is not NULL, of a column with no dictionary.
func (p *Predicate) passes(w *valueWriter, c *Column, i int) (bool, error) {
	switch {
	case p.set != nil:
		return p.set.has(c, i) == (p.form == anyOf), nil
	case p.form == comparison:
		got, err := p.compare(c, i)
		return got&p.op != 0, err
	case p.typ.Kind == String:
		return p.pattern.matches(c.bytesAt(i)) != p.negated, nil
	}
	v, ok := value{p.typ, c, i}.resolve()
	if !ok {
		return false, nil
	}
	w.text = w.appendText(w.text[:0], v)
	return p.pattern.matches(w.text) != p.negated, w.err
}

// comparesAsInt reports whether values of the kind are in the order of their Ints.
func (k Kind) comparesAsInt() bool { return k == Int || k == Date || k == Time || k == Bool }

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
		if l.numeral && isNumeral(c.bytesAt(i)) {
			return outcome(l.compareNumeral(c.bytesAt(i))), nil
		}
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
