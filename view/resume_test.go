package view

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"hcfs/format"
	"hcfs/index"
	"hcfs/source"
)

// keyed gives f the key of a source that can grow. Its text stands in for the stored bytes.
func (w *world) keyed(f *fake) *fake {
	keyAt := func(ctx context.Context, size int64, _ time.Time) (index.Key, error) {
		info := source.Info{Size: size}
		return index.KeyOf(ctx, source.Bytes(f.text), info, source.VersionOf(nil, "", info))
	}
	key, err := keyAt(w.ctx, int64(len(f.text)), time.Time{})
	if err != nil {
		w.Fatal(err)
	}
	f.key, f.state = key.Appendable(keyAt), kib
	return f
}

func TestARunningScanStoresItsProgress(t *testing.T) {
	inWorld(t, 16*mib, func(w *world) {
		f := w.keyed(newFake(48*mib, 256*kib))
		f.splits = nil
		f.before = func(ctx context.Context, off int) error {
			time.Sleep(10 * time.Millisecond)
			if off >= 44*mib { // as if it had been killed here
				<-ctx.Done()
			}
			return ctx.Err()
		}
		ctx, cancel := context.WithCancel(w.ctx)
		defer cancel()
		stalled := w.view(f)
		go func() { _, _ = stalled.Size(ctx) }()
		time.Sleep(time.Minute)

		again := w.keyed(&fake{text: f.text, block: f.block})
		v := w.view(again)
		w.wantSize(v, len(f.text))
		w.wantDecoded(again, 4*mib, 17*mib)
		w.wantAll(w.reader(w.view(again)), f.text)
		w.wantAll(w.reader(v), f.text)
	})
}

func TestDamageAfterAnAppendIsConfirmedByAWholeScan(t *testing.T) {
	inWorld(t, 16*mib, func(w *world) {
		text := noise(1, 9*mib)
		w.wantSize(w.view(w.keyed(&fake{text: text[:8*mib], block: 256 * kib})), 8*mib)
		synctest.Wait()

		// Only a cursor that has not come from the start fails, as one does whose running checksum is out of date.
		grown, fromStart := w.keyed(&fake{text: text, block: 256 * kib}), false
		grown.before = func(_ context.Context, off int) error {
			fromStart = fromStart || off == 0
			if off == len(text) && !fromStart {
				return format.Corruptf(0, "the checksum is wrong")
			}
			return nil
		}
		w.wantSize(w.view(grown), len(text))
		w.wantDecoded(grown, 10*mib, 11*mib)

		synctest.Wait()
		longer := w.keyed(&fake{text: noise(1, 10*mib), block: 256 * kib})
		bad := format.Corruptf(0, "a bad block")
		if _, err := w.view(longer.failAt(10*mib, bad)).Size(w.ctx); !errors.Is(err, bad) {
			w.Errorf("true damage gives %v", err)
		}
	})
}
