package view

import (
	"time"

	"hcfs/index"
)

// A checkpoint stores the index of a part that is not finished, for any process
// to resume. Each one writes the whole index again, so a running scan takes them
// ever further apart.
const (
	checkpointPause = time.Second
	checkpointText  = 16 << 20 // less new text than this is quicker to decode again

	// One in this many of the part's bytes so far has to be new.
	runningShare = 8
	stoppedShare = 64
)

// A checkpoint is the last one of the part being indexed, or else the start of its scan.
type checkpoint struct {
	at   time.Time
	text int64
}

// Checkpoint has what a running scan has done stored, for a process that is about to end.
func (v *View) Checkpoint() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.indexer.checkpointLocked(stoppedShare)
}

// checkpointLocked stores what has been indexed of the current part, if enough of it is new.
func (x *indexer) checkpointLocked(share int64) {
	v := x.view
	if x.building == nil || v.complete || v.mismatch != nil || x.spool.Full() {
		return
	}
	text := v.frontier - v.partStart(x.part)
	if text-x.checkpoint.text < max(checkpointText, text/share) {
		return
	}
	x.checkpoint = checkpoint{time.Now(), text}
	v.engine.saves.add(x.building.Snapshot(index.Interrupted), new(saveStatus))
}

// inheritLocked starts a part's index, and its layout, with the segments of a prefix.
func (x *indexer) inheritLocked(key index.Key, prefix *index.Prefix) {
	v := x.view
	x.building, x.inherited = prefix.Extend(key, x.spool), prefix
	for _, s := range prefix.Segments {
		v.addSegment(x.part, prefix.Index, s)
		v.lastSegment().heir = x.building
	}
	x.checkpoint = checkpoint{time.Now(), x.building.Size()}
}

// saveLocked stores the index of all that a part has, unless it adds little to one that is stored.
func (x *indexer) saveLocked(done *index.Index, status *saveStatus) {
	e := x.view.engine
	switch {
	case done.Extent != index.Whole && x.spool.Full():
	case e.store.Keep(done):
		e.saves.add(done, status)
	default:
		e.saves.putOff(done, status)
	}
}
