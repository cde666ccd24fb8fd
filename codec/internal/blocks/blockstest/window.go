package blockstest

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

// FarRepeat returns text that repeats itself from further back than a short window reaches.
func FarRepeat() []byte {
	noise := make([]byte, 300<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return slices.Concat(noise, make([]byte, blocks.LongWindow+1<<20), noise)
}

// Reserved reads s, which has to give want, and returns the most that it took from
// budget. It must take nothing for its first piece, and give everything back.
func Reserved(t *testing.T, s format.Stream, budget *cache.Cache, cores int, want []byte) (most int64) {
	t.Helper()
	cur, err := s.Open(t.Context(), format.Point{})
	if err != nil {
		t.Fatal(err)
	}
	cur.(format.ParallelCursor).UseCores(cores)
	var text []byte
	for err == nil {
		var piece []byte
		piece, err = cur.Next()
		most = max(most, budget.Budget()-budget.Room())
		if len(text) == 0 && most > 0 {
			t.Errorf("the first piece took %d bytes", most)
		}
		text = append(text, piece...)
	}
	cur.Close()
	if !format.IsEnd(err) || !bytes.Equal(text, want) {
		t.Errorf("%d of %d bytes, error %v", len(text), len(want), err)
	}
	if budget.Room() != budget.Budget() {
		t.Errorf("%d bytes were not given back", budget.Budget()-budget.Room())
	}
	return most
}
