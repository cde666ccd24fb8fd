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
	unsaved  unsaved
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
		return s.load(ctx, *s.Shared, key, key.fileName())
	}
	for _, dir := range s.dirs() {
		if x := s.load(ctx, dir, key, key.fileName()); x != nil {
			return x
		}
	}
	return nil
}

func (s *Store) load(ctx context.Context, dir Dir, key Key, name string) *Index {
	if key.isZero() {
		return nil
	}
	f, info, err := dir.open(ctx, name)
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
	key.retyped, key.earlier = nil, nil // they hold the open source, which the index outlives
	x := &Index{key: key, version: table.version, salt: table.salt, states: &states{secret: key.secret, salt: table.salt, stored: true}}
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
	s.touch(dir, name, info)

	switch {
	case dir == s.local() && match == source.Reread:
		_ = x.replaceTrailer(path.Join(dir.Path, name), statesEnd) // or else the next load reads the source again
	case dir != s.local() && !s.Publish && info.Size <= maxCopied:
		// A local copy saves each later random read a request.
		copied := body{middle: io.NewSectionReader(source.ReaderAt(ctx, f), 0, statesEnd)}
		if table.version > 1 {
			copied.tail = x.trailer()
		}
		if s.putLocal(ctx, name, copied, copied.size()) == nil {
			dir = s.local()
		}
	}
	// Each read opens the file anew, so that 100,000 parts hold no descriptors.
	statesStart := table.end
	x.states.read = func(ctx context.Context, p []byte, off int64) error {
		f, _, err := dir.open(ctx, name)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = f.ReadAt(ctx, p, statesStart+off)
		return err
	}
	return x
}

func (d Dir) open(ctx context.Context, name string) (source.File, source.Info, error) {
	return source.OpenLatest(ctx, d.FS, path.Join(d.Path, name))
}

// touch records a use in the access time, which the filesystem may not do itself.
func (s *Store) touch(dir Dir, name string, info source.Info) {
	if dir == s.local() && time.Since(info.Changed) > useGrain {
		_ = os.Chtimes(path.Join(dir.Path, name), time.Now(), time.Time{}) // a read-only directory is never pruned
	}
}

// Save stores an index wherever it can, and reports if the place that the user
// chose did not take it. One that is not Whole stays on this machine.
func (s *Store) Save(ctx context.Context, x *Index) error {
	if x.key.isZero() || x.Extent != Whole && !x.key.hasLineage() {
		return nil
	}
	x.saves.mu.Lock()
	defer x.saves.mu.Unlock()
	if !x.saves.admit(x) {
		return nil
	}
	key, name := x.key.fileOf(x.Extent)
	b := x.body(ctx, key)
	err := s.putLocal(ctx, name, b, b.size())
	if err == nil {
		s.noteLatest(ctx, x)
	}
	if _, bad := s.rejected.Load(x.salt); bad && x.extends {
		s.Reject(x) // it has proved wrong meanwhile, and its file has another salt
		return err
	}
	if err == nil || errors.Is(err, ErrLost) {
		s.unsaved.drop(x.key.lineage, x)
	}
	if s.Shared != nil && x.Extent == Whole {
		return s.Shared.FS.Put(ctx, path.Join(s.Shared.Path, name), b, b.size())
	}
	return err
}

// body returns x as a file that is sealed under key.
func (x *Index) body(ctx context.Context, key Key) body {
	states := io.NewSectionReader(x.spool, x.base, x.end-x.base)
	if x.extends || x.Extent != Whole {
		x, states = x.resealed(ctx, key)
	}
	table := envelope{version: version, salt: x.salt, content: x.encodeTable()}
	return body{table.seal(key), states, x.trailer()}
}

func (s *Store) putLocal(ctx context.Context, name string, body io.ReaderAt, size int64) error {
	if s.Local == "" {
		return errors.New("there is no cache directory; give --index-dir")
	}
	if onDisk(size) > s.pruneTo() {
		return fmt.Errorf("an index of %d bytes does not fit under --index-cap", size)
	}
	if err := s.local().FS.Put(ctx, path.Join(s.Local, name), body, size); err != nil {
		return err
	}
	return s.charge(size)
}

// Distrust keeps this copy of an index from being loaded again.
func (s *Store) Distrust(x *Index) {
	s.rejected.Store(x.salt, true)
	if x.extends {
		for _, seg := range x.Segments {
			s.rejected.Store(seg.states.salt, true)
		}
	}
	s.unsaved.drop(x.key.lineage, nil)
}

// Reject also removes it, since it is wrong for every reader.
func (s *Store) Reject(x *Index) {
	s.Distrust(x)
	s.remove(x.key)
	s.remove(x.key.latestNote())
}

// remove deletes the local file that key names.
func (s *Store) remove(key Key) {
	if s.Local != "" && !key.isZero() {
		os.Remove(path.Join(s.Local, key.fileName()))
	}
}

// Note returns what SaveNote stored under key, or nil.
func (s *Store) Note(ctx context.Context, key Key) []byte {
	if s.Local == "" || key.isZero() {
		return nil
	}
	f, info, err := s.local().open(ctx, key.fileName())
	if err != nil {
		return nil
	}
	defer f.Close()
	s.touch(s.local(), key.fileName(), info)
	note, _ := unseal(ctx, key, f, 0)
	return note.content
}

// SaveNote stores a fact that spans several sources, such as a table's joined
// schema. It stays in the local directory, since no one source's Key can guard it.
func (s *Store) SaveNote(ctx context.Context, key Key, note []byte) error {
	sealed := section(newEnvelope(note).seal(key))
	return s.putLocal(ctx, key.fileName(), sealed, sealed.Size())
}
