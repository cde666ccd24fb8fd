package lzma

import (
	"bytes"
	"context"
	"encoding/binary"
	"testing"

	"github.com/ulikunitz/xz/lzma"

	"hcfs/cache"
	"hcfs/codec/internal/blocks/blockstest"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
)

var open blockstest.Opener = func(ctx context.Context, src source.File) (format.Stream, error) { return Open(ctx, src, nil) }

func pack(t testing.TB, text []byte, config lzma.WriterConfig) []byte {
	var out bytes.Buffer
	w, err := config.NewWriter(&out)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write(text)
	w.Close()
	return out.Bytes()
}

func TestFixtures(t *testing.T) {
	for _, f := range formattest.Fixtures(t, "testdata") {
		if !Match(f.Source(t)) {
			t.Errorf("%s is not matched", f.Path)
		}
		open.Fixture(t, f)
	}
}

// The LZMA SDK states the size and writes no end marker.
func TestAStatedSize(t *testing.T) {
	text := blockstest.Text(5000)
	for _, marker := range []bool{false, true} {
		data := pack(t, text, lzma.WriterConfig{Size: int64(len(text)), EOSMarker: marker})
		if r := open.Good(t, data); !bytes.Equal(r.Text, text) {
			t.Errorf("end marker %t: %d bytes", marker, len(r.Text))
		}
	}
	const empty = "\x5d\x00\x00\x80\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00\x00"
	if r := open.Good(t, []byte(empty)); len(r.Text) != 0 {
		t.Errorf("an empty stream has %d bytes", len(r.Text))
	}
}

func TestDamage(t *testing.T) {
	data := pack(t, blockstest.Text(20_000), lzma.WriterConfig{DictCap: 64 << 10})
	open.Damage(t, data)
	if _, text := open.Refused(t, data[:len(data)/2], "ends inside"); len(text) < 5000 {
		t.Errorf("only %d bytes came before a cut", len(text))
	}
}

func TestALongDictionaryIsReserved(t *testing.T) {
	const long = 16 << 20
	text := bytes.Repeat(blockstest.Text(1000), 9000)
	data := pack(t, text, lzma.WriterConfig{DictCap: 64 << 10})
	binary.LittleEndian.PutUint32(data[1:], long)
	budget := cache.New(4 * long)
	s, _ := Open(t.Context(), source.Bytes(data), budget)
	if most := blockstest.Reserved(t, s, budget, 1, text); most != long {
		t.Errorf("%d bytes were reserved", most)
	}
	binary.LittleEndian.PutUint32(data[1:], 3<<30)
	_, _ = open.Refused(t, data, "past the limit")
}

func TestSeeksInAStream(t *testing.T) {
	for _, flags := range []string{"-0", "-6", "--lzma1=dict=4KiB,lc=0,lp=4,pb=4"} {
		open.Written(t, blockstest.Mixed(1<<20), "xz --format=lzma "+flags)
	}
}

func Fuzz(f *testing.F) { open.Fuzz(f, nil) }
