package container

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
)

// ReadFull fills p with bytes that the file must have.
func ReadFull(ctx context.Context, src source.File, p []byte, off int64) error {
	n, err := src.ReadAt(ctx, p, off)
	switch {
	case n == len(p):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return format.Corruptf(off+int64(n), "the file ends before its stated size")
	}
	return err
}

// ReadRange is ReadFull into a buffer with spare capacity, for the caller to release.
func ReadRange(ctx context.Context, src source.File, r source.Range, spare int) (*cache.Buffer, error) {
	b := cache.NewBuffer(int(r.Len) + spare)
	b.B = b.B[:r.Len]
	if err := ReadFull(ctx, src, b.B, r.Off); err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

// Parallel calls work for each i below n, on at most so many workers. Worker 0 is
// the caller's goroutine. A panic is raised there, as a *format.Bug with the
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
		defer format.Contain(&bug)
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
