package table

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// A Format is a way to write rows as text.
type Format uint8

const (
	CSV Format = iota
	TSV
	JSONL
	excel // CSV whose text cells a spreadsheet will not take for formulas
	formats
)

// String is the format's file suffix, without the dot.
func (f Format) String() string { return [formats]string{"csv", "tsv", "jsonl", "excel"}[f] }

// A byteSet is a few bytes, laid out so that one vector shuffle tests for them all.
type byteSet struct {
	byNibble [16]byte // a member, at the index of its low four bits
	below    byte     // every smaller byte is a member too
}

// special holds the bytes that each format quotes or escapes. An unused slot
// holds a byte of another index, which matches nothing.
var special = [formats]byteSet{
	CSV:   {byNibble: [16]byte{0: 1, 0x2: '"', 0xa: '\n', 0xc: ',', 0xd: '\r'}},
	excel: {byNibble: [16]byte{0: 1, 0x2: '"', 0xa: '\n', 0xc: ',', 0xd: '\r'}},
	TSV:   {byNibble: [16]byte{0: 1, 0x9: '\t', 0xa: '\n', 0xc: '\\', 0xd: '\r'}},
	JSONL: {byNibble: [16]byte{0x2: '"', 0xc: '\\'}, below: ' '},
}

func (s *byteSet) has(b byte) bool { return s.byNibble[b&15] == b || b < s.below }

// indexPlain returns the index of the first member in text, or len(text).
func (s *byteSet) indexPlain(text []byte) int {
	for i, b := range text {
		if s.has(b) {
			return i
		}
	}
	return len(text)
}

// appendString writes a text cell.
func (f Format) appendString(dst, s []byte) []byte {
	switch {
	case f == JSONL:
		return appendJSONString(dst, s)
	case f == excel && isFormula(s):
		if special[f].index(s) == len(s) {
			return append(append(dst, '\''), s...)
		}
		return appendQuoted(append(dst, `"'`...), s)
	case f == TSV:
		for {
			i := special[f].index(s)
			dst = append(dst, s[:i]...)
			if i == len(s) {
				return dst
			}
			dst, s = appendEscape(dst, s[i]), s[i+1:]
		}
	case len(s) == 0 || special[f].index(s) < len(s):
		return appendQuoted(append(dst, '"'), s)
	}
	return append(dst, s...)
}

func isFormula(s []byte) bool { return len(s) > 0 && strings.IndexByte("=+-@\t\r", s[0]) >= 0 }

// appendQuoted writes what follows the opening quote of a CSV field.
func appendQuoted(dst, s []byte) []byte {
	for {
		i := bytes.IndexByte(s, '"')
		if i < 0 {
			return append(append(dst, s...), '"')
		}
		dst, s = append(append(dst, s[:i+1]...), '"'), s[i+1:]
	}
}

func appendEscape(dst []byte, b byte) []byte {
	const hex = "0123456789abcdef"
	switch b {
	case '\t':
		return append(dst, `\t`...)
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '"', '\\':
		return append(dst, '\\', b)
	}
	return append(dst, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
}

func appendJSONString(dst, s []byte) []byte {
	dst = append(dst, '"')
	for {
		i := special[JSONL].index(s)
		dst = appendValidUTF8(dst, s[:i])
		if i == len(s) {
			return append(dst, '"')
		}
		dst, s = appendEscape(dst, s[i]), s[i+1:]
	}
}

// appendValidUTF8 replaces each invalid byte, where bytes.ToValidUTF8 replaces each run.
func appendValidUTF8(dst, s []byte) []byte {
	if utf8.Valid(s) {
		return append(dst, s...)
	}
	for len(s) > 0 {
		r, size := utf8.DecodeRune(s)
		dst, s = utf8.AppendRune(dst, r), s[size:]
	}
	return dst
}
