package view

import (
	"context"
	"math"
	"sync/atomic"

	"hcfs/format"
	"hcfs/index"
)

const (
	partsAhead = 16 // opened before their turn, which hides a remote store's delay
	noStop     = math.MaxInt64
)

// A scan decodes parts in order, their splits in parallel.
//
// Each split is a task that runs until it reaches or passes the next split. A
// task's output is accepted only if the task before it ended on its very point.
// That one rule covers false magic numbers, sync markers inside data and stale
// hints: a rejected task is done again from the true point.
type scan struct {
	engine *Engine
	parts  *partSet

	indexing  bool // use stored indexes, and find checksums and seek points where there is none
	bySizes   bool // when indexing, take sizes from headers where a part has them
	refining  bool // when indexing, decode a part whose index would be coarse
	strict    bool // a cut is damage even in a live part
	busyCores int  // how many the consumer keeps busy

	// The consumer may change these while the tasks run.
	keepText atomic.Bool  // whether anyone wants the text, or only its checksums
	toEnd    atomic.Bool  // whether all of the rest will be wanted
	spacing  atomic.Int64 // the least text between two seek points

	ownToken tokens     // lets one task run however busy the engine is
	tasks    chan *task // in the order of the text
	current  *task      // the one whose steps are being yielded
}

// A plan is what is known of a part before it is decoded.
type plan struct {
	part     int
	from     format.Point
	key      index.Key
	ready    *index.Index  // if not nil, the part need not be decoded
	hasSizes bool          // a scan by sizes might not have to decode it
	live     bool          // a cut is its end
	prefix   *index.Prefix // if not nil, it has the text before from
}

// isShortAppend reports whether only a little of the part is left to decode, after an index of its start.
func (p *plan) isShortAppend() bool { return p.prefix != nil && p.prefix.NearEnd }

// A step is the next thing that a scan has found in a part.
type step struct {
	*plan
	start    *format.Point // if not nil, a segment starts here
	pages    []page
	endsPart bool
	cut      bool // the part ends because its writer has come no further
}

// idleSize is about what s holds while it is paused in a part: the current task
// with its queue full, and the parts opened ahead. The Engine's tokens bound the other tasks.
func (s *scan) idleSize(part int) int64 {
	queued := (cap(s.current.out) + 1) * stepPages * pageSize
	opened := min(s.parts.Len()-1-part, partsAhead)
	return int64(decoderSize + queued + opened*openPartSize)
}

// run scans from a point in a part. It returns yield's error, or a part's.
func (s *scan) run(ctx context.Context, part int, from format.Point, yield func(step) error) error {
	ctx, cancel := context.WithCancel(ctx)
	s.ownToken, s.tasks = make(tokens, 1), make(chan *task, s.engine.cores+1)
	go s.openParts(ctx, part, from)
	defer func() {
		cancel()
		go func() {
			for t := range s.tasks {
				t.finish()
			}
		}()
	}()
	var (
		inPart *plan
		at     format.Point // where the accepted text of that part ends
		ended  bool         // whether that is the part's end
	)
	for t := range s.tasks {
		if t.plan != inPart {
			inPart, at, ended = t.plan, t.from, false
		}
		if ended || at.Pos >= t.stop && !t.from.Equal(at) {
			t.finish() // the task before it has covered all of its text
			continue
		}
		if !t.from.Equal(at) {
			t.finish() // its split was false
			t = s.launch(ctx, &task{plan: inPart, from: at, stop: t.stop})
		}
		if err := s.accept(ctx, t, yield); err != nil {
			return err
		}
		at, ended = t.end, t.eof
	}
	return ctx.Err()
}

func (s *scan) accept(ctx context.Context, t *task, yield func(step) error) error {
	defer t.finish()
	s.current = t
	for st := range t.out {
		if err := yield(st); err != nil {
			return err
		}
	}
	switch {
	case t.err != nil && ctx.Err() != nil:
		return ctx.Err()
	case t.live && format.IsCut(t.err):
		t.eof = true
		return yield(step{plan: t.plan, endsPart: true, cut: true})
	case t.err != nil:
		return blame(s.parts, t.part, t.err)
	case t.eof:
		return yield(step{plan: t.plan, endsPart: true})
	}
	return nil
}

// openParts prepares several parts at once, and has them queue their tasks in turn.
func (s *scan) openParts(ctx context.Context, first int, from format.Point) {
	defer close(s.tasks)
	ahead := make(tokens, partsAhead)
	turn := make(chan struct{}) // closed when the part before has queued all of its tasks
	close(turn)
	for i := first; i < s.parts.Len() && ctx.Err() == nil; i++ {
		ahead <- struct{}{}
		p, mine, next := &plan{part: i, from: from}, turn, make(chan struct{})
		s.engine.workers.run(func() {
			defer close(next)
			defer ahead.give()
			if err := s.queuePart(ctx, p, mine); err != nil {
				<-mine
				s.queueDone(&task{plan: &plan{part: i, live: p.live}, err: err})
			}
		})
		turn, from = next, format.Point{}
	}
	<-turn
}

func (s *scan) queuePart(ctx context.Context, p *plan, turn <-chan struct{}) (err error) {
	defer format.Contain(&err)
	part, err := s.parts.acquire(ctx, p.part)
	if err != nil {
		return err
	}
	defer part.release()
	p.live = part.Value.Live() && !s.strict
	if s.indexing {
		if err := s.findIndex(ctx, p, part); err != nil {
			return err
		}
	}
	if p.ready != nil {
		<-turn
		s.queueDone(&task{plan: p, eof: true})
		return nil
	}
	dec, err := part.decoder()
	if err != nil {
		return err
	}
	<-turn
	from := p.from
	splits := format.NoSplits
	// The search for splits starts at the source's start, which would cost more than a short rest.
	if !p.isShortAppend() {
		splits = dec.Splits(ctx)
	}
	for split := range splits {
		if split.Pos <= from.Pos {
			continue
		}
		if err := s.queue(ctx, &task{plan: p, from: from, stop: split.Pos}); err != nil {
			return err
		}
		from = split
	}
	return s.queue(ctx, &task{plan: p, from: from, stop: noStop})
}

// findIndex spares a part its decoding if its index is stored, or its sizes
// are. Failing that, it looks for an index of the part's start.
func (s *scan) findIndex(ctx context.Context, p *plan, part openPart) (err error) {
	p.key, err = part.Value.Key()
	if err != nil {
		return err
	}
	if x := s.engine.store.Load(ctx, p.key); x != nil && s.accepts(x) {
		// Joining lines takes the last byte, which an index made from sizes does not have.
		empty := len(x.Segments) == 1 && x.Segments[0].Size == 0
		if !s.parts.Lines() || x.LastByte != index.NoByte || empty {
			p.ready = x
			return nil
		}
	}
	dec, err := part.decoder()
	if err != nil {
		return err
	}
	if p.from.Equal(format.Point{}) {
		p.prefix = s.engine.store.LoadPrefix(ctx, p.key)
	}
	if p.prefix != nil {
		p.from = p.prefix.Resume
		if p.prefix.NearEnd {
			return nil
		}
	}
	sizer, ok := dec.(format.Sizer)
	if ok && s.bySizes {
		p.ready, _ = indexBySizes(ctx, p.key, sizer) // decoding will meet any error that matters
		if !s.accepts(p.ready) {
			p.ready = nil
		}
	} else {
		p.hasSizes = ok
	}
	return nil
}

func (s *scan) accepts(x *index.Index) bool { return !s.refining || !isCoarse(x) }

// indexBySizes makes an index without decoding, if the source states every size.
func indexBySizes(ctx context.Context, key index.Key, sizer format.Sizer) (*index.Index, error) {
	x := index.New(key, new(index.Spool))
	var last *index.Segment
	for span, err := range sizer.Spans(ctx) {
		if err != nil {
			return nil, err
		}
		if last == nil || last.Size > 0 && last.Size+span.Size > minSpacing {
			last = x.Add(index.Pack(span.Point))
		}
		last.Size += span.Size
	}
	if last == nil || last.Size == 0 && len(x.Segments) == 1 {
		return nil, format.ErrNoSizes // no read would ever check an empty view
	}
	return x, nil
}

// queue starts t once there is a token for it.
func (s *scan) queue(ctx context.Context, t *task) error {
	t.token = s.ownToken
	if !s.ownToken.try() {
		select {
		case s.ownToken <- struct{}{}:
		case s.engine.tasks <- struct{}{}:
			t.token = s.engine.tasks
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	s.tasks <- s.launch(ctx, t)
	return ctx.Err()
}

// queueDone queues a task that has nothing to decode.
func (s *scan) queueDone(t *task) {
	t.out, t.cancel = make(chan step), func() {}
	close(t.out)
	s.tasks <- t
}
