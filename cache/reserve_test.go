package cache

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func mustReserve(t *testing.T, c *Cache, size int64) *Reservation {
	t.Helper()
	r, err := c.Reserve(t.Context(), size)
	if err != nil {
		t.Error(err)
	}
	return r
}

func TestAReservationShrinksItsOwnCacheAtOnce(t *testing.T) {
	c, other := New(4*cost), New(4*cost)
	for n := range 4 {
		c.Put(key(n), NewBuffer(pageSize))
	}
	r := mustReserve(t, c, 3*cost)
	if c.Used() != cost || other.Room() != 4*cost {
		t.Errorf("%d bytes are used, and another cache has room for %d", c.Used(), other.Room())
	}
	r.Release()
	if c.Room() != 4*cost {
		t.Errorf("there is room for %d bytes afterwards", c.Room())
	}
}

func TestReservationsTakeTurns(t *testing.T) {
	for size, together := range map[int64]int64{40: 2, 500: 1} {
		synctest.Test(t, func(t *testing.T) {
			c := New(100)
			var holders atomic.Int64
			var all sync.WaitGroup
			for range 6 {
				all.Go(func() {
					r := mustReserve(t, c, size)
					defer r.Release()
					defer holders.Add(-1)
					if n := holders.Add(1); n > together {
						t.Errorf("%d hold %d bytes each", n, size)
					}
					for range 100 {
						time.Sleep(checkEvery)
						r.Progress()
					}
				})
			}
			all.Wait()
		})
	}
}

func TestAHolderMayWaitForAnotherReservation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(100)
		defer mustReserve(t, c, 80).Release()
		ctx, cancel := context.WithTimeout(t.Context(), checkEvery)
		defer cancel()
		if _, err := c.Reserve(ctx, 80); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a wait that was cancelled gave %v", err)
		}
		mustReserve(t, c, 80).Release()
	})
}

func TestAWaiterEvictsAParkedHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(100)
		c.Park(1, mustReserve(t, c, 80).Release)
		mustReserve(t, c, 80)
		if c.Room() != 20 {
			t.Errorf("there is room for %d bytes", c.Room())
		}
	})
}

func TestTheOldestParkedAreEvicted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(4 * minParked)
		var evicted []int
		for i := range 5 {
			p := c.Park(minParked, func() { evicted = append(evicted, i) })
			if i == 1 {
				p.Unpark()
			}
			synctest.Wait()
		}
		if !slices.Equal(evicted, []int{0, 2}) || c.Room() != 2*minParked {
			t.Errorf("evicted %v, with room for %d bytes", evicted, c.Room())
		}
	})
}
