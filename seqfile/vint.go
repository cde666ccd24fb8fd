package seqfile

import (
	"hcfs/format/container"
	"hcfs/source"
)

// A vint's first byte is its value, from -112 up. Below that it counts the
// bytes that follow, and from -121 down it also says that they are complemented.
const (
	leastInline   = -112
	leastPositive = -120
)

func vintSize(first byte) int {
	switch b := int(int8(first)); {
	case b >= leastInline:
		return 1
	case b >= leastPositive:
		return 1 + leastInline - b
	default:
		return 1 + leastPositive - b
	}
}

// vint decodes the front of b. The size is 0 if b ends too soon.
func vint(b []byte) (v int64, size int) {
	if len(b) == 0 {
		return 0, 0
	}
	first := int8(b[0])
	if first >= leastInline {
		return int64(first), 1
	}
	size = vintSize(b[0])
	if size > len(b) {
		return 0, 0
	}
	for _, c := range b[1:size] {
		v = v<<8 | int64(c)
	}
	if first < leastPositive {
		v = ^v
	}
	return v, size
}

// Vint decodes one of Hadoop's variable-length integers from the front of b. The size is 0 if b ends too soon.
func Vint(b []byte) (v int64, size int) { return vint(b) }

// cutString cuts a vint length and that many bytes from the front of b.
func cutString(b []byte) (s, rest []byte, ok bool) {
	n, size := vint(b)
	if size == 0 || uint64(n) > uint64(len(b)-size) {
		return nil, nil, false
	}
	return b[size:][:n], b[size:][n:], true
}

func readVint(w *source.Window, what string) (int64, error) {
	data, err := w.Peek(1)
	if err == nil {
		data, err = w.Take(vintSize(data[0]))
	}
	v, _ := vint(data)
	return v, container.Cut(w, err, what)
}
