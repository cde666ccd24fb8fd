package xz

import (
	"bytes"
	"fmt"
	"hash/crc64"
	"io"
	"testing"

	library "github.com/mikelolasagasti/xz"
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

func TestEveryLevelAndMode(t *testing.T) {
	text := blockstest.Mixed(1 << 20)
	for level := range 10 {
		open.Written(t, text, fmt.Sprintf("xz -T1 -%d", level))
	}
	for _, flags := range []string{
		"-1e", "-0 --check=crc32", "-0 --check=sha256", "-0 --check=none", "-0 -T2 --block-size=600KiB",
		"--lzma2=dict=4KiB,mode=fast,mf=hc3,lc=0,lp=4,pb=4", "--lzma2=dict=96KiB,mf=bt2,lc=4,pb=0", "--lzma2=dict=64KiB,mf=bt3,lc=2,lp=2,pb=1,nice=273",
	} {
		open.Written(t, text, "xz -T1 "+flags)
	}
}

func TestCRC64(t *testing.T) {
	text := blockstest.Text(700)
	for n := range len(text) {
		if got, want := updateCRC64(uint64(n), text[:n]), crc64.Update(uint64(n), crc64.MakeTable(crc64.ECMA), text[:n]); got != want {
			t.Fatalf("%d bytes give %x, want %x", n, got, want)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	text := blockstest.Text(4 << 20)
	data := pack(b, text, 0)
	b.Run("hcfs", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for out := text[:0:len(text)]; b.Loop(); {
			if _, err := Decode(out, data, len(text)); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("library", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			r, _ := library.NewReader(bytes.NewReader(data), 0)
			if _, err := io.Copy(io.Discard, r); err != nil {
				b.Fatal(err)
			}
		}
	})
}
