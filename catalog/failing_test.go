package catalog_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/table"
)

var errDisk = errors.New("the disk failed")

// A failingFS fails the calls numbered from first to last, and counts the bytes read.
type failingFS struct {
	source.FS    // of the local disk, without its optional interfaces
	first        int64
	last         atomic.Int64
	calls, bytes atomic.Int64
}

func (s *failingFS) call() error {
	if n := s.calls.Add(1); s.first <= n && n <= s.last.Load() {
		return errDisk
	}
	return nil
}

func (s *failingFS) Stat(ctx context.Context, path string) (source.Info, error) {
	if err := s.call(); err != nil {
		return source.Info{}, err
	}
	return s.FS.Stat(ctx, path)
}

func (s *failingFS) List(ctx context.Context, path string) ([]source.Entry, error) {
	if err := s.call(); err != nil {
		return nil, err
	}
	return s.FS.List(ctx, path)
}

func (s *failingFS) Open(ctx context.Context, path string, info source.Info) (source.File, error) {
	if err := s.call(); err != nil {
		return nil, err
	}
	f, err := s.FS.Open(ctx, path, info)
	return failingFile{f, s}, err
}

type failingFile struct {
	source.File
	fs *failingFS
}

// ReadAt fails with nothing, or after half of the bytes, in turn.
func (f failingFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if err := f.fs.call(); err != nil {
		n, _ := f.File.ReadAt(ctx, p[:len(p)/2*int(f.fs.first%2)], off)
		return n, err
	}
	n, err := f.File.ReadAt(ctx, p, off)
	f.fs.bytes.Add(int64(n))
	return n, err
}

// failEachCall reads a path while the nth call fails, for each n, and then again through
// the same File once the disk works. An outage is every call from the nth on.
func failEachCall(t *testing.T, indexDir, path string, outage bool, read way, good func([]byte, error) bool) {
	for n, reached := int64(1), true; reached && !t.Failed(); n++ {
		fs := &failingFS{FS: local.FS{}, first: n}
		if fs.last.Store(n); outage {
			fs.last.Store(1 << 60)
		}
		c, place := bareCatalog(indexDir), &source.Place{FS: fs}
		var f catalog.File
		try := func() (_ []byte, err error) {
			if f == nil {
				if f, err = c.Resolve(t.Context(), place, path, detect.Default, table.Query{}); err != nil {
					return nil, err
				}
			}
			return read(t.Context(), f)
		}
		// A failed guess, such as a search for splits, is no failed read.
		got, err := try()
		if failed := errors.Is(err, errDisk) && !format.IsDamage(err); !failed && !good(got, err) {
			t.Errorf("call %d failed: %d bytes, then %v", n, len(got), err)
		}
		reached = fs.calls.Load() >= n
		fs.last.Store(0)
		for range 2 { // work done ahead may still hold the error
			if errors.Is(err, errDisk) {
				got, err = try()
			}
		}
		if !good(got, err) {
			t.Errorf("after call %d failed: %d bytes, then %v", n, len(got), err)
		}
		if f != nil {
			f.Close()
		}
		c.Flush()
	}
}

func TestAFailedReadSurfacesAndIsForgotten(t *testing.T) {
	eachSpecimen(t, 400<<10, func(t *testing.T, s specimen) {
		if ext := filepath.Ext(s.path); (ext == ".orc" || ext == ".parquet") && len(s.text) > 8<<10 && !rig.Long() {
			t.Skip("each column's every stream is a call, so this is left to HCFS_LONG=1")
		}
		path := s.path + s.member
		right := func(got []byte, err error) bool { return err == nil && bytes.Equal(got, s.text) }
		failEachCall(t, "", path, false, streamed, right)
		failEachCall(t, "", path, true, mounted, right)
		if rig.Long() {
			failEachCall(t, "", path, false, mounted, right)
		}
		indexDir := t.TempDir()
		_, err := readPath(t, indexDir, path, mounted)
		rig.Must(t, err)
		failEachCall(t, indexDir, path, false, mounted, right)
	})
}

func TestAFailedReadSwitchesNoCheckOff(t *testing.T) {
	dir, text := t.TempDir(), rig.Log(1, 5000)
	rig.Write(t, dir, ".a.log.crc", rig.HadoopCRC(text))
	path := rig.Write(t, dir, "a.log", rig.Flip(text, 4000, 0))
	failEachCall(t, "", path, false, streamed, func(_ []byte, err error) bool { return format.IsDamage(err) })
}

func TestAStreamWithNoPointsReadsBackwardsInLinearTime(t *testing.T) {
	text := bytes.Repeat(rig.Log(1, 1500<<10), 8)
	var long, br bytes.Buffer
	zw, err := zstd.NewWriter(&long, zstd.WithEncoderLevel(zstd.SpeedFastest))
	rig.Must(t, err)
	for _, w := range []io.WriteCloser{zw, brotli.NewWriterLevel(&br, 0)} {
		_, err := w.Write(text)
		rig.Must(t, errors.Join(err, w.Close()))
	}
	long.Bytes()[5] = (31 - 10) << 3 // the window of zstd --long=31
	for name, data := range map[string][]byte{"a.zst": long.Bytes(), "a.br": br.Bytes()} {
		path := rig.Write(t, t.TempDir(), name, data)
		want, err := readPath(t, "", path, streamed)
		rig.Must(t, err)
		const cacheSize, step = 1 << 20, 128 << 10
		fs, options := &failingFS{FS: local.FS{}}, bareCatalog("").Options
		options.CacheSize = cacheSize
		f, err := catalog.New(options).Resolve(t.Context(), &source.Place{FS: fs}, path, detect.Default, table.Query{})
		rig.Must(t, err)
		size, _, err := f.Size(t.Context())
		if err != nil || size < 8*cacheSize {
			t.Fatalf("%s: the size is %d (%v)", name, size, err)
		}
		r, before := f.NewReader(), fs.bytes.Load()
		for off := size / step * step; off >= 0; off -= step {
			got, _ := r.Read(t.Context(), off, step)
			if !bytes.Equal(bytes.Join(got.Slices, nil), want[off:min(off+step, size)]) {
				t.Fatalf("%s: wrong bytes at %d", name, off)
			}
			got.Release()
		}
		r.Close()
		f.Close()
		if read := fs.bytes.Load() - before; read > 3*int64(len(data)) {
			t.Errorf("%s: %d bytes were read of a source of %d", name, read, len(data))
		}
	}
}
