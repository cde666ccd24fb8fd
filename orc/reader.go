package orc

import (
	"context"
	"slices"
	"sync/atomic"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
)

const (
	chunkHeader = 3
	plainChunk  = 64 << 10 // an uncompressed stream is read in pieces of this size
	slack       = 8        // spare capacity that lets a decoder load whole words
	tinyRows    = 4096
)

// What a file keeps in the cache. A key's A is the thing's offset in the file.
const (
	keyTail = iota
	keyChunk
	keyStripe
	keyMessages
	keyDictionary
)

// A span is a run of the file's bytes.
type span struct{ off, end int64 }

func (s span) size() int64 { return s.end - s.off }

// A reader fetches a file's bytes for one goroutine.
type reader struct {
	ctx context.Context
	*file
	tail *cache.Buffer // the file's last bytes, or nil
}

func (f *file) key(off, what int64) cache.Key { return cache.Key{Owner: f.owner, A: off, B: what} }

func (f *file) small() bool { return f.src.Size() <= smallFile }

// tiny reports whether decoding the file again costs less than sharing the work.
func (f *file) tiny() bool { return f.small() && f.rows <= tinyRows }

// load returns a parsed part of the file, which its readers share.
func load[T any, V interface {
	*T
	cache.Value
}](r *reader, off, what int64, parse func() (V, error)) (V, error) {
	if r.tiny() {
		return parse()
	}
	return cache.Share(r.ctx, r.cache, r.key(off, what), cache.Long, parse)
}

// holdTail fetches the end of the file, or all of a small one.
func (r *reader) holdTail() (err error) {
	size := r.src.Size()
	if !r.small() {
		r.tail, err = r.copyOf(span{size - tailGuess, size})
		return err
	}
	r.tail, err = r.cache.Chunk(r.ctx, r.key(0, keyTail), func() (*cache.Buffer, error) {
		return r.copyOf(span{0, size})
	})
	return err
}

func (r *reader) close() {
	release(r.tail)
	r.tail = nil
}

func release(b *cache.Buffer) {
	if b != nil {
		b.Release()
	}
}

// copyOf returns the stored bytes of s, for the caller to release.
func (r *reader) copyOf(s span) (*cache.Buffer, error) {
	if r.tail == nil && r.small() && s.size() < r.src.Size() {
		if err := r.holdTail(); err != nil {
			return nil, err
		}
	}
	if r.tail != nil {
		if tailAt := r.src.Size() - int64(len(r.tail.B)); s.off >= tailAt {
			b := cache.NewBuffer(int(s.size()) + slack)
			b.B = b.B[:s.size()]
			copy(b.B, r.tail.B[s.off-tailAt:])
			return b, nil
		}
	}
	return container.ReadRange(r.ctx, r.src, source.Range{Off: s.off, Len: s.size()}, slack)
}

// chunk decodes the chunk at the start of rest. In a compressed file its
// header is put after the bytes, for unwrap to find.
func (r *reader) chunk(rest span) (*cache.Buffer, error) {
	if r.codec.decode == nil {
		return r.copyOf(span{rest.off, min(rest.end, rest.off+plainChunk)})
	}
	if rest.size() < chunkHeader {
		return nil, format.Corruptf(rest.off, "an ORC stream ends inside a chunk header")
	}
	header, err := r.copyOf(span{rest.off, rest.off + chunkHeader})
	if err != nil {
		return nil, err
	}
	defer header.Release()
	length, original := parseChunkHeader(header.B)
	if length > rest.size()-chunkHeader {
		return nil, format.Corruptf(rest.off, "an ORC chunk of %d bytes runs past its stream", length)
	}
	b, err := r.copyOf(span{rest.off + chunkHeader, rest.off + chunkHeader + length})
	if err == nil && !original {
		stored := b
		b, err = r.decompress(stored.B)
		stored.Release()
		err = format.At(rest.off, err)
	}
	if err != nil {
		return nil, err
	}
	b.B = append(b.B, header.B...)
	return b, nil
}

// wholeChunks fills dst's capacity from the start of a stream on all cores, for as
// long as each chunk turns out to hold a full block. It returns the rest of the
// stream, whose reader will also meet any error.
func (r *reader) wholeChunks(dst []byte, rest span) ([]byte, span) {
	const worthwhile = 4
	block := int(r.blockSize)
	if r.codec.decode == nil || r.small() || cap(dst) < worthwhile*block {
		return dst, rest
	}
	starts := []int64{rest.off}
	for at := rest.off; len(starts) <= cap(dst)/block && at+chunkHeader <= rest.end; starts = append(starts, at) {
		header, err := r.copyOf(span{at, at + chunkHeader})
		if err != nil {
			break
		}
		length, _ := parseChunkHeader(header.B)
		header.Release()
		at += chunkHeader + length
	}
	full := make([]bool, len(starts))
	var failed atomic.Bool
	format.Parallel(len(starts)-1, len(starts), func(_, i int) {
		if failed.Load() {
			return
		}
		if chunk, err := r.chunk(span{starts[i], rest.end}); err == nil {
			data, _ := r.unwrap(chunk)
			copy(dst[i*block:(i+1)*block], data)
			full[i] = len(data) == block
			chunk.Release()
		}
		failed.CompareAndSwap(false, !full[i])
	})
	n := slices.Index(full, false)
	return dst[:n*block], span{starts[n], rest.end}
}

func parseChunkHeader(h []byte) (length int64, original bool) {
	return (int64(h[0]) | int64(h[1])<<8 | int64(h[2])<<16) >> 1, h[0]&1 != 0
}

// unwrap returns a chunk's bytes, and the room that it takes in the file.
func (f *file) unwrap(chunk *cache.Buffer) (data []byte, stored int64) {
	if f.codec.decode == nil {
		return chunk.B, int64(len(chunk.B))
	}
	n := len(chunk.B) - chunkHeader
	length, _ := parseChunkHeader(chunk.B[n:])
	return chunk.B[:n], chunkHeader + length
}

func (f *file) decompress(stored []byte) (*cache.Buffer, error) {
	// No chunk states its plain size. Few expand this much; the codec grows the buffer for those.
	const ratio, spare = 256, 1 << 10
	b := cache.NewBuffer(min(int(f.blockSize), len(stored)*ratio, 8<<20) + spare)
	plain, err := f.codec.decode(b.B, stored, int(f.blockSize))
	if err != nil {
		b.Release()
		return nil, err
	}
	if len(plain) >= cap(plain)/2 {
		b.B = plain
		return b, nil
	}
	fitted := cache.NewBuffer(len(plain) + slack)
	fitted.B = append(fitted.B, plain...)
	b.Release()
	return fitted, nil
}

// section returns the plain bytes of a footer or an index, for the caller to release.
func (r *reader) section(s span) (*cache.Buffer, error) {
	if err := format.FooterSize.Check(s.off, s.size()); err != nil {
		return nil, err
	}
	stored, err := r.copyOf(s)
	if err != nil || r.codec.decode == nil {
		return stored, err
	}
	defer stored.Release()
	plain := cache.NewBuffer(min(4*len(stored.B), defaultBlockSize))
	for rest := stored.B; len(rest) > 0; {
		at := s.end - int64(len(rest))
		if len(rest) < chunkHeader {
			return nil, format.Corruptf(at, "ORC metadata ends inside a chunk header")
		}
		length, original := parseChunkHeader(rest)
		rest = rest[chunkHeader:]
		if length > int64(len(rest)) {
			return nil, format.Corruptf(at, "an ORC chunk of %d bytes runs past its metadata", length)
		}
		if original {
			plain.B = append(plain.B, rest[:length]...)
		} else if plain.B, err = r.codec.decode(plain.B, rest[:length], int(r.blockSize)); err != nil {
			return nil, format.At(at, err)
		}
		if err := format.FooterSize.Check(s.off, int64(len(plain.B))); err != nil {
			return nil, err
		}
		rest = rest[length:]
	}
	return plain, nil
}
