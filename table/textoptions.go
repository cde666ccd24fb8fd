package table

import (
	"slices"
	"strconv"
	"strings"
)

// TextOptions settle how files that store no schema are read. Package texttable applies them.
type TextOptions struct {
	Schema    string // in Hive's DDL
	Separator byte
	Header    string // "yes" or "no"
	Quote     string // "double", "backslash" or "none"
	Null      string
	HasNull   bool
}

// ErrTextOptions refuses them where they would have no effect.
var ErrTextOptions = queryErrorf("schema, sep, header, quote and null apply only where text is read as a table, and nothing else states its columns")

// IsZero reports whether none of the options has been given.
func (o TextOptions) IsZero() bool { return o == TextOptions{} }

func setSchema(q *Query, ddl string) error {
	if ddl == "" {
		return queryErrorf("option schema names no column")
	}
	q.Text.Schema = ddl
	return nil
}

// setSeparator takes a byte as it is, or as Go and Hive's DDL escape it.
func setSeparator(q *Query, value string) error {
	text := value
	if strings.EqualFold(value, "tab") {
		text = "\t"
	} else if plain, err := strconv.Unquote(`"` + value + `"`); err == nil {
		text = plain
	}
	if len(text) != 1 || strings.ContainsAny(text, "\x00\r\n\"") {
		return queryErrorf(`sep %q is not one byte that can separate fields, such as ; or \t or \001`, value)
	}
	q.Text.Separator = text[0]
	return nil
}

func setHeader(q *Query, value string) (err error) {
	q.Text.Header, err = oneOf("header", value, "yes", "no")
	return err
}

func setQuote(q *Query, value string) (err error) {
	q.Text.Quote, err = oneOf("quote", value, "double", "backslash", "none")
	return err
}

func setNull(q *Query, value string) error {
	q.Text.Null, q.Text.HasNull = value, true
	return nil
}

func oneOf(option, value string, allowed ...string) (string, error) {
	if word := strings.ToLower(value); slices.Contains(allowed, word) {
		return word, nil
	}
	return "", queryErrorf("%s %q is none of %s", option, value, strings.Join(allowed, ", "))
}
