//go:build linux

package catalog_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/table"
)

func verified(ctx context.Context, f catalog.File) ([]byte, error) {
	_, err := f.Verify(ctx)
	return nil, err
}

// writerOf makes a file, and keeps it open for writing.
func writerOf(t *testing.T, path string) *os.File {
	w, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	rig.Must(t, err)
	t.Cleanup(func() { w.Close() })
	return w
}

func add(t *testing.T, w *os.File, data []byte) {
	t.Helper()
	_, err := w.Write(data)
	rig.Must(t, err)
}

// Wherever a writer has stopped, a reader gets what `hcfs text` would print before its error, and no error.
func TestEveryCutOfAnOpenFileIsAnEnd(t *testing.T) {
	t.Parallel()
	eachSpecimen(t, 256<<10, func(t *testing.T, s specimen) {
		name := filepath.Base(s.path)
		hasFooter := bytes.Contains([]byte(name), []byte(".orc")) || bytes.HasPrefix(s.data, []byte("ORC")) || bytes.HasPrefix(s.data, []byte("PAR"))
		if len(s.data) < 32 || hasFooter || s.member != "" || !isAppendable(name) {
			t.Skip("not a format that is read while it is written")
		}
		r := rand.New(rand.NewPCG(1, 2))
		for _, cut := range []int{1, 5, 12, r.IntN(len(s.data)), r.IntN(len(s.data)), len(s.data) - 9, len(s.data) - 1} {
			path := filepath.Join(t.TempDir(), name)
			w := writerOf(t, path)
			add(t, w, s.data[:cut])
			live, err := readPath(t, "", path, mounted)
			if err != nil || !bytes.HasPrefix(s.text, live) {
				t.Fatalf("cut at %d of %d: %d bytes, %v", cut, len(s.data), len(live), err)
			}
			_, verifyErr := readPath(t, "", path, verified)
			w.Close()
			dead, err := readPath(t, "", path, streamed)
			if cut > 12 && (!bytes.Equal(live, dead) || (err == nil) != (verifyErr == nil)) {
				t.Fatalf("cut at %d: %d bytes with a writer, and verify says %v; %d without, and %v", cut, len(live), verifyErr, len(dead), err)
			}
		}
	})
}

func isAppendable(name string) bool {
	switch filepath.Ext(name) {
	case ".gz", ".bgz", ".bz2", ".lzo", ".zst", ".xz", ".seq", ".avro":
		return true
	}
	return false
}

// A countedDisk counts the bytes that are read of its files. Like HDFS, it has no Tracker.
type countedDisk struct {
	source.FS
	read    atomic.Int64
	writing bool
	onRead  func(total int64)
}

type countedFile struct {
	source.File
	disk *countedDisk
}

func (d *countedDisk) Stat(ctx context.Context, path string) (source.Info, error) {
	info, err := d.FS.Stat(ctx, path)
	info.Young, info.Writing = false, d.writing
	return info, err
}

func (d *countedDisk) Open(_ context.Context, path string, info source.Info) (source.File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return countedFile{source.Bytes(data[:info.Size]), d}, nil
}

func (f countedFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := f.File.ReadAt(ctx, p, off)
	if total := f.disk.read.Add(int64(n)); f.disk.onRead != nil {
		f.disk.onRead(total)
	}
	return n, err
}

func lastBytes(n int64) way {
	return func(ctx context.Context, f catalog.File) (text []byte, err error) {
		size, damage, err := f.Size(ctx)
		if err == nil {
			err = catalog.StreamRange(ctx, f, size-n, n, appendTo(&text))
		}
		return text, errors.Join(damage, err)
	}
}

// storedGzip is one member that is as long as its text, and is not closed unless the test does that.
func storedGzip(t *testing.T, w *os.File) (z *gzip.Writer, flush func([]byte)) {
	z, _ = gzip.NewWriterLevel(w, gzip.NoCompression)
	return z, func(text []byte) {
		_, err := z.Write(text)
		rig.Must(t, errors.Join(err, z.Flush()))
	}
}

func TestAnAppendExtendsTheStoredIndex(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"flushed", "frames"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			path, indexes := filepath.Join(t.TempDir(), "a.log"), t.TempDir()
			w := writerOf(t, path)
			disk := &countedDisk{FS: local.FS{}, writing: kind == "flushed"}
			_, write := storedGzip(t, w)
			if kind == "frames" {
				packer, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
				write = func(text []byte) { add(t, w, packer.EncodeAll(text, nil)) }
			}
			var text []byte
			random := rand.NewChaCha8([32]byte{})
			grow := func(pieces, size int) {
				for range pieces {
					piece := make([]byte, size)
					_, _ = random.Read(piece)
					write(piece)
					text = append(text, piece...)
				}
			}
			grow(512, 128<<10) // an append costs a segment, which is up to 3 MB of text that does not compress
			// Each read is that of a new process. The third append is long enough to be stored.
			for i, pieces := range []int{0, 1, 1, 1000, 1} {
				grow(pieces, 1000)
				disk.read.Store(0)
				got, err := readFrom(t, &source.Place{FS: disk}, indexes, path, lastBytes(5000))
				if err != nil || !bytes.Equal(got, text[len(text)-5000:]) {
					t.Fatalf("after append %d: %d bytes, %v", i, len(got), err)
				}
				allowed := int64(len(text)) / 20
				if i >= 3 {
					allowed *= 2 // the long append has made the last segment longer
				}
				if read := disk.read.Load() - int64(pieces)*1000; i > 0 && read > allowed {
					t.Errorf("after append %d: %d old bytes of %d were read", i, read, len(text))
				}
			}
			got, err := readFrom(t, &source.Place{FS: disk}, indexes, path, mounted)
			if err != nil || !bytes.Equal(got, text) {
				t.Fatalf("in full: %d bytes, %v", len(got), err)
			}
		})
	}
}

// A rewrite that keeps both ends of the old part passes the cheap check, and is stopped by the pages' checksums.
func TestALongerRewriteIsNeverServedFromTheOldIndex(t *testing.T) {
	t.Parallel()
	for name, changed := range map[string]int{"head": 0, "middle": 8, "old end": 15} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, indexes := filepath.Join(t.TempDir(), "a.gz"), t.TempDir()
			write := func(members, changed int) (text []byte) {
				w, err := os.Create(path)
				rig.Must(t, err)
				defer w.Close()
				for i := range members {
					piece := rig.Log(uint64(i), 200<<10)
					if i == changed {
						piece = bytes.ToUpper(piece)
					}
					z, flush := storedGzip(t, w)
					flush(piece)
					rig.Must(t, z.Close())
					text = append(text, piece...)
				}
				return text
			}
			write(16, -1)
			_, err := readPath(t, indexes, path, mounted)
			rig.Must(t, err)
			want := write(17, changed)
			got, err := readPath(t, indexes, path, mounted)
			if err != nil && name == "middle" && bytes.HasPrefix(want, got) {
				got, err = readPath(t, indexes, path, mounted)
			}
			if err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%d bytes of %d, %v", len(got), len(want), err)
			}
		})
	}
}

func TestAnInterruptedScanIsResumedByAnotherProcess(t *testing.T) {
	t.Parallel()
	path, indexes := filepath.Join(t.TempDir(), "a.gz"), t.TempDir()
	w := writerOf(t, path)
	z, write := storedGzip(t, w)
	text := bytes.Repeat(rig.Log(1, 1<<20), 80)
	write(text)
	rig.Must(t, errors.Join(z.Close(), w.Close()))
	size := int64(len(text))

	// No run may read half of the source, so only one that resumes can finish. How far
	// the others get depends on scheduling, since their tasks read ahead of what is indexed.
	runs := 0
	for err := context.Canceled; err != nil; runs++ {
		if !errors.Is(err, context.Canceled) || runs == 20 {
			t.Fatalf("run %d ended with %v", runs, err)
		}
		ctx, interrupt := context.WithCancel(t.Context())
		disk := &countedDisk{FS: local.FS{}}
		disk.onRead = func(total int64) {
			if total > size*45/100 {
				interrupt()
				time.Sleep(10 * time.Millisecond)
			}
		}
		c := bareCatalog(indexes)
		f, openErr := c.Resolve(ctx, &source.Place{FS: disk}, path, detect.Default, table.Query{})
		rig.Must(t, openErr)
		err = catalog.StreamRange(ctx, f, size-1, 1, appendTo(new([]byte)))
		f.Close()
		c.Flush()
		interrupt()
	}
	if runs == 1 {
		t.Fatal("no run was interrupted")
	}
	disk := local.FS{}
	got, err := readFrom(t, &source.Place{FS: disk}, indexes, path, mounted)
	if err != nil || !bytes.Equal(got, text) {
		t.Errorf("in full: %d bytes, %v", len(got), err)
	}
	if files, _ := filepath.Glob(indexes + "/*.idx"); len(files) != 2 {
		t.Errorf("want the index and its note, and no unfinished one: %v", files)
	}
}

func TestAFollowerKeepsAWholeFileWhole(t *testing.T) {
	t.Parallel()
	path := rig.Write(t, t.TempDir(), "a.gz", rig.Gzip([]byte("one\n")))
	f, err := bareCatalog("").Resolve(t.Context(), local.Place(), path, detect.Default, table.Query{})
	rig.Must(t, err)
	follower := catalog.Follow(f).(*catalog.Follower)
	defer follower.Close()
	_, err = mounted(t.Context(), follower)
	rig.Must(t, err)
	w := writerOf(t, path)
	add(t, w, rig.Gzip([]byte("two\n"))[:14])
	w.Close()
	if grew, err := follower.Grow(t.Context()); grew || !format.IsCut(err) {
		t.Errorf("Grow gives %t, %v", grew, err)
	}
	if text, err := mounted(t.Context(), follower); err != nil || string(text) != "one\n" {
		t.Errorf("the file now reads %q, %v", text, err)
	}
}
