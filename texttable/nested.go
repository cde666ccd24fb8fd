package texttable

import (
	"bytes"
	"strconv"

	"hcfs/table"
)

// appendText appends a value as Hive's text has it, and reports whether it fits its type.
func (b *builder) appendText(t *valueType, c *table.Column, text []byte) bool {
	if string(text) == hiveNull && b.layout.Kind == CSV || b.isNull(text) && b.layout.Kind != CSV {
		t.appendNull(c)
		return true
	}
	return b.appendValue(t, c, text)
}

func (b *builder) appendValue(t *valueType, c *table.Column, text []byte) bool {
	fits := true
	switch t.Kind {
	case table.List:
		for more := len(text) > 0; more && fits; {
			var item []byte
			item, text, more = cutEscaped(text, t.delimiters[0], b.escape)
			fits = b.appendText(t.children[0], &c.Children[0], item)
		}
		endItems(c)
	case table.Map:
		fits = b.appendEntries(t, c, text)
		endItems(c)
	case table.Struct:
		fits = b.appendStruct(t, c, text)
	case table.Union:
		digits, value, _ := cutEscaped(text, t.delimiters[0], b.escape)
		tag, err := strconv.Atoi(string(digits))
		if err != nil || tag < 0 || tag >= len(t.children) {
			return b.forgive(t, c)
		}
		fits = b.appendText(t.children[tag], startBranch(c, int64(tag)), value)
	default:
		fits = b.appendScalar(t, c, b.unescape(text))
	}
	return fits
}

// appendEntries does as Hive does: an entry without a key is dropped, and so is one whose key came before.
func (b *builder) appendEntries(t *valueType, c *table.Column, text []byte) bool {
	seen := map[string]bool{}
	for more := len(text) > 0; more; {
		var entry []byte
		entry, text, more = cutEscaped(text, t.delimiters[0], b.escape)
		key, value, hasValue := cutEscaped(entry, t.delimiters[1], b.escape)
		if seen[string(key)] || string(key) == b.otherNull && len(key) > 0 {
			continue
		}
		seen[string(key)] = true
		if !b.appendValue(t.children[0], &c.Children[0], key) {
			return false
		}
		if !hasValue {
			t.children[1].appendNull(&c.Children[1])
		} else if !b.appendText(t.children[1], &c.Children[1], value) {
			return false
		}
	}
	return true
}

// appendStruct takes missing fields for ones that were added to the type later.
func (b *builder) appendStruct(t *valueType, c *table.Column, text []byte) bool {
	more := true
	for i, child := range t.children {
		if !more {
			child.appendNull(&c.Children[i])
			continue
		}
		var value []byte
		value, text, more = cutEscaped(text, t.delimiters[0], b.escape)
		if !b.appendText(child, &c.Children[i], value) {
			return false
		}
	}
	c.Nulls = append(c.Nulls, false)
	return !more || b.layout.AsHive
}

// unescape returns text that is valid until its next call.
func (b *builder) unescape(text []byte) []byte {
	if b.escape == 0 || bytes.IndexByte(text, b.escape) < 0 {
		return text
	}
	b.scratch = b.scratch[:0]
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == b.escape && i+1 < len(text) {
			i++
			switch c = text[i]; c {
			case 'n':
				c = '\n'
			case 'r':
				c = '\r'
			}
		}
		b.scratch = append(b.scratch, c)
	}
	return b.scratch
}
