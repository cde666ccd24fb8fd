package cache

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	pageSize = 4096
	cost     = pageSize + overhead
)

func key(n int) Key { return Key{A: int64(n)} }

func page() (*Buffer, error) { return NewBuffer(pageSize), nil }

func TestTheLeastRecentlyUsedGoesFirst(t *testing.T) {
	c := New(3 * cost)
	for n := range 3 {
		c.Put(key(n), NewBuffer(pageSize))
	}
	c.Get(key(0)).Release()
	c.Has(key(1))
	c.Put(key(3), NewBuffer(pageSize))
	for n, want := range []bool{true, false, true, true} {
		if c.Has(key(n)) != want {
			t.Errorf("entry %d: kept is %t", n, !want)
		}
	}
	if c.Used() != c.Budget() {
		t.Errorf("%d bytes are used, want %d", c.Used(), c.Budget())
	}
}

func TestABufferIsHeldOnceByTheCache(t *testing.T) {
	for name, remove := range map[string]func(*Cache){
		"dropped":  func(c *Cache) { c.Drop(key(0)) },
		"replaced": func(c *Cache) { c.Put(key(0), NewBuffer(pageSize)) },
		"evicted":  func(c *Cache) { c.Put(key(1), NewBuffer(pageSize)) },
	} {
		c, b := New(cost), NewBuffer(pageSize)
		c.Put(key(0), b)
		c.Put(key(0), b)
		if c.Get(key(0)) != b || b.refs.Load() != 3 {
			t.Fatalf("%d holders, want the maker, the cache and the getter", b.refs.Load())
		}
		if remove(c); b.refs.Load() != 2 {
			t.Errorf("%s: %d holders, want 2", name, b.refs.Load())
		}
	}
}

func TestAValuePastTheBudgetStaysUntilTheNext(t *testing.T) {
	c := New(cost)
	if c.Put(key(0), NewBuffer(8*pageSize)); !c.Has(key(0)) {
		t.Error("it was not kept")
	}
	if c.Put(key(1), NewBuffer(pageSize)); c.Used() != cost {
		t.Errorf("%d bytes are used", c.Used())
	}
}

type large [2 * cost]byte

func (l *large) Size() int { return len(l) }

func TestASharedValueOutlivesItsEviction(t *testing.T) {
	c, loads := New(cost), 0
	load := func() (*large, error) {
		loads++
		return new(large), nil
	}
	first, _ := Share(t.Context(), c, key(0), Long, load)
	if c.Put(key(1), NewBuffer(pageSize)); c.Has(key(0)) {
		t.Fatal("it was not evicted")
	}
	if again, _ := Share(t.Context(), c, key(0), Long, load); again != first || loads != 1 {
		t.Errorf("%d loads of a value that is still held", loads)
	}
}

func TestChunksDisplaceOnlyEachOther(t *testing.T) {
	c := New(2 * chunkShare * cost)
	c.Put(key(-1), NewBuffer(pageSize))
	for n := range 100 {
		b, _ := c.Chunk(t.Context(), key(n), page)
		b.Release()
	}
	if !c.Has(key(-1)) || c.Used() != 3*cost {
		t.Errorf("%d bytes are used, want a page and two chunks", c.Used())
	}
}

func TestCallersShareALoadButNotItsFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(cost)
		var loads, failures atomic.Int32
		load := func() (*Buffer, error) {
			if time.Sleep(time.Second); loads.Add(1) == 1 {
				return nil, errors.New("the first load fails")
			}
			return page()
		}
		var all sync.WaitGroup
		for range 10 {
			all.Go(func() {
				if _, err := Load(t.Context(), c, key(0), load); err != nil {
					failures.Add(1)
				}
			})
		}
		synctest.Wait()
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := Load(ctx, c, key(0), load); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled waiter got %v", err)
		}
		if all.Wait(); loads.Load() != 2 || failures.Load() != 1 {
			t.Errorf("%d loads and %d failures, want 2 and 1", loads.Load(), failures.Load())
		}
	})
}

func TestALoadThatPanicsFreesItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(cost)
		func() {
			defer func() { _ = recover() }()
			_, _ = Load(t.Context(), c, key(0), func() (*Buffer, error) { panic("out of range") })
		}()
		if b, err := Load(t.Context(), c, key(0), page); b == nil || err != nil {
			t.Errorf("the next load: %v", err)
		}
	})
}

func TestBuffersFitAndWasteLittle(t *testing.T) {
	for n := minPooled; n < 2*maxPooled; n += n/3 + 1 {
		b := NewBuffer(n)
		if len(b.B) != 0 || b.Size() < n || b.Size() > n+n/4 {
			t.Errorf("for %d bytes: length %d, room for %d", n, len(b.B), b.Size())
		}
		b.B = b.B[:n]
		b.Release()
	}
	// A holder may have cut or grown B, and then it must not pass for its class.
	cut := NewBuffer(pageSize)
	cut.B = cut.B[: 0 : pageSize-1]
	cut.Release()
	if b := NewBuffer(pageSize); b.Size() < pageSize {
		t.Errorf("room for only %d bytes", b.Size())
	}
}
