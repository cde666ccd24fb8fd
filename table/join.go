package table

import "slices"

// slack is how far past its end a fast join may read any text, or write its output.
const slack = 64

// A joinColumn is one column of a join: its cells, and the literal after each.
type joinColumn struct {
	cells
	after []byte
}

// joinPlain writes the rows from first up to end, or as many as fit in dst. It
// returns the row at which it stopped and the bytes written. There is at least one column.
func joinPlain(dst []byte, columns []joinColumn, first, end int) (row, size int) {
	const word = 16
	for row = first; row < end; row++ {
		rest := dst[size:]
		for i := range columns {
			s := &columns[i]
			cell := s.spans[row]
			text, n := s.text[cell.off:], int(cell.len)
			switch {
			case n+len(s.after) > len(rest):
				return row, size
			case n <= word && len(text) >= word && len(rest) >= word:
				*(*[word]byte)(rest) = [word]byte(text)
			default:
				copy(rest, text[:n])
			}
			if len(s.after) == 1 {
				rest[n] = s.after[0]
			} else {
				copy(rest[n:], s.after)
			}
			rest = rest[n+len(s.after):]
		}
		size = len(dst) - len(rest)
	}
	return row, size
}

// rowSizes returns, in the memory of sizes, how much join writes for each row.
func rowSizes(sizes []int, columns []joinColumn, rows int) []int {
	sizes = slices.Grow(sizes[:0], rows)[:rows]
	clear(sizes)
	for _, c := range columns {
		for i, cell := range c.spans[:rows] {
			sizes[i] += int(cell.len) + len(c.after)
		}
	}
	return sizes
}
