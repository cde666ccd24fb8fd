// Package cache is the one memory budget. Pages of views, footers,
// dictionaries and decompressed chunks all compete in it, least recently used first.
//
// Memory that is not an entry counts too, and the entries give way to it: see
// Reserve for a running decoder's long window, and Park for idle decoders.
package cache

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"
)

const (
	overhead   = 192  // an entry and its map slot
	chunkShare = 8    // chunks take at most this fraction of the budget
	largeShare = 4096 // a value below this fraction is cheap to load again
)

// A Key names an entry. The owner gives A and B their meaning.
type Key struct {
	Owner Owner
	A, B  int64
}

// An Owner keeps one user's keys apart from all others.
type Owner uint64

var owners atomic.Uint64

// NewOwner returns an Owner never used before.
func NewOwner() Owner { return Owner(owners.Add(1)) }

// A Value is immutable and knows how much memory it holds.
type Value interface{ Size() int }

// A Cache is safe for concurrent use. A cached *Buffer is held once by the
// cache, and once more for each caller that it is returned to.
type Cache struct {
	budget int64

	mu           sync.Mutex
	entries      map[Key]*entry
	loading      map[Key]chan struct{}
	main, chunks queue
	reserved     int64
	parked       []*Parked // oldest first
	parkedBytes  int64

	turn     chan struct{} // held by the first of those who wait in Reserve
	released chan struct{} // wakes that one
	progress atomic.Int64  // counts calls of Reservation.Progress

	held sync.Map // weak pointers to the large values that Share has loaded
}

// New returns a cache of budget bytes.
func New(budget int64) *Cache {
	return &Cache{
		budget: budget, entries: map[Key]*entry{}, loading: map[Key]chan struct{}{},
		turn: make(chan struct{}, 1), released: make(chan struct{}, 1),
	}
}

// Budget is the most that the cache holds.
func (c *Cache) Budget() int64 { return c.budget }

// Room is the part of the budget that is left for entries now.
func (c *Cache) Room() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.room()
}

func (c *Cache) room() int64 {
	return max(c.budget-c.reserved-min(c.parkedBytes, c.budget/parkedShare), c.budget/chunkShare)
}

// Used is what the cache holds now.
func (c *Cache) Used() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.main.bytes + c.chunks.bytes
}

// Load returns the value under key, calling load if there is none. Concurrent
// callers share one load. A failure is not shared, since it may be the
// loader's own cancellation: each waiter then tries for itself.
func Load[V Value](ctx context.Context, c *Cache, key Key, load func() (V, error)) (V, error) {
	return loadInto(ctx, c, &c.main, key, load)
}

// A Stay says how long a shared value is likely to be of use.
type Stay bool

const (
	Long  Stay = false
	Brief Stay = true // it counts as a chunk, so a scan's leftovers do not fill the cache
)

// Share is Load for a value that may not fit, such as a dictionary. Once evicted,
// it is still found for as long as any cursor holds it; or else each split of a
// scan would load its own.
func Share[T any, V interface {
	*T
	Value
}](ctx context.Context, c *Cache, key Key, stay Stay, load func() (V, error)) (V, error) {
	q := &c.main
	if stay == Brief {
		q = &c.chunks
	}
	return loadInto(ctx, c, q, key, func() (V, error) {
		if ref, ok := c.held.Load(key); ok {
			if v := ref.(weak.Pointer[T]).Value(); v != nil {
				return v, nil
			}
		}
		v, err := load()
		if err == nil && int64(v.Size()) > c.budget/largeShare {
			ref := weak.Make((*T)(v))
			c.held.Store(key, ref)
			runtime.AddCleanup((*T)(v), func(key Key) { c.held.CompareAndDelete(key, ref) }, key)
		}
		return v, err
	})
}

// Chunk is Load for bytes that neighbouring cursors share for a moment, such
// as a decompressed ORC chunk. A scan's chunks displace one another rather
// than the rest of the cache. The caller releases the Buffer.
func (c *Cache) Chunk(ctx context.Context, key Key, load func() (*Buffer, error)) (*Buffer, error) {
	return loadInto(ctx, c, &c.chunks, key, load)
}

func loadInto[V Value](ctx context.Context, c *Cache, q *queue, key Key, load func() (V, error)) (v V, err error) {
	for {
		c.mu.Lock()
		if found := c.get(key); found != nil {
			c.mu.Unlock()
			return found.(V), nil
		}
		done, busy := c.loading[key]
		if !busy {
			break
		}
		c.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
			return v, ctx.Err()
		}
	}
	done := make(chan struct{})
	c.loading[key] = done
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		delete(c.loading, key)
		c.mu.Unlock()
		close(done)
	}()
	if v, err = load(); err == nil {
		c.put(q, key, v)
	}
	return v, err
}

// Get returns the Buffer under key for the caller to release, or nil.
func (c *Cache) Get(key Key) *Buffer {
	c.mu.Lock()
	defer c.mu.Unlock()
	b, _ := c.get(key).(*Buffer)
	return b
}

// Has reports whether anything is stored under key, without counting as a use.
func (c *Cache) Has(key Key) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key] != nil
}

// Put stores b under key. The caller still holds b.
func (c *Cache) Put(key Key, b *Buffer) { c.put(&c.main, key, b) }

// Drop removes the entry under key, if there is one.
func (c *Cache) Drop(key Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(c.entries[key])
}

func (c *Cache) get(key Key) Value {
	e := c.entries[key]
	if e == nil {
		return nil
	}
	e.queue.unlink(e)
	e.queue.push(e)
	if b, ok := e.value.(*Buffer); ok {
		b.Retain()
	}
	return e.value
}

// put keeps even a value larger than the budget, until the next one comes:
// its users hold it anyway, and would otherwise each load their own.
func (c *Cache) put(q *queue, key Key, v Value) {
	if b, ok := v.(*Buffer); ok {
		b.Retain()
	}
	e := &entry{key: key, value: v, size: int64(v.Size()) + overhead, queue: q}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(c.entries[key])
	for q == &c.chunks && q.oldest != nil && q.bytes+e.size > c.budget/chunkShare {
		c.remove(q.oldest)
	}
	c.makeRoom(e.size)
	c.entries[key] = e
	q.push(e)
}

// makeRoom evicts entries until size more bytes fit, or none is left.
func (c *Cache) makeRoom(size int64) {
	room := c.room()
	for _, victims := range []*queue{&c.main, &c.chunks} {
		for victims.oldest != nil && c.main.bytes+c.chunks.bytes+size > room {
			c.remove(victims.oldest)
		}
	}
}

func (c *Cache) remove(e *entry) {
	if e == nil {
		return
	}
	e.queue.unlink(e)
	delete(c.entries, e.key)
	if b, ok := e.value.(*Buffer); ok {
		b.Release()
	}
}
