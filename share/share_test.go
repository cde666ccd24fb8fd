package share

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestOnceKeepsAValueButNoFailure(t *testing.T) {
	var once Once[int]
	broken := errors.New("broken")
	if _, err := once.Get(t.Context(), func() (int, error) { return 1, broken }); !errors.Is(err, broken) {
		t.Fatalf("the first Get gave %v", err)
	}
	for _, offered := range []int{2, 3} {
		if got, err := once.Get(t.Context(), func() (int, error) { return offered, nil }); got != 2 || err != nil {
			t.Errorf("Get gave %d, %v; want 2", got, err)
		}
	}
}

func TestAWaiterCanGiveUp(t *testing.T) {
	var once Once[int]
	_, _ = once.Get(t.Context(), func() (int, error) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := once.Get(ctx, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("the waiter got %v", err)
		}
		return 1, nil
	})
}

// numbers is a pool whose values are their keys, and which records what it closes.
type numbers struct {
	Pool[int, int]
	opens  int
	closed []int
}

func newNumbers(maxIdle int) *numbers {
	n := new(numbers)
	n.MaxIdle = maxIdle
	n.Close = func(v int) { n.closed = append(n.closed, v) }
	return n
}

func (n *numbers) get(t *testing.T, key int) Lease[int, int] {
	lease, err := n.Get(t.Context(), key, func() (int, error) {
		n.opens++
		return key, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return lease
}

func (n *numbers) want(t *testing.T, opens int, closed ...int) {
	t.Helper()
	if n.opens != opens || !slices.Equal(n.closed, closed) {
		t.Errorf("opened %d and closed %v; want %d and %v", n.opens, n.closed, opens, closed)
	}
}

func TestPoolClosesTheOldestIdleValue(t *testing.T) {
	n := newNumbers(2)
	held := n.get(t, 9)
	for _, key := range []int{1, 2, 1, 3} {
		n.get(t, key).Release()
	}
	n.want(t, 4, 2)
	n.Shut()
	n.want(t, 4, 2, 1, 3)
	held.Release()
	n.want(t, 4, 2, 1, 3, 9)
}

func TestPoolGoesByWeight(t *testing.T) {
	n := newNumbers(5)
	n.Weigh = func(v int) int { return v }
	for _, key := range []int{2, 3, 0, 7} {
		n.get(t, key).Release()
	}
	n.want(t, 4, 0, 2, 3)
}

func TestADiscardedValueIsNotSharedAgain(t *testing.T) {
	n := newNumbers(2)
	old := n.get(t, 1)
	old.Discard()
	n.get(t, 1).Release()
	n.want(t, 2)
	old.Release()
	n.want(t, 2, 1)
	if _, open := n.Peek(1); !open {
		t.Error("the new value went with the old one")
	}
}
