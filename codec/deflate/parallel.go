package deflate

import (
	"context"

	"hcfs/format"
	"hcfs/source"
)

// A lookahead spreads one member over several cores. Most of inflating is reading
// Huffman codes, and that needs no window. So workers guess where blocks start
// further on and turn them into tokens, and the cursor, when it really arrives
// at such a block, has only the copying left to do. Anything else, errors
// included, it decodes itself: a wrong guess costs time, never bytes.
//
// Workers could do the copying too, with 16-bit markers for the unknown window.
// But in logs markers never die out, and to resolve every byte costs about as
// much as to inflate it. Tokens are far smaller, and leave the text in the
// cursor's own cache. The price is a ceiling: the speed of replay on one core.
//
// Only the cursor's goroutine touches a lookahead. A chunk is its worker's until done.
type lookahead struct {
	ctx       context.Context
	cancel    context.CancelFunc
	src       source.File
	chunkSize int64
	ahead     int // how many chunks to keep in the queue

	queue   []*chunk // in order
	next    int64    // the first chunk that has never been queued
	reached int64    // the chunk that the cursor was last seen in

	current  *chunk
	segments []segment // what is left of current
	chained  bool      // the cursor has just replayed the segment before these
	replayed int64     // bits of current

	misses      int // chunks in a row that were of little use
	pausedUntil int64
}

const (
	parallelChunkSize = 512 << 10
	minParallel       = 4 << 20 // stored bytes
	maxParallelCores  = 8       // more would only wait for the cursor
	maxMisses         = 8
)

var _ format.ParallelCursor = (*cursor)(nil)

func (c *cursor) UseCores(cores int) {
	size := c.src.Size()
	if c.lookahead == nil && cores > 1 && size != source.Unknown && size-c.in.Offset() >= minParallel {
		c.startLookahead(min(cores, maxParallelCores), parallelChunkSize)
	}
}

func (c *cursor) startLookahead(cores int, chunkSize int64) {
	c.lookahead = &lookahead{src: c.src, chunkSize: chunkSize, ahead: cores + 1, reached: -1}
	c.lookahead.ctx, c.lookahead.cancel = context.WithCancel(c.ctx)
}

// replaySegment moves on by one segment, if a worker has made the one that comes next.
func (c *cursor) replaySegment() bool {
	f := c.f
	if c.lookahead == nil || f.n < windowSize {
		return false
	}
	seg := c.lookahead.take(c.bitPos(), f.kind == noBlock)
	if seg == nil {
		return false
	}
	replay(f.out[:f.n+seg.size+outMargin], f.n, seg.tokens)
	f.n, f.block, f.tables = f.n+seg.size, seg.after, nil
	c.seek(seg.to)
	return true
}

// take returns the segment that starts at pos, or nil. What follows a block's
// start depends on nothing before it, so two decoders that meet there agree.
func (s *lookahead) take(pos int64, betweenBlocks bool) *segment {
	if betweenBlocks && (len(s.segments) == 0 || s.segments[0].from != pos) {
		s.reach(pos / 8 / s.chunkSize)
		for len(s.segments) > 0 && (s.segments[0].from < pos || !s.segments[0].opensBlock) {
			s.segments = s.segments[1:]
		}
	}
	s.chained = (betweenBlocks || s.chained) && len(s.segments) > 0 &&
		s.segments[0].from == pos && s.segments[0].opensBlock == betweenBlocks
	if !s.chained {
		return nil
	}
	seg := &s.segments[0]
	s.segments = s.segments[1:]
	s.replayed += seg.to - seg.from
	return seg
}

// reach makes the chunk with this index current, if it was queued, and keeps the queue full.
func (s *lookahead) reach(index int64) {
	if index == s.reached {
		return
	}
	s.reached = index
	s.retire()
	for len(s.queue) > 0 && s.queue[0].index <= index {
		s.retire()
		s.current, s.queue = s.queue[0], s.queue[1:]
	}

	// After a miss one chunk at a time tests the ground, ever more rarely.
	ahead := s.ahead
	if s.misses > 0 {
		ahead = 1
	}
	s.next = max(s.next, index+1)
	for ; index >= s.pausedUntil && len(s.queue) < ahead && s.next*s.chunkSize < s.src.Size(); s.next++ {
		s.queue = append(s.queue, startChunk(s.ctx, s.src, s.next, s.chunkSize))
	}
	if s.current != nil {
		<-s.current.done
		if s.current.bug != nil {
			panic(s.current.bug) // on the cursor's goroutine, where it fails one read
		}
		s.segments = s.current.segments
	}
}

func (s *lookahead) retire() {
	if s.current == nil {
		return
	}
	if s.replayed/8 >= s.chunkSize/4 {
		s.misses, s.pausedUntil = 0, 0
	} else {
		s.misses = min(s.misses+1, maxMisses)
		s.pausedUntil = s.reached + 1<<s.misses - 2
	}
	s.current.release()
	s.current, s.segments, s.replayed = nil, nil, 0
}

// stop returns once every worker has ended.
func (s *lookahead) stop() {
	s.cancel()
	s.retire()
	for _, c := range s.queue {
		c.release()
	}
}
