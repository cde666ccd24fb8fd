package view

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/index"
	"hcfs/share"
)

const maxIdleParts = 4

// Parts are what a View joins. They are opened only as reads reach them.
type Parts interface {
	Len() int

	// Part returns a part's name, for errors, and its stored size, for progress.
	Part(i int) (name string, stored int64)

	// Open returns a Source that works under ctx until it is closed.
	Open(ctx context.Context, i int) (Source, error)

	// Lines reports whether a part's text gets a final newline if it lacks one.
	Lines() bool
}

// A Source is an open part, safe for concurrent use.
type Source interface {
	Key() (index.Key, error)

	// Decoder is not called where the index has the answer.
	Decoder() (format.Decoder[[]byte], error)

	// Progress is the share of the stored bytes that has been read.
	Progress() float64

	// Live reports whether a writer has the source open, so that a cut is only as far as it has come.
	Live() bool

	Close()
}

// A partSet shares open parts, and keeps the last few open for the next read.
type partSet struct {
	Parts
	ctx    context.Context
	cancel context.CancelFunc
	cache  *cache.Cache // if not nil, the idle parts are parked in it

	mu     sync.Mutex
	pool   *share.Pool[int, Source]
	parked *cache.Parked
}

// An openPart is one user's hold on a part.
type openPart struct {
	share.Lease[int, Source]
	set *partSet
}

func newPartSet(ctx context.Context, parts Parts) *partSet {
	s := &partSet{Parts: parts, pool: newPartPool()}
	s.ctx, s.cancel = context.WithCancel(ctx)
	return s
}

func newPartPool() *share.Pool[int, Source] {
	return &share.Pool[int, Source]{MaxIdle: maxIdleParts, Close: Source.Close}
}

func (s *partSet) currentPool() *share.Pool[int, Source] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pool
}

// acquire opens part i. ctx ends only the wait for someone else who is opening it.
func (s *partSet) acquire(ctx context.Context, i int) (openPart, error) {
	lease, err := s.currentPool().Get(ctx, i, func() (Source, error) { return s.Open(s.ctx, i) })
	return openPart{lease, s}, err
}

// decoder has the part opened anew after a failed read, in case the Source remembers the error.
func (p openPart) decoder() (format.Decoder[[]byte], error) {
	dec, err := p.Value.Decoder()
	if err != nil && !format.IsDamage(err) {
		p.Discard()
	}
	return dec, err
}

func (p openPart) release() {
	p.Release()
	s := p.set
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cache != nil && s.ctx.Err() == nil {
		s.parked.Unpark()
		s.parked = s.cache.Park(int64(min(s.Len(), maxIdleParts))*openPartSize, s.closeIdle)
	}
}

// closeIdle closes the idle parts now, and those in use when they are released.
func (s *partSet) closeIdle() {
	s.mu.Lock()
	old := s.pool
	if s.ctx.Err() == nil {
		s.pool = newPartPool()
	}
	s.parked.Unpark()
	s.mu.Unlock()
	old.Shut()
}

// close ends all work on the set.
func (s *partSet) close() {
	s.cancel()
	s.closeIdle()
}

func (s *partSet) progress(i int) float64 {
	if src, open := s.currentPool().Peek(i); open {
		return src.Progress()
	}
	return 0
}

// cursor opens part i at a point. Closing the cursor releases the part.
func (s *partSet) cursor(ctx context.Context, i int, from format.Point) (c partCursor, err error) {
	part, err := s.acquire(ctx, i)
	if err != nil {
		return c, err
	}
	defer func() {
		if c.Cursor == nil { // after an error or a panic
			part.release()
		}
	}()
	dec, err := part.decoder()
	if err != nil {
		return c, err
	}
	cur, err := dec.Open(ctx, from)
	if err != nil {
		return c, err
	}
	return partCursor{cur, part}, nil
}

type partCursor struct {
	format.Cursor[[]byte]
	part openPart
}

func (c partCursor) Close() {
	defer c.part.release()
	c.Cursor.Close()
}

// blame puts a part's name on the error that stops a read, and says what else the read has missed.
func blame(parts Parts, i int, err error) error {
	name, _ := parts.Part(i)
	if errors.Is(err, io.EOF) {
		// A dropped connection can wrap io.EOF, which callers would take for the end of the text.
		err = errors.New(err.Error())
	}
	switch later := parts.Len() - 1 - i; later {
	case 0:
		return fmt.Errorf("%s: %w", name, err)
	case 1:
		return fmt.Errorf("%s: %w; 1 later part was not read", name, err)
	default:
		return fmt.Errorf("%s: %w; %d later parts were not read", name, err, later)
	}
}
