package zipfile

import (
	"context"
	"hash/crc32"
	"sync"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
)

// reorder is how far out of order the reads of one pass may come, from the kernel or from several cores.
const reorder = 8 << 20

// A runningSum is the CRC-32 of the start of a member.
type runningSum struct {
	mu     sync.Mutex
	length int64
	crc    uint32
	failed bool
}

// goesOnAt reports whether a read at off continues a pass that has come further than a look at the head would.
func (s *runningSum) goesOnAt(off int64) bool {
	const head = 64 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	return off == s.length && off >= head
}

// A checkedFile is a large member. Its one checksum covers all of it, so that
// is checked by whoever reads it through. From a failure on, no read succeeds.
type checkedFile struct {
	source.File
	entry entry
	sum   *runningSum
}

func (f *checkedFile) Prefetch(ctx context.Context, ranges []source.Range) {
	source.Prefetch(ctx, f.File, ranges...)
}

func (f *checkedFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	file := f.File
	if f.sum.goesOnAt(off) {
		file = readAhead{file}
	}
	n, err := file.ReadAt(ctx, p, off)
	if err != nil && !format.IsEnd(err) {
		return n, err
	}
	if failure := f.add(ctx, p[:n], off); failure != nil {
		return 0, failure
	}
	return n, err
}

// add takes in the text at off, if that is where the sum has come to, or a little further.
func (f *checkedFile) add(ctx context.Context, text []byte, off int64) error {
	s := f.sum
	s.mu.Lock()
	defer s.mu.Unlock()
	end := off + int64(len(text))
	inPass := off <= s.length || off-s.length <= reorder
	if inPass && end > s.length && len(text) > 0 {
		if off > s.length {
			gap := cache.NewBuffer(int(off - s.length))
			defer gap.Release()
			skipped := gap.B[:off-s.length]
			if _, err := f.File.ReadAt(ctx, skipped, s.length); err != nil {
				return err
			}
			s.crc, s.length = crc32.Update(s.crc, crc32.IEEETable, skipped), off
		}
		s.crc, s.length = crc32.Update(s.crc, crc32.IEEETable, text[s.length-off:]), end
		s.failed = end == f.entry.Size && s.crc != f.entry.crc
	}
	if s.failed {
		return f.entry.wrongSum()
	}
	return nil
}
