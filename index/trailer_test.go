package index

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"hcfs/source"
	"hcfs/source/local"
)

// A fakeWitness has bytes, and a ctime that is enough to go by if it has not changed.
type fakeWitness struct{ bytes, ctime byte }

func (w fakeWitness) Fingerprint() []byte { return []byte{w.bytes, w.ctime} }

func (w fakeWitness) Check(_ context.Context, fingerprint []byte) (source.Match, error) {
	switch {
	case fingerprint[1] == w.ctime:
		return source.Untouched, nil
	case fingerprint[0] == w.bytes:
		return source.Reread, nil
	}
	return source.Differs, nil
}

func TestAnIndexHoldsWhileEverySourceDoes(t *testing.T) {
	s, key := newStore(t), sampleKey(t)
	with := func(second fakeWitness) Key {
		key.witnesses = []source.Witness{fakeWitness{1, 1}, second}
		return key
	}
	must(t, s.Save(t.Context(), sample(with(fakeWitness{2, 2}))))
	before := s.Load(t.Context(), with(fakeWitness{2, 2}))
	if s.Load(t.Context(), with(fakeWitness{3, 3})) != nil {
		t.Error("the index of a rewritten source was loaded")
	}
	wantSample(t, s.Load(t.Context(), with(fakeWitness{2, 4})))
	// Only a trailer that has the new ctime lets these other bytes pass.
	wantSample(t, s.Load(t.Context(), with(fakeWitness{9, 4})))
	wantSample(t, before)
}

func TestVersion1NeedsSumsOnceItsSourceWasTouched(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	s, key := &Store{Shared: &Dir{local.FS{}, dir}}, sampleKey(t)
	stored := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(filepath.Join(dir, key.fileName()), stored, stored))
	key.changed = stored.Add(-time.Second)
	wantSample(t, s.Load(t.Context(), key.Filtered()))
	key.changed = stored.Add(time.Second)
	if s.Load(t.Context(), key) != nil {
		t.Error("an index with a segment that has no sums was believed")
	}
	summed := &Index{key: key, Segments: []*Segment{{Size: 1, Sums: []uint32{1}}}}
	if !summed.holdsWithoutTrailer(stored) {
		t.Error("an index with sums is lost in a rename")
	}
	summed.key = key.Filtered()
	if summed.holdsWithoutTrailer(stored) {
		t.Error("the index of a filtered view was believed")
	}
}
