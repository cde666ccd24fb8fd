package index

import (
	"io"
	"os"
	"runtime"
	"sync"

	"hcfs/source"
)

const (
	spoolBlock  = 32 << 10
	spoolMemory = 32 << 20 // for the blocks of one SpoolFile that the disk has refused
)

// A SpoolFile is one temporary file for any number of Spools, so that they take
// one descriptor between them. The zero SpoolFile is ready.
type SpoolFile struct {
	mu       sync.Mutex
	file     *os.File
	size     int64
	free     []int64 // offsets of blocks that no Spool uses
	inMemory int64   // bytes that could not be written
}

// A block is spoolBlock bytes of a Spool.
type block struct {
	off  int64  // in the file
	data []byte // instead, if the file did not take it
}

// A Spool holds the states of indexes being built, which for a long view are too
// many for memory. It gives its space back when it is collected. The zero Spool
// is ready, and has a file to itself.
type Spool struct {
	mu     sync.RWMutex
	shared *SpoolFile
	blocks *[]block // allocated apart, because the cleanup outlives the Spool
	tail   []byte   // what follows the blocks
	size   int64
	full   bool
}

// NewSpool returns an empty Spool that writes to f.
func (f *SpoolFile) NewSpool() *Spool { return &Spool{shared: f} }

// Size is the number of bytes appended.
func (s *Spool) Size() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.size
}

// Full reports that the disk takes no more and that the memory which stands in
// for it is used up. Append loses nothing even then, so the caller has to stop.
func (s *Spool) Full() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.full
}

// Append adds p at the end.
func (s *Spool) Append(p []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size += int64(len(p))
	for len(p) > 0 {
		n := min(len(p), spoolBlock-len(s.tail))
		s.tail, p = append(s.tail, p[:n]...), p[n:]
		if len(s.tail) == spoolBlock {
			s.storeTail()
		}
	}
}

func (s *Spool) storeTail() {
	if s.shared == nil {
		s.shared = new(SpoolFile)
	}
	if s.blocks == nil {
		s.blocks = new([]block)
		runtime.AddCleanup(s, s.shared.release, s.blocks)
	}
	b, full := s.shared.store(s.tail)
	*s.blocks = append(*s.blocks, b)
	s.tail, s.full = nil, s.full || full
}

func (s *Spool) ReadAt(p []byte, off int64) (n int, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for n < len(p) && off < s.size {
		b := block{data: s.tail}
		if off < s.size-int64(len(s.tail)) {
			b = (*s.blocks)[off/spoolBlock]
		}
		within := off % spoolBlock
		piece := p[n:][:min(int64(len(p)-n), spoolBlock-within, s.size-off)]
		if b.data != nil {
			copy(piece, b.data[within:])
		} else if _, err := s.shared.file.ReadAt(piece, b.off+within); err != nil {
			return n, err
		}
		n, off = n+len(piece), off+int64(len(piece))
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// store writes a block, or else keeps data, and reports whether too much is kept.
func (f *SpoolFile) store(data []byte) (b block, full bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		f.file, _ = source.TempFile() // a nil file refuses the write
	}
	if len(f.free) == 0 {
		f.free = append(f.free, f.size)
		f.size += spoolBlock
	}
	last := len(f.free) - 1
	if _, err := f.file.WriteAt(data, f.free[last]); err != nil {
		f.inMemory += spoolBlock
		return block{data: data}, f.inMemory >= spoolMemory
	}
	b.off, f.free = f.free[last], f.free[:last]
	return b, false
}

func (f *SpoolFile) release(blocks *[]block) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, b := range *blocks {
		if b.data != nil {
			f.inMemory -= spoolBlock
		} else {
			f.free = append(f.free, b.off)
		}
	}
	if int64(len(f.free))*spoolBlock == f.size {
		f.file.Close() // which frees its disk space
		f.file, f.size, f.free = nil, 0, nil
	}
}
