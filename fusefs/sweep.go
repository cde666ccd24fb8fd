package fusefs

import (
	"context"
	"sync"
	"time"

	"hcfs/catalog"
	"hcfs/source"
)

const (
	// A small file costs less to decode than the kernel's calls for it do.
	smallSource = 256 << 10
	smallAhead  = 24

	sweepWait = time.Minute
)

// A sweep is one process asking for size after size in a directory, as ls -l and
// grep -r do. The names that come next are scanned on the other cores meanwhile.
type sweep struct {
	mu      sync.Mutex
	pid     uint32
	dir     *node
	asked   int    // sizes that pid has waited for in dir
	met     int    // names that it has come to since the queue was filled
	last    string // the last name queued
	queue   []sweepJob
	workers int
}

type sweepJob struct {
	who       *source.User
	dir       *catalog.Entry
	name      string
	onlySmall bool
}

// sweepOn notes that r's caller has come to e, and whether it has to wait for its size.
func (s *fileSystem) sweepOn(r *request, at childName, e *catalog.Entry, waits bool) {
	w := &s.sweep
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pid != r.caller.Pid || w.dir != at.parent {
		if !waits {
			return
		}
		w.pid, w.dir, w.asked, w.last, w.queue = r.caller.Pid, at.parent, 0, "", nil
	}
	if waits {
		w.asked++
	}
	for len(w.queue) > 0 && w.queue[0].name <= at.name {
		w.queue = w.queue[1:]
	}
	spare := max(s.Cores-1, 1)
	// Small files are queued in batches: waking a worker for each would cost as much as the file.
	small := e.Info.Size < smallSource
	w.met++
	if w.asked < 2 || small && w.last != "" && w.met < smallAhead/2 {
		return
	}
	w.met = 0
	job, ahead := sweepJob{who: r.user(), dir: at.parent.entry, onlySmall: small}, spare
	if job.onlySmall {
		ahead = smallAhead
	}
	for _, job.name = range s.tree.Following(r, job.who, job.dir, at.name, ahead) {
		if job.name > w.last {
			w.last, w.queue = job.name, append(w.queue, job)
		}
	}
	for ; w.workers < min(spare, len(w.queue)); w.workers++ {
		go s.sweepAhead()
	}
}

func (s *fileSystem) sweepAhead() {
	w := &s.sweep
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 {
		job := w.queue[0]
		w.queue = w.queue[1:]
		w.mu.Unlock()
		s.scanAhead(job)
		w.mu.Lock()
	}
	w.workers--
}

// scanAhead leaves errors for the caller to meet. If the caller does come, it joins this scan and keeps it going.
func (s *fileSystem) scanAhead(job sweepJob) {
	ctx, cancel := context.WithTimeout(context.Background(), sweepWait)
	defer cancel()
	e, denied, err := s.tree.Lookup(ctx, job.who, job.dir, job.name)
	if err != nil || denied || job.onlySmall && e.Info.Size >= smallSource {
		return
	}
	if f, err := s.tree.Open(ctx, job.who, e); err == nil {
		defer f.Close()
		_, _, _ = f.Size(ctx)
	}
}
