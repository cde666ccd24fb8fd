package table

import "slices"

// nested renders lists, maps and structs a column at a time: first the cells of
// their children, as JSON, and then those joined with the punctuation between them.
func (m *cellMaker) nested(t *Type, c *Column) ([]byte, bool) {
	spans := m.own.spans
	allNull := len(c.Nulls) > 0 && !slices.Contains(c.Nulls[:len(spans)], false)
	if m.format == excel || allNull || len(t.Fields) == 0 || len(c.Children) < len(t.Fields) {
		return nil, false
	}
	slots := len(spans)
	if t.Kind != Struct {
		offsets := c.Offsets[:len(spans)+1]
		slots = int(offsets[len(spans)])
		if offsets[0] != 0 || slots == 0 || slots > m.budget || !slices.IsSorted(offsets) {
			return nil, false
		}
	}
	size, ok := m.renderChildren(t, c, slots)
	if !ok {
		return nil, false
	}
	json := &m.gathered
	json.Nulls, json.Offsets = c.Nulls, append(json.Offsets[:0], uint32(len(preamble)))
	json.Bytes = slices.Grow(append(json.Bytes[:0], preamble...), size+2*len(spans)+2*slack)
	if t.Kind == Struct {
		m.joinStructs(t, json, size)
	} else {
		m.joinItems(t, json, c.Offsets[:len(spans)+1])
	}
	if m.format != JSONL {
		return m.strings(json)
	}
	for i := range spans {
		spans[i] = span{json.Offsets[i], json.Offsets[i+1] - json.Offsets[i]}
	}
	return json.Bytes, true
}

// renderChildren sets m.parts, and returns the size of their text for all slots.
func (m *cellMaker) renderChildren(t *Type, c *Column, slots int) (size int, ok bool) {
	if t.Kind == Map && (t.Fields[0].Type.Kind != String || len(c.Children[0].Nulls) > 0) {
		return 0, false // other keys have to be quoted
	}
	count := len(t.Fields)
	m.children, m.parts = slices.Grow(m.children[:0], count)[:count], slices.Grow(m.parts[:0], count)[:count]
	m.punctuation = m.punctuation[:0]
	for i, f := range t.Fields {
		child, start := &m.children[i], len(m.punctuation)
		child.format, child.null, child.budget = JSONL, jsonNull, m.budget
		m.parts[i].cells, ok = child.renderAll(f.Type, &c.Children[i], slots)
		if !ok {
			return 0, false
		}
		m.punctuation = slices.Grow(appendAfter(m.punctuation, t, i), slack)
		m.parts[i].after = m.punctuation[start:]
		size += slots * len(m.parts[i].after)
		for _, s := range m.parts[i].spans {
			size += int(s.len)
		}
		if size > 4*m.budget {
			return 0, false
		}
	}
	return size, true
}

// appendAfter appends what follows a child's cell. The last of a struct opens the next struct too.
func appendAfter(dst []byte, t *Type, child int) []byte {
	last := child == len(t.Fields)-1
	switch {
	case t.Kind == Struct && last:
		return appendName(append(dst, "}{"...), t.Fields[0].Name)
	case t.Kind == Struct:
		return appendName(append(dst, ','), t.Fields[child+1].Name)
	case last:
		return append(dst, ',')
	}
	return append(dst, ':')
}

func appendName(dst []byte, name string) []byte {
	return append(appendJSONString(dst, []byte(name)), ':')
}

func (m *cellMaker) joinStructs(t *Type, json *Column, size int) {
	rows := len(m.own.spans)
	m.sizes = rowSizes(m.sizes, m.parts, rows)
	for i, size := range m.sizes {
		json.Offsets = append(json.Offsets, json.Offsets[i]+uint32(size))
	}
	text := slices.Grow(appendName(append(json.Bytes, '{'), t.Fields[0].Name), size+slack)
	join(text[len(text):][:size], m.parts, 0, rows)
	json.Bytes = text[:json.Offsets[rows]]
}

func (m *cellMaker) joinItems(t *Type, json *Column, offsets []uint32) {
	opening, closing := byte('['), byte(']')
	if t.Kind == Map {
		opening, closing = '{', '}'
	}
	text, end := json.Bytes[:cap(json.Bytes)-slack], len(json.Bytes)
	for i, stop := range offsets[1:] {
		text[end] = opening
		size := 1 // the closing bracket takes the place of the last comma
		if offsets[i] < stop {
			_, size = join(text[end+1:], m.parts, int(offsets[i]), int(stop))
		}
		end += 1 + size
		text[end-1] = closing
		json.Offsets = append(json.Offsets, uint32(end))
	}
	json.Bytes = text[:end]
}
