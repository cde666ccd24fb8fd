package texttable

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
)

// A style is a way to write a quote inside quotes.
type style uint8

const (
	unknownStyle style = iota
	doubled            // RFC 4180: "a ""b"""
	backslashed        // Spark: "a \"b\"", with \\ for a backslash
	noQuotes           // a quote is text like any other
)

// A quoting is the style of a part. Unless the user has said so, it is only what the first
// rows suggest: a row that cannot be read in that style is tried in the other.
type quoting struct {
	style  style
	stated bool
}

var (
	errAfterQuote = errors.New("text follows a closing quote; if quotes are plain text here, give quote=none")
	errBackslash  = errors.New("a backslash in quotes escapes nothing")
	errTwoStyles  = errors.New("a backslash in quotes may be text or an escape: give quote=double or quote=backslash")
)

type field struct {
	text   []byte
	quoted bool
}

// name is the field as a header has it.
func (f field) name() []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(f.text, []byte(bom)))
}

func namesOf(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = string(f.name())
	}
	return names
}

// A csvSplitter cuts a row into fields, which are valid until the next row.
type csvSplitter struct {
	separator, quote, eol byte
	quoting               quoting
	spaced                bool

	fields []field
	plain  []byte // the fields that had escapes
}

func newCSVSplitter(l *Layout) csvSplitter {
	return csvSplitter{separator: l.separator(), quote: cmp.Or(l.Quote, '"'), eol: l.lineEnd(), quoting: l.quoting, spaced: l.spaced}
}

// split reads the row at the start of text, which should have width fields, and returns where it ends.
func (s *csvSplitter) split(text []byte, width int) (end int, err error) {
	first, second := doubled, backslashed
	switch {
	case s.quoting.stated || s.quoting.style == noQuotes:
		return s.splitAs(s.quoting.style, text)
	case s.quoting.style == backslashed:
		first, second = second, first
	}
	end, err = s.splitAs(first, text)
	switch fits := err == nil && len(s.fields) == width; {
	case errors.Is(err, errShort) && s.quoting.style == unknownStyle:
		// In RFC 4180, "5\"" is still open. No writer of that style is likely to end a line so.
		if end, err := s.splitAs(second, text); err == nil && len(s.fields) == width {
			return end, nil
		}
		return 0, errShort
	case errors.Is(err, errShort):
		return 0, err
	case !fits:
		otherEnd, otherErr := s.splitAs(second, text)
		if otherErr == nil && len(s.fields) == width || errors.Is(otherErr, errShort) {
			return otherEnd, otherErr
		}
		return s.splitAs(first, text)
	case s.quoting.style == unknownStyle && bytes.IndexByte(text[:end], '\\') >= 0:
		other := csvSplitter{separator: s.separator, quote: s.quote, eol: s.eol, spaced: s.spaced}
		_, err := other.splitAs(second, text[:end])
		same := slices.EqualFunc(s.fields, other.fields, func(a, b field) bool { return bytes.Equal(a.text, b.text) })
		if err == nil && len(other.fields) == width && !same {
			return 0, errTwoStyles
		}
	}
	return end, nil
}

// splitAs is split for one style. The end of text ends a row, unless that is inside quotes.
func (s *csvSplitter) splitAs(style style, text []byte) (end int, err error) {
	s.fields, s.plain = s.fields[:0], s.plain[:0]
	at := 0
	if bytes.HasPrefix(text, []byte(bom+`"`)) { // that of a joined file
		at = len(bom)
	}
	for ; ; at++ {
		var f field
		if s.spaced && len(s.fields) > 0 && at < len(text) && text[at] == ' ' {
			at++
		}
		start := at
		// People put a space after a comma, also before a quote.
		for at < len(text) && text[at] == ' ' && s.separator != ' ' {
			at++
		}
		if f.quoted = at < len(text) && text[at] == s.quote && style != noQuotes; f.quoted {
			f.text, at, err = s.unquote(style, text, at+1)
			if err != nil {
				return 0, err
			}
			start = at
		}
		for at < len(text) && text[at] != s.separator && text[at] != s.eol {
			at++
		}
		rest, last := text[start:at], at == len(text) || text[at] == s.eol
		if last {
			rest = trimCR(rest)
		}
		if !f.quoted {
			f.text = rest
		} else if len(bytes.TrimLeft(rest, " ")) > 0 {
			return 0, errAfterQuote
		}
		s.fields = append(s.fields, f)
		if last {
			return at, nil
		}
	}
}

// unquote reads from just after an opening quote to just after the closing one.
func (s *csvSplitter) unquote(style style, text []byte, at int) (value []byte, end int, err error) {
	had, quoteAt := len(s.plain), -1
	for {
		if quoteAt < at {
			n := bytes.IndexByte(text[at:], s.quote)
			if n < 0 {
				return nil, 0, errShort
			}
			quoteAt = at + n
		}
		escape := -1
		if style == backslashed {
			if n := bytes.IndexByte(text[at:quoteAt], '\\'); n >= 0 {
				escape = at + n
			}
		} else if quoteAt+1 < len(text) && text[quoteAt+1] == s.quote {
			escape = quoteAt
		}
		switch {
		case escape < 0 && len(s.plain) == had:
			return text[at:quoteAt], quoteAt + 1, nil
		case escape < 0:
			s.plain = append(s.plain, text[at:quoteAt]...)
			return s.plain[had:], quoteAt + 1, nil
		case text[escape+1] != s.quote && text[escape+1] != '\\':
			return nil, 0, errBackslash
		}
		s.plain = append(append(s.plain, text[at:escape]...), text[escape+1])
		at = escape + 2
	}
}

// splitOpenCSV reads one line as Hive's OpenCSVSerde does. That knows both styles at once, drops an escape
// that escapes nothing, keeps quotes in the middle of a field, and loses a field whose quote is left open.
func (s *csvSplitter) splitOpenCSV(line []byte, escape byte) {
	s.fields, s.plain = s.fields[:0], s.plain[:0]
	if escape == s.quote {
		escape = '\\' // Hive's default is the quote, for which it leaves the library its own
	}
	start, inQuotes, inField := 0, false, false
	for i := 0; i < len(line); i++ {
		c, hasNext := line[i], i+1 < len(line)
		escapes := (inQuotes || inField) && hasNext && (line[i+1] == s.quote || c == escape && line[i+1] == escape)
		switch {
		case (c == escape || c == s.quote) && escapes:
			i++
			s.plain = append(s.plain, line[i])
		case c == escape:
		case c == s.quote:
			inQuotes = !inQuotes
			if i <= 2 || !hasNext || line[i-1] == s.separator || line[i+1] == s.separator {
				break
			}
			if len(s.plain) > start && len(bytes.TrimSpace(s.plain[start:])) == 0 {
				s.plain = s.plain[:start]
			} else {
				s.plain = append(s.plain, c)
			}
		case c == s.separator && !inQuotes:
			s.fields = append(s.fields, field{s.plain[start:], true})
			start, inField = len(s.plain), false
		default:
			s.plain, inField = append(s.plain, c), true
		}
		if c == s.quote {
			inField = !inField
		}
	}
	if !inQuotes && len(line) > 0 {
		s.fields = append(s.fields, field{s.plain[start:], true})
	}
}
