package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"hcfs/format"
	"hcfs/source"
)

func tainting(n int64) error {
	err := format.Corruptf(9, "wrong checksum")
	err.Taints = n
	return err
}

func TestGoodBytesComeBeforeDamage(t *testing.T) {
	const bad = 1_300_000
	inWorld(t, mib, func(w *world) {
		f := shapes["blocks"]().failAt(bad, format.Corruptf(9, "rubbish"))
		v := w.view(f)
		for range 2 {
			w.wantEnd(w.reader(v), f.text, bad, format.ErrCorrupt)
			w.closeReaders()
		}
		f.decoded.Store(0)
		if size, err := v.Size(w.ctx); size != bad || !format.IsDamage(err) || !strings.HasPrefix(err.Error(), "part-0: ") {
			w.Errorf("the size is %d, with %v", size, err)
		}
		w.wantDecoded(f, 0, 0)
		if w.store.Load(w.ctx, f.key) != nil || w.retracted.Load() != 0 {
			w.Error("an index was stored, or good bytes were retracted")
		}
	})
}

func TestALateChecksumRetractsWhatItCovers(t *testing.T) {
	for taints, good := range map[int64]int{mib: 2*mib + 1000, 1 << 62: 1000} {
		inWorld(t, 16*mib, func(w *world) {
			first, f := newFake(1000, 0), newFake(3*mib, 100_000).failAt(3*mib, tainting(taints))
			text := slices.Concat(first.text, f.text)
			v := w.view(first, f)
			r := w.reader(v)
			w.wantRange(r, text, 2*mib+1000, 100)
			if size, err := v.Size(w.ctx); size != int64(len(text)) || !format.IsDamage(err) {
				w.Errorf("the size is %d, with %v", size, err)
			}
			if n, err := w.read(r, text, 2*mib+1000, 100); n != 0 || !format.IsDamage(err) {
				w.Errorf("a cached page gave %d bytes and %v", n, err)
			}
			w.wantEnd(r, text, good, format.ErrCorrupt)
			if synctest.Wait(); w.retracted.Load() != 1 {
				w.Errorf("%d retractions", w.retracted.Load())
			}
		})
	}
}

func TestASizedSegmentIsCheckedBeforeItIsServed(t *testing.T) {
	inWorld(t, 16*mib, func(w *world) {
		f := newFake(mib, 0).sized()
		r := w.reader(w.stored(f))
		f.failAt(mib, tainting(mib))
		w.wantEnd(r, f.text, 0, format.ErrCorrupt)
	})
}

func TestAGiantSizedSegmentIsRetracted(t *testing.T) {
	inWorld(t, 16*mib, func(w *world) {
		f := shapes["giant sized"]()
		r := w.reader(w.stored(f))
		f.failAt(len(f.text), tainting(int64(len(f.text))))
		if off, err := w.readOn(r, f.text); off == 0 || off == len(f.text) || !format.IsDamage(err) {
			w.Errorf("reading stopped at %d with %v", off, err)
		}
		w.wantEnd(r, f.text, 0, format.ErrCorrupt)
		if synctest.Wait(); w.retracted.Load() == 0 {
			w.Error("nothing was retracted")
		}
	})
}

func TestABadSizedBlockFailsAlone(t *testing.T) {
	inWorld(t, 16*mib, func(w *world) {
		f := shapes["sizes"]().failAt(1_100_000, format.Corruptf(9, "rubbish"))
		r := w.reader(w.stored(f))
		w.wantEnd(r, f.text, 1_100_000, format.ErrCorrupt)
		w.wantRange(r, f.text, 2*mib, mib)
	})
}

func TestSizesThatLieAreDamage(t *testing.T) {
	for _, lie := range []struct {
		span int
		by   int64
	}{{0, 1}, {1, -1}, {1, minSpacing}, {1, 2 * minSpacing}, {3, 1}, {3, -1}} {
		inWorld(t, 16*mib, func(w *world) {
			f := newFake(4*minSpacing, minSpacing).sized()
			f.spans[lie.span].Size += lie.by
			v := w.view(f)
			w.wantSize(v, len(f.text)+int(lie.by))
			if off, err := w.readOn(w.reader(v), f.text); !format.IsDamage(err) {
				w.Errorf("%+v: reading stopped at %d with %v", lie, off, err)
			}
		})
	}
}

func TestAFailedReadIsNotRemembered(t *testing.T) {
	for _, name := range []string{"blocks", "sizes", "giant", "windows", "false splits"} {
		for _, indexed := range []bool{false, true} {
			inWorld(t, 16*mib, func(w *world) {
				f := shapes[name]()
				v := w.view(f)
				if indexed {
					v = w.stored(f)
				}
				var mended atomic.Bool
				f.before = func(_ context.Context, off int) error {
					if off > 2*mib && !mended.Load() {
						return errDisk
					}
					return nil
				}
				r := w.reader(v)
				off, err := w.readOn(r, f.text)
				if off < mib || !errors.Is(err, errDisk) || format.IsDamage(err) {
					w.Errorf("%s: reading stopped at %d with %v", name, off, err)
				}
				synctest.Wait()
				mended.Store(true)
				w.wantRange(r, f.text, off, 1000)
				w.wantAll(r, f.text)
				synctest.Wait()
				w.wantAll(w.reader(w.view(f)), f.text)
			})
		}
	}
}

func TestASourceThatLeavesItsIndexIsScannedAfresh(t *testing.T) {
	changes := map[string]func(*fake){
		"blocks": func(f *fake) { f.text[2*mib]++ },
		"giant":  func(f *fake) { f.text = f.text[:2*mib] },
		"sizes":  func(f *fake) { f.text, f.spans = f.text[:2*mib], nil; f.sized() },
	}
	for name, change := range changes {
		inWorld(t, 16*mib, func(w *world) {
			f := shapes[name]()
			v, old := w.stored(f), bytes.Clone(f.text)
			change(f)
			if _, err := w.readOn(w.reader(v), old); !errors.Is(err, ErrMismatch) || format.IsDamage(err) || !v.Mismatched() {
				w.Errorf("%s: %v", name, err)
			}
			if synctest.Wait(); w.retracted.Load() == 0 {
				w.Errorf("%s: nothing was retracted", name)
			}
			w.wantAll(w.reader(w.view(f)), f.text)
		})
	}
}

func TestAMismatchBelowEndsTheViewAbove(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		v := w.view(shapes["blocks"]().failAt(400_000, ErrMismatch))
		if _, err := v.Size(w.ctx); !errors.Is(err, ErrMismatch) || !v.Mismatched() {
			w.Errorf("Size: %v", err)
		}
	})
}

func TestAnIndexMayVanishWhileInUse(t *testing.T) {
	inWorld(t, 16*mib, func(w *world) {
		f := shapes["windows"]()
		r := w.reader(w.stored(f))
		if err := os.RemoveAll(w.store.Local); err != nil {
			w.Fatal(err)
		}
		w.wantRange(r, f.text, 2*mib, 1000)
		w.wantAll(r, f.text)
	})
}

func TestAViewWorksWithNowhereToStoreIndexes(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		w.store.Local = ""
		f := shapes["windows"]()
		v := w.view(f)
		w.wantSize(v, len(f.text))
		w.wantAll(w.reader(v), f.text)
		if v.Saved() == nil {
			w.Error("the index is said to be stored")
		}
	})
}

func brokenDecoder(context.Context, int) error { panic("out of range") }

func TestAPanicIsABugAndIsNotRemembered(t *testing.T) {
	for _, indexed := range []bool{false, true} {
		inWorld(t, mib, func(w *world) {
			f := shapes["giant"]()
			v := w.view(f)
			if indexed {
				v = w.stored(f)
			}
			r := w.reader(v)
			f.before = brokenDecoder
			_, err := w.readOn(r, f.text)
			if bug, ok := errors.AsType[*format.Bug](err); !ok || !strings.Contains(bug.Stack, "brokenDecoder") {
				w.Errorf("got %#v", err)
			}
			synctest.Wait()
			f.before = nil
			w.wantAll(r, f.text)
		})
	}
}

func TestAFailedReadIsNeverTheEnd(t *testing.T) {
	for _, cause := range []error{source.ErrStale, fmt.Errorf("the connection was cut: %w", io.EOF)} {
		for _, indexed := range []bool{false, true} {
			inWorld(t, mib, func(w *world) {
				f := shapes["blocks"]()
				v := w.view(f)
				if indexed {
					v = w.stored(f)
				}
				f.failAt(1_300_000, cause)
				r := w.reader(v)
				if _, err := w.readOn(r, f.text); errors.Is(err, io.EOF) || format.IsDamage(err) || v.Mismatched() {
					w.Errorf("%v, indexed %v: reading stopped with %v", cause, indexed, err)
				}
				w.closeReaders()
				f.before = nil
				w.wantSize(v, len(f.text))
				w.wantAll(w.reader(v), f.text)
			})
		}
	}
}

func TestAFailedReadOfSizesIsNoMismatch(t *testing.T) {
	inWorld(t, 16*mib, func(w *world) {
		f := shapes["sizes"]().failAt(1_100_000, format.Corruptf(9, "rubbish"))
		v := w.stored(f)
		f.spansErr = errDisk
		if _, err := w.readOn(w.reader(v), f.text); !errors.Is(err, errDisk) || v.Mismatched() {
			w.Errorf("reading stopped with %v", err)
		}
		w.wantRange(w.reader(v), f.text, 2*mib, mib)
	})
}

func TestAJoinedReadSaysWhatItHasNotRead(t *testing.T) {
	for bad, ending := range []string{"rubbish; 2 later parts were not read", "rubbish; 1 later part was not read", "rubbish"} {
		inWorld(t, mib, func(w *world) {
			parts := sameText(3, 100)
			parts[bad].failAt(0, format.Corruptf(9, "rubbish"))
			_, read := w.readOn(w.reader(w.view(parts...)), slices.Repeat(parts[0].text, 3))
			streamed := w.Stream(w.ctx, fakeParts{all: parts}, collect(new(bytes.Buffer)))
			for _, err := range []error{read, streamed} {
				if !format.IsDamage(err) || !strings.HasSuffix(err.Error(), ending) {
					w.Errorf("part %d: %v", bad, err)
				}
			}
		})
	}
}
