package view

import (
	"os"
	"sync"

	"github.com/klauspost/compress/s2"

	"hcfs/cache"
	"hcfs/source"
)

// A spill is a private temporary file for the pages of segments too long to
// decode again and again. It is a ring: new pages overwrite the oldest. If it
// cannot be written, reads are only slower.
type spill struct {
	capacity int64

	mu    sync.Mutex
	file  *os.File
	head  int64 // counts on past capacity; the place in the file is the remainder
	pages map[cache.Key]source.Range
	order []cache.Key
}

func (s *spill) put(key cache.Key, text []byte) {
	buf := cache.NewBuffer(s2.MaxEncodedLen(len(text)))
	defer buf.Release()
	packed := s2.Encode(buf.B[:cap(buf.B)], text)
	size := int64(len(packed))

	s.mu.Lock()
	defer s.mu.Unlock()
	if _, have := s.pages[key]; have {
		return
	}
	if s.file == nil {
		file, err := source.TempFile()
		if err != nil {
			return
		}
		s.file, s.pages = file, map[cache.Key]source.Range{}
	}
	if left := s.capacity - s.head%s.capacity; left < size {
		s.head += left
	}
	// Counting each page as a disk block at least bounds the map too.
	at := s.head
	s.head += max(size, 4096)
	for len(s.order) > 0 && s.pages[s.order[0]].Off < s.head-s.capacity {
		delete(s.pages, s.order[0])
		s.order = s.order[1:]
	}
	if _, err := s.file.WriteAt(packed, at%s.capacity); err == nil {
		s.pages[key], s.order = source.Range{Off: at, Len: size}, append(s.order, key)
	}
}

func (s *spill) has(key cache.Key) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.pages[key]
	return ok
}

// get returns a page for the caller to release, or nil.
func (s *spill) get(key cache.Key) *cache.Buffer {
	s.mu.Lock()
	r, ok := s.pages[key]
	packed := cache.NewBuffer(int(r.Len))
	defer packed.Release()
	if ok {
		_, err := s.file.ReadAt(packed.B[:r.Len], r.Off%s.capacity)
		ok = err == nil
	}
	s.mu.Unlock()
	if !ok {
		return nil
	}
	text := cache.NewBuffer(pageSize)
	plain, err := s2.Decode(text.B[:cap(text.B)], packed.B[:r.Len])
	if err != nil {
		return nil
	}
	text.B = plain
	return text
}
