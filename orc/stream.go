package orc

import (
	"encoding/binary"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
)

// A stream reads the plain bytes of one stream, a chunk at a time. Its first
// error sticks in err, and reads give zeros from then on.
type stream struct {
	buf []byte // the rest of the chunk
	err error

	r       *reader
	span    span
	private bool // no other cursor will want its chunks

	chunk   *cache.Buffer
	data    []byte // all of the chunk
	chunkAt int64
	nextAt  int64
	joined  []byte // bytes taken across chunks

	// Bytes up to fetched have been announced to a remote source, which is
	// asked for ahead more at a time. With ahead at 0, nothing is announced.
	fetched, ahead, maxAhead int64
}

func (s *stream) open(r *reader, at span) {
	release(s.chunk)
	*s = stream{r: r, span: at, nextAt: at.off, joined: s.joined}
}

func (s *stream) close() { s.open(nil, span{}) }

func (s *stream) fail(cause string, args ...any) {
	if s.err == nil {
		s.err = format.Corruptf(max(s.chunkAt, s.span.off), cause, args...)
	}
	s.buf = nil
}

// advance moves to the next chunk that has bytes.
func (s *stream) advance() bool {
	s.buf = nil
	for s.err == nil && len(s.buf) == 0 {
		if s.nextAt >= s.span.end {
			s.fail("an ORC stream ends before its rows do")
			break
		}
		if s.ahead > 0 && s.fetched < s.span.end && s.fetched-s.nextAt < s.ahead/2 {
			s.ahead = min(2*s.ahead, s.maxAhead)
			source.Prefetch(s.r.ctx, s.r.src, s.announce(max(s.fetched, s.nextAt)))
		}
		release(s.chunk)
		s.chunk, s.data = nil, nil
		if s.chunk, s.err = s.fetch(span{s.nextAt, s.span.end}); s.err != nil {
			break
		}
		data, stored := s.r.unwrap(s.chunk)
		s.buf, s.data, s.chunkAt, s.nextAt = data, data, s.nextAt, s.nextAt+stored
	}
	return s.err == nil
}

func (s *stream) fetch(rest span) (*cache.Buffer, error) {
	if s.private || s.r.tiny() {
		return s.r.chunk(rest)
	}
	return s.r.cache.Chunk(s.r.ctx, s.r.key(rest.off, keyChunk), func() (*cache.Buffer, error) {
		return s.r.chunk(rest)
	})
}

// announce returns the next range to prefetch.
func (s *stream) announce(from int64) source.Range {
	s.fetched = min(from+s.ahead, s.span.end)
	return source.Range{Off: from, Len: s.fetched - from}
}

// tell returns the next byte's chunk, counted from the stream's start, and its offset in it.
func (s *stream) tell() (chunk, inner int64) {
	if len(s.buf) == 0 {
		return s.nextAt - s.span.off, 0
	}
	return s.chunkAt - s.span.off, int64(len(s.data) - len(s.buf))
}

func (s *stream) seek(chunk, inner int64) {
	switch {
	case chunk > s.span.size():
		s.fail("a position lies outside its ORC stream")
	case s.data != nil && s.chunkAt == s.span.off+chunk:
		s.buf = s.data
	default:
		s.buf, s.data, s.nextAt = nil, nil, s.span.off+chunk
	}
	for inner > int64(len(s.buf)) {
		inner -= int64(len(s.buf))
		if !s.advance() {
			return
		}
	}
	s.buf = s.buf[inner:]
}

// preload fetches a chunk that seek is about to be given. A failure is left for
// the read that needs those bytes, since rows before it may be good.
func (s *stream) preload(chunk int64) {
	if chunk < 0 || chunk >= s.span.size() {
		return
	}
	s.seek(chunk, 0)
	if len(s.buf) == 0 && !s.advance() {
		s.err = nil
	}
}

func (s *stream) byte() byte {
	if len(s.buf) == 0 && !s.advance() {
		return 0
	}
	b := s.buf[0]
	s.buf = s.buf[1:]
	return b
}

func (s *stream) varint() uint64 {
	if v, n := binary.Uvarint(s.buf); n > 0 {
		s.buf = s.buf[n:]
		return v
	}
	var v uint64
	for shift := 0; shift < 64; shift += 7 {
		b := s.byte()
		v |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return v
		}
	}
	s.fail("an ORC integer has more than 64 bits")
	return 0
}

// take returns the next n bytes, in place if one chunk has them, and with slack
// in their capacity. They are valid until the next read, and nil on an error.
func (s *stream) take(n int) []byte {
	if b := s.buf; n <= len(b) && n+slack <= cap(b) {
		s.buf = b[n:]
		return b[:n]
	}
	return s.join(n)
}

func (s *stream) join(n int) []byte {
	if len(s.buf) == 0 && n > 0 {
		if !s.advance() {
			return nil
		}
		return s.take(n)
	}
	s.joined = append(s.appendTo(s.joined[:0], n), make([]byte, slack)...)
	if s.err != nil {
		return nil
	}
	return s.joined[:n]
}

// appendTo appends the next n bytes. Memory grows only with bytes that are really there.
func (s *stream) appendTo(dst []byte, n int) []byte {
	for n > len(s.buf) {
		dst, n = append(dst, s.buf...), n-len(s.buf)
		if !s.advance() {
			return dst
		}
	}
	dst, s.buf = append(dst, s.buf[:n]...), s.buf[n:]
	return dst
}
