package integration

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/index"
	"hcfs/integration/rig"
	"hcfs/source/local"
	"hcfs/table"
)

func openView(t *testing.T, indexDir, path string) catalog.File {
	t.Helper()
	c := catalog.New(catalog.Options{
		Store: &index.Store{Local: indexDir, Cap: index.DefaultCap}, CacheSize: 2 << 20, Cores: 3, Log: slog.New(slog.DiscardHandler),
	})
	f, err := c.Resolve(t.Context(), local.Place(), path, detect.Default, table.Query{})
	rig.Must(t, err)
	t.Cleanup(c.Flush)
	t.Cleanup(f.Close)
	return f
}

func straightRead(t *testing.T, f catalog.File) (text []byte) {
	t.Helper()
	rig.Must(t, f.Stream(t.Context(), func(slices [][]byte) error {
		text = append(text, bytes.Join(slices, nil)...)
		return nil
	}))
	return text
}

// checkSeeks is the property that every format shares: a read at any offset equals the
// same range of a straight read, before the index exists, while it grows and once it is stored.
func checkSeeks(t *testing.T, path string) []byte {
	t.Helper()
	indexDir := t.TempDir()
	want := straightRead(t, openView(t, indexDir, path))
	pick := rand.New(rand.NewPCG(uint64(len(want)), 1))
	for _, state := range []string{"new", "stored"} {
		f := openView(t, indexDir, path)
		r := f.NewReader()
		for i := range 4 + min(len(want)>>14, 12) {
			off, n := pick.IntN(len(want)+2), 1+pick.IntN(1<<pick.IntN(19))
			if i == 3 {
				off = max(len(want)-n/2, 0)
			}
			text, err := r.Read(t.Context(), int64(off), n)
			part := want[min(off, len(want)):min(off+n, len(want))]
			if got := bytes.Join(text.Slices, nil); !bytes.Equal(got, part) || (len(part) < n) != errors.Is(err, io.EOF) {
				t.Fatalf("%s index: %d bytes at %d: got %d, want %d, error %v", state, n, off, len(got), len(part), err)
			}
			text.Release()
		}
		r.Close()
		if size, err := f.Index(t.Context()); err != nil || size != int64(len(want)) {
			t.Fatalf("%s index: size %d, want %d, error %v", state, size, len(want), err)
		}
	}
	return want
}

func TestAnyRangeEqualsAStraightRead(t *testing.T) {
	for _, f := range rig.Fixtures(t) {
		if !f.Damaged {
			t.Run(f.View, func(t *testing.T) {
				t.Parallel()
				f.Expect(t, checkSeeks(t, filepath.Join(filepath.Dir(f.Path), filepath.Base(f.View))))
			})
		}
	}
}

func TestAnyRangeOfAComposedView(t *testing.T) {
	dir, log := t.TempDir(), rig.Log(1, 3<<20)
	orc := sample(t, "orc/testdata/orc_row_groups.orc")
	rig.Write(t, dir, "long.log.gz", rig.Gzip(log))
	rig.Write(t, dir, "twice.log.gz.gz", rig.Gzip(rig.Gzip(log)))
	rig.Write(t, dir, "t.orc", orc)
	rig.Write(t, dir, "wrapped.orc.gz", rig.Gzip(orc))
	rig.Write(t, dir, "x.seq", sample(t, "examples/events.seq"))
	rig.Write(t, dir, "wrapped.seq.gz", rig.Gzip(sample(t, "examples/events.seq")))
	rig.Write(t, dir, "logs/a.gz", rig.Gzip(log[:1<<20-1]))
	rig.Write(t, dir, "logs/b", log[:400_000])
	rig.Write(t, dir, "parts/k=1/a.orc", orc)
	rig.Write(t, dir, "parts/k=2/a.orc", orc)
	text := func(name string) []byte { return checkSeeks(t, filepath.Join(dir, name)) }
	csv := text("t.csv")
	for name, want := range map[string][]byte{
		"long.log":                           log,
		"twice.log":                          log,
		"wrapped.csv":                        csv,
		"wrapped.txt":                        text("x.txt"),
		"logs.txt":                           bytes.Join([][]byte{endLine(log[:1<<20-1]), endLine(log[:400_000])}, nil),
		"t.orc@limit=99999999.csv":           csv,
		"parts@where=k=2@cols=k@limit=2.csv": []byte("k\n2\n2\n"),
	} {
		if got := text(name); !bytes.Equal(got, want) {
			t.Errorf("%s: %d bytes differ from the %d wanted", name, len(got), len(want))
		}
	}
	if got := text("parts.csv"); len(got) <= 2*len(csv) {
		t.Errorf("two parts and a key make only %d bytes", len(got))
	}
}

func endLine(text []byte) []byte {
	return append(bytes.Clone(bytes.TrimSuffix(text, []byte("\n"))), '\n')
}
