package xz

import (
	"bytes"
	"testing"

	oracle "github.com/ulikunitz/xz"

	"hcfs/cache"
	"hcfs/codec/internal/blocks/blockstest"
	"hcfs/source"
)

func TestALongDictionaryCountsAgainstTheBudget(t *testing.T) {
	text := blockstest.FarRepeat()
	var out bytes.Buffer
	w, err := oracle.WriterConfig{DictCap: 16 << 20}.NewWriter(&out)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write(text)
	w.Close()
	budget := cache.New(256 << 20)
	s, err := Open(t.Context(), source.Bytes(out.Bytes()), budget)
	if err != nil {
		t.Fatal(err)
	}
	if got := blockstest.Reserved(t, s, budget, 1, text); got != 12<<20 {
		t.Errorf("%d bytes were reserved for %d of text", got, len(text))
	}
}
