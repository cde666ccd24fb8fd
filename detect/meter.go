package detect

import (
	"context"
	"math/bits"
	"sync/atomic"

	"hcfs/source"
)

// A meter notes which parts of a file have been read, as a measure of progress
// that needs no knowledge of the format.
type meter struct {
	source.File
	size int64
	step int64 // bytes for each bit of seen
	seen [16]atomic.Uint64
}

// newMeter also returns the File to read through, which is a Prefetcher only if f is one.
func newMeter(f source.File, size int64) (*meter, source.File) {
	m := &meter{File: f, size: size}
	m.step = max(size/int64(64*len(m.seen))+1, 4096)
	if p, ok := f.(source.Prefetcher); ok {
		return m, struct {
			*meter
			source.Prefetcher
		}{m, p}
	}
	return m, m
}

func (m *meter) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := m.File.ReadAt(ctx, p, off)
	for i := (off + m.step - 1) / m.step; i*m.step < min(off+int64(n), m.size); i++ {
		m.seen[i/64].Or(1 << (i % 64))
	}
	return n, err
}

func (m *meter) progress() float64 {
	seen := 0
	for i := range m.seen {
		seen += bits.OnesCount64(m.seen[i].Load())
	}
	return min(float64(seen)*float64(m.step)/float64(max(m.size, 1)), 1)
}
