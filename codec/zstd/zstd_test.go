package zstd

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"hcfs/cache"
	"hcfs/codec/internal/blocks/blockstest"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
)

var open blockstest.Opener = func(ctx context.Context, src source.File) (format.Stream, error) {
	return Open(ctx, src, cache.New(64<<20))
}

// pack writes a frame that states its size.
func pack(text []byte) []byte {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<18))
	return w.EncodeAll(text, nil)
}

func skippable(size int) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte("\x5e\x2a\x4d\x18"), uint32(size)), make([]byte, size)...)
}

func TestFixtures(t *testing.T) {
	for _, f := range formattest.Fixtures(t, "testdata") {
		if !Match(f.Source(t)) {
			t.Errorf("%s is not matched", f.Path)
		}
		open.Fixture(t, f)
	}
}

func TestFramesSplitAndSize(t *testing.T) {
	text := blockstest.Text(1200 << 10)
	frame := pack(text)
	r := open.Good(t, slices.Concat(skippable(2000), frame, skippable(0), frame))
	if !bytes.Equal(r.Text, slices.Concat(text, text)) || !r.Sized || r.Splits != 1 || r.TrueSplits != 1 {
		t.Errorf("%d bytes, sized %v, %d of %d splits true", len(r.Text), r.Sized, r.TrueSplits, r.Splits)
	}
}

func TestDamage(t *testing.T) { open.Damage(t, pack(blockstest.Text(1200<<10))) }

func TestLastBytesWaitForTheChecksum(t *testing.T) {
	text := blockstest.Text(300_000)
	data := slices.Concat(pack(text), pack(text))
	data[len(data)-1]++
	if bad, got := open.Refused(t, data, "checksum"); len(got) == 2*len(text) || bad.Taints != int64(len(got)-len(text)) {
		t.Errorf("gave %d bytes and tainted %d", len(got), bad.Taints)
	}
}

func TestCloseInsideFrame(t *testing.T) {
	text := blockstest.Text(2 << 20)
	s := open.Stream(t, pack(text))
	for cores := range 4 {
		cur, _ := s.Open(t.Context(), format.Point{})
		cur.(format.ParallelCursor).UseCores(cores)
		if piece, err := cur.Next(); err != nil || len(piece) == 0 || !bytes.HasPrefix(text, piece) {
			t.Errorf("%d bytes, error %v", len(piece), err)
		}
		cur.Close()
	}
}

func TestWindowsAndDictionaries(t *testing.T) {
	const start, block = "\x28\xb5\x2f\xfd", "\x09\x00\x00x"
	if r := open.Good(t, []byte(start+"\x00\xa8"+block)); string(r.Text) != "x" {
		t.Errorf("the largest window gives %q", r.Text)
	}
	_, _ = open.Refused(t, []byte(start+"\x00\xa9"+block), "window size")
	_, _ = open.Refused(t, []byte(start+"\x01\x00\x07"+block), "dictionary 7")
}

func TestSkipFrames(t *testing.T) {
	for _, rest := range []string{"", "what follows"} {
		head, err := SkipFrames(t.Context(), source.Bytes(slices.Concat(skippable(100_000), skippable(1), []byte(rest))))
		if err != nil || string(head) != rest {
			t.Errorf("got %q, %v; want %q", head, err, rest)
		}
	}
}

func Fuzz(f *testing.F) {
	dec, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<24))
	oracle := func(r io.Reader) (io.Reader, error) { return dec, dec.Reset(r) }
	open.Fuzz(f, oracle, slices.Concat(skippable(1), pack(blockstest.Text(300))))
}

func BenchmarkDecode(b *testing.B) {
	text := blockstest.Text(4 << 20)
	data := pack(text)
	library, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	for name, decode := range map[string]func() ([]byte, error){
		"hcfs":    func() ([]byte, error) { return Decode(text[:0], data, len(text)) },
		"library": func() ([]byte, error) { return library.DecodeAll(data, text[:0]) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := decode(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
