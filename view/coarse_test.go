package view

import (
	"testing"
	"testing/synctest"

	"hcfs/format"
)

// newFrame returns a source that states one size for all of its text, but has points inside.
func newFrame() *fake {
	f := newFake(2*longSegment, 256*kib)
	f.splits, f.spans = nil, []format.Span{{Size: int64(len(f.text))}}
	return f
}

func TestAStatedSizeCostsNoDecodingAndHidesNoPoints(t *testing.T) {
	inWorld(t, 4*mib, func(w *world) {
		f := newFrame()
		v := w.view(f)
		w.wantSize(v, len(f.text))
		w.wantDecoded(f, 0, 0)
		w.wantRange(w.reader(v), f.text, len(f.text)-kib, 2*kib)
		w.closeReaders()

		f.decoded.Store(0)
		w.wantRange(w.reader(w.view(f)), f.text, longSegment+3*mib, kib)
		w.wantDecoded(f, kib, 2*mib)
	})
}

func TestIndexReplacesACoarseIndex(t *testing.T) {
	for _, count := range []int{1, 2} {
		inWorld(t, 4*mib, func(w *world) {
			frames := []*fake{newFrame(), newFrame()}[:count]
			size := count * len(frames[0].text)
			v := w.view(frames...)
			w.wantSize(v, size)
			synctest.Wait()
			if got, err := v.Index(w.ctx); got != int64(size) || err != nil {
				w.Fatalf("%d parts: the size is %d (%v)", count, got, err)
			}
			synctest.Wait()

			frames[0].decoded.Store(0)
			w.wantRange(w.reader(w.view(frames...)), frames[0].text, longSegment+3*mib, kib)
			w.wantDecoded(frames[0], kib, 2*mib)
		})
	}
}
