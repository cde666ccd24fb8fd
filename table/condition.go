package table

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A Condition is a test of one column, or a group of Conditions, whose columns and
// types are not known yet. With only Column, Op and Value it is a comparison.
//
// NOT is pushed down to the tests as it is parsed: NOT (a<1 OR b IS NULL) is
// a>=1 AND b IS NOT NULL. After that SQL's third truth value acts just like false,
// and a test that is taken to hold can only let more rows through, which is what pruning
// needs. IN and BETWEEN become groups of comparisons.
type Condition struct {
	Column string // dots may lead into a struct
	Op     Op
	Value  string

	form    form
	negated bool        // of IS NULL and LIKE
	terms   []Condition // of a group
	fields  []string    // the rest of a name whose parts were quoted
	quoted  bool        // Value was in quotes
	bare    bool        // Value was parsed, and was not
	pattern *pattern    // of LIKE

	// lead is what came before the first operator, if that is more than a name: "not
	// sure" in "not sure=1". It must not be a column too. Only a whole condition has it.
	lead string
}

// A form says what a Condition or a Predicate does.
type form uint8

const (
	comparison form = iota
	nullTest
	likeTest
	allOf // with no terms it always holds
	anyOf // with no terms it never does
)

func (f form) isGroup() bool { return f == allOf || f == anyOf }

// group joins terms, and takes in the terms of those that have the same form.
func group(f form, terms ...Condition) Condition {
	if len(terms) == 1 {
		return terms[0]
	}
	g := Condition{form: f}
	for _, term := range terms {
		if term.form == f {
			g.terms = append(g.terms, term.terms...)
		} else {
			g.terms = append(g.terms, term)
		}
	}
	return g
}

// tests yields the tests of all the conditions, in the order written.
func tests(conditions []Condition) iter.Seq[*Condition] {
	return func(yield func(*Condition) bool) { yieldTests(conditions, yield) }
}

func yieldTests(conditions []Condition, yield func(*Condition) bool) bool {
	for i := range conditions {
		c := &conditions[i]
		if !c.form.isGroup() && !yield(c) || !yieldTests(c.terms, yield) {
			return false
		}
	}
	return true
}

// holds reports whether c does, given what each of its tests does.
func (c *Condition) holds(test func(*Condition) bool) bool {
	if !c.form.isGroup() {
		return test(c)
	}
	decisive := c.form == anyOf
	for i := range c.terms {
		if c.terms[i].holds(test) == decisive {
			return decisive
		}
	}
	return !decisive
}

// holdsFor tests a value that all rows of a part have.
func (c *Condition) holdsFor(key Constant) bool {
	switch {
	case c.form == nullTest:
		return key.Null != c.negated
	case key.Null:
		return false
	case c.form == likeTest:
		return c.pattern.matches([]byte(key.Value)) != c.negated
	}
	order := strings.Compare(key.Value, c.Value)
	if a, ok := parseInteger(key.Value); ok {
		if b, ok := parseInteger(c.Value); ok {
			order = a.compare(b)
		}
	}
	return c.Op&outcome(order) != 0
}

func parseInteger(text string) (number, bool) {
	if _, digits := cutSign(text); !isDigits(digits) {
		return number{}, false
	}
	return splitNumber([]byte(strings.TrimPrefix(text, "+"))), true
}

// name is the column of a test, with the fields that lead into it.
func (c *Condition) name() string {
	return strings.Join(slices.Concat([]string{c.Column}, c.fields), ".")
}

// appendKey appends c's part of Plan.Key. columns has the column of each test.
func (c *Condition) appendKey(key []byte, columns map[*Condition]int) []byte {
	switch c.form {
	case comparison:
		key = fmt.Appendf(key, " %d%v%q", columns[c], c.Op, c.Value)
		if c.quoted && isNumeral([]byte(c.Value)) {
			key = append(key, " quoted"...) // to an Untyped column it is text
		}
		return key
	case nullTest:
		return fmt.Appendf(key, " %d null %t", columns[c], !c.negated)
	case likeTest:
		return fmt.Appendf(key, " %d like %q %q %t", columns[c], c.Value, c.pattern.escape, !c.negated)
	case allOf:
		key = append(key, " (and"...)
	case anyOf:
		key = append(key, " (or"...)
	}
	for i := range c.terms {
		key = c.terms[i].appendKey(key, columns)
	}
	return append(key, ')')
}
