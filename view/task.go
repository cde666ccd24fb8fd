package view

import (
	"context"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/index"
)

const (
	stepPages = 8 // handing over less often would wake the consumer more than it is worth

	// How many steps a task may get ahead of its consumer. Whole splits should fit, or
	// the cores wait for each other; but a lone task may be the start of a `head`.
	splitSteps = 12
	loneSteps  = 2
)

// A page is up to pageSize bytes of a segment.
type page struct {
	text     *cache.Buffer // nil if nobody wanted it
	size     int
	sum      uint32
	lastByte byte
}

// A task decodes one split.
type task struct {
	*plan
	from   format.Point
	stop   int64 // the Pos of the next split
	token  tokens
	cancel context.CancelFunc
	out    chan step

	// These are set when out closes.
	end format.Point
	eof bool
	err error
}

func (s *scan) launch(ctx context.Context, t *task) *task {
	steps := splitSteps
	lone := s.parts.Len() == 1 && t.from.Equal(t.plan.from) && t.stop == noStop
	if lone && !s.toEnd.Load() {
		steps = loneSteps
	}
	ctx, t.cancel = context.WithCancel(ctx)
	t.out = make(chan step, steps)
	s.engine.workers.run(func() {
		defer close(t.out)
		s.engine.decoding.Add(1)
		defer s.engine.decoding.Add(-1)
		w := &pageWriter{scan: s, ctx: ctx, out: t.out, step: step{plan: t.plan, start: &t.from}}
		t.err = t.decode(ctx, w)
		w.endPage()
		w.send()
		if ctx.Err() != nil {
			t.err = ctx.Err()
		}
	})
	return t
}

// finish ends a task, whether or not its output was used.
func (t *task) finish() {
	t.cancel()
	if t.token != nil {
		t.token.give()
	}
}

func (t *task) decode(ctx context.Context, w *pageWriter) (err error) {
	defer format.Contain(&err)
	s := w.scan
	cur, err := s.parts.cursor(ctx, t.part, t.from)
	if err != nil {
		return err
	}
	defer cur.Close()
	parallel, _ := cur.Cursor.(format.ParallelCursor)
	for ctx.Err() == nil {
		// With no split ahead and no other task running, the cores would be idle.
		if parallel != nil && t.stop == noStop && s.toEnd.Load() && s.engine.decoding.Load() == 1 {
			parallel.UseCores(s.engine.cores - s.busyCores)
			parallel = nil
		}
		piece, err := cur.Next()
		if format.IsEnd(err) {
			t.eof = true
			return nil
		} else if err != nil {
			return err
		}
		w.write(piece)
		pos, resumable := cur.Pos()
		switch {
		case resumable && pos >= t.stop:
			t.end = format.Point{Pos: pos, State: cur.State()}
			return nil
		case resumable && s.indexing && w.written >= s.spacing.Load():
			state := cur.State()
			if len(state) > pageSize {
				// The consumer knows what the state costs only once it has packed it, and this task does not wait for that.
				s.spacing.Store(spacingAfter(int64(len(state)) / 2))
			}
			w.startSegment(format.Point{Pos: pos, State: state})
		}
	}
	return ctx.Err()
}

// A pageWriter cuts a task's text into pages, and those into steps.
type pageWriter struct {
	scan    *scan
	ctx     context.Context
	out     chan<- step
	step    step
	page    page
	written int64 // in this segment
	begun   bool  // a step has been sent
}

func (w *pageWriter) write(text []byte) {
	w.written += int64(len(text))
	for len(text) > 0 {
		p := &w.page
		if p.size == 0 && w.keepsText() {
			p.text = cache.NewBuffer(pageSize)
		}
		n := min(len(text), pageSize-p.size)
		if p.text != nil {
			p.text.B = append(p.text.B, text[:n]...)
		}
		if w.scan.indexing {
			p.sum = index.Sum(p.sum, text[:n])
		}
		p.size, p.lastByte, text = p.size+n, text[n-1], text[n:]
		if p.size < pageSize {
			break
		}
		w.endPage()
		// Someone is waiting for a scan's very first page.
		first := !w.begun && w.step.start.Pos == 0
		if first || len(w.step.pages) == stepPages {
			w.send()
		}
	}
}

// keepsText also holds for what has just been appended to a source, which a tail reads next.
func (w *pageWriter) keepsText() bool {
	return w.scan.keepText.Load() || w.step.isShortAppend()
}

func (w *pageWriter) endPage() {
	if w.page.size > 0 {
		w.step.pages = append(w.step.pages, w.page)
		w.page = page{}
	}
}

func (w *pageWriter) startSegment(at format.Point) {
	w.endPage()
	w.send()
	w.step.start, w.written = &at, 0
}

func (w *pageWriter) send() {
	if w.step.start == nil && len(w.step.pages) == 0 {
		return
	}
	// Once one step has been dropped, none may follow it.
	if w.ctx.Err() == nil {
		select {
		case w.out <- w.step:
		case <-w.ctx.Done():
		}
	}
	w.step, w.begun = step{plan: w.step.plan}, true
}
