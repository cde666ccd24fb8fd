// Package window is the history of a decoder whose matches reach back megabytes, as
// zstd's and LZMA's do, and the way to resume such a decoder in the middle of a frame.
//
// A seek point there needs the window, which is too large to store whole. But the text
// that follows refers to only a small part of it. So a Cursor decodes one window's length
// past the point, marks the bytes that were used, and stores just those.
package window

import (
	"hcfs/cache"
	"hcfs/codec/internal/blocks"
)

const (
	// MaxPiece is the most that a decoder adds to a Ring at once.
	MaxPiece = 129 << 10
	// Slack is how far past its text a decoder may read and write, to copy whole vectors.
	Slack = 64
	// MaxStored is the longest window that seek points are made for.
	MaxStored = 64 << 20
)

// A Ring holds the last Size bytes of a text, and some pieces more. A piece never
// wraps round: one that would is put at the start, and Wrap says where the text before it ends.
type Ring struct {
	Buf       []byte
	Pos, Wrap int
	Size      int // how far back a match may reach
	Held      int // how much of that there is so far

	Marks *Marks // not nil while the decoder has to mark what its matches read

	in       *blocks.Input
	budget   *cache.Cache
	buffer   *cache.Buffer
	reserved *cache.Reservation
}

// NewRing returns an empty Ring. A long window counts against the budget, if that is not nil.
func NewRing(in *blocks.Input, budget *cache.Cache) *Ring { return &Ring{in: in, budget: budget} }

// capacityFor leaves room for the piece that a caller holds, for a window's length
// of pieces after it, and for what is wasted at the wrap.
func capacityFor(size int) int { return size + 4*MaxPiece + Slack }

// Start begins a new text. Its memory is taken as it is needed.
func (r *Ring) Start(size int) {
	if r.reserved != nil || len(r.Buf) < capacityFor(min(size, blocks.LongWindow)) {
		r.Release()
	}
	r.Pos, r.Wrap, r.Size, r.Held = 0, 0, size, 0
}

// Forget puts the text so far out of the reach of matches, and leaves its pieces valid.
func (r *Ring) Forget() { r.Held = 0 }

// Room makes sure that a piece of n bytes fits at Pos.
func (r *Ring) Room(n int) error {
	r.reserved.Progress()
	switch full := capacityFor(r.Size); {
	case r.Pos+n+Slack <= len(r.Buf):
	case len(r.Buf) >= full:
		r.Pos, r.Wrap = 0, r.Pos
	default:
		// Many cursors are opened only for their first piece, and should not wait for a long window.
		return r.grow(min(full, max(capacityFor(blocks.LongWindow), 8*len(r.Buf))))
	}
	return nil
}

// grow leaves the old memory to the collector, since a caller may hold a piece of it.
func (r *Ring) grow(capacity int) (err error) {
	r.reserved.Release()
	r.reserved, err = r.in.ReserveWindow(r.budget, int64(capacity-capacityFor(0)))
	if err != nil {
		return err
	}
	text := r.Buf[:r.Pos]
	r.buffer = cache.NewBuffer(capacity)
	r.Buf = r.buffer.B[:capacity]
	copy(r.Buf, text)
	return nil
}

// Take returns the n bytes that have been written at Pos, and moves past them.
func (r *Ring) Take(n int) []byte {
	r.Pos += n
	r.Held = min(r.Held+n, r.Size)
	return r.Buf[r.Pos-n : r.Pos]
}

// Index returns the place in Buf of an offset from its start. A negative one lies before the wrap.
func (r *Ring) Index(off int) int {
	if off < 0 {
		return off + r.Wrap
	}
	return off
}

// Repeat writes at to the n bytes that start distance before it. They may run on into what it writes.
func (r *Ring) Repeat(to, distance, n int) {
	from := to - distance
	if from < 0 {
		older := copy(r.Buf[to:to+n], r.Buf[r.Wrap+from:r.Wrap])
		from, to, n = 0, to+older, n-older
	}
	for end := to + n; to < end; {
		to += copy(r.Buf[to:end], r.Buf[from:to])
	}
}

// Release gives the memory back.
func (r *Ring) Release() {
	if r.buffer != nil {
		r.buffer.Release()
	}
	r.reserved.Release()
	r.Buf, r.buffer, r.reserved = nil, nil, nil
}
