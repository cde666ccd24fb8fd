package format

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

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
		defer Contain(&err)
		Parallel(8, 4, brokenWorker)
		return nil
	}()
	bug, ok := errors.AsType[*Bug](err)
	if !ok || bug.Cause != "broken" || !strings.Contains(bug.Stack, "brokenWorker") {
		t.Errorf("got %#v", err)
	}
}
