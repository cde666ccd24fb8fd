package index

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"hcfs/format"
	"hcfs/source"
	"hcfs/source/local"
)

const secret = "a line that only readers of the source may see\n"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The sample has each kind of state, a segment without sums and an empty one.
var (
	samplePoints = []format.Point{
		{}, {Pos: 300, State: []byte("short")}, {Pos: 1 << 40, State: bytes.Repeat([]byte(secret), 700)},
		{Pos: 1<<40 + 1, State: bytes.Repeat([]byte{7}, maxInline+1)}, {Pos: 1 << 50},
	}
	sampleSizes = []int64{PageSize + 1, 1, PageSize, 5 << 30, 0}
	sampleSums  = [][]uint32{{1, 0xfffffffe}, {0xe3069283}, {4}, nil, nil}
)

// exact is the witness of a source whose Info says all.
var exact = source.VersionOf(nil, "", source.Info{})

// sampleKey depends on every input of KeyOf.
func sampleKey(t testing.TB) Key {
	t.Helper()
	data := source.Bytes(bytes.Repeat([]byte(secret), 1000))
	key, err := KeyOf(t.Context(), data, source.Info{Size: data.Size(), ModTime: time.Unix(1481202309, 25), ID: "1234"}, exact)
	must(t, err)
	return key.With("text")
}

func sample(key Key) *Index {
	x := New(key, new(Spool))
	for i, p := range samplePoints {
		s := x.Add(Pack(p))
		s.Size, s.Sums = sampleSizes[i], sampleSums[i]
	}
	x.LastByte = '\n'
	return x
}

// checkSample allows a state to be reported lost, and returns how many were.
func checkSample(t testing.TB, x *Index) (lost int) {
	t.Helper()
	if x == nil || len(x.Segments) != len(samplePoints) || x.LastByte != '\n' {
		t.Fatalf("the index is %+v", x)
	}
	for i, s := range x.Segments {
		p, err := x.Point(t.Context(), s, nil)
		if errors.Is(err, ErrLost) {
			lost++
		} else if err != nil || !p.Equal(samplePoints[i]) || s.Size != sampleSizes[i] || !slices.Equal(s.Sums, sampleSums[i]) {
			t.Fatalf("segment %d is %+v (%v)", i, s, err)
		}
	}
	return lost
}

func wantSample(t testing.TB, x *Index) {
	t.Helper()
	if checkSample(t, x) > 0 {
		t.Fatal("states were lost")
	}
}

func newStore(t testing.TB) *Store {
	return &Store{Local: filepath.Join(t.TempDir(), "indexes"), Cap: DefaultCap}
}

// saved returns a store that holds the sample, and that file's path and bytes.
func saved(t testing.TB) (s *Store, key Key, path string, stored []byte) {
	t.Helper()
	s, key = newStore(t), sampleKey(t)
	must(t, s.Save(t.Context(), sample(key)))
	path = filepath.Join(s.Local, key.fileName())
	stored, err := os.ReadFile(path)
	must(t, err)
	return s, key, path, stored
}

// The file was written by the first release. It is never to be made again.
func TestVersion1StillLoads(t *testing.T) {
	s := &Store{Shared: &Dir{local.FS{}, "testdata/v1"}}
	wantSample(t, s.Load(t.Context(), sampleKey(t)))
	if sum := Sum(Sum(0, []byte("1234")), []byte("56789")); sum != 0xe3069283 {
		t.Errorf("the page checksum is %x, which is not CRC-32C", sum)
	}
}

func TestAStoredIndexIsPrivate(t *testing.T) {
	s, key, path, stored := saved(t)
	wantSample(t, s.Load(t.Context(), key))
	if bytes.Contains(stored, []byte(secret[:12])) || bytes.Contains(stored, []byte("short")) {
		t.Error("a state can be read in the file")
	}
	for _, name := range []string{s.Local, path, filepath.Join(s.Local, ledgerName)} {
		if info, err := os.Stat(name); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("%s is open to others (%v)", name, err)
		}
	}
	other := key.With("csv")
	must(t, os.Rename(path, filepath.Join(s.Local, other.fileName())))
	if s.Load(t.Context(), other) != nil {
		t.Error("a foreign index was loaded")
	}
}

func TestTheKeyFollowsTheBytesAndNotTheName(t *testing.T) {
	keyAfter := func(change func([]byte, *source.Info)) string {
		data, info := make([]byte, 100<<10), source.Info{Size: 100 << 10, ID: "1"}
		change(data, &info)
		key, err := KeyOf(t.Context(), source.Bytes(data), info, exact)
		must(t, err)
		return key.fileName()
	}
	renamed := keyAfter(func(_ []byte, info *source.Info) { info.Changed, info.Device = time.Now(), 9 })
	if renamed != keyAfter(func([]byte, *source.Info) {}) {
		t.Error("a rename or a reboot changes the key")
	}
	for name, change := range map[string]func([]byte, *source.Info){
		"head": func(data []byte, _ *source.Info) { data[sampleSize-1]++ },
		"tail": func(data []byte, _ *source.Info) { data[len(data)-sampleSize]++ },
		"size": func(_ []byte, info *source.Info) { info.Size-- },
		"time": func(_ []byte, info *source.Info) { info.ModTime = info.ModTime.Add(1) },
		"file": func(_ []byte, info *source.Info) { info.ID = "2" },
	} {
		if keyAfter(change) == renamed {
			t.Errorf("another %s gives the same key", name)
		}
	}
}

func TestEveryCutAndFlipIsNoticed(t *testing.T) {
	s, key, path, stored := saved(t)
	for off := range stored {
		flipped := bytes.Clone(stored)
		flipped[off] ^= 1 << (off % 8)
		for _, data := range [][]byte{flipped, stored[:off]} {
			must(t, os.WriteFile(path, data, 0o600))
			if x := s.Load(t.Context(), key); x != nil && checkSample(t, x) == 0 {
				t.Fatalf("damage at byte %d went unnoticed", off)
			}
		}
	}
}

func TestAReplacedIndexIsLostAndFoundAgain(t *testing.T) {
	s, key, _, _ := saved(t)
	old := s.Load(t.Context(), key)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			if err := (&Store{Local: s.Local, Cap: s.Cap}).Save(t.Context(), sample(key)); err != nil {
				t.Error(err)
			}
		})
	}
	if writers.Wait(); checkSample(t, old) != 2 {
		t.Error("states were read from another file")
	}
	s.Distrust(old)
	wantSample(t, s.Load(t.Context(), key))
}

func TestASharedIndex(t *testing.T) {
	shared, key := &Dir{local.FS{}, t.TempDir()}, sampleKey(t)
	must(t, (&Store{Shared: shared}).Save(t.Context(), sample(key)))
	s := newStore(t)
	s.Shared = shared
	x := s.Load(t.Context(), key)
	wantSample(t, x)
	wantSample(t, (&Store{Local: s.Local}).Load(t.Context(), key))
	if s.Reject(x); s.Load(t.Context(), key) != nil {
		t.Error("a rejected index came back from the shared directory")
	}
}

func TestANote(t *testing.T) {
	s := newStore(t)
	must(t, s.SaveNote(t.Context(), Named("a"), []byte("schema")))
	if a, b := s.Note(t.Context(), Named("a")), s.Note(t.Context(), Named("b")); string(a) != "schema" || b != nil {
		t.Errorf("the notes are %q and %q", a, b)
	}
}

func TestStatesOutgrowMemory(t *testing.T) {
	for _, tmp := range []string{t.TempDir(), "/no/such/directory"} {
		s, spool, random := newStore(t), new(Spool), rand.NewChaCha8([32]byte{})
		t.Run("", func(t *testing.T) {
			t.Setenv("TMPDIR", tmp)
			for _, name := range []string{"first", "second"} {
				x := New(Named(name), spool)
				var points []format.Point
				for pos := range int64(12) {
					p := format.Point{Pos: pos, State: make([]byte, 32<<10)}
					_, _ = random.Read(p.State)
					x.Add(Pack(p))
					points = append(points, p)
				}
				must(t, s.Save(t.Context(), x))
				for _, x := range []*Index{x, s.Load(t.Context(), Named(name))} {
					for i, want := range points {
						if got, err := x.Point(t.Context(), x.Segments[i], nil); err != nil || !got.Equal(want) {
							t.Fatalf("point %d of the %s index is wrong (%v)", i, name, err)
						}
					}
				}
			}
		})
	}
}

func TestTheCapEvictsTheLeastRecentlyUsed(t *testing.T) {
	s := newStore(t)
	s.Cap = 8 * diskBlock
	path := func(n int) string { return filepath.Join(s.Local, Named(string(rune(n))).fileName()) }
	for n := range 9 {
		must(t, s.Save(t.Context(), sample(Named(string(rune(n))))))
		written := time.Now().Add(time.Duration(n-100) * time.Hour)
		must(t, os.Chtimes(path(n), written, written))
		if n == 7 {
			must(t, os.Chtimes(path(0), time.Now(), time.Time{}))
		}
	}
	for n := range 9 {
		if _, err := os.Stat(path(n)); errors.Is(err, fs.ErrNotExist) != (n == 1 || n == 2) {
			t.Errorf("index %d: %v", n, err)
		}
	}
	if s.Cap = diskBlock; s.Save(t.Context(), sample(Named("large"))) == nil {
		t.Error("an index that cannot stay is said to be stored")
	}
}

func TestPruneTakesOnlyWhatIsOurs(t *testing.T) {
	s, _, _, _ := saved(t)
	for name, age := range map[string]time.Duration{source.TempPrefix + "dead": 2 * abandoned, source.TempPrefix + "live": 0, "thesis.idx": 2 * abandoned} {
		path, then := filepath.Join(s.Local, name), time.Now().Add(-age)
		must(t, errors.Join(os.WriteFile(path, []byte("x"), 0o600), os.Chtimes(path, then, then)))
	}
	s.Cap = 0
	if done, err := s.Prune(); err != nil || done != (Pruned{Removed: 2, RemovedBytes: 2 * diskBlock}) {
		t.Errorf("pruned %+v (%v)", done, err)
	}
	if left, _ := fs.Glob(os.DirFS(s.Local), "*"); !slices.Equal(left, []string{source.TempPrefix + "live", ledgerName, "thesis.idx"}) {
		t.Errorf("left %q", left)
	}
	if _, err := newStore(t).Prune(); err != nil {
		t.Errorf("with no directory yet: %v", err)
	}
}

// FuzzTable is what a reader of the source could seal.
func FuzzTable(f *testing.F) {
	f.Add(sample(Key{}).encodeTable())
	f.Fuzz(func(t *testing.T, table []byte) {
		const statesSize = 1000
		var x, again Index
		if x.decodeTable(table, statesSize) != nil {
			t.Skip("the table is refused")
		}
		total := int64(0)
		for _, s := range x.Segments {
			if total += s.Size; s.Pos < 0 || s.Size < 0 || total < 0 || s.stateOff+s.sealed > statesSize || len(s.Sums) > 0 && int64(len(s.Sums))*PageSize < s.Size {
				t.Fatalf("accepted %+v", s)
			}
		}
		if again.decodeTable(x.encodeTable(), statesSize) != nil || !reflect.DeepEqual(x, again) {
			t.Fatal("the table changes when it is written again")
		}
	})
}

// FuzzFile is what anyone else could put in an index directory.
func FuzzFile(f *testing.F) {
	s, key, path, stored := saved(f)
	f.Add(stored)
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(path, data, 0o600))
		if x := s.Load(t.Context(), key); x != nil {
			checkSample(t, x)
		}
	})
}
