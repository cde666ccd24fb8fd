package cache

import (
	"context"
	"slices"
	"time"
)

const (
	// Parked things take at most half of the budget. Under a small budget they
	// may still take minParked, or two readers would keep evicting each other.
	parkedShare = 2
	minParked   = 64 << 20

	// A Reserve that has to wait looks round this often, and gives up on the
	// holders when it has seen no progress stalledChecks times in a row.
	checkEvery    = 200 * time.Millisecond
	stalledChecks = 5
)

// A Reservation is a running decoder's large allocation, such as a long window.
// The methods of a nil Reservation do nothing.
type Reservation struct {
	cache *Cache
	size  int64
}

// Reserve counts size bytes against the budget, and evicts entries to make room.
// Callers take turns: each waits until its size fits beside the other
// reservations, or until there are none, so any size is granted in the end.
//
// A holder may be parked, so a waiter evicts whatever stays parked. A holder may
// also be waiting for the caller, as when one compressed file lies inside
// another. So when no holder has made progress for a second, the first waiter
// goes ahead past the budget.
func (c *Cache) Reserve(ctx context.Context, size int64) (*Reservation, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for stalled := 0; !c.tryReserve(size, stalled >= stalledChecks); {
		before := c.progress.Load()
		select {
		case <-c.released:
		case <-time.After(checkEvery):
			c.evictParkedBefore(time.Now().Add(-checkEvery))
			stalled++
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if c.progress.Load() != before {
			stalled = 0
		}
	}
	return &Reservation{c, size}, nil
}

func (c *Cache) tryReserve(size int64, force bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reserved > 0 && c.reserved+size > c.budget && !force {
		return false
	}
	c.reserved += size
	c.makeRoom(0)
	return true
}

// Progress tells those who wait that the holder is still at work.
func (r *Reservation) Progress() {
	if r != nil {
		r.cache.progress.Add(1)
	}
}

// Release gives the bytes back. It is called once.
func (r *Reservation) Release() {
	if r == nil {
		return
	}
	c := r.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reserved -= r.size
	select {
	case c.released <- struct{}{}:
	default:
	}
}

// A Parked is something idle that is kept because it would be costly to make
// again, such as a decoder in the middle of a stream.
type Parked struct {
	cache *Cache
	size  int64
	since time.Time
	evict func()
}

// Park counts an idle thing of about size bytes against the budget. When room is
// needed, the oldest are told to let go: evict is called once, on a goroutine of
// its own, and so may find that the thing has just been taken back into use.
func (c *Cache) Park(size int64, evict func()) *Parked {
	p := &Parked{cache: c, size: size, since: time.Now(), evict: evict}
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.parked) > 0 && c.parkedBytes+size > max(c.budget/parkedShare, minParked) {
		c.evictOldestParked()
	}
	c.parked = append(c.parked, p)
	c.parkedBytes += size
	c.makeRoom(0)
	return p
}

// Unpark says that the thing is in use again, or closed. It does nothing if p is nil or was evicted.
func (p *Parked) Unpark() {
	if p == nil {
		return
	}
	c := p.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.Index(c.parked, p); i >= 0 {
		c.parked = slices.Delete(c.parked, i, i+1)
		c.parkedBytes -= p.size
	}
}

func (c *Cache) evictParkedBefore(t time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.parked) > 0 && !c.parked[0].since.After(t) {
		c.evictOldestParked()
	}
}

func (c *Cache) evictOldestParked() {
	p := c.parked[0]
	c.parked = slices.Delete(c.parked, 0, 1)
	c.parkedBytes -= p.size
	go p.evict()
}
