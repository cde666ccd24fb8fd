package view

import (
	"bytes"

	"hcfs/cache"
)

// MaxSlices is the most slices that a Text has, and that Stream writes at once.
// They go to writev, which takes 1,024.
const MaxSlices = 256

// Text is some bytes of a view, lent from the cache until Release.
type Text struct {
	Slices [][]byte // at most MaxSlices
	Len    int
	held   []*cache.Buffer
}

// Lend wraps a buffer as a Text, which takes over the caller's hold.
func Lend(b *cache.Buffer) (t Text) {
	t.add(b, b.B)
	return t
}

// add appends a slice of owner, and takes over the caller's hold on it. The last
// slice that there is room for is a buffer of t's own, which gathers all the rest.
func (t *Text) add(owner *cache.Buffer, slice []byte) {
	const last = MaxSlices - 1
	t.Len += len(slice)
	if len(t.Slices) < last {
		t.Slices, t.held = append(t.Slices, slice), append(t.held, owner)
		return
	}
	if len(t.Slices) == last {
		t.Slices, t.held = append(t.Slices, nil), append(t.held, cache.NewBuffer(pageSize))
	}
	gathered := t.held[last]
	gathered.B = append(gathered.B, slice...)
	t.Slices[last] = gathered.B
	owner.Release()
}

// Bytes returns the text in one slice, which is a copy only if it has to be.
func (t *Text) Bytes() []byte {
	if len(t.Slices) == 1 {
		return t.Slices[0]
	}
	return bytes.Join(t.Slices, nil)
}

// Release gives the bytes back, and leaves t empty.
func (t *Text) Release() {
	release(t.held)
	t.Slices, t.held, t.Len = t.Slices[:0], t.held[:0], 0
}

func release(pages []*cache.Buffer) {
	for _, b := range pages {
		if b != nil {
			b.Release()
		}
	}
}

// newline returns the page that ends a part whose last line has no end.
func newline() *cache.Buffer {
	b := cache.NewBuffer(1)
	b.B = append(b.B, '\n')
	return b
}
