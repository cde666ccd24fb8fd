package brotli

import (
	"bytes"
	"context"
	"os"
	"testing"

	"hcfs/cache"
	"hcfs/codec/internal/blocks/blockstest"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
)

var open blockstest.Opener = func(ctx context.Context, src source.File) (format.Stream, error) { return Open(ctx, src, nil) }

func sample(t *testing.T, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFixtures(t *testing.T) {
	for _, f := range formattest.Fixtures(t, "testdata") {
		// The library does not say where a stream ends, so padding is refused as any other bytes are.
		if f.Damaged {
			_, _ = open.Refused(t, f.Source(t), "")
			continue
		}
		f.Expect(t, formattest.Check(t, open.Stream(t, f.Source(t))).Text)
		piped, err := open.Read(t.Context(), source.NewPipe(bytes.NewReader(f.Source(t))), 1)
		if err != nil {
			t.Fatal(err)
		}
		f.Expect(t, piped)
	}
}

func TestDamage(t *testing.T) {
	open.Damage(t, sample(t, "br-events.log.br"))
	_, _ = open.Refused(t, sample(t, "br-large-window.br"), "unsupported")
	_, _ = open.Refused(t, bytes.Repeat(sample(t, "br-tiny.br"), 2), "invalid data")
}

func TestALongWindowIsReserved(t *testing.T) {
	data, budget := sample(t, "br-events.log.br"), cache.New(4*longestWindow)
	text := formattest.Check(t, open.Stream(t, data)).Text
	s, _ := Open(t.Context(), source.Bytes(data), budget)
	if most := blockstest.Reserved(t, s, budget, 1, text); most != longestWindow {
		t.Errorf("%d bytes were reserved", most)
	}
}

func Fuzz(f *testing.F) { open.Fuzz(f, nil) }
