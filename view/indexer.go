package view

import (
	"context"
	"errors"
	"math"
	"time"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/index"
)

const (
	// The text between two seek points, where the format leaves a choice.
	minSpacing = 256 << 10
	maxSpacing = 4 << 20
	stateShare = 80 // text for each byte of stored state, which keeps an index under 2% of its view

	// A window of megabytes is worth more room, since its points lie far apart. This keeps an index under 3%.
	windowShare = 36

	// A scan that nobody has needed for this long ends, if it is cheap to resume.
	idleScan = 5 * time.Second

	// nearby covers the text that a scan's tasks have in hand.
	nearby = 32 << 20
)

var (
	errScanStopped = errors.New("the scan was stopped")
	errSpoolFull   = errors.New("there is no room for seek points in the temporary directory")
)

// An indexer extends a View's layout as far as its users want, by running scans.
// A scan may stop at any time; the next one resumes at the last seek point.
type indexer struct {
	view *View

	scan     *indexScan // nil if none is running
	advanced signal     // the frontier has moved, or the scan has stopped
	demanded signal     // wakes a paused scan

	wantFrom int64 // the text that Readers are waiting for, or soon will be
	wantTo   int64
	runOnTo  int64 // a scan does not pause before this offset; see noteEviction

	part        int          // the first that is not complete
	building    *index.Index // its index so far
	lastPoint   format.Point // where its last segment starts
	lastPartial bool         // whether the layout ends with that segment, unfinished
	spool       *index.Spool

	inherited  *index.Prefix // what building has started from, if anything
	checkpoint checkpoint
}

// An indexScan is one scan of an indexer.
type indexScan struct {
	scan
	cancel     context.CancelFunc
	streamed   bool // a Reader has been following it for long
	began      time.Time
	doneBefore float64 // the progress at that time
	err        error   // a failure that is not remembered, for those who were waiting
}

// A scanWait is one caller's wait for the frontier to move.
type scanWait struct {
	scan     *indexScan
	advanced <-chan struct{}
}

func (w *scanWait) wait(ctx context.Context) error {
	select {
	case <-w.advanced:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// prepareWaitLocked drives the scan and sets w up to wait for it. If the scan
// that w last waited for has failed, it returns that error instead.
func (x *indexer) prepareWaitLocked(w *scanWait) error {
	if w.scan != nil && w.scan.err != nil {
		return w.scan.err
	}
	x.driveLocked()
	*w = scanWait{x.scan, x.advanced.next()}
	return nil
}

// wantLocked asks for the text in [from, to). A scan that stops forgets what was wanted.
func (x *indexer) wantLocked(from, to int64) {
	if x.wantTo <= x.view.frontier || from < x.wantFrom {
		x.wantFrom = from
	}
	x.wantTo = max(x.wantTo, to)
}

// wantsSizesLocked reports whether sizes should come from headers where they can.
// A read near the frontier should not wait for a walk over all headers.
func (x *indexer) wantsSizesLocked() bool {
	v := x.view
	return !v.parts.Lines() && v.statedSize == 0 && (v.sizers > 0 || x.wantFrom > v.frontier+shortSegment)
}

// driveLocked makes sure that a scan is running and knows what is wanted.
func (x *indexer) driveLocked() {
	if x.scan == nil {
		x.startLocked()
	}
	x.updateHintsLocked()
	x.demanded.wake()
}

// updateHintsLocked tells the scan's tasks whether their text is worth caching,
// and whether all of the rest is wanted. One who asks an open file for its size
// mostly reads it next, from the start, so the start is cached.
func (x *indexer) updateHintsLocked() {
	v := x.view
	cachedStart := int64(shortSegment)
	if v.readers > 0 {
		cachedStart = v.engine.cache.Budget() / 64 * 63
	}
	nearWanted := v.frontier+nearby > x.wantFrom && v.frontier < x.wantTo+nearby
	x.scan.keepText.Store(v.frontier < cachedStart || nearWanted)
	x.scan.toEnd.Store(v.sizers > 0 || x.scan.streamed || x.wantTo > v.frontier+nearby)
}

func (x *indexer) startLocked() {
	v := x.view
	if x.lastPartial {
		v.dropLastSegment()
		x.building.Segments = x.building.Segments[:len(x.building.Segments)-1]
		x.lastPartial = false
	}
	if x.spool == nil {
		x.spool = v.engine.spools.NewSpool()
	}
	ctx, cancel := context.WithCancel(v.open.ctx)
	s := &indexScan{
		scan:   scan{engine: v.engine, parts: v.open, indexing: true, bySizes: x.wantsSizesLocked(), refining: v.refining},
		cancel: cancel, began: time.Now(), doneBefore: x.doneLocked(),
	}
	s.spacing.Store(minSpacing)
	x.scan = s
	x.updateHintsLocked() // before the first page is decoded
	part, from := x.part, x.lastPoint
	v.engine.workers.run(func() {
		x.finish(s, s.run(ctx, part, from, func(st step) error {
			for _, page := range x.add(s, st) {
				v.engine.spill.put(page.key, page.text.B)
				page.text.Release()
			}
			return x.pause(s, st)
		}))
	})
}

func (x *indexer) stopLocked() {
	if x.scan != nil {
		x.scan.cancel()
		x.scan, x.wantFrom, x.wantTo = nil, 0, 0
		x.demanded.wake()
		x.advanced.wake()
	}
}

// resetLocked starts the layout afresh, because a stored index has gone. The
// text stays the same, so Readers only have to wait.
func (x *indexer) resetLocked() {
	x.stopLocked()
	v := x.view
	v.layout = layout{holes: v.holes}
	v.indexer = indexer{view: v}
}

// finish records how a scan has ended.
func (x *indexer) finish(s *indexScan, err error) {
	v := x.view
	v.mu.Lock()
	defer v.mu.Unlock()
	if x.scan != s {
		return
	}
	switch {
	case err == nil:
		v.complete = true
	case format.IsDamage(err) && !format.IsCut(err) && x.inherited != nil && x.inherited.Grown:
		// The fault may be that of an old seek point, if the source was not only appended to.
		v.engine.store.Reject(x.inherited.Index)
		x.resetLocked()
		v.retractText()
	case format.IsDamage(err):
		v.complete, v.damage = true, err
		if format.IsCut(err) && x.building != nil {
			x.saveLocked(x.building.Snapshot(index.UpToCut), new(saveStatus))
		}
		// The size stays: if it shrank, a reader in mid-member would meet a clean end.
		if bad := min(taints(err), v.frontier-v.partStart(x.part)); bad > 0 {
			v.markDamagedLocked(hole{v.frontier - bad, v.frontier, err})
		}
	case errors.Is(err, ErrMismatch): // of a View that this one is made from
		v.markMismatchedLocked(err)
	case !errors.Is(err, errScanStopped):
		s.err = err
	}
	x.stopLocked()
}

// A keyedPage is a page that its holder has to release.
type keyedPage struct {
	key  cache.Key
	text *cache.Buffer
}

// add puts a step of s into the layout and the index, unless s has been stopped.
// It returns the pages that should go to the spill file.
func (x *indexer) add(s *indexScan, st step) (toSpill []keyedPage) {
	var point index.Packed
	if st.start != nil {
		point = index.Pack(*st.start) // too slow to do under the lock
	}
	v := x.view
	v.mu.Lock()
	defer v.mu.Unlock()
	if x.scan != s {
		return nil
	}
	// Those who wait only for the size are woken once, when the scan ends.
	if v.sizers == 0 || x.wantTo > v.frontier {
		x.advanced.wake()
	}
	if v.givesOnlySize(st.ready) {
		x.takeSizeLocked(st.ready)
		return nil
	}
	if st.start != nil {
		x.startSegmentLocked(st, point)
	}
	for _, p := range st.pages {
		// What is decoded only because of an eviction would not last in the cache.
		if p.text != nil && v.frontier >= x.wantTo && v.frontier < x.runOnTo {
			seg := v.lastSegment()
			seg.spilled = true
			toSpill = append(toSpill, keyedPage{seg.key(len(seg.Sums)), p.text.Retain()})
		}
		x.addPageLocked(p)
	}
	if st.endsPart {
		x.endPartLocked(st)
	}
	return toSpill
}

func (x *indexer) startSegmentLocked(st step, point index.Packed) {
	switch {
	case st.prefix != nil && st.start.Equal(st.from):
		x.inheritLocked(st.key, st.prefix)
	case x.building == nil:
		x.building, x.checkpoint = index.New(st.key, x.spool), checkpoint{at: time.Now()}
	case time.Since(x.checkpoint.at) > checkpointPause:
		x.checkpointLocked(runningShare)
	}
	x.lastPoint, x.lastPartial = *st.start, true
	x.view.addSegment(x.part, x.building, x.building.Add(point))
	switch {
	case x.spool.Full():
		x.scan.spacing.Store(math.MaxInt64) // reads stay right without more seek points, only slower
	case point.Cost() > 0:
		x.scan.spacing.Store(spacingAfter(point.Cost()))
	}
}

// spacingAfter is the text that has to follow a seek point whose stored state has this size.
func spacingAfter(cost int64) int64 {
	return max(minSpacing, min(cost*stateShare, maxSpacing), cost*windowShare)
}

func (x *indexer) addPageLocked(p page) {
	v := x.view
	s := v.lastSegment()
	if p.text != nil {
		v.engine.cachePage(s.key(len(s.Sums)), p.text).Release()
	}
	s.Sums = append(s.Sums, p.sum)
	s.Size += int64(p.size)
	v.frontier += int64(p.size)
	x.building.LastByte = int(p.lastByte)
}

// endPartLocked completes a part. An index that was found ready replaces whatever was built for it.
func (x *indexer) endPartLocked(st step) {
	v, done, ready := x.view, x.building, st.ready
	if done == nil && ready == nil { // a live part that is cut in its header
		ready = index.New(index.Key{}, x.spool)
	}
	if ready != nil {
		done = ready
		for len(v.segments) > 0 && v.lastSegment().part == x.part {
			v.dropLastSegment()
		}
		for _, s := range ready.Segments {
			v.addSegment(x.part, ready, s)
		}
	}
	if v.parts.Lines() && done.LastByte != index.NoByte && done.LastByte != '\n' {
		v.addSegment(x.part, nil, &index.Segment{Size: 1})
	}
	x.part++
	x.building, x.inherited, x.lastPoint, x.lastPartial = nil, nil, format.Point{}, false
	v.complete = x.part == v.parts.Len()
	switch {
	case done.Stored():
	case ready == nil && x.spool.Full():
		v.engine.saves.fail(v.saves, errSpoolFull) // stored, its want of seek points would last
	case st.cut:
		x.saveLocked(done.Snapshot(index.UpToCut), v.saves)
	default:
		x.saveLocked(done, v.saves)
	}
}

// A scanPause is what a scan that is ahead of its readers waits for.
type scanPause struct {
	demanded <-chan struct{}
	idle     <-chan time.Time // nil if resuming would cost too much
	evicted  chan struct{}
	parked   *cache.Parked
}

// pause holds s, after the step st, until more is wanted or it has to stop.
func (x *indexer) pause(s *indexScan, st step) error {
	for {
		p, err := x.nextPause(s, st)
		if p == nil {
			return err
		}
		select {
		case <-p.demanded:
			p.parked.Unpark()
		case <-p.idle:
			p.parked.Unpark()
			return errScanStopped
		case <-p.evicted:
			x.noteEviction(s)
			return errScanStopped
		}
	}
}

// nextPause returns nil if s should go on, and errScanStopped if it should stop.
func (x *indexer) nextPause(s *indexScan, st step) (*scanPause, error) {
	v := x.view
	v.mu.Lock()
	defer v.mu.Unlock()
	if x.scan == s && st.hasSizes && !st.endsPart && x.wantsSizesLocked() {
		x.stopLocked() // the next scan will take the sizes
	}
	if x.scan != s {
		return nil, errScanStopped
	}
	x.updateHintsLocked()
	// It goes a little past what is wanted: a small file's end is a moment away, and is worth storing.
	if v.sizers > 0 || v.complete || v.frontier < max(x.wantTo+minSpacing, x.runOnTo) {
		return nil, nil
	}
	p := &scanPause{demanded: x.demanded.next(), evicted: make(chan struct{})}
	p.parked = v.engine.cache.Park(s.idleSize(x.part), func() { close(p.evicted) })
	if !x.lastPartial || v.lastSegment().short() {
		p.idle = time.After(idleScan)
	}
	return p, nil
}

// noteEviction makes the next scan, which has to decode the last segment again,
// go twice as far into it. Views that keep evicting each other then still take linear time.
func (x *indexer) noteEviction(s *indexScan) {
	v := x.view
	v.mu.Lock()
	defer v.mu.Unlock()
	if x.scan == s && x.lastPartial {
		x.runOnTo = v.frontier + v.lastSegment().Size
	}
}
