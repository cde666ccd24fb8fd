package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"hcfs/index"
)

// shapes are the kinds of source that the engine treats differently.
var shapes = map[string]func() *fake{
	"empty":       func() *fake { return newFake(0, 0) },
	"one byte":    func() *fake { return newFake(1, 0) },
	"whole pages": func() *fake { return newFake(32*pageSize, 2*pageSize) },
	"blocks":      func() *fake { return newFake(3*mib+5, 100_000) },
	"sizes":       func() *fake { return newFake(6*mib, 100_000).sized() },
	"giant":       func() *fake { return newFake(5*mib, 0) },
	"giant sized": func() *fake { return newFake(5*mib, 0).sized() },
	"windows": func() *fake {
		f := newFake(3*mib, 100_000)
		f.state, f.splits = 2*kib, nil
		return f
	},
	"false splits": func() *fake {
		f := newFake(3*mib, 100_000)
		f.splits = []int64{7, 8, 400_000, 450_001, 450_002, 1_000_000, 900_000, 2_999_999, 3 * mib, 9 * mib}
		return f
	},
}

func TestEveryShapeReadsRightInEveryWay(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 16*mib, func(w *world) {
				f := shape()
				var out bytes.Buffer
				if err := w.Stream(w.ctx, fakeParts{all: []*fake{f}}, collect(&out)); err != nil || !bytes.Equal(out.Bytes(), f.text) {
					w.Errorf("streamed %d of %d bytes: %v", out.Len(), len(f.text), err)
				}
				w.wantAll(w.reader(w.view(f)), f.text)
				r := w.reader(w.stored(f))
				for off := len(f.text) + 1; off >= 0; off -= 300_001 {
					w.wantRange(r, f.text, off, 70_000)
				}
			})
		})
	}
}

func collect(out *bytes.Buffer) func([][]byte) error {
	return func(slices [][]byte) error {
		for _, s := range slices {
			out.Write(s)
		}
		return nil
	}
}

func TestManyReadersWhoComeAndGo(t *testing.T) {
	for _, cacheSize := range []int64{1, 16 * mib} {
		inWorld(t, cacheSize, func(w *world) {
			var parts []*fake
			var text []byte
			for _, name := range []string{"blocks", "empty", "sizes", "windows", "one byte", "false splits", "giant"} {
				f := shapes[name]()
				parts, text = append(parts, f), append(text, f.text...)
			}
			v := w.view(parts...)
			var all sync.WaitGroup
			for seed := range uint64(12) {
				all.Go(func() { wander(w, v, text, rand.New(rand.NewPCG(seed, 1))) })
			}
			all.Wait()
		})
	}
}

func wander(w *world, v *View, text []byte, random *rand.Rand) {
	for range 8 {
		newReader := []func() *Reader{v.NewDropBehindReader, v.NewReader}[random.IntN(2)]
		r, off := newReader(), random.IntN(len(text))
		switch random.IntN(8) {
		case 0:
			if size, err := v.Size(w.ctx); size != int64(len(text)) || err != nil {
				w.Errorf("the size is %d (%v), want %d", size, err, len(text))
			}
		case 1, 2:
			ctx, cancel := context.WithCancel(w.ctx)
			go cancel()
			got := make([]byte, 200*kib)
			if n, _ := r.ReadAt(ctx, got, int64(off)); !bytes.HasPrefix(text[off:], got[:n]) {
				w.Errorf("a cancelled read at %d gave wrong bytes", off)
			}
		default:
			for range 1 + random.IntN(5) {
				n := 1 + random.IntN(200*kib)
				w.wantRange(r, text, off, n)
				off += n
				if random.IntN(4) == 0 {
					w.evictParked()
				}
			}
		}
		time.Sleep(time.Duration(random.IntN(3)) * idleScan)
		r.Close()
	}
}

func TestPartsAreJoinedAsLines(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		parts := fakeParts{lines: true}
		for _, text := range []string{"a", "", "b\n", "c"} {
			f := newFake(0, 0)
			f.text = []byte(text)
			parts.all = append(parts.all, f.sized())
		}
		w.wantSize(w.view(parts.all[0]), 1) // an index from sizes does not know its last byte
		want := []byte("a\nb\nc\n")
		for range 2 {
			synctest.Wait()
			w.wantAll(w.reader(w.viewOf(parts)), want)
		}
		var out bytes.Buffer
		if err := w.Stream(w.ctx, parts, collect(&out)); err != nil || !bytes.Equal(out.Bytes(), want) {
			w.Errorf("streamed %q: %v", out.Bytes(), err)
		}
	})
}

func TestFewPartsStayOpen(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		var parts []*fake
		var text []byte
		for range 60 {
			f := newFake(1000, 0)
			parts, text = append(parts, f), append(text, f.text...)
		}
		w.wantAll(w.reader(w.view(parts...)), text)
		synctest.Wait()
		if open := slices.DeleteFunc(parts, func(f *fake) bool { return f.opens.Load() == 0 }); len(open) > maxIdleParts {
			w.Errorf("%d parts are open", len(open))
		}
	})
}

func TestASizeAndThenAReadDecodeOnce(t *testing.T) {
	inWorld(t, 32*mib, func(w *world) {
		f := newFake(12*mib, 100_000)
		v := w.view(f)
		r := w.reader(v)
		w.wantSize(v, len(f.text))
		w.wantAll(r, f.text)
		w.wantDecoded(f, len(f.text), len(f.text))
	})
}

func TestKnownSizesNeedNoDecoding(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		sized, scanned := shapes["sizes"](), shapes["blocks"]()
		w.wantSize(w.view(sized), len(sized.text))
		w.wantDecoded(sized, 0, 0)
		w.stored(scanned)
		w.wantSize(w.view(scanned), len(scanned.text))
		w.wantDecoded(scanned, 0, 0)
	})
}

func TestOnlyReadingInOrderEarnsReadAhead(t *testing.T) {
	inWorld(t, 64*mib, func(w *world) {
		f := newFake(24*mib, minSpacing)
		r := w.reader(w.stored(f))
		for _, off := range []int{20 * mib, 3 * mib, 11 * mib, 7 * mib} {
			w.wantRange(r, f.text, off, pageSize)
		}
		w.wantDecoded(f, 4*pageSize, 4*2*piece)

		f.decoded.Store(0)
		for off := 13 * mib; off < 14*mib; off += 128 * kib {
			w.wantRange(r, f.text, off, 128*kib)
		}
		w.wantDecoded(f, 6*mib, mib+3*aheadPerCore+minSpacing)
	})
}

func TestHeadDoesNotScan(t *testing.T) {
	inWorld(t, 64*mib, func(w *world) {
		f := newFake(24*mib, 100_000)
		v := w.view(f)
		w.wantRange(w.reader(v), f.text, 0, 4*kib)
		w.wantDecoded(f, 1, 4*mib)
		if _, waited := v.Progress(); waited {
			w.Error("a scan that nobody waits for is reported")
		}
		time.Sleep(2 * idleScan)
		if n := f.cursors.Load(); n != 0 {
			w.Errorf("an idle scan keeps %d cursors", n)
		}
		w.wantAll(w.reader(v), f.text)
	})
}

func TestAFarReadTurnsAScanToSizes(t *testing.T) {
	inWorld(t, 64*mib, func(w *world) {
		f := newFake(24*mib, 100_000).sized()
		r := w.reader(w.view(f))
		w.wantRange(r, f.text, 0, 4*kib)
		synctest.Wait()
		w.wantRange(r, f.text, 20*mib, 4*kib)
		w.wantDecoded(f, 1, 6*mib)
	})
}

func TestAScanResumesWhereItsLastUserLeftIt(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		f := shapes["windows"]()
		v := w.view(f)
		for off := 0; off < len(f.text); off += 700_001 {
			w.wantRange(w.reader(v), f.text, off, 1000)
			w.closeReaders()
		}
		w.wantSize(v, len(f.text))
		synctest.Wait()
		w.wantAll(w.reader(w.view(f)), f.text)
	})
}

func TestAGiantSegmentReadsBackwardsInLinearTime(t *testing.T) {
	// The kernel turns a backward reader's reads into short runs forwards.
	for _, run := range []int{1, 4} {
		inWorld(t, mib, func(w *world) {
			f := newFake(24*mib, 0)
			r := w.reader(w.stored(f))
			for start := len(f.text) - run*128*kib; start >= 0; start -= run * 128 * kib {
				for i := range run {
					w.wantRange(r, f.text, start+i*128*kib, 128*kib)
					synctest.Wait()
				}
			}
			w.wantDecoded(f, len(f.text), 2*len(f.text))
		})
	}
}

func TestTheSpillFileKeepsToItsCap(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		w.spill.capacity = 2 * mib
		f := newFake(8*mib, 0)
		r := w.reader(w.stored(f))
		for off := len(f.text) - pageSize; off >= 0; off -= pageSize {
			w.wantRange(r, f.text, off, pageSize)
		}
		if info, err := w.spill.file.Stat(); err != nil || info.Size() > w.spill.capacity {
			w.Errorf("the spill file is past its cap (%v)", err)
		}
		w.wantDecoded(f, len(f.text), 4*len(f.text))
	})
}

func TestWaitsCanBeCancelled(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		stalled := make(chan struct{})
		scanned, indexed := shapes["blocks"](), shapes["blocks"]()
		fresh, known := w.view(scanned), w.stored(indexed)
		scanned.before = func(ctx context.Context, off int) error {
			if off < 2*mib {
				return nil
			}
			select {
			case <-stalled:
			case <-ctx.Done():
			}
			return ctx.Err()
		}
		indexed.before = scanned.before
		readers := map[*Reader]*fake{w.reader(fresh): scanned, w.reader(known): indexed}

		ctx, cancel := context.WithTimeout(w.ctx, time.Minute)
		defer cancel()
		time.AfterFunc(time.Second, func() {
			if p, waited := fresh.Progress(); !waited || p.Done < 0.5 || p.Done >= 1 || p.Left <= 0 {
				w.Errorf("progress is %+v", p)
			}
		})
		if _, err := fresh.Size(ctx); !errors.Is(err, context.DeadlineExceeded) {
			w.Errorf("Size: %v", err)
		}
		for r := range readers {
			if _, err := r.Read(ctx, 3*mib, 1); !errors.Is(err, context.DeadlineExceeded) {
				w.Errorf("Read: %v", err)
			}
		}
		close(stalled)
		for r, f := range readers {
			w.wantAll(r, f.text)
		}
	})
}

func TestACancelledStreamLeavesNoGap(t *testing.T) {
	inWorld(t, mib, func(w *world) {
		f := newFake(2*mib, 0)
		w.sources = append(w.sources, f)
		for i := range 60 {
			// The piece in hand ends one step and begins the next.
			ctx, cancel := context.WithCancel(w.ctx)
			f.before = func(_ context.Context, off int) error {
				if off == (1+i%2*21)*piece {
					cancel()
				}
				return nil
			}
			var out bytes.Buffer
			if err := w.Stream(ctx, fakeParts{all: []*fake{f}}, collect(&out)); !errors.Is(err, context.Canceled) || !bytes.HasPrefix(f.text, out.Bytes()) {
				w.Fatalf("%d bytes that are no prefix, or the wrong error: %v", out.Len(), err)
			}
		}
	})
}

func TestTinyPartsAreGatheredIntoFewSlices(t *testing.T) {
	inWorld(t, 16*mib, func(w *world) {
		parts := fakeParts{lines: true}
		var want []byte
		for range 3 * MaxSlices {
			f := newFake(0, 0)
			f.text, f.key = fmt.Append(nil, len(want)), index.Key{}
			parts.all, want = append(parts.all, f), fmt.Appendln(want, len(want))
		}
		text, err := w.reader(w.viewOf(parts)).Read(w.ctx, 0, len(want))
		defer text.Release()
		if err != nil || len(text.Slices) > MaxSlices || !bytes.Equal(text.Bytes(), want) {
			w.Errorf("%d bytes in %d slices: %v", text.Len, len(text.Slices), err)
		}
		var out bytes.Buffer
		err = w.Stream(w.ctx, parts, func(slices [][]byte) error {
			if len(slices) > MaxSlices {
				w.Errorf("a write of %d slices", len(slices))
			}
			return collect(&out)(slices)
		})
		if err != nil || !bytes.Equal(out.Bytes(), want) {
			w.Errorf("streamed %d bytes: %v", out.Len(), err)
		}
	})
}
