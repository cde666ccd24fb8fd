package cache

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// Pooled capacities lie in this range, four to each doubling.
const (
	minPooled = 1 << 9
	maxPooled = 1 << 24
)

var pools [4 * 25]sync.Pool

// classOf returns the pool and the capacity for n bytes.
func classOf(n int) (class, capacity int) {
	last := max(n, minPooled) - 1
	shift := bits.Len(uint(last)) - 3
	return 4*shift + last>>shift, (last>>shift + 1) << shift
}

// A Buffer is a counted, reusable byte slice. Touching fresh memory costs
// more than most decoding does, so hot paths take their bytes from here. One
// that is never released is simply collected.
type Buffer struct {
	B    []byte
	refs atomic.Int32
}

// NewBuffer returns an empty Buffer with room for n bytes, held once. Its
// memory is not zeroed.
func NewBuffer(n int) *Buffer {
	var b *Buffer
	class, capacity := classOf(n)
	if n <= maxPooled {
		b, _ = pools[class].Get().(*Buffer)
	} else {
		capacity = n
	}
	if b == nil {
		b = &Buffer{B: Allocate(capacity)}
	}
	b.refs.Store(1)
	return b
}

// Retain adds a holder.
func (b *Buffer) Retain() *Buffer {
	b.refs.Add(1)
	return b
}

// Release ends one holder's use of B.
func (b *Buffer) Release() {
	if b.refs.Add(-1) != 0 {
		return
	}
	if class, capacity := classOf(cap(b.B)); capacity == cap(b.B) && capacity <= maxPooled {
		b.B = b.B[:0]
		pools[class].Put(b)
	}
}

// Size is the memory that b takes.
func (b *Buffer) Size() int { return cap(b.B) }
