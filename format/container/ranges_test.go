package container

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"hcfs/format"
	"hcfs/source"
)

func TestReadRange(t *testing.T) {
	src := source.Bytes("0123456789")
	if b, err := ReadRange(t.Context(), src, source.Range{Off: 7, Len: 3}, 1000); err != nil || string(b.B) != "789" || cap(b.B) < 1003 {
		t.Errorf("got %v, error %v", b, err)
	}
	if _, err := ReadRange(t.Context(), src, source.Range{Off: 7, Len: 4}, 0); !errors.Is(err, format.ErrCorrupt) {
		t.Errorf("past the end: got %v", err)
	}
}

func TestParallelCallsEachOnce(t *testing.T) {
	for _, n := range []int{0, 1, 100} {
		calls, byWorker := make([]int, n), [3]int{}
		Parallel(n, len(byWorker), func(worker, i int) {
			calls[i]++
			byWorker[worker]++
		})
		if !slices.Equal(calls, slices.Repeat([]int{1}, n)) || byWorker[0]+byWorker[1]+byWorker[2] != n {
			t.Errorf("%d items: calls %v, by worker %v", n, calls, byWorker)
		}
	}
}

func brokenWorker(int, int) { panic("broken") }

func TestParallelPanicsInItsCallerWithTheWorkersStack(t *testing.T) {
	err := func() (err error) {
		defer format.Contain(&err)
		Parallel(8, 4, brokenWorker)
		return nil
	}()
	bug, ok := errors.AsType[*format.Bug](err)
	if !ok || bug.Cause != "broken" || !strings.Contains(bug.Stack, "brokenWorker") {
		t.Errorf("got %#v", err)
	}
}
