package view

import "testing"

func (c *fakeCursor) UseCores(cores int) { c.cores.Store(int64(cores)) }

func TestALongFirstReadGetsAllCores(t *testing.T) {
	inWorld(t, 256<<20, func(w *world) {
		f := newFake(3*streamRun, 64*kib)
		f.splits = nil
		r := w.reader(w.view(f))
		w.wantRange(r, f.text, 0, streamRun/4)
		if f.cores.Load() != 0 {
			w.Error("a short read has set other cores to work")
		}
		w.wantAll(r, f.text)
		if f.cores.Load() != 3 {
			w.Errorf("the cursor was given %d cores", f.cores.Load())
		}
	})
}
