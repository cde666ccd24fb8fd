package view

import (
	"log/slog"
	"sync/atomic"

	"hcfs/cache"
	"hcfs/index"
)

const (
	pageSize    = index.PageSize
	tasksAhead  = 4 // for each core, among all scans
	spillOnDisk = 2 << 30

	// What idle things are taken to hold when they are parked in the cache.
	// A decoder with a longer window reserves that itself.
	decoderSize  = 4 << 20
	openPartSize = 2 << 20
)

// An Engine is what all Views share: the cores, the cache and the index store.
type Engine struct {
	cache *cache.Cache
	store *index.Store
	cores int

	tasks  tokens // splits decoded before their turn; bounds their memory
	pagers tokens // pagers that read ahead

	decoding   atomic.Int32 // running tasks
	sequential atomic.Int32 // Readers that read in order, and share the room for read-ahead

	workers workers
	saves   *saveQueue
	spill   spill
	spools  *index.SpoolFile
}

// NewEngine returns an Engine that keeps this many cores busy.
func NewEngine(c *cache.Cache, store *index.Store, cores int, log *slog.Logger) *Engine {
	return &Engine{
		cache: c, store: store, cores: cores,
		tasks: make(tokens, tasksAhead*cores), pagers: make(tokens, cores), workers: make(workers),
		saves: newSaveQueue(store, log), spill: spill{capacity: spillOnDisk}, spools: new(index.SpoolFile),
	}
}

// Flush waits until finished indexes are stored.
func (e *Engine) Flush() { e.saves.flush() }

// cachePage caches a page, in a smaller buffer if it is short, and returns that for the caller to release.
func (e *Engine) cachePage(key cache.Key, text *cache.Buffer) *cache.Buffer {
	if len(text.B) < cap(text.B)/8*7 {
		whole := text
		defer whole.Release()
		text = cache.NewBuffer(len(whole.B))
		text.B = append(text.B, whole.B...)
	}
	e.cache.Put(key, text)
	return text
}

// tokens is a semaphore: a send takes one.
type tokens chan struct{}

func (t tokens) try() bool {
	select {
	case t <- struct{}{}:
		return true
	default:
		return false
	}
}

func (t tokens) give() { <-t }

// A signal wakes waiters when something guarded by its owner's lock changes.
// They take the channel under the lock, and wait on it without.
type signal struct{ ch chan struct{} }

func (s *signal) next() <-chan struct{} {
	if s.ch == nil {
		s.ch = make(chan struct{})
	}
	return s.ch
}

func (s *signal) wake() {
	if s.ch != nil {
		close(s.ch)
		s.ch = nil
	}
}
