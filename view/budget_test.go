package view

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"hcfs/index"
	"hcfs/source"
)

// sameText returns n sources that share their memory.
func sameText(n, size int) (all []*fake) {
	text := noise(1, size)
	for range n {
		f := newFake(0, 0)
		f.text = text
		all = append(all, f)
	}
	return all
}

func (w *world) total(count func(*fake) int64) (n int64) {
	synctest.Wait()
	for _, f := range slices.Compact(slices.Clone(w.sources)) {
		n += count(f)
	}
	return n
}

func (w *world) evictParked() { w.cache.Park(1<<40, func() {}).Unpark() }

func TestIdleDecodersShareOneBudget(t *testing.T) {
	for _, indexed := range []bool{false, true} {
		inWorld(t, 16*mib, func(w *world) {
			for _, f := range sameText(40, 5*mib) {
				v := w.view(f)
				if indexed {
					v = w.stored(f)
				}
				w.wantRange(w.reader(v), f.text, 0, 100)
			}
			cursors := w.total(func(f *fake) int64 { return f.cursors.Load() })
			if cursors == 0 || cursors*decoderSize > 64*mib {
				w.Errorf("indexed %v: %d decoders are kept", indexed, cursors)
			}
			w.wantAll(w.readers[0], w.sources[0].text)
		})
	}
}

func TestIdlePartsShareTheBudget(t *testing.T) {
	inWorld(t, 16*mib, func(w *world) {
		for range 40 {
			parts := sameText(5, 100)
			w.wantAll(w.reader(w.view(parts...)), slices.Repeat(parts[0].text, 5))
		}
		if open := w.total(func(f *fake) int64 { return f.opens.Load() }); open*openPartSize > 64*mib {
			w.Errorf("%d parts are open", open)
		}
	})
}

// This is paste(1) on more files without seek points than there is room for decoders.
func TestViewsThatEvictEachOtherTakeLinearTime(t *testing.T) {
	const size = 24 * mib
	for _, indexed := range []bool{false, true} {
		inWorld(t, mib, func(w *world) {
			f := newFake(size, 0)
			v := w.view(f)
			if indexed {
				v = w.stored(f)
			}
			r := w.reader(v)
			for off := 0; off < size; off += 128 * kib {
				w.wantRange(r, f.text, off, 128*kib)
				synctest.Wait()
				w.evictParked()
				synctest.Wait()
			}
			w.wantDecoded(f, size, 6*size)
		})
	}
}

// A stalledFS takes no file until it is let go.
type stalledFS struct {
	source.FS
	letGo chan struct{}
	puts  *atomic.Int64
}

func (stalledFS) Stat(context.Context, string) (source.Info, error) {
	return source.Info{}, fs.ErrNotExist
}

func (s stalledFS) Put(context.Context, string, io.ReaderAt, int64) error {
	<-s.letGo
	s.puts.Add(1)
	return nil
}

func TestAStalledStoreDelaysNoSize(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		shared := stalledFS{letGo: make(chan struct{}), puts: new(atomic.Int64)}
		w.store.Shared = &index.Dir{FS: shared, Path: w.TempDir()}
		w.saves.capacity = 20 * kib
		var last *View
		for _, f := range sameText(100, 100) {
			last = w.view(f)
			w.wantSize(last, 100)
		}
		close(shared.letGo)
		w.Flush()
		queued := shared.puts.Load()
		if queued < saveWorkers || queued > 20 {
			w.Errorf("%d saves were queued", queued)
		}
		if err := last.Saved(); err != nil || shared.puts.Load() != queued+1 {
			w.Errorf("an index that had found the queue full was not saved when asked for: %v", err)
		}
	})
}

func TestATableLosesNoIndexToAFullQueue(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		shared := stalledFS{letGo: make(chan struct{}), puts: new(atomic.Int64)}
		w.store.Shared = &index.Dir{FS: shared, Path: w.TempDir()}
		w.saves.capacity = 1
		w.wantSize(w.view(sameText(30, 100)...), 3000)
		close(shared.letGo)
		if w.Flush(); shared.puts.Load() != 30 {
			w.Errorf("%d indexes were saved", shared.puts.Load())
		}
	})
}

func TestSeekPointsStopWhenThereIsNoRoomForThem(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		w.Setenv("TMPDIR", filepath.Join(w.TempDir(), "absent"))
		other := w.spools.NewSpool()
		for !other.Full() {
			other.Append(make([]byte, mib))
		}
		f := newFake(24*mib, 100_000)
		f.state, f.splits = 3*kib, nil
		v := w.view(f)
		w.wantSize(v, len(f.text))
		if err := v.Saved(); len(v.segments) > 30 || !errors.Is(err, errSpoolFull) || !other.Full() {
			w.Errorf("%d segments, and saving gave %v", len(v.segments), err)
		}
		w.wantRange(w.reader(v), f.text, 20*mib, 1000)
	})
}
