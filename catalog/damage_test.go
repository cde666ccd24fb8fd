package catalog_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/index"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/table"
	"hcfs/view"
)

// A specimen is a good source and its default view.
type specimen struct {
	path       string
	data, text []byte // no data for a table directory
	member     string // in an archive, what follows its path
}

// eachSpecimen runs a test on every format's samples, and on wrapped ones.
// Those with more text than most are left to the long run.
func eachSpecimen(t *testing.T, most int, test func(*testing.T, specimen)) {
	var paths []string
	for _, f := range rig.Fixtures(t) {
		if !f.Damaged && !slices.Contains(paths, f.Path) && (f.Size <= most || rig.Long()) {
			paths = append(paths, f.Path)
		}
	}
	for _, inner := range []string{"orc/testdata/orc_bloom.orc", "seqfile/testdata/appended-none.seq", "avro/testdata/avro_fast_deflate.avro"} {
		data, err := os.ReadFile(filepath.Join(rig.Repo(), inner))
		rig.Must(t, err)
		paths = append(paths, rig.Write(t, t.TempDir(), filepath.Base(inner)+".gz", rig.Gzip(data)),
			rig.Write(t, t.TempDir(), filepath.Base(inner)+".zst", zstdFrame(t, data)))
	}
	log := rig.Log(1, 150<<10)
	plain, packed := rig.Member{Name: "a.log", Data: log}, rig.Member{Name: "a.log.gz", Data: rig.Gzip(log)}
	members := map[string]string{}
	for name, data := range map[string][]byte{
		"member.tar": rig.Tar(t, packed), "member.tar.gz": rig.Gzip(rig.Tar(t, plain)),
		"member.zip": rig.Zip(t, "deflate", plain), "member-stored.zip": rig.Zip(t, "stored", plain),
	} {
		path := rig.Write(t, t.TempDir(), name, data)
		paths, members[path] = append(paths, path), ".d/a.log"
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			data, _ := os.ReadFile(path)
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				path += "@committed.csv"
			}
			text, err := readPath(t, "", path+members[path], streamed)
			rig.Must(t, err)
			test(t, specimen{path, data, text, members[path]})
		})
	}
}

func zstdFrame(t *testing.T, text []byte) []byte {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	rig.Must(t, err)
	return w.EncodeAll(text, nil)
}

func bareCatalog(indexDir string) *catalog.Catalog {
	return catalog.New(catalog.Options{
		Store: &index.Store{Local: indexDir, Cap: index.DefaultCap}, CacheSize: 16 << 20, Cores: 2, Log: slog.New(slog.DiscardHandler),
	})
}

// A way of reading a view returns what came before any error.
type way func(context.Context, catalog.File) ([]byte, error)

func appendTo(text *[]byte) catalog.Sink {
	return func(slices [][]byte) error {
		for _, s := range slices {
			*text = append(*text, s...)
		}
		return nil
	}
}

// streamed reads as `hcfs text` does.
func streamed(ctx context.Context, f catalog.File) (text []byte, err error) {
	err = f.Stream(ctx, appendTo(&text))
	return text, err
}

// mounted reads as cat does in a mount: the size first.
func mounted(ctx context.Context, f catalog.File) (text []byte, err error) {
	size, _, err := f.Size(ctx)
	if err != nil {
		return nil, err
	}
	if err = catalog.StreamRange(ctx, f, 0, 1<<60, appendTo(&text)); err == nil && int64(len(text)) != size {
		err = fmt.Errorf("%d bytes in a view of size %d", len(text), size)
	}
	return text, err
}

func readPath(t *testing.T, indexDir, path string, read way) ([]byte, error) {
	return readFrom(t, local.Place(), indexDir, path, read)
}

func readFrom(t *testing.T, place *source.Place, indexDir, path string, read way) ([]byte, error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	c := bareCatalog(indexDir)
	defer c.Flush()
	f, err := c.Resolve(ctx, place, path, detect.Default, table.Query{})
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return read(ctx, f)
}

func isCleanRefusal(err error) bool {
	return format.IsDamage(err) && !strings.Contains(err.Error(), "the decoder failed")
}

var (
	// selfChecked names the samples in which a checksum covers all of the text.
	selfChecked = regexp.MustCompile(`^member|\.(gz|bgz|bz2|deflate|sz)$|^lzo-(best|filter|empty)|^xz-(blocks|concat|single|filters)|^lz4-(linked|sized|java)|^zst-(long|skippable)|\.(orc|seq|avro)\.zst$`)

	// openEnded names those with no end marker, in which a cut between blocks cannot be seen.
	openEnded = regexp.MustCompile(`\.(seq|rc|avro|snappy|sz|lzo_deflate|lzf|Z)$|^(hadoop-|lz4-legacy|data$|index$|0000)`)
)

// offsets returns places to spoil: more in a small file, and half of them near its ends, where the structure is.
func (s specimen) offsets(t *testing.T) (all []int) {
	if len(s.data) == 0 {
		t.Skip("a directory or an empty file has no byte to spoil")
	}
	n := min(256<<10/(len(s.text)+1), 8) + 2
	if rig.Long() {
		n *= 40
	}
	random := rand.New(rand.NewPCG(uint64(len(s.data)), 0))
	for i := range n {
		off, near := random.IntN(len(s.data)), random.IntN(min(len(s.data), 1<<(3+random.IntN(6))))
		all = append(all, []int{off, len(s.data) - 1 - near, off, near}[i%4])
	}
	return all
}

func TestACutSourceGivesItsGoodStartAndAnError(t *testing.T) {
	eachSpecimen(t, 1<<20, func(t *testing.T, s specimen) {
		dir, name := t.TempDir(), filepath.Base(s.path)
		for _, off := range s.offsets(t) {
			path := rig.Write(t, dir, name, s.data[:off])
			for _, read := range []way{streamed, mounted} {
				got, err := readPath(t, "", path+s.member, read)
				switch {
				case err == nil && off < 512 && bytes.Equal(got, s.data[:off]): // half a magic number, or a first literal, is just text
				case err != nil && !isCleanRefusal(err), !bytes.HasPrefix(s.text, got):
					t.Errorf("cut at %d: %d bytes that may be wrong, then %v", off, len(got), err)
				case err == nil && len(got) < len(s.text) && !openEnded.MatchString(name):
					rest, err := readPath(t, "", rig.Write(t, t.TempDir(), name, s.data[off:]), streamed)
					if err != nil || len(got)+len(rest) != len(s.text) {
						t.Errorf("cut at %d, inside a member: it passes for a shorter file", off)
					}
				}
			}
		}
	})
}

func TestAFlippedBitGivesTheRightBytesOrAnError(t *testing.T) {
	eachSpecimen(t, 1<<20, func(t *testing.T, s specimen) {
		bare, guarded, name := t.TempDir(), t.TempDir(), filepath.Base(s.path)
		rig.Write(t, guarded, "."+name+".crc", rig.HadoopCRC(s.data))
		for i, off := range s.offsets(t) {
			data := rig.Flip(s.data, off, i%8)
			for _, c := range []struct {
				dir  string
				read way
			}{{bare, streamed}, {bare, mounted}, {guarded, mounted}} {
				got, err := readPath(t, "", rig.Write(t, c.dir, name, data)+s.member, c.read)
				if errors.Is(err, fs.ErrNotExist) && filepath.Ext(name) == ".zip" {
					continue // no checksum covers the names in a zip
				}
				checked := c.dir == guarded || selfChecked.MatchString(name)
				if err != nil && !isCleanRefusal(err) || err == nil && checked && !bytes.Equal(got, s.text) {
					t.Errorf("bit %d of byte %d, .crc %t: %d bytes that may be wrong, then %v", i%8, off, c.dir == guarded, len(got), err)
				}
			}
		}
	})
}

// A scan's own page sums guard even the formats that have no checksum.
func TestRotAfterIndexingIsNeverServed(t *testing.T) {
	eachSpecimen(t, 1<<20, func(t *testing.T, s specimen) {
		const keyed = 16 << 10 // at each end; rot there only makes it another file
		name, indexDir := filepath.Base(s.path), t.TempDir()
		if len(s.data) <= 2*keyed {
			t.Skip("all of so small a source is in its index key")
		}
		path := rig.Write(t, t.TempDir(), name, s.data)
		disk := &source.Place{FS: timelessFS{local.FS{}}} // rot changes no time
		_, err := readFrom(t, disk, indexDir, path+s.member, func(ctx context.Context, f catalog.File) (text []byte, err error) {
			err = catalog.StreamRange(ctx, f, 0, 1<<60, appendTo(&text))
			return text, err
		})
		rig.Must(t, err)
		rig.Must(t, os.WriteFile(path, rig.Flip(s.data, len(s.data)/2, 3), 0))
		got, err := readFrom(t, disk, indexDir, path+s.member, mounted)
		caught := errors.Is(err, view.ErrMismatch) || s.member != "" && isCleanRefusal(err)
		if !bytes.HasPrefix(s.text, got) || len(got) < len(s.text) && !caught {
			t.Errorf("%d bytes that may be wrong, then %v", len(got), err)
		}
	})
}

func TestATinyFirstFrameIsNoDamage(t *testing.T) {
	text := rig.Log(1, 400<<10)
	path := rig.Write(t, t.TempDir(), "a.zst", append(zstdFrame(t, text[:300]), zstdFrame(t, text[300:])...))
	if got, err := readPath(t, "", path, mounted); err != nil || !bytes.Equal(got, text) {
		t.Errorf("%d of %d bytes, then %v", len(got), len(text), err)
	}
}

// FuzzDetect takes any bytes under any suffix through detection, unwrapping and the engine.
func FuzzDetect(f *testing.F) {
	for _, fixture := range rig.Fixtures(f) {
		if data, err := os.ReadFile(fixture.Path); err == nil && len(data) < 4<<10 {
			f.Add(filepath.Ext(fixture.Path), data)
			f.Add(".gz", rig.Gzip(data))
		}
	}
	f.Fuzz(func(t *testing.T, suffix string, data []byte) {
		file, err := bareCatalog("").OpenPipe(t.Context(), bytes.NewReader(data), "x"+suffix, detect.Default, table.Query{})
		if err == nil {
			defer file.Close()
			err = catalog.StreamRange(t.Context(), file, 0, 4<<20, func([][]byte) error { return nil })
		}
		if err != nil && !isCleanRefusal(err) || errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	})
}
