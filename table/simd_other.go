//go:build !amd64 || purego

package table

func (s *byteSet) index(text []byte) int { return s.indexPlain(text) }

func join(dst []byte, columns []joinColumn, first, end int) (row, size int) {
	return joinPlain(dst, columns, first, end)
}

// putFloats leaves every value to putFloat.
func putFloats([]byte, int, []float64, []span, Kind) int { return 0 }
