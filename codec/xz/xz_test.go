package xz

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"testing"

	oracle "github.com/ulikunitz/xz"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/codec/internal/blocks/blockstest"
	"hcfs/codec/internal/lzmacore"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
)

var open blockstest.Opener = func(ctx context.Context, src source.File) (format.Stream, error) {
	return Open(ctx, src, cache.New(64<<20))
}

func pack(t testing.TB, text []byte, blockSize int64) []byte {
	var out bytes.Buffer
	w, err := oracle.WriterConfig{DictCap: 1 << 16, BlockSize: blockSize}.NewWriter(&out)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write(text)
	w.Close()
	return out.Bytes()
}

func fixture(t *testing.T, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFixtures(t *testing.T) {
	for _, f := range formattest.Fixtures(t, "testdata") {
		if !Match(f.Source(t)) {
			t.Errorf("%s is not matched", f.Path)
		}
		open.Fixture(t, f)
	}
}

func TestBlocksSplitAndSize(t *testing.T) {
	text := bytes.Repeat(blockstest.Text(1<<10), 1200)
	stream := pack(t, text, 400<<10)
	r := open.Good(t, slices.Concat(stream, make([]byte, 10_000), stream, make([]byte, 4)))
	if !bytes.Equal(r.Text, slices.Concat(text, text)) || !r.Sized || r.Splits != 1 || r.TrueSplits != 1 {
		t.Errorf("%d bytes, sized %v, %d of %d splits true", len(r.Text), r.Sized, r.TrueSplits, r.Splits)
	}
	_, _ = open.Refused(t, slices.Concat(stream, make([]byte, 3), stream), "expected an xz stream")
}

func TestDamage(t *testing.T) { open.Damage(t, pack(t, blockstest.Text(30_000), 10_000)) }

func TestMissingBlock(t *testing.T) {
	data := pack(t, blockstest.Text(3000), 1000)
	_, marks, _ := formattest.Read(t.Context(), open.Stream(t, data), format.Point{})
	_, _ = open.Refused(t, slices.Delete(data, int(marks[1].Pos), int(marks[2].Pos)), "index does not match")
}

func TestLastBytesWaitForTheCheck(t *testing.T) {
	data := pack(t, make([]byte, 2*lzmacore.PieceSize), 0)
	_, marks, _ := formattest.Read(t.Context(), open.Stream(t, data), format.Point{})
	data[marks[1].Pos-1]++
	if bad, got := open.Refused(t, data, "check"); len(got) != lzmacore.PieceSize || bad.Taints != lzmacore.PieceSize {
		t.Errorf("gave %d bytes and tainted %d", len(got), bad.Taints)
	}
}

func TestUnsupportedFilter(t *testing.T) {
	_, _ = open.Refused(t, fixture(t, "xz-arm64.log.xz"), "unsupported at byte 12: xz filter for ARM64")
}

func TestDictionary(t *testing.T) {
	data := fixture(t, "xz-nocheck.log.xz")
	h := header{bytes: data[headerSize:][:4*data[headerSize]]}
	dict, _ := h.parse()
	*dict = 40
	appendCRC(h.bytes, h.bytes)

	if b, err := readHeader(blocks.NewInput(t.Context(), source.Bytes(data), headerSize)); err != nil || b.dictSize != 24<<10 {
		t.Errorf("20000 bytes get a dictionary of %d, error %v", b.dictSize, err)
	}
	// Nothing says how long a block in a pipe is.
	if _, err := open.Read(t.Context(), source.NewPipe(bytes.NewReader(data)), 1); !format.IsDamage(err) {
		t.Errorf("a dictionary of 4 GiB gives %v", err)
	}
}

func Fuzz(f *testing.F) {
	reader := func(r io.Reader) (io.Reader, error) { return oracle.NewReader(r) }
	open.Fuzz(f, reader, pack(f, blockstest.Text(300), 100))
}
