package table

import (
	"slices"
	"unicode/utf8"
)

// strings searches the whole column at once, and rewrites only the cells in
// which it finds a special byte. If there are none, the stored bytes are the text.
func (m *cellMaker) strings(c *Column) ([]byte, bool) {
	spans := m.own.spans
	offsets := c.Offsets[:len(spans)+1]
	stored := c.Bytes[offsets[0]:offsets[len(spans)]]
	if len(stored) > m.budget || m.format == excel || m.format == JSONL && (slices.Contains(c.Bare, true) || !utf8.Valid(stored)) {
		return nil, false
	}
	shortest, longest := setSpans(spans, offsets)
	if int(longest) > len(stored) { // offsets out of order: join must not see these spans
		return nil, false
	}
	if m.format == JSONL {
		return m.jsonStrings(stored), true
	}
	set := &special[m.format]
	next := set.index(stored)
	quoteEmpty := m.format == CSV && shortest == 0 && hasEmpty(spans, c.Nulls)
	needsNull := len(c.Nulls) > 0 && m.null.len > 0
	if next == len(stored) && !quoteEmpty && !needsNull && cap(stored)-len(stored) >= slack && m.inPlace {
		return stored, true
	}
	text := append(m.own.text, stored...)
	for i, s := range spans {
		switch end := int(s.off + s.len); {
		case next < end:
			start := len(text)
			if cell := stored[s.off:end]; m.format == CSV {
				text = appendQuoted(append(text, '"'), cell)
			} else {
				text = m.format.appendString(text, cell)
			}
			spans[i] = span{uint32(start), uint32(len(text) - start)}
			next = end + set.index(stored[end:])
		case quoteEmpty && s.len == 0:
			spans[i] = emptyString
		default:
			spans[i].off += uint32(len(preamble))
		}
	}
	return m.finish(text), true
}

// setSpans counts from the first offset.
func setSpans(spans []span, offsets []uint32) (shortest, longest uint32) {
	first, start := offsets[0], offsets[0]
	shortest = 1
	for i, end := range offsets[1:][:len(spans)] {
		spans[i] = span{start - first, end - start}
		shortest, longest = min(shortest, end-start), max(longest, end-start)
		start = end
	}
	return shortest, longest
}

// hasEmpty reports whether an empty span is not a NULL's.
func hasEmpty(spans []span, nulls []bool) bool {
	if len(nulls) == 0 {
		return true
	}
	for i, s := range spans {
		if s.len == 0 && !nulls[i] {
			return true
		}
	}
	return false
}

// jsonStrings takes stored bytes that are valid UTF-8 as a whole. A cell of
// them is valid too unless it starts or ends inside a character.
func (m *cellMaker) jsonStrings(stored []byte) []byte {
	text, set := m.own.text, &special[JSONL]
	next, startsWell := set.index(stored), true
	for i, s := range m.own.spans {
		start, end := len(text), int(s.off+s.len)
		endsWell := end == len(stored) || utf8.RuneStart(stored[end])
		if next >= end && startsWell && endsWell {
			text = append(append(append(text, '"'), stored[s.off:end]...), '"')
		} else {
			text = appendJSONString(text, stored[s.off:end])
		}
		if next < end {
			next = end + set.index(stored[end:])
		}
		m.own.spans[i], startsWell = span{uint32(start), uint32(len(text) - start)}, endsWell
	}
	return m.finish(text)
}
