package texttable

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"hcfs/format"
)

// These functions check JSON and find where its values end. They return -1 for bad JSON.
// encoding/json would take several passes and an allocation for each value.

func skipSpace(text []byte, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\t' || text[at] == '\r' || text[at] == '\n') {
		at++
	}
	return at
}

func skipValue(text []byte, at, depth int) int {
	if at >= len(text) {
		return -1
	}
	switch text[at] {
	case '"':
		return skipString(text, at)
	case '{', '[':
		return eachMember(text, at, depth, nil)
	}
	if end := skipNumber(text, at); end >= 0 {
		return end
	}
	// Python writes the last three, though JSON lacks them.
	for _, word := range [...]string{"null", "true", "false", "NaN", "Infinity", "-Infinity"} {
		if len(text)-at >= len(word) && string(text[at:at+len(word)]) == word {
			return at + len(word)
		}
	}
	return -1
}

func skipString(text []byte, at int) int {
	for at++; at < len(text); at++ {
		switch text[at] {
		case '"':
			return at + 1
		case '\\':
			_, size := unescapeOne(text[at:])
			if size == 0 {
				return -1
			}
			at += size - 1
		}
	}
	return -1
}

func skipDigits(text []byte, at int) int {
	start := at
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	if at == start {
		return -1
	}
	return at
}

func skipNumber(text []byte, at int) int {
	is := func(at int, a, b byte) bool { return at >= 0 && at < len(text) && (text[at] == a || text[at] == b) }
	if is(at, '-', '-') {
		at++
	}
	if is(at, '0', '0') {
		at++
	} else {
		at = skipDigits(text, at)
	}
	if is(at, '.', '.') {
		at = skipDigits(text, at+1)
	}
	if is(at, 'e', 'E') {
		at++
		if is(at, '+', '-') {
			at++
		}
		at = skipDigits(text, at)
	}
	return at
}

// eachMember goes through the object or array that starts at text[at], and returns its end. visit, if not nil,
// gets each key with its quotes, or nil in an array, and each value. It returns false to make eachMember fail.
func eachMember(text []byte, at, depth int, visit func(key, value []byte) bool) int {
	isObject, closer := text[at] == '{', byte(']')
	if isObject {
		closer = '}'
	}
	at = skipSpace(text, at+1)
	if at < len(text) && text[at] == closer {
		return at + 1
	}
	for at < len(text) && int64(depth) < format.SchemaDepth.Max {
		var key []byte
		if isObject {
			end := skipString(text, at)
			if text[at] != '"' || end < 0 {
				return -1
			}
			key, at = text[at:end], skipSpace(text, end)
			if at == len(text) || text[at] != ':' {
				return -1
			}
			at = skipSpace(text, at+1)
		}
		end := skipValue(text, at, depth+1)
		if end < 0 || visit != nil && !visit(key, text[at:end]) {
			return -1
		}
		at = skipSpace(text, end)
		if at < len(text) && text[at] == closer {
			return at + 1
		}
		if at == len(text) || text[at] != ',' {
			return -1
		}
		at = skipSpace(text, at+1)
	}
	return -1
}

// unescapeOne reads the escape at the start of text. The size is 0 if it is a bad one.
func unescapeOne(text []byte) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if i := bytes.IndexByte([]byte(`"\/bfnrt`), text[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	if text[1] != 'u' || len(text) < 6 {
		return 0, 0
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	if err != nil {
		return 0, 0
	}
	return rune(unit), 6
}

// unquoteJSON returns the text of a string that has been checked. It uses scratch if there are escapes.
func unquoteJSON(scratch *[]byte, quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	at := bytes.IndexByte(text, '\\')
	if at < 0 {
		return text
	}
	plain := (*scratch)[:0]
	for ; at >= 0; at = bytes.IndexByte(text, '\\') {
		r, size := unescapeOne(text[at:])
		if utf16.IsSurrogate(r) {
			low, lowSize := unescapeOne(text[at+size:])
			r = utf16.DecodeRune(r, low)
			if r != utf8.RuneError {
				size += lowSize
			}
		}
		plain, text = utf8.AppendRune(append(plain, text[:at]...), r), text[at+size:]
	}
	*scratch = append(plain, text...)
	return *scratch
}

// appendCompact appends a value that has been checked, as the renderer would write it: with no
// spaces between its parts, and with quotes round the numbers that JSON lacks.
func appendCompact(dst, value []byte) []byte {
	for at := 0; at < len(value); {
		end := at + 1
		switch c := value[at]; {
		case c == '"':
			end = skipString(value, at)
			dst = append(dst, value[at:end]...)
		case c == 'N' || c == 'I' || c == '-' && value[end] == 'I':
			end = skipValue(value, at, 0)
			dst = append(append(append(dst, '"'), value[at:end]...), '"')
		case c > ' ':
			dst = append(dst, c)
		}
		at = end
	}
	return dst
}
