package bzip2

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	dsnet "github.com/dsnet/compress/bzip2"

	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func compress(t testing.TB, level int, text []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := dsnet.NewWriter(&out, &dsnet.WriterConfig{Level: level})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(text); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress", err)
	}
	return out.Bytes()
}

// noise returns bytes of an alphabet, in runs up to longest.
func noise(n, alphabet, longest int) []byte {
	r := rand.New(rand.NewPCG(uint64(n), 0))
	var p []byte
	for len(p) < n {
		p = append(p, bytes.Repeat([]byte{byte(r.IntN(alphabet))}, 1+r.IntN(longest))...)
	}
	return p[:n]
}

func readAll(t testing.TB, src source.File) ([]byte, error) {
	text, _, err := formattest.Read(t.Context(), newStream(src), format.Point{})
	return text, err
}

func TestFixtures(t *testing.T) {
	for _, f := range formattest.Fixtures(t, "testdata") {
		t.Run(f.View, func(t *testing.T) {
			data := f.Source(t)
			if !Match(data) {
				t.Fatal("not matched")
			}
			piped, err := readAll(t, source.NewPipe(bytes.NewReader(data)))
			if f.Damaged != errors.Is(err, format.ErrCorrupt) {
				t.Fatalf("error %v", err)
			} else if f.Damaged {
				return
			}
			f.Expect(t, piped)
			s, err := Open(t.Context(), source.Bytes(data))
			if err != nil {
				t.Fatal(err)
			}
			if r := formattest.Check(t, s); !bytes.Equal(r.Text, piped) || r.TrueSplits != r.Splits {
				t.Fatalf("%d bytes, %d of %d splits true", len(r.Text), r.TrueSplits, r.Splits)
			}
			if r, err := s.Describe(t.Context()); err != nil || r.Metadata["level"] != string(data[3:4]) {
				t.Fatalf("report %+v, error %v", r, err)
			}
		})
	}
}

func TestMatchLeavesText(t *testing.T) {
	for _, head := range []string{"", "BZh", "BZh9 is how a bzip2 file starts", "BZh01AY&SY"} {
		if Match([]byte(head)) {
			t.Errorf("matched %q", head)
		}
	}
}

func TestSplitsAcrossStreams(t *testing.T) {
	var data []byte
	for _, name := range []string{"bz-false-magic.log.bz2", "bz-empty.bz2", "bz-false-magic.log.bz2", "bz-pbzip2.log.bz2", "bz-hadoop.log.bz2", "bz-fast.log.bz2"} {
		data = append(data, fixture(t, name)...)
	}
	r := formattest.Check(t, newStream(source.Bytes(append(data, make([]byte, 1001)...))))
	if r.Splits < 3 || r.TrueSplits != r.Splits {
		t.Fatalf("%d of %d splits true", r.TrueSplits, r.Splits)
	}
}

func TestFindMagicAtEveryOffset(t *testing.T) {
	for pos := range 100 {
		data := make([]byte, 40)
		for i := range magicBits {
			data[(pos+i)/8] |= byte(uint64(blockMagic)>>(magicBits-1-i)&1) << (7 - (pos+i)%8)
		}
		for from := range pos + 1 {
			if got := findMagic(data, from); got != pos {
				t.Fatalf("from %d: found %d, want %d", from, got, pos)
			}
		}
	}
}

func TestLostBlockIsNoticed(t *testing.T) {
	s := newStream(source.Bytes(fixture(t, "bz-false-magic.log.bz2")))
	marks := formattest.Check(t, s).Marks
	skipping := format.Point{Pos: marks[3].Pos, State: marks[2].State}
	if _, _, err := formattest.Read(t.Context(), s, skipping); err == nil || !strings.Contains(err.Error(), "combined CRC") {
		t.Fatalf("error %v", err)
	}
}

func TestDamage(t *testing.T) {
	want := noise(600, 20, 6)
	good := compress(t, 1, want)
	bad := [][]byte{slices.Concat(good, []byte("x")), slices.Concat(good, make([]byte, 9), []byte{1}), slices.Concat(good, good[:4])}
	for n := range good {
		bad = append(bad, good[:n])
	}
	for i, src := range bad {
		if got, err := readAll(t, source.Bytes(src)); !errors.Is(err, format.ErrCorrupt) || !bytes.HasPrefix(want, got) {
			t.Fatalf("case %d: %d bytes, error %v", i, len(got), err)
		}
	}
	for bit := range 8 * len(good) { // a few bits, such as the level's, change nothing
		src := slices.Clone(good)
		src[bit/8] ^= 1 << (bit % 8)
		got, err := readAll(t, source.Bytes(src))
		if !bytes.Equal(got, want) && (len(got) > 0 || !errors.Is(err, format.ErrCorrupt)) {
			t.Fatalf("bit %d: %d bytes, error %v", bit, len(got), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	data := fixture(t, "bz-hadoop.log.bz2")
	data[3] = '8'
	if _, err := Decode(nil, data, 1<<30); err == nil || !strings.Contains(err.Error(), "level") {
		t.Errorf("block past its level: error %v", err)
	}
	for _, p := range []format.Point{{Pos: 32}, {Pos: -8, State: []byte{1, 0, 0, 0, 0}}, {Pos: 32, State: []byte{10, 0, 0, 0, 0}}} {
		if _, err := newStream(source.Bytes(data)).Open(t.Context(), p); err == nil {
			t.Errorf("opened at %v", p)
		}
	}
}

var errRead = errors.New("read failed")

// A failingFile fails where its bytes end.
type failingFile struct{ source.Bytes }

func (failingFile) Size() int64 { return source.Unknown }

func (f failingFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := f.Bytes.ReadAt(ctx, p, off)
	if err != nil {
		err = errRead
	}
	return n, err
}

func TestReadErrorsPassUp(t *testing.T) {
	one := compress(t, 1, noise(300, 20, 6))
	data := slices.Concat(one, one, make([]byte, 10))
	for n := range len(data) + 1 {
		if _, err := readAll(t, failingFile{data[:n]}); !errors.Is(err, errRead) {
			t.Fatalf("failing at %d: error %v", n, err)
		}
	}
}
