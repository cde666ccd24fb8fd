package index

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"hcfs/source"
	"hcfs/source/local"
)

const (
	// DefaultCap is the most that the local directory holds unless told otherwise.
	DefaultCap = 10 << 30

	maxCopied = 64 << 20 // a larger shared index is read where it lies
	useGrain  = time.Minute
)

// A Dir is a directory of indexes.
type Dir struct {
	FS   source.FS
	Path string
}

// A Store keeps indexes in a local directory, and in a shared one if it has
// one. Whatever is missing, foreign or damaged in either is simply not found.
type Store struct {
	Local  string // empty if there is none
	Shared *Dir
	Cap    int64 // on Local, in bytes

	// Publish makes Load look only in Shared, so that an index which this machine alone has is made again for all.
	Publish bool

	unbooked atomic.Int64 // bytes saved that the ledger does not have yet
	booked   atomic.Bool
	rejected sync.Map // salts of indexes that proved wrong, which a shared directory may keep
}

func (s *Store) local() Dir { return Dir{local.FS{}, s.Local} }

func (s *Store) dirs() (dirs []Dir) {
	if s.Local != "" {
		dirs = append(dirs, s.local())
	}
	if s.Shared != nil {
		dirs = append(dirs, *s.Shared)
	}
	return dirs
}

// Load returns the index stored under key, if its sources still have the bytes that it was made from.
func (s *Store) Load(ctx context.Context, key Key) *Index {
	if s.Publish && s.Shared != nil {
		return s.load(ctx, *s.Shared, key)
	}
	for _, dir := range s.dirs() {
		if x := s.load(ctx, dir, key); x != nil {
			return x
		}
	}
	return nil
}

func (s *Store) load(ctx context.Context, dir Dir, key Key) *Index {
	f, info, err := dir.open(ctx, key)
	if err != nil {
		return nil
	}
	defer f.Close()
	table, err := unseal(ctx, key, f, 0)
	if _, bad := s.rejected.Load(table.salt); bad || err != nil {
		return nil
	}
	if table.version <= lastUntyped && key.retyped != nil && key.retyped() {
		return nil
	}
	key.retyped = nil // it holds the open source, which the index outlives
	x := &Index{key: key, salt: table.salt}
	match, statesEnd := source.Untouched, info.Size
	if table.version > 1 {
		match, statesEnd = x.checkTrailer(ctx, f)
	}
	if match == source.Differs || x.decodeTable(table.content, statesEnd-table.end) != nil {
		return nil
	}
	if table.version == 1 && !x.holdsWithoutTrailer(info.ModTime) {
		return nil
	}
	s.touch(dir, key, info)

	switch {
	case dir == s.local() && match == source.Reread:
		_ = x.replaceTrailer(path.Join(dir.Path, key.fileName()), statesEnd) // or else the next load reads the source again
	case dir != s.local() && !s.Publish && info.Size <= maxCopied:
		// A local copy saves each later random read a request.
		copied := body{middle: io.NewSectionReader(source.ReaderAt(ctx, f), 0, statesEnd)}
		if table.version > 1 {
			copied.tail = x.trailer()
		}
		if s.putLocal(ctx, key, copied, copied.size()) == nil {
			dir = s.local()
		}
	}
	// Each read opens the file anew, so that 100,000 parts hold no descriptors.
	x.states = func(ctx context.Context, p []byte, off int64) error {
		f, _, err := dir.open(ctx, key)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = f.ReadAt(ctx, p, table.end+off)
		return err
	}
	return x
}

func (d Dir) open(ctx context.Context, key Key) (source.File, source.Info, error) {
	if key.isZero() {
		return nil, source.Info{}, os.ErrNotExist
	}
	return source.OpenLatest(ctx, d.FS, path.Join(d.Path, key.fileName()))
}

// touch records a use in the access time, which the filesystem may not do itself.
func (s *Store) touch(dir Dir, key Key, info source.Info) {
	if dir == s.local() && time.Since(info.Changed) > useGrain {
		_ = os.Chtimes(path.Join(dir.Path, key.fileName()), time.Now(), time.Time{}) // a read-only directory is never pruned
	}
}

// Save stores a complete index wherever it can, and reports if the place that
// the user chose did not take it.
func (s *Store) Save(ctx context.Context, x *Index) error {
	if x.key.isZero() {
		return nil
	}
	table := envelope{version: version, salt: x.salt, content: x.encodeTable()}
	b := body{table.seal(x.key), io.NewSectionReader(x.spool, x.base, x.end-x.base), x.trailer()}
	err := s.putLocal(ctx, x.key, b, b.size())
	if s.Shared != nil {
		return s.Shared.FS.Put(ctx, path.Join(s.Shared.Path, x.key.fileName()), b, b.size())
	}
	return err
}

func (s *Store) putLocal(ctx context.Context, key Key, body io.ReaderAt, size int64) error {
	if s.Local == "" {
		return errors.New("there is no cache directory; give --index-dir")
	}
	if onDisk(size) > s.pruneTo() {
		return fmt.Errorf("an index of %d bytes does not fit under --index-cap", size)
	}
	if err := s.local().FS.Put(ctx, path.Join(s.Local, key.fileName()), body, size); err != nil {
		return err
	}
	return s.charge(size)
}

// Distrust keeps this copy of an index from being loaded again.
func (s *Store) Distrust(x *Index) { s.rejected.Store(x.salt, true) }

// Reject also removes it, since it is wrong for every reader.
func (s *Store) Reject(x *Index) {
	s.Distrust(x)
	if s.Local != "" && !x.key.isZero() {
		os.Remove(path.Join(s.Local, x.key.fileName()))
	}
}

// Note returns what SaveNote stored under key, or nil.
func (s *Store) Note(ctx context.Context, key Key) []byte {
	if s.Local == "" {
		return nil
	}
	f, info, err := s.local().open(ctx, key)
	if err != nil {
		return nil
	}
	defer f.Close()
	s.touch(s.local(), key, info)
	note, _ := unseal(ctx, key, f, 0)
	return note.content
}

// SaveNote stores a fact that spans several sources, such as a table's joined
// schema. It stays in the local directory, since no one source's Key can guard it.
func (s *Store) SaveNote(ctx context.Context, key Key, note []byte) error {
	sealed := section(newEnvelope(note).seal(key))
	return s.putLocal(ctx, key, sealed, sealed.Size())
}
