package table

import "slices"

// A valueSet has the constants of a long IN or NOT IN, so that a row costs one look-up however many they are.
type valueSet struct {
	ints  map[int64]bool
	texts map[string]bool
}

// minSet is the length from which a look-up beats comparing with each constant.
const minSet = 4

// withSet gives a group a set if it is an IN or a NOT IN on integers or strings.
// The terms stay, since pruning goes by them.
func (p Predicate) withSet() Predicate {
	if len(p.terms) < minSet || p.set != nil {
		return p
	}
	first, op := p.terms[0], Equal.negatedIf(p.form == allOf)
	differs := func(term Predicate) bool {
		return term.form != comparison || term.op != op || term.Field != first.Field
	}
	if slices.ContainsFunc(p.terms, differs) {
		return p
	}
	switch {
	case first.typ.Kind.comparesAsInt():
		p.set = &valueSet{ints: make(map[int64]bool, len(p.terms))}
		for _, term := range p.terms {
			if term.literal.tie == Equal { // or else no value equals it
				p.set.ints[term.literal.int] = true
			}
		}
	case first.typ.Kind == String && !first.typ.Untyped:
		p.set = &valueSet{texts: make(map[string]bool, len(p.terms))}
		for _, term := range p.terms {
			p.set.texts[string(term.literal.bytes)] = true
		}
	default:
		return p
	}
	p.Field, p.typ, p.memo = first.Field, first.typ, first.memo
	return p
}

func (s *valueSet) has(c *Column, i int) bool {
	if s.ints != nil {
		return s.ints[c.Ints[i]]
	}
	return s.texts[string(c.bytesAt(i))]
}
