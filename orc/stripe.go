package orc

import (
	"bytes"
	"sort"
	"unsafe"

	"hcfs/format"
)

// The kinds of stream that are read.
const (
	streamPresent    = 0
	streamData       = 1
	streamLength     = 2
	streamDictionary = 3
	streamSecondary  = 5
	streamRowIndex   = 6
)

// A stripeInfo is what the file's footer says of a stripe.
type stripeInfo struct {
	streams, footer  span
	hasIndex         bool
	firstRow, endRow int64
}

// stripeAt returns the number of the stripe that holds a row.
func (f *file) stripeAt(row int64) int {
	return sort.Search(len(f.stripes), func(i int) bool { return f.stripes[i].endRow > row })
}

// groupRows is the length of a stripe's row groups. Without an index it is all one group.
func (f *file) groupRows(s *stripeInfo) int64 {
	if s.hasIndex && f.stride > 0 {
		return f.stride
	}
	return s.endRow - s.firstRow
}

// groupAt returns the number, within its stripe, and the rows of the group that holds a row.
func (f *file) groupAt(s *stripeInfo, row int64) (group int, first, end int64) {
	rows := f.groupRows(s)
	n := (row - s.firstRow) / rows
	first = s.firstRow + n*rows
	return int(n), first, min(first+rows, s.endRow)
}

// A stripe is a parsed stripe footer.
type stripe struct {
	*stripeInfo
	layouts []layout // by column number
	zone    string
}

// A layout is how one column is stored in one stripe. A missing stream is an empty one.
type layout struct {
	streams        [streamRowIndex + 1]span
	dictionary     bool
	ints           coding
	dictionarySize int64
}

func (s *stripe) Size() int { return len(s.layouts)*int(unsafe.Sizeof(layout{})) + len(s.zone) }

func (r *reader) stripe(info *stripeInfo) (*stripe, error) {
	return load(r, info.footer.off, keyStripe, func() (*stripe, error) {
		footer, err := r.section(info.footer)
		if err != nil {
			return nil, err
		}
		defer footer.Release()
		return parseStripe(info, footer.B, len(r.nodes))
	})
}

func parseStripe(info *stripeInfo, footer []byte, columns int) (*stripe, error) {
	s := &stripe{stripeInfo: info, layouts: make([]layout, columns)}
	off, encodings := info.streams.off, 0
	m := message{rest: footer}
	for m.next() {
		var v [3]uint64
		switch m.num {
		case 1:
			m.numbers(v[:])
			kind, column, length := v[0], v[1], v[2]
			if length > uint64(info.streams.end-off) {
				return nil, format.Corruptf(info.footer.off, "an ORC stream runs past its stripe")
			}
			if kind <= streamRowIndex && column < uint64(columns) {
				s.layouts[column].streams[kind] = span{off, off + int64(length)}
			}
			off += int64(length)
		case 2:
			const dictionaryBit, v2Bit = 1, 2
			m.numbers(v[:])
			if v[0] > dictionaryBit|v2Bit {
				return nil, format.Unsupportedf(info.footer.off, "ORC column encoding number %d", v[0])
			}
			if encodings < columns {
				l := &s.layouts[encodings]
				l.dictionary, l.ints, l.dictionarySize = v[0]&dictionaryBit != 0, codingV1, int64(uint32(v[1]))
				if v[0]&v2Bit != 0 {
					l.ints = codingV2
				}
			}
			encodings++
		case 3:
			s.zone = string(m.bytes)
		}
	}
	if m.bad || encodings < columns {
		return nil, format.Corruptf(info.footer.off, "malformed ORC stripe footer")
	}
	return s, nil
}

// A messageList is a row index or the stripes' statistics, cut into its entries.
type messageList struct {
	entries [][]byte
	size    int
}

func (l *messageList) Size() int { return l.size }

// entries returns the n entries of such a list. The rows can be read without
// it, so one that is missing, damaged or of another length is just nil.
func (r *reader) entries(at span, n int) ([][]byte, error) {
	if at.size() == 0 {
		return nil, nil
	}
	list, err := load(r, at.off, keyMessages, func() (*messageList, error) {
		plain, err := r.section(at)
		if format.IsDamage(err) {
			return &messageList{}, nil
		} else if err != nil {
			return nil, err
		}
		defer plain.Release()
		_, enough := lookup(plain.B, 1, n-1)
		if _, more := lookup(plain.B, 1, n); more || !enough {
			return &messageList{}, nil
		}
		return &messageList{repeated(bytes.Clone(plain.B), 1), len(plain.B) + n*int(unsafe.Sizeof(plain.B))}, nil
	})
	if err != nil {
		return nil, err
	}
	return list.entries, nil
}

// indexEntry returns a column's entry for a row group, or nil.
func (r *reader) indexEntry(s *stripe, column, group int) ([]byte, error) {
	last, _, _ := r.groupAt(s.stripeInfo, s.endRow-1)
	entries, err := r.entries(s.layouts[column].streams[streamRowIndex], last+1)
	if group >= len(entries) {
		return nil, err
	}
	return entries[group], nil
}
