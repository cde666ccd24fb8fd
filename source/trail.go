package source

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"hcfs/cache"
)

// trailPerCore covers the stored bytes of the splits that are queued for one core.
const trailPerCore = 1 << 20

// A Trail hands the bytes that a search for splits has just read to the cursors
// that come behind it, so that a scan reads its source once. The zero value is empty.
type Trail struct {
	mu    sync.RWMutex
	reads []pastRead // oldest first
	bytes int
}

type pastRead struct {
	off  int64
	data *cache.Buffer
}

// Lead returns f for the search, which calls Clear when it ends.
func (t *Trail) Lead(f File) File { return leader{f, t} }

// Follow returns f for a cursor.
func (t *Trail) Follow(f File) File { return follower{f, t} }

// Clear gives the memory back.
func (t *Trail) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trimLocked(0)
}

func (t *Trail) trimLocked(limit int) {
	for t.bytes > limit {
		t.bytes -= t.reads[0].data.Size()
		t.reads[0].data.Release()
		t.reads = slices.Delete(t.reads, 0, 1)
	}
}

func (t *Trail) add(p []byte, off int64) {
	data := cache.NewBuffer(len(p))
	data.B = append(data.B, p...)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reads = append(t.reads, pastRead{off, data})
	t.bytes += data.Size()
	t.trimLocked(trailPerCore * runtime.GOMAXPROCS(0))
}

// take copies to the start of p what one past read has at off. If none has that
// byte, missing is how much of p comes before the next byte that one has.
func (t *Trail) take(p []byte, off int64) (copied, missing int) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	gap := int64(len(p))
	for _, r := range t.reads {
		if r.off > off {
			gap = min(gap, r.off-off)
		} else if off-r.off < int64(len(r.data.B)) {
			return copy(p, r.data.B[off-r.off:]), 0
		}
	}
	return 0, int(gap)
}

type leader struct {
	File
	trail *Trail
}

func (l leader) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := l.File.ReadAt(ctx, p, off)
	if n > 0 {
		l.trail.add(p[:n], off)
	}
	return n, err
}

type follower struct {
	File
	trail *Trail
}

func (f follower) ReadAt(ctx context.Context, p []byte, off int64) (done int, err error) {
	for done < len(p) && err == nil {
		at := off + int64(done)
		n, missing := f.trail.take(p[done:], at)
		if missing > 0 {
			n, err = f.File.ReadAt(ctx, p[done:done+missing], at)
		}
		done += n
	}
	return done, err
}
