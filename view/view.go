package view

import (
	"context"
	"errors"
	"sync"
)

// ErrMismatch says that a source no longer decodes to what its index recorded.
// The index has been thrown away, and a new View scans afresh.
var ErrMismatch = errors.New("no longer matches its index")

// A View is the text of some parts, readable at any offset. It holds nothing
// open while it has no Reader and nobody waits for its size.
type View struct {
	engine  *Engine
	parts   Parts
	retract func()
	saves   *saveStatus

	mu sync.Mutex
	layout
	mismatch error // once it is set, every read fails with it

	statedSize int64 // if not 0, it is known before the scan is complete; see coarse.go
	refining   bool  // scans pass coarse indexes over

	readers int
	sizers  int      // calls of Size that have not returned
	open    *partSet // nil while there are no readers and no sizers

	indexer indexer
	paging  paging
}

// New returns a View of parts. retract, if not nil, is called when bytes that
// may have been read turn out to be wrong.
func (e *Engine) New(parts Parts, retract func()) *View {
	v := &View{engine: e, parts: parts, retract: retract, saves: new(saveStatus)}
	v.indexer.view, v.paging.view = v, v
	return v
}

// join counts a user in v.readers or v.sizers.
func (v *View) join(count *int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	*count++
	if v.open != nil {
		return
	}
	v.open = newPartSet(context.Background(), v.parts)
	// A lone part stays open, so that its file can still be read after it is deleted.
	if v.parts.Len() > 1 {
		v.open.cache = v.engine.cache
	}
}

// leave undoes join. The last user ends all work on the View.
func (v *View) leave(count *int) {
	var open *partSet
	var parked []*pager
	v.mu.Lock()
	*count--
	if v.readers+v.sizers == 0 {
		open, v.open = v.open, nil
		open.cancel()
		v.indexer.stopLocked()
		v.indexer.checkpointLocked(stoppedShare)
		parked = v.paging.takeParkedLocked()
	}
	v.mu.Unlock()
	for _, p := range parked {
		p.close()
	}
	if open != nil {
		open.close()
	}
}

// Size returns the View's size, scanning for it if need be. If the View is
// damaged, it returns how far decoding came and the damage.
func (v *View) Size(ctx context.Context) (int64, error) { return v.waitForSize(ctx, true) }

func (v *View) waitForSize(ctx context.Context, statedWillDo bool) (int64, error) {
	v.join(&v.sizers)
	defer v.leave(&v.sizers)
	var wait scanWait
	for {
		size, known, err := v.trySize(&wait, statedWillDo)
		if known || err != nil {
			return size, err
		}
		if err := wait.wait(ctx); err != nil {
			return 0, err
		}
	}
}

// trySize returns the size, or sets up a wait for the scan.
func (v *View) trySize(wait *scanWait, statedWillDo bool) (size int64, known bool, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case v.mismatch != nil:
		return 0, false, v.mismatch
	case v.complete:
		return v.frontier, true, v.damage
	case v.statedSize > 0 && statedWillDo:
		return v.statedSize, true, nil
	}
	return 0, false, v.indexer.prepareWaitLocked(wait)
}

// Known is Size, if that would not have to wait.
func (v *View) Known() (size int64, known bool, damage error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.statedSize > 0 && !v.complete {
		return v.statedSize, true, nil
	}
	return v.frontier, v.complete, v.damage
}

// Mismatched reports whether the View has failed with ErrMismatch, for good.
func (v *View) Mismatched() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.mismatch != nil
}

// Saved waits until the indexes of a complete View are stored, or says why they are not.
func (v *View) Saved() error { return v.engine.saves.wait(v.saves) }

func (v *View) markDamagedLocked(h hole) {
	isNew := v.addHole(h)
	if isNew && taints(h.err) > 0 {
		v.retractText()
	}
}

func (v *View) markMismatchedLocked(err error) {
	v.mismatch = err
	v.indexer.stopLocked()
	v.retractText()
}

func (v *View) retractText() {
	if v.retract != nil {
		go v.retract()
	}
}
