package index

import (
	"context"
	"crypto/cipher"
	"crypto/rand"
	"io"
	"sort"

	"hcfs/cache"
)

// resealed returns x's table and states as they go into a file with a new salt.
// An index that extends another has states under several seals, and one that is
// stored more than once must not use a nonce twice.
func (x *Index) resealed(ctx context.Context, key Key) (*Index, *io.SectionReader) {
	out := &Index{key: key, LastByte: x.LastByte}
	rand.Read(out.salt[:])
	r := &resealer{ctx: ctx, aead: key.cipher(out.salt), from: x.Segments}
	var size int64
	for _, s := range x.Segments {
		moved := *s
		if s.sealed > 0 {
			moved.stateOff = size
		}
		size += s.sealed
		out.Segments, r.ends = append(out.Segments, &moved), append(r.ends, size)
	}
	return out, io.NewSectionReader(r, 0, size)
}

// A resealer seals states anew as they are read, since they may be too many for memory.
type resealer struct {
	ctx  context.Context
	aead cipher.AEAD
	from []*Segment
	ends []int64 // where each one's state ends in the output
}

func (r *resealer) ReadAt(p []byte, off int64) (n int, err error) {
	for n < len(p) && err == nil {
		var got int
		got, err = r.readState(p[n:], off+int64(n))
		n += got
	}
	return n, err
}

// readState reads no further than the end of the state that off lies in.
func (r *resealer) readState(p []byte, off int64) (int, error) {
	i := sort.Search(len(r.ends), func(i int) bool { return r.ends[i] > off })
	if i == len(r.ends) {
		return 0, io.EOF
	}
	s := r.from[i]
	buf := cache.NewBuffer(int(s.sealed))
	defer buf.Release()
	packed, err := s.unseal(r.ctx, buf.B[:s.sealed])
	if err != nil {
		return 0, err
	}
	start := r.ends[i] - s.sealed
	sealed := r.aead.Seal(packed[:0], nonce(stateNonce, start), packed, nil)
	return copy(p, sealed[off-start:]), nil
}
