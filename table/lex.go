package table

import (
	"slices"
	"strconv"
	"strings"
)

// This file has the parser's smallest steps: words, signs, names and values.

const (
	spaces        = " \t\r\n"
	operatorSigns = "=<>!"
)

func isSpace(b byte) bool { return strings.IndexByte(spaces, b) >= 0 }

func (p *parser) afterSpace(at int) int {
	for at < len(p.text) && isSpace(p.text[at]) {
		at++
	}
	return at
}

func (p *parser) skipSpace() { p.at = p.afterSpace(p.at) }

// sign takes the next byte that is no space, if it is b.
func (p *parser) sign(b byte) bool {
	at := p.afterSpace(p.at)
	if at == len(p.text) || p.text[at] != b {
		return false
	}
	p.at = at + 1
	return true
}

// word takes the next word if it is this keyword.
func (p *parser) word(keyword string) bool {
	at := p.afterSpace(p.at)
	if !p.wordAt(at, keyword) {
		return false
	}
	p.at = at + len(keyword)
	return true
}

func (p *parser) wordAt(at int, keyword string) bool {
	end := at + len(keyword)
	if end > len(p.text) || !strings.EqualFold(p.text[at:end], keyword) {
		return false
	}
	return end == len(p.text) || strings.IndexByte(spaces+"()'\"`", p.text[end]) >= 0
}

// operatorAt returns a size of 0 if there is none.
func (p *parser) operatorAt(at int) (op Op, size int) {
	for _, o := range operators {
		if strings.HasPrefix(p.syntax[at:], o.text) {
			return o.op, len(o.text)
		}
	}
	return 0, 0
}

// testAt reports whether what follows a name starts here. The keywords count only
// with what has to come after them, so that "logged in=true" has a name of two words.
func (p *parser) testAt(at int) bool {
	if _, size := p.operatorAt(at); size > 0 {
		return true
	}
	if at == 0 || !isSpace(p.text[at-1]) {
		return false
	}
	ahead := *p
	ahead.at = at
	if ahead.word("IS") {
		return ahead.word("NOT") || ahead.word("NULL")
	}
	ahead.word("NOT")
	if ahead.word("IN") {
		return ahead.sign('(')
	}
	if !ahead.word("LIKE") && !ahead.word("BETWEEN") {
		return false
	}
	_, size := p.operatorAt(p.afterSpace(ahead.at))
	return size == 0
}

// name reads the column of a test.
func (p *parser) name() Condition {
	var parts []string
	quotes := false
	for more := true; more; {
		if p.at < len(p.text) && (p.text[p.at] == '"' || p.text[p.at] == '`') {
			parts, quotes = append(parts, p.quotedText()), true
		} else {
			parts = append(parts, p.bareName())
		}
		more = strings.HasPrefix(p.text[p.at:], ".")
		p.at += count(more)
	}
	if quotes {
		return Condition{Column: parts[0], fields: parts[1:]}
	}
	name := strings.Join(parts, ".")
	if name == "" {
		p.expected("a column")
	}
	return Condition{Column: name}
}

// bareName reads up to a dot or a test.
func (p *parser) bareName() string {
	start, end := p.at, p.at
	for p.at < len(p.text) && p.text[p.at] != '.' {
		if isSpace(p.text[p.at]) {
			p.skipSpace()
			continue
		}
		if p.testAt(p.at) && (p.at > start || !isLetter(p.text[p.at])) { // a column may be called "like"
			return p.text[start:end]
		}
		p.at++
		end = p.at
	}
	return p.text[start:p.at]
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

// quotedText reads what is between two quotes, in which a doubled one stands for itself.
func (p *parser) quotedText() string {
	start, mark := p.at, p.text[p.at:p.at+1]
	for p.at++; ; p.at++ {
		size := strings.Index(p.text[p.at:], mark)
		if size < 0 {
			p.failf("the quote %s is not closed; if it is part of a value, write %s", mark, quote(abbreviate(p.text[start:])))
			return ""
		}
		p.at += size + 1
		if !strings.HasPrefix(p.text[p.at:], mark) {
			return strings.ReplaceAll(p.text[start+1:p.at-1], mark+mark, mark)
		}
	}
}

// quote writes text as a SQL string.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// quoteName writes text as a column's name.
func quoteName(text string) string { return "`" + strings.ReplaceAll(text, "`", "``") + "`" }

// A valuePlace is where a value stands, which decides what ends it, if it has no quotes.
type valuePlace uint8

const (
	inComparison valuePlace = iota
	inList
	inPattern
)

func (p *parser) value(place valuePlace) (text string, quoted bool) {
	before := p.at
	p.lastBare = ""
	// The column has the type, so SQL's DATE '2024-03-01' needs only its string.
	typed := p.word("DATE") || p.word("TIMESTAMP") || p.word("TIME")
	p.skipSpace()
	if rest := p.text[p.at:]; strings.HasPrefix(rest, "'") || strings.HasPrefix(rest, `"`) && !typed {
		return p.quotedText(), true
	}
	p.at = p.afterSpace(before)
	start := p.at
	if start == before || place == inList || !p.connectsAt(start) {
		p.at = p.bareEnd(place)
	}
	text = p.text[start:p.at]
	p.refuseDoubtful(text, before, start)
	if place != inList {
		p.lastBare, p.lastBareAt = text, start
	}
	return text, false
}

// connectsAt tells the AND after an empty value, in "coupon!= AND id>3", from the value in "state = OR AND id>3".
func (p *parser) connectsAt(at int) bool {
	ahead := *p
	ahead.at = at
	if !ahead.word("AND") && !ahead.word("OR") {
		return false
	}
	return !ahead.word("AND") && !ahead.word("OR") && !ahead.sign(')') && p.afterSpace(ahead.at) < len(p.text)
}

// bareEnd returns where a value without quotes ends, less the spaces after it.
func (p *parser) bareEnd(place valuePlace) int {
	end, open := p.at, 0
	for at := p.at; at < len(p.text); {
		switch b := p.text[at]; {
		case isSpace(b):
			at = p.afterSpace(at)
			if p.wordAt(at, "AND") || p.wordAt(at, "OR") || place == inPattern && p.wordAt(at, "ESCAPE") {
				return end
			}
			continue
		case b == '(':
			open++
		case b == ')' && open > 0:
			open--
		case b == ')' && (p.parentheses > 0 || place == inList), b == ',' && place == inList:
			return end
		}
		at++
		end = at
	}
	return end
}

// refuseDoubtful refuses a value without quotes that is more likely a slip than a text, and so would
// match nothing in silence. The value is at start, and what came before it ended at before.
func (p *parser) refuseDoubtful(value string, before, start int) {
	startsWith := func(prefix string) bool { return strings.HasPrefix(p.syntax[start:p.at], prefix) }
	_, notNumber := strconv.ParseFloat(value, 64)
	switch padded := p.text[before:]; {
	case slices.ContainsFunc([]string{"=", "<", ">", "!="}, startsWith):
		p.failf("the operators are = != < <= > and >=; if the value starts with a sign, write %s", quote(abbreviate(value)))
	case slices.ContainsFunc([]string{"`", "‘", "’", "“", "”", `\'`, `\"`}, startsWith):
		p.failf("a value goes between plain quotes, as in 'US'; if these are part of it, write %s", quote(abbreviate(value)))
	case strings.Contains(value, "('") || strings.Contains(value, `("`):
		p.failf("there are no functions, and only IN takes a list; for the text itself, write %s", quote(abbreviate(value)))
	case p.at < len(p.text) && p.afterSpace(p.at) == len(p.text) && start == before && notNumber != nil,
		value == "" && start > before && start == len(p.text) && !strings.ContainsAny(p.text[:before], spaces):
		p.failf("it ends in a space; write %s, or %s", quote(abbreviate(value)), quote(abbreviate(padded)))
	}
}
