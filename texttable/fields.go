package texttable

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// A fieldParser reads rows whose fields lie between separators.
type fieldParser struct {
	*builder
	csvSplitter
	positions []int // of each of the batch's columns in a row, or -1
	needed    int   // the fields up to the last of those
	width     int
	special   byte // a row that has this byte is not cut at every separator
	isLine    bool // and not a SequenceFile's value
	bounds    []int

	isName map[string]bool // the header's names
}

func newFieldParser(b *builder, fields []int, isLine bool) *fieldParser {
	l := b.layout
	p := &fieldParser{builder: b, csvSplitter: newCSVSplitter(l), width: cmp.Or(l.width, len(l.Fields)), special: l.Escape, isLine: isLine}
	for _, field := range fields {
		p.positions = append(p.positions, l.position(field))
		p.needed = max(p.needed, l.position(field)+1)
	}
	if l.Kind == CSV && l.quoting.style != noQuotes {
		p.special = p.quote
	}
	if len(l.header) > 1 && slices.Max(l.header) != "" {
		p.isName = make(map[string]bool, len(l.header))
		for _, name := range l.header {
			p.isName[name] = true
		}
	}
	return p
}

func (p *fieldParser) parse(text []byte, lineEnd int) (end int, err error) {
	line, l := text[:lineEnd], p.layout
	if p.isLine {
		line = trimCR(line)
	}
	switch {
	case l.Kind == CSV && l.AsHive:
		p.splitOpenCSV(line, cmp.Or(l.Escape, '\\'))
		return lineEnd, p.addFields()
	case p.special != 0 && bytes.IndexByte(line, p.special) >= 0, l.spaced && !isBlank(line, p.separator):
		return p.parseSpecial(text, lineEnd, line)
	}
	var count int
	p.bounds, count = findBounds(p.bounds, line, p.separator, p.needed)
	if count != p.width && !l.AsHive || len(line) == 0 && l.Kind == CSV {
		if isBlank(line, p.separator) {
			return lineEnd, nil
		}
		return 0, p.wrongWidth(count)
	}
	if p.isName != nil && p.startsLikeHeader(line) {
		return p.parseSpecial(text, lineEnd, line)
	}
	bounds := p.bounds
	for i, at := range p.positions {
		if at < 0 || at >= count {
			p.addNull(i)
		} else if err := p.addText(i, line[bounds[at]+1:bounds[at+1]]); err != nil {
			return 0, err
		}
	}
	p.batch.Rows++
	return lineEnd, nil
}

func trimCR(line []byte) []byte {
	if n := len(line); n > 0 && line[n-1] == '\r' {
		return line[:n-1]
	}
	return line
}

// isBlank allows the Ctrl-Z with which DOS programs end a file.
func isBlank(line []byte, separator byte) bool {
	return len(bytes.Trim(line, " \t\r\x1a")) == 0 && bytes.IndexByte(line, separator) < 0
}

func (p *fieldParser) wrongWidth(count int) error {
	return fmt.Errorf("%d fields between %q, where the first row has %d", count, p.separator, p.width)
}

// findBounds returns -1 and then the ends of at least the first needed fields, and the number of all fields.
// It takes 64 bytes at a time, since the end of each loop over separators is a branch that no processor predicts.
func findBounds(bounds []int, line []byte, separator byte, needed int) (_ []int, count int) {
	bounds = append(bounds[:0], -1)
	for i := 0; i < len(line); i += 64 {
		if len(bounds) > needed {
			return bounds, len(bounds) + bytes.Count(line[i:], []byte{separator})
		}
		for hits := findAll(line[i:], separator); hits != 0; hits &= hits - 1 {
			bounds = append(bounds, i+bits.TrailingZeros64(hits))
		}
	}
	return append(bounds, len(line)), len(bounds)
}

// findAll returns a bit for each of the first 64 bytes of text that is b.
func findAll(text []byte, b byte) uint64 {
	var block *[64]byte
	if cap(text) >= len(block) {
		block = (*[64]byte)(text[:len(block)])
	} else {
		var padded [64]byte
		copy(padded[:], text)
		block = &padded
	}
	pattern := 0x0101010101010101 * uint64(b)
	hits := equalBytes(block[0:], pattern) | equalBytes(block[8:], pattern)<<8 |
		equalBytes(block[16:], pattern)<<16 | equalBytes(block[24:], pattern)<<24 |
		equalBytes(block[32:], pattern)<<32 | equalBytes(block[40:], pattern)<<40 |
		equalBytes(block[48:], pattern)<<48 | equalBytes(block[56:], pattern)<<56
	return hits & (1<<uint(len(text)) - 1)
}

// equalBytes returns a bit for each of the first 8 bytes of text that equals that of pattern.
func equalBytes(text []byte, pattern uint64) uint64 {
	const low7, gather = 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	x := binary.LittleEndian.Uint64(text) ^ pattern
	highBitOfZeros := ^((x&low7 + low7) | x | low7)
	return highBitOfZeros * gather >> 56
}

// parseSpecial reads a row that has quotes or escapes, or may be a header.
func (p *fieldParser) parseSpecial(text []byte, lineEnd int, line []byte) (end int, err error) {
	end = lineEnd
	if p.layout.Kind == CSV {
		end, err = p.split(text, p.width)
	} else {
		p.fields = p.fields[:0]
		for more := true; more; {
			var f field
			f.text, line, more = cutEscaped(line, p.separator, p.layout.Escape)
			p.fields = append(p.fields, f)
		}
	}
	switch {
	case err != nil:
		return 0, err
	case len(p.fields) != p.width && !p.layout.AsHive:
		return 0, p.wrongWidth(len(p.fields))
	case !p.hasHeaderNames():
		return end, p.addFields()
	case !slices.Equal(namesOf(p.fields), p.layout.header):
		return 0, errors.New("the header comes again, with its columns in another order")
	}
	return end, nil // files that were joined repeat their header
}

// hasHeaderNames reports whether the fields are the header's names, in any order.
func (p *fieldParser) hasHeaderNames() bool {
	if p.isName == nil || slices.ContainsFunc(p.fields, func(f field) bool { return !p.isName[string(f.name())] }) {
		return false
	}
	return slices.Equal(slices.Sorted(slices.Values(namesOf(p.fields))), slices.Sorted(slices.Values(p.layout.header)))
}

func (p *fieldParser) startsLikeHeader(line []byte) bool {
	first := line[:bytes.IndexByte(line, p.separator)]
	return p.isName[string(field{text: first}.name())]
}

func (p *fieldParser) addFields() (err error) {
	for i, at := range p.positions {
		switch {
		case at < 0 || at >= len(p.fields):
			p.addNull(i)
		case p.fields[at].quoted:
			err = p.addQuoted(i, p.fields[at].text)
		default:
			err = p.addText(i, p.fields[at].text)
		}
		if err != nil {
			return err
		}
	}
	p.batch.Rows++
	return nil
}

// cutEscaped is bytes.Cut at the first delimiter that does not follow an escape.
func cutEscaped(text []byte, delimiter, escape byte) (before, after []byte, found bool) {
	for i := 0; i < len(text); i++ {
		if text[i] == delimiter {
			return text[:i], text[i+1:], true
		}
		if text[i] == escape && escape != 0 {
			i++
		}
	}
	return text, nil, false
}
