package table

import (
	"iter"
	"math"
)

// Stats are what a file says of a run of one field's values. The zero Stats says nothing.
type Stats struct {
	// Bounds has two slots, laid out as the field's Kind is: no value but NaN is below
	// the first or above the second. It is nil if they are absent or not to be trusted.
	Bounds  *Column
	Nulls   *int64
	AllNull bool
}

// MayMatch reports false only if no row of a run can satisfy all of where. It asks
// for the run's statistics of just those fields that it needs to decide.
func MayMatch(where []Predicate, statsOf func(field int) Stats) bool {
	field, stats := -1, Stats{} // the members of an IN come one after another
	all := Predicate{form: allOf, terms: where}
	return all.holds(func(test *Predicate) bool {
		if test.Field != field {
			field, stats = test.Field, statsOf(test.Field)
		}
		return test.mayMatch(stats)
	})
}

// TestedFields yields the field of each test in where.
func TestedFields(where []Predicate) iter.Seq[int] {
	return func(yield func(int) bool) { yieldFields(where, yield) }
}

func yieldFields(where []Predicate, yield func(int) bool) bool {
	for i := range where {
		p := &where[i]
		if !p.form.isGroup() && !yield(p.Field) || !yieldFields(p.terms, yield) {
			return false
		}
	}
	return true
}

// MapFields returns where for a table that has the fields at other indexes, as
// one that is wrapped does. The result is only for that table's Scan.
//
// inner returns -1 for a field that the table lacks, or whose values it lays out in
// another way: with another Kind, or another Scale. Tests of it then rule nothing out.
func MapFields(where []Predicate, inner func(field int) int) []Predicate {
	return Predicate{form: allOf, terms: where}.mapFields(inner).conjuncts()
}

func (p Predicate) mapFields(inner func(field int) int) Predicate {
	if p.form.isGroup() {
		terms := make([]Predicate, len(p.terms))
		for i, term := range p.terms {
			terms[i] = term.mapFields(inner)
		}
		return joinPredicates(p.form, terms)
	}
	if p.Field = inner(p.Field); p.Field < 0 {
		return constantPredicate(true)
	}
	return p
}

// holds reports whether p does, given what each of its tests does.
func (p *Predicate) holds(test func(*Predicate) bool) bool {
	if !p.form.isGroup() {
		return test(p)
	}
	decisive := p.form == anyOf
	for i := range p.terms {
		if p.terms[i].holds(test) == decisive {
			return decisive
		}
	}
	return !decisive
}

// mayMatch reports false only if no value of a run with these statistics can pass a test.
func (p *Predicate) mayMatch(s Stats) bool {
	switch {
	case p.typ == nil:
		return true
	case s.AllNull || p.typ.Kind == Null:
		return p.form == nullTest && !p.negated
	case p.typ.Kind == Union || p.typ.Untyped:
		return true // a union's NULLs may lie in its branches
	case p.form == nullTest:
		return p.negated || s.Nulls == nil || *s.Nulls > 0
	case s.Bounds == nil:
		return true
	}
	low, lowOK := value{p.typ, s.Bounds, 0}.resolve()
	high, highOK := value{p.typ, s.Bounds, 1}.resolve()
	switch {
	case !lowOK || !highOK:
		return true
	case p.form == likeTest:
		return p.negated || p.typ.Kind != String || p.pattern.mayMatch(low.col.bytesAt(low.slot), high.col.bytesAt(high.slot))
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
