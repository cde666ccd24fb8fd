package table

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A pattern is what LIKE takes: % stands for any text, and _ for any one character.
type pattern struct {
	escape string
	prefix []byte         // what all matches start with
	pieces [][]byte       // the text before, between and after the % signs
	needed []byte         // the longest text without a wildcard, which spares most values the regexp
	regexp *regexp.Regexp // used instead of pieces if there is a _
}

// newPattern takes a nil escape if there was no ESCAPE.
func newPattern(text string, escape *string) (*pattern, error) {
	p := &pattern{pieces: [][]byte{nil}}
	switch {
	case escape != nil && utf8.RuneCountInString(*escape) > 1:
		return nil, errors.New("ESCAPE takes one character")
	case escape != nil:
		p.escape = *escape
	case strings.Contains(text, `\%`) || strings.Contains(text, `\_`) || strings.Contains(text, `\\`):
		// It escapes in Hive and Spark, and not in DuckDB and Trino.
		return nil, errors.New(`add ESCAPE '\' if the backslash escapes the next character, or ESCAPE '' if it stands for itself`)
	}
	expression := []byte(`(?s)^`)
	wild, needsRegexp := false, false
	var run []byte // since the last wildcard
	for text != "" {
		escaped := p.escape != "" && strings.HasPrefix(text, p.escape)
		if escaped {
			text = text[len(p.escape):]
		}
		_, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		text = text[size:]
		switch {
		case character == "":
			return nil, errors.New("the pattern ends in its escape character")
		case character == "%" && !escaped:
			p.pieces, expression, wild = append(p.pieces, nil), append(expression, ".*"...), true
			run = nil
		case character == "_" && !escaped:
			expression, wild, needsRegexp = append(expression, '.'), true, true
			run = nil
		default:
			last := &p.pieces[len(p.pieces)-1]
			*last, expression = append(*last, character...), append(expression, regexp.QuoteMeta(character)...)
			run = append(run, character...)
		}
		if len(run) > len(p.needed) {
			p.needed = run
		}
		if !wild {
			p.prefix = p.pieces[0]
		}
	}
	var err error
	if needsRegexp {
		p.regexp, err = regexp.Compile(string(expression) + "$")
	}
	if err != nil {
		return nil, errors.New("a pattern with _ has to be UTF-8")
	}
	return p, nil
}

func (p *pattern) matches(text []byte) bool {
	if !bytes.HasPrefix(text, p.prefix) {
		return false
	}
	if p.regexp != nil {
		return bytes.Contains(text, p.needed) && p.regexp.Match(text)
	}
	text = text[len(p.prefix):]
	last := len(p.pieces) - 1
	if last == 0 {
		return len(text) == 0
	}
	for _, piece := range p.pieces[1:last] {
		at := bytes.Index(text, piece)
		if at < 0 {
			return false
		}
		text = text[at+len(piece):]
	}
	return bytes.HasSuffix(text, p.pieces[last])
}

// mayMatch reports whether a text from low to high may match.
func (p *pattern) mayMatch(low, high []byte) bool {
	low = low[:min(len(low), len(p.prefix))]
	return bytes.Compare(low, p.prefix) <= 0 && bytes.Compare(high, p.prefix) >= 0
}
