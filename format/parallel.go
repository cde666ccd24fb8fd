package format

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel calls work for each i below n, on at most so many workers. Worker 0 is
// the caller's goroutine. A panic is raised there, as a *Bug with the
// worker's stack, once all workers have stopped. It then fails one read and not the process.
func Parallel(n, workers int, work func(worker, i int)) {
	var (
		taken    atomic.Int64
		helpers  sync.WaitGroup
		panicked atomic.Pointer[error]
	)
	run := func(worker int) {
		var bug error
		defer func() {
			if bug != nil {
				panicked.Store(new(bug))
			}
		}()
		defer Contain(&bug)
		for i := taken.Add(1) - 1; i < int64(n); i = taken.Add(1) - 1 {
			work(worker, int(i))
		}
	}
	for helper := range min(n, workers, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(func() { run(1 + helper) })
	}
	run(0)
	helpers.Wait()
	if p := panicked.Load(); p != nil {
		panic(*p)
	}
}
