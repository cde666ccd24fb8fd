package remote

import (
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"hcfs/source"
	"hcfs/source/sourcetest"
)

func TestSuite(t *testing.T) {
	_, roomy := newMemory(0, budget)
	sourcetest.Run(t, roomy, "/d")
	sourcetest.RunMany(t, roomy, "/many")
	_, cramped := newMemory(0, 1)
	sourcetest.Run(t, cramped, "/d")
}

func TestTheEndsAreFetchedOnceForAllFiles(t *testing.T) {
	for size, requests := range map[int]int{100 << 10: 1, 64 * mib: 2} {
		inWorld(t, size, func(w *world) {
			w.wantRequests("Open", 0)
			source.Prefetch(w.Context(), w.file, source.Range{Len: 16 << 10}, source.Range{Off: int64(size) - 16<<10, Len: 16 << 10})
			w.read(0, 512)
			w.file.Close()
			w.file = w.open()
			w.read(size-8, 8)
			w.read(size-100<<10, 90<<10)
			w.read(3, 20<<10)
			w.wantRequests("the head and the footer", requests)
		})
	}
}

func TestARandomReadOfAStreamIsOneRequest(t *testing.T) {
	inWorld(t, 64*mib, func(w *world) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, slot := range random.Perm(16) {
			w.stream(w.file, slot*4*mib+random.IntN(2*mib), mib)
			w.wantRequests("a megabyte", 1)
		}
	})
	inWorld(t, 64*mib, func(w *world) {
		random := rand.New(rand.NewPCG(3, 4))
		for range 200 {
			w.stream(w.file, random.IntN(63*mib), 64<<10)
			if requests, _ := w.cost(); requests > 1 {
				w.Errorf("a read among earlier ones took %d requests", requests)
			}
		}
	})
}

func TestAScanIsFetchedInParallelAndOnce(t *testing.T) {
	const size = 64 * mib
	for name, scan := range map[string]func(w *world){
		"one cursor": func(w *world) { w.stream(w.file, 0, size) },
		"splits": func(w *world) {
			splits := make(chan int, 4)
			var cursors sync.WaitGroup
			for range 4 {
				cursors.Go(func() {
					for off := range splits {
						w.stream(w.file, off, mib)
					}
				})
			}
			for off := 0; off < size; off += mib {
				w.stream(w.file, off, 1)
				splits <- off
			}
			close(splits)
			cursors.Wait()
		},
		"headers": func(w *world) {
			for off := 0; off < size; off += 200_000 {
				w.read(off, 24)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, size, func(w *world) {
				for range 2 { // the file is larger than the cache
					began := time.Now()
					scan(w)
					w.wantTrips(began, 20) // mostly 5; the order in which cursors run can double that
					if requests, bytes := w.cost(); requests > 50 || bytes > size+size/10 {
						w.Errorf("%d requests fetched %d bytes of %d", requests, bytes, size)
					}
				}
			})
		})
	}
}

func TestManyScansShareTheBudget(t *testing.T) {
	inWorld(t, 64*mib, func(w *world) {
		w.fs.opts.Cache = NewCache(budget / 2)
		var readers sync.WaitGroup
		for i := range 4 {
			readers.Go(func() {
				f := w.open()
				defer f.Close()
				for off := i * 16 * mib; off < (i+1)*16*mib; off += mib {
					w.stream(f, off, mib)
					time.Sleep(latency)
					c := w.fs.opts.Cache
					c.mu.Lock()
					if c.used > c.budget+pieceSize {
						w.Errorf("the cache holds %d bytes", c.used)
					}
					c.mu.Unlock()
				}
			})
		}
		readers.Wait()
		if _, bytes := w.cost(); bytes > 2*64*mib {
			w.Errorf("fetched %d bytes", bytes)
		}
	})
}

func TestAColumnCostsItsOwnBytes(t *testing.T) {
	inWorld(t, 60*mib, func(w *world) {
		w.file.(source.Guesser).GuessLess(true)
		const group, column = 3 * mib, 200 << 10
		for off := mib; off < 60*mib; off += group {
			w.read(off+mib, 300) // a stripe's footer
			source.Prefetch(w.Context(), w.file, source.Range{Off: int64(off) + column/2 + 100, Len: column / 2}, source.Range{Off: int64(off), Len: column / 2})
			w.stream(w.file, off, column/3)
		}
		if requests, bytes := w.cost(); requests != 2*20 || bytes > 60*mib/12 {
			w.Errorf("a fifteenth of the file took %d requests and %d bytes", requests, bytes)
		}
	})
}

func TestAnnouncedHeadersComeInParallelWithoutTheirBlocks(t *testing.T) {
	inWorld(t, 64*mib, func(w *world) {
		var headers []source.Range
		for off := int64(mib); off < 32*mib; off += 100_000 {
			headers = append(headers, source.Range{Off: off, Len: 24})
		}
		began := time.Now()
		source.Prefetch(w.Context(), w.file, headers...)
		for _, h := range headers {
			w.read(int(h.Off), 24)
		}
		w.wantTrips(began, len(headers)/maxRunning+1)
		if _, bytes := w.cost(); bytes != 24*len(headers) {
			w.Errorf("%d headers took %d bytes", len(headers), bytes)
		}
	})
}

func TestClosingDropsWhatIsQueued(t *testing.T) {
	inWorld(t, 64*mib, func(w *world) {
		source.Prefetch(w.Context(), w.file, source.Range{Len: 64 * mib})
		w.file.Close()
		if _, bytes := w.cost(); bytes > budget {
			w.Errorf("fetched %d bytes", bytes)
		}
		if err := w.tryRead(w.file, 0, 1); err == nil {
			w.Error("a closed file was read")
		}
	})
}
