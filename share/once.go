// Package share lets goroutines use one costly thing together.
//
// A Once holds a value that its first user makes. A Pool holds open things by
// key, and keeps a few open after their last user has gone. In both, a user who
// has to wait for another can give up, and a failure is never shared: it may be
// the other user's own cancellation, so each waiter then tries for itself.
package share

import (
	"context"
	"sync"
)

// A Once is a value that is made when it is first needed. The zero Once is ready.
type Once[T any] struct {
	mu     sync.Mutex
	made   bool
	value  T
	making chan struct{} // not nil while someone makes the value; closed when they stop
}

// Get returns the value, and calls create if there is none yet.
func (o *Once[T]) Get(ctx context.Context, create func() (T, error)) (value T, err error) {
	for {
		o.mu.Lock()
		value, made, other := o.value, o.made, o.making
		if !made && other == nil {
			o.making = make(chan struct{})
		}
		o.mu.Unlock()
		switch {
		case made:
			return value, nil
		case other == nil:
			return o.make(create)
		}
		select {
		case <-other:
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
}

// make wakes the waiters even if create panics.
func (o *Once[T]) make(create func() (T, error)) (value T, err error) {
	made := false
	defer func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		if made {
			o.value, o.made = value, true
		}
		close(o.making)
		o.making = nil
	}()
	value, err = create()
	made = err == nil
	return value, err
}

// Peek returns the value if it has been made. It never waits.
func (o *Once[T]) Peek() (value T, made bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.value, o.made
}
