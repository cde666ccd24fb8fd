package table

import (
	"fmt"
	"strings"
)

// The limits of one condition. docs/tables.md lists them.
const (
	maxConditionSize  = 64 << 10
	maxConditionDepth = 100 // of parentheses and NOTs
)

// ParseCondition reads a SQL condition. Its error wraps ErrQuery.
//
//	condition = term {OR term}
//	term      = factor {AND factor}
//	factor    = NOT factor | "(" condition ")" | name test
//	test      = operator value | IS [NOT] NULL | [NOT] IN "(" value {"," value} ")" |
//	            [NOT] BETWEEN value AND value | [NOT] LIKE value [ESCAPE value]
//
// Names and values need no quotes, even if they hold spaces, so there is no
// separate pass that makes tokens: what ends one depends on where it stands.
func ParseCondition(text string) (Condition, error) { return parseCondition(text, text) }

// parseCondition looks for operators in syntax, which is text with those blanked that stand for themselves.
func parseCondition(text, syntax string) (Condition, error) {
	if len(text) > maxConditionSize {
		return Condition{}, queryErrorf("a condition of %d bytes is past the limit of %d", len(text), maxConditionSize)
	}
	p := parser{text: text, syntax: syntax}
	c := p.condition(false)
	if p.skipSpace(); p.at < len(text) {
		p.expected("AND, OR or the end")
	}
	if p.err != nil {
		return Condition{}, p.err
	}
	for at := range len(text) {
		if _, size := p.operatorAt(at); size > 0 {
			if strings.TrimSpace(text[:at]) != p.firstName {
				c.lead = text[:at]
			}
			break
		}
	}
	return c, nil
}

// A parser keeps its first error and then skips to the end, which stops every loop.
// Its methods take negate, which is set under an odd number of NOTs.
type parser struct {
	text, syntax string
	at           int
	depth        int
	parentheses  int // that are open
	firstName    string
	lastBare     string // the last value, if it had no quotes and ended at AND or OR
	lastBareAt   int
	err          error
}

func (p *parser) failf(cause string, args ...any) {
	if p.err == nil {
		p.err = queryErrorf("condition %q: %s", abbreviate(p.text), fmt.Sprintf(cause, args...))
	}
	p.at = len(p.text)
}

func (p *parser) expected(what string) {
	if p.at == len(p.text) {
		p.failf("expected %s at its end", what)
	} else {
		p.failf("expected %s at %q", what, abbreviate(p.text[p.at:]))
	}
}

func abbreviate(text string) string {
	const shown = 200
	if len(text) > shown {
		return text[:shown] + "..."
	}
	return text
}

// and is the form that AND has, and or that of OR. NOT swaps them.
func and(negate bool) form {
	if negate {
		return anyOf
	}
	return allOf
}

func or(negate bool) form { return and(!negate) }

func (p *parser) condition(negate bool) Condition {
	terms := []Condition{p.term(negate)}
	for p.word("OR") {
		terms = append(terms, p.term(negate))
	}
	return group(or(negate), terms...)
}

func (p *parser) term(negate bool) Condition {
	factors := []Condition{p.factor(negate)}
	for p.word("AND") {
		factors = append(factors, p.factor(negate))
	}
	return group(and(negate), factors...)
}

func (p *parser) factor(negate bool) Condition {
	if p.depth > maxConditionDepth {
		p.failf("it is nested past the limit of %d", maxConditionDepth)
	}
	p.depth++
	defer func() { p.depth-- }()
	p.skipSpace()
	if p.wordAt(p.at, "NOT") && !p.testAt(p.afterSpace(p.at+len("NOT"))) { // or else it is a column
		p.at += len("NOT")
		return p.factor(!negate)
	}
	if !p.sign('(') {
		return p.test(negate)
	}
	p.parentheses++
	c := p.condition(negate)
	p.parentheses--
	if !p.sign(')') {
		p.expected("AND, OR or )")
	}
	return c
}

func (p *parser) test(negate bool) Condition {
	start := p.at
	c := p.name()
	if p.firstName == "" && p.depth == 1 {
		p.firstName = strings.TrimSpace(p.text[start:p.at])
	}
	p.skipSpace()
	if op, size := p.operatorAt(p.at); size > 0 {
		p.at += size
		return p.compared(c, op, negate)
	}
	if p.word("IS") {
		c.form, c.negated = nullTest, p.word("NOT") != negate
		if !p.word("NULL") {
			p.expected("NULL")
		}
		return c
	}
	negate = p.word("NOT") != negate
	switch {
	case p.word("IN"):
		return p.list(c, negate)
	case p.word("BETWEEN"):
		low := p.compared(c, GreaterOrEqual, negate)
		if !p.word("AND") {
			p.expected("AND")
		}
		return group(and(negate), low, p.compared(c, LessOrEqual, negate))
	case p.word("LIKE"):
		return p.like(c, negate)
	case p.lastBare != "":
		p.failf("%q is no test; if it is part of a value, write %s", abbreviate(c.Column), quote(abbreviate(p.text[p.lastBareAt:p.at])))
	default:
		p.expected("one of = != < <= > >= IN BETWEEN LIKE IS")
	}
	return c
}

// compared reads the value of a comparison.
func (p *parser) compared(c Condition, op Op, negate bool) Condition {
	p.setValue(&c, inComparison)
	if c.isNull() {
		p.failf("nothing compares with NULL; write IS NULL or IS NOT NULL, or %s for the text", quote(c.Value))
	}
	c.Op = op.negatedIf(negate)
	return c
}

func (p *parser) setValue(c *Condition, place valuePlace) {
	c.Value, c.quoted = p.value(place)
	c.bare = !c.quoted
}

func (c *Condition) isNull() bool { return !c.quoted && strings.EqualFold(c.Value, "NULL") }

func (p *parser) list(c Condition, negate bool) Condition {
	if !p.sign('(') {
		p.expected("(")
	}
	c.Op = Equal.negatedIf(negate)
	var members []Condition
	for more := true; more; more = p.sign(',') {
		p.setValue(&c, inList)
		switch {
		case c.Value == "" && !c.quoted:
			p.expected("a value")
		case c.isNull():
			members = append(members, Condition{Column: c.Column, fields: c.fields}) // no outcome satisfies it
		default:
			members = append(members, c)
		}
	}
	if !p.sign(')') {
		p.expected(", or )")
	}
	return group(or(negate), members...)
}

func (p *parser) like(c Condition, negate bool) Condition {
	c.form, c.negated = likeTest, negate
	p.setValue(&c, inPattern)
	if c.isNull() || c.Value == "" && !c.quoted {
		p.failf("LIKE needs a pattern, such as 'a%%'")
	}
	var escape *string
	if p.word("ESCAPE") {
		text, _ := p.value(inComparison)
		escape = &text
	}
	var err error
	if c.pattern, err = newPattern(c.Value, escape); err != nil {
		p.failf("%v", err)
	}
	return c
}
