//go:build !purego

package table

import "golang.org/x/sys/cpu"

// index is indexPlain, a vector at a time.
func (s *byteSet) index(text []byte) int {
	if len(text) < 16 || !cpu.X86.HasAVX2 {
		return s.indexPlain(text)
	}
	return indexAVX2(s, text)
}

// join is joinPlain with every copy rounded up to whole vectors. It trusts
// each span to lie within its text.
func join(dst []byte, columns []joinColumn, first, end int) (row, size int) {
	fast := cpu.X86.HasAVX2 && hasSlack(dst) && first < end
	for i := range columns {
		s := &columns[i]
		fast = fast && hasSlack(s.text) && hasSlack(s.after) && len(s.spans) >= end
	}
	if !fast {
		return joinPlain(dst, columns, first, end)
	}
	return joinAVX2(dst, columns, first, end)
}

func hasSlack(b []byte) bool { return cap(b)-len(b) >= slack }

// indexAVX2 needs at least 16 bytes.
//
//go:noescape
func indexAVX2(s *byteSet, text []byte) int

//go:noescape
func joinAVX2(dst []byte, columns []joinColumn, first, end int) (row, size int)
