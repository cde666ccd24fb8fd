package source_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"testing"

	"hcfs/source"
)

type countedFile struct {
	source.File
	bytes int
}

func (c *countedFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := c.File.ReadAt(ctx, p, off)
	c.bytes += n
	return n, err
}

func TestAFollowerReadsOnlyWhatTheLeaderHasNot(t *testing.T) {
	r, data := rand.New(rand.NewPCG(1, 1)), make([]byte, 5000)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	for range 500 {
		var trail source.Trail
		file, led := &countedFile{File: source.Bytes(data)}, make([]byte, len(data))
		for range r.IntN(6) {
			off := r.IntN(len(data))
			n, _ := trail.Lead(file).ReadAt(t.Context(), make([]byte, r.IntN(1500)), int64(off))
			copy(led[off:], bytes.Repeat([]byte{1}, n))
		}
		if r.IntN(10) == 0 {
			trail.Clear()
			clear(led)
		}
		off, size := r.IntN(len(data)), 1+r.IntN(3000)
		got, want := make([]byte, size), make([]byte, size)
		file.bytes = 0
		n, err := trail.Follow(file).ReadAt(t.Context(), got, int64(off))
		wantN, wantErr := file.File.ReadAt(t.Context(), want, int64(off))
		if n != wantN || (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) {
			t.Fatalf("%d bytes at %d: got %d and %v, want %d and %v", size, off, n, err, wantN, wantErr)
		}
		if missing := bytes.Count(led[off:off+n], []byte{0}); file.bytes != missing {
			t.Fatalf("%d bytes at %d: read %d, of which the leader had left %d", size, off, file.bytes, missing)
		}
	}
}
