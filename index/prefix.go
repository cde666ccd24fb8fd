package index

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"hcfs/format"
)

// A scan can start from an index that covers only the start of its text: one
// that was left unfinished, or one of the source before it grew. A Key names one
// version, so a note under the Key's lineage says which version was indexed last.
// The old Key is then worked out from the source as it is now. That finds the
// old index only if the bytes at both ends of the old part are still the same.

// An Extent says how much of its source an index covers.
type Extent uint8

const (
	Whole       Extent = iota
	UpToCut            // all that there is of a source that ends too soon
	Interrupted        // as much as its scan had done
)

const (
	// An extended index is stored only once this share of its text is new, since that writes all of it again.
	resaveShare = 64

	// What was appended is short if it is at most this much, or this share of the old size.
	shortAppend = 4 << 20
	appendShare = 8

	maxUnsaved = 16
)

// A versionID is what a Key has of a source, other than its id and its bytes.
type versionID struct{ size, modTime int64 }

// Earlier returns the Key that a view had when its source had this size and
// time, if the source has only grown since. It may return the zero Key.
type Earlier func(ctx context.Context, size int64, modTime time.Time) (Key, error)

// Appendable marks the Key of a view to whose text an append can only add.
func (k Key) Appendable(earlier Earlier) Key {
	k.appendable, k.earlier = true, earlier
	return k
}

func (k Key) hasLineage() bool { return k.lineage != Key{}.lineage }
func (k Key) latestNote() Key  { return Key{secret: derive(k.lineage, "latest")} }

// unfinishedFile names the one index of a lineage that is not Whole.
func (k Key) unfinishedFile() Key { return Key{secret: derive(k.lineage, "unfinished")} }

// fileOf returns the key that seals an index, and the name of its file.
func (k Key) fileOf(extent Extent) (Key, string) {
	if extent == Whole {
		return k, k.fileName()
	}
	k.secret = derive(k.secret, "unfinished") // so that it cannot be passed off as Whole
	return k, k.unfinishedFile().fileName()
}

// A Prefix is the start of a view's index.
type Prefix struct {
	Index    *Index
	Segments []*Segment   // those of Index that can be taken over
	Resume   format.Point // where they end

	Grown   bool // Index is of an earlier version of the source
	NearEnd bool // little of the source comes after Resume
}

// LoadPrefix returns what is known of the start of key's view, or nil.
func (s *Store) LoadPrefix(ctx context.Context, key Key) *Prefix {
	if !key.hasLineage() {
		return nil
	}
	if x := s.unsaved.get(key.lineage); x != nil {
		old := key.at(ctx, x.key.version, x.Extent)
		// With no trailer to check, it can serve only where none would be checked.
		if old.Equal(x.key) && len(old.witnesses) == 0 {
			if p := x.prefixOf(ctx, key); p != nil {
				return p
			}
		}
	}
	note := s.Note(ctx, key.latestNote())
	if len(note) != 17 {
		return nil
	}
	extent := Extent(note[0])
	was := versionID{int64(binary.LittleEndian.Uint64(note[1:])), int64(binary.LittleEndian.Uint64(note[9:]))}
	sealing, name := key.at(ctx, was, extent).fileOf(extent)
	x := s.load(ctx, s.local(), sealing, name)
	if x == nil {
		return nil
	}
	x.Extent, x.savedText = extent, x.Size()
	return x.prefixOf(ctx, key)
}

// at returns k as it was for a version whose index could be a prefix of k's, or
// else the zero Key. It has witnesses only if they can speak for that version.
func (k Key) at(ctx context.Context, was versionID, extent Extent) Key {
	switch {
	case was == k.version && extent == UpToCut && k.writing:
		k.witnesses = nil // they would have all of a live file read again at each open
		return k
	case was == k.version && extent != Whole:
		return k
	case was.size <= 0 || was.size >= k.version.size || k.earlier == nil:
		return Key{}
	}
	old, err := k.earlier(ctx, was.size, time.Unix(0, was.modTime))
	if err != nil {
		return Key{} // the scan that follows says why
	}
	old.witnesses = nil
	return old
}

// prefixOf leaves out x's last text, which is decoded again because no seek point marks its end.
func (x *Index) prefixOf(ctx context.Context, key Key) *Prefix {
	last := len(x.Segments) - 1
	for last > 0 && x.Segments[last].Size == 0 {
		last--
	}
	if last <= 0 {
		return nil
	}
	oldSize := x.key.version.size
	added := key.version.size - oldSize
	nearEnd := x.Extent != Interrupted && added <= max(shortAppend, oldSize/appendShare)
	if x.Extent != Whole && !nearEnd {
		// The long scan to come will replace x's file.
		if x = x.detached(ctx); x == nil {
			return nil
		}
	}
	resume, err := x.Point(ctx, x.Segments[last], nil)
	if err != nil {
		return nil
	}
	return &Prefix{Index: x, Segments: x.Segments[:last], Resume: resume, Grown: added > 0, NearEnd: nearEnd}
}

// detached returns a copy of x with states of its own, or nil if they cannot be read or kept.
func (x *Index) detached(ctx context.Context) *Index {
	own := New(x.key, new(Spool))
	own.Extent, own.savedText = x.Extent, x.savedText
	for _, s := range x.Segments {
		point := Packed{pos: s.Pos, inline: s.state}
		if s.sealed > 0 {
			var err error
			point.packed, err = s.unseal(ctx, make([]byte, s.sealed))
			if err != nil || own.spool.Full() {
				return nil
			}
		}
		added := own.Add(point)
		added.Size, added.Sums = s.Size, s.Sums
	}
	return own
}

// Extend is New for an index that starts with p's segments.
func (p *Prefix) Extend(key Key, spool *Spool) *Index {
	x := New(key, spool)
	x.Segments, x.extends = slices.Clone(p.Segments), true
	if p.NearEnd {
		x.savedText = p.Index.savedText
	}
	return x
}

// Snapshot returns an unfinished index as it is now. More may be added to x afterwards.
func (x *Index) Snapshot(extent Extent) *Index {
	snapshot := *x
	snapshot.Extent, snapshot.Segments = extent, slices.Clone(x.Segments)
	if n := len(x.Segments); n > 0 {
		last := *x.Segments[n-1]
		snapshot.Segments[n-1] = &last
	}
	return &snapshot
}

// Keep lets the next version of a source extend x before x is stored. It
// reports whether x has enough that is new to be worth storing.
func (s *Store) Keep(x *Index) (worthSaving bool) {
	size := x.Size()
	worthSaving = !x.extends || size-x.savedText >= size/resaveShare
	if worthSaving {
		x.savedText = size
	}
	if x.key.hasLineage() && x.key.appendable {
		s.unsaved.put(x)
	}
	return worthSaving
}

// noteLatest follows the storing of x.
func (s *Store) noteLatest(ctx context.Context, x *Index) {
	if !x.key.hasLineage() {
		return
	}
	if x.Extent == Whole {
		s.remove(x.key.unfinishedFile())
	}
	if x.Extent == Whole && !x.key.appendable {
		s.remove(x.key.latestNote())
		return
	}
	note := binary.LittleEndian.AppendUint64([]byte{byte(x.Extent)}, uint64(x.key.version.size))
	note = binary.LittleEndian.AppendUint64(note, uint64(x.key.version.modTime))
	_ = s.SaveNote(ctx, x.key.latestNote(), note) // without it, a scan starts at the start
}

// A saveOrder keeps the snapshot of an index from being stored after a later one.
type saveOrder struct {
	mu   sync.Mutex
	size int64
}

func (o *saveOrder) admit(x *Index) bool {
	size := x.Size()
	if x.Extent == Interrupted && size <= o.size {
		return false
	}
	o.size = size
	return true
}

// unsaved holds the newest index of each of a few lineages, until it is stored.
type unsaved struct {
	mu      sync.Mutex
	indexes []*Index // oldest first
}

func (u *unsaved) get(lineage [32]byte) *Index {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, x := range u.indexes {
		if x.key.lineage == lineage {
			return x
		}
	}
	return nil
}

func (u *unsaved) put(x *Index) {
	u.drop(x.key.lineage, nil)
	u.mu.Lock()
	defer u.mu.Unlock()
	u.indexes = append(u.indexes, x)
	u.indexes = slices.Delete(u.indexes, 0, max(len(u.indexes)-maxUnsaved, 0))
}

// drop forgets a lineage's index if that is the one given, or if none is given.
func (u *unsaved) drop(lineage [32]byte, only *Index) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.indexes = slices.DeleteFunc(u.indexes, func(x *Index) bool { return x.key.lineage == lineage && (only == nil || x == only) })
}
