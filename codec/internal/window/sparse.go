package window

import (
	"encoding/binary"
	"math/bits"

	"hcfs/codec/internal/blocks"
)

// A stored window is these unsigned varints, and then the bytes of its runs end to end:
//
//	the window's length | the number of runs | the gap before each run | the length of each run
//
// Like numbers lie together so that they compress well. The gaps read as zeros.

// Marks are the bytes before a seek point that later matches read.
type Marks struct {
	Ahead int // the text from the point to the piece being decoded

	bits []uint64 // one for each byte of the window, oldest first
	held int
}

func newMarks(held int) *Marks { return &Marks{bits: make([]uint64, held/64+2), held: held} }

// Add marks n bytes. from counts from the point, so only those at a negative offset matter.
func (m *Marks) Add(from, n int) {
	at, end := uint(max(m.held+from, 0)), uint(max(m.held+min(from+n, 0), 0))
	for at < end {
		count := min(end-at, 64-at%64)
		m.bits[at/64] |= ^uint64(0) >> (64 - count) << (at % 64)
		at += count
	}
}

// next returns the first byte from at on that is marked, or that is not. It returns held if there is none.
func (m *Marks) next(at int, marked bool) int {
	var flip uint64
	if !marked {
		flip = ^flip
	}
	for ; at < m.held; at = at&^63 + 64 {
		if rest := (m.bits[at/64] ^ flip) >> (at % 64); rest != 0 {
			return min(at+bits.TrailingZeros64(rest), m.held)
		}
	}
	return m.held
}

// appendWindow appends the stored form of the marked bytes of text.
func (m *Marks) appendWindow(dst, text []byte) []byte {
	const bridged = 8 // a shorter gap costs less to store than to describe
	var gaps, lengths []byte
	kept, runs := text[:0], 0
	for end, start := 0, m.next(0, true); start < m.held; runs++ {
		gaps = binary.AppendUvarint(gaps, uint64(start-end))
		next := start
		for end = start; next < m.held && next-end < bridged; next = m.next(end, true) {
			end = m.next(next, false)
		}
		lengths = binary.AppendUvarint(lengths, uint64(end-start))
		kept, start = append(kept, text[start:end]...), next
	}
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(m.held)), uint64(runs))
	return append(append(append(dst, gaps...), lengths...), kept...)
}

// Restore is Start with the stored window that ends f. srcOff is for the error if any of f is malformed.
func (r *Ring) Restore(size int, f *Fields, srcOff int64) error {
	held := f.Number(min(size, MaxStored))
	runs := f.Number(min(held, len(f.Rest)))
	gaps := *f
	f.skipNumbers(runs)
	lengths := *f
	f.skipNumbers(runs)
	if f.malformed || size > MaxStored {
		return blocks.BadState(srcOff)
	}
	r.Start(size)
	if len(r.Buf) < capacityFor(size) {
		if err := r.grow(capacityFor(size)); err != nil {
			return err
		}
	}
	// A forged point could refer to a gap, which must not show what the memory held before.
	text := r.Take(held)
	clear(text)
	for range runs {
		text = text[gaps.Number(len(text)):]
		text = text[copy(text, f.Bytes(lengths.Number(len(text)))):]
	}
	if gaps.malformed || lengths.malformed || f.malformed || len(f.Rest) > 0 {
		return blocks.BadState(srcOff)
	}
	return nil
}

// Fields reads a State. From the first field that is malformed on, it gives zeros.
type Fields struct {
	Rest      []byte
	malformed bool
}

// Fail notes that a field is malformed.
func (f *Fields) Fail() { f.Rest, f.malformed = nil, true }

// Number reads an unsigned varint, which may be no more than most.
func (f *Fields) Number(most int) int {
	n, width := binary.Uvarint(f.Rest)
	if width <= 0 || n > uint64(most) {
		f.Fail()
		return 0
	}
	f.Rest = f.Rest[width:]
	return int(n)
}

func (f *Fields) skipNumbers(count int) {
	for range count {
		f.Number(MaxStored)
	}
}

// Bytes reads n bytes.
func (f *Fields) Bytes(n int) []byte {
	if n > len(f.Rest) {
		f.Fail()
		return nil
	}
	field := f.Rest[:n]
	f.Rest = f.Rest[n:]
	return field
}

// Sized reads what AppendSized wrote.
func (f *Fields) Sized() []byte { return f.Bytes(f.Number(len(f.Rest))) }

// AppendNumbers appends fields for Fields.Number.
func AppendNumbers(dst []byte, numbers ...int) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

// AppendSized appends a field after its length.
func AppendSized(dst, field []byte) []byte { return append(AppendNumbers(dst, len(field)), field...) }
