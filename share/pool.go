package share

import (
	"context"
	"slices"
	"sync"
)

// A Pool shares open things by key. One that has no user is idle, and the
// oldest idle ones are closed when there are too many. Set the exported fields
// before the first use. Weigh and Close are called with no lock held.
type Pool[K comparable, V any] struct {
	MaxIdle int     // the total weight that may be idle; the newest idle value is kept whatever it weighs
	Close   func(V) // may be nil

	// Weigh, if not nil, is asked each time that a user leaves. A value of
	// weight 0 is not worth keeping. Without Weigh, each value weighs 1.
	Weigh func(V) int

	mu    sync.Mutex
	slots map[K]*slot[K, V]
	idle  []*slot[K, V] // oldest first
	shut  bool
}

type slot[K comparable, V any] struct {
	key    K
	value  Once[V]
	users  int
	weight int
}

// A Lease is one user's hold on a value of a Pool.
type Lease[K comparable, V any] struct {
	Value V
	pool  *Pool[K, V]
	slot  *slot[K, V]
}

// Get returns a lease on the value under key, and calls open if there is none.
func (p *Pool[K, V]) Get(ctx context.Context, key K, open func() (V, error)) (lease Lease[K, V], err error) {
	lease = Lease[K, V]{pool: p, slot: p.join(key)}
	opened := false
	defer func() {
		if !opened { // open has failed or panicked
			p.leave(lease.slot)
		}
	}()
	lease.Value, err = lease.slot.value.Get(ctx, open)
	opened = err == nil
	return lease, err
}

// Release ends the hold. It is called once, and only after a Get that succeeded.
func (l Lease[K, V]) Release() { l.pool.leave(l.slot) }

// Discard makes the next Get of the key open a new value. This one closes when its last user has gone.
func (l Lease[K, V]) Discard() {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	l.pool.remove(l.slot)
}

// Discard is Lease.Discard for whatever is under key.
func (p *Pool[K, V]) Discard(key K) {
	s := p.join(key)
	Lease[K, V]{pool: p, slot: s}.Discard()
	p.leave(s)
}

// Peek returns the value under key, if it is open. It may be closed at any time.
func (p *Pool[K, V]) Peek(key K) (value V, open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.slots[key]; s != nil {
		return s.value.Peek()
	}
	return value, false
}

// Values is Peek for all keys.
func (p *Pool[K, V]) Values() (values []V) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.slots {
		if value, open := s.value.Peek(); open {
			values = append(values, value)
		}
	}
	return values
}

// Shut closes the idle values now, and each other one when its last user has gone.
func (p *Pool[K, V]) Shut() {
	p.mu.Lock()
	closing := p.idle
	p.idle, p.shut = nil, true
	for _, s := range closing {
		p.remove(s)
	}
	p.mu.Unlock()
	p.close(closing)
}

func (p *Pool[K, V]) join(key K) *slot[K, V] {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.slots[key]
	if s == nil {
		if p.slots == nil {
			p.slots = map[K]*slot[K, V]{}
		}
		s = &slot[K, V]{key: key}
		p.slots[key] = s
	} else if s.users == 0 {
		p.idle = slices.DeleteFunc(p.idle, func(idle *slot[K, V]) bool { return idle == s })
	}
	s.users++
	return s
}

func (p *Pool[K, V]) leave(s *slot[K, V]) {
	weight := 0
	if value, open := s.value.Peek(); open && p.Weigh != nil {
		weight = p.Weigh(value)
	} else if open {
		weight = 1
	}
	p.close(p.countOut(s, weight))
}

// countOut takes one user from s, and returns the slots that have to be closed.
func (p *Pool[K, V]) countOut(s *slot[K, V], weight int) (closing []*slot[K, V]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.users--
	if s.users > 0 {
		return nil
	}
	if weight == 0 || p.shut || p.slots[s.key] != s {
		p.remove(s)
		return append(closing, s)
	}
	s.weight = weight
	for _, idle := range p.idle {
		weight += idle.weight
	}
	for weight > p.MaxIdle && len(p.idle) > 0 {
		oldest := p.idle[0]
		p.idle = slices.Delete(p.idle, 0, 1)
		p.remove(oldest)
		weight -= oldest.weight
		closing = append(closing, oldest)
	}
	p.idle = append(p.idle, s)
	return closing
}

func (p *Pool[K, V]) remove(s *slot[K, V]) {
	if p.slots[s.key] == s {
		delete(p.slots, s.key)
	}
}

func (p *Pool[K, V]) close(slots []*slot[K, V]) {
	for _, s := range slots {
		if value, open := s.value.Peek(); open && p.Close != nil {
			p.Close(value)
		}
	}
}
