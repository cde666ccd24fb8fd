package view

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"hcfs/format"
	"hcfs/index"
)

const (
	saveWorkers = 8
	maxQueued   = 32 << 20 // bytes of memory in indexes that wait to be saved
)

var errSavesBehind = errors.New("the index store does not keep up")

// A saveQueue stores finished indexes in the background. Adding one never waits,
// so a slow store delays no read.
type saveQueue struct {
	store    *index.Store
	log      *slog.Logger
	capacity int64
	warned   sync.Once

	mu      sync.Mutex
	done    sync.Cond // a save has ended
	waiting []save
	bytes   int64 // of the waiting and running saves
	workers int
}

type save struct {
	index  *index.Index
	size   int64
	status *saveStatus
}

// A saveStatus follows the saves of one View. saveQueue.mu guards it.
type saveStatus struct {
	pending int
	skipped []save // the queue was full, or they were put off
	err     error
}

func newSaveQueue(store *index.Store, log *slog.Logger) *saveQueue {
	q := &saveQueue{store: store, log: log, capacity: maxQueued}
	q.done.L = &q.mu
	return q
}

// add queues an index. A full queue takes no further View, but one that is in it
// may add the rest of its parts: the View holds those indexes anyway, and a large
// table should not lose some because it is scanned faster than it is saved.
func (q *saveQueue) add(x *index.Index, status *saveStatus) {
	s := newSave(x, status)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.bytes >= q.capacity && status.pending == 0 {
		status.skipped = append(status.skipped, s)
		q.warn(errSavesBehind)
		return
	}
	q.push(s)
}

// putOff stores an index only if someone waits for that.
func (q *saveQueue) putOff(x *index.Index, status *saveStatus) {
	q.mu.Lock()
	defer q.mu.Unlock()
	status.skipped = append(status.skipped, newSave(x, status))
}

func newSave(x *index.Index, status *saveStatus) save {
	const perIndex, perSegment, perSum = 1 << 10, 128, 4
	s := save{index: x, size: perIndex, status: status}
	for _, seg := range x.Segments {
		s.size += perSegment + perSum*int64(len(seg.Sums))
	}
	return s
}

func (q *saveQueue) push(s save) {
	q.waiting = append(q.waiting, s)
	q.bytes += s.size
	s.status.pending++
	if q.workers < saveWorkers {
		q.workers++
		go q.work()
	}
}

func (q *saveQueue) work() {
	for s, ok := q.pop(); ok; s, ok = q.pop() {
		if err := q.write(s.index); err != nil {
			q.fail(s.status, err)
		}
		q.finish(s)
	}
}

// pop ends the worker if nothing waits.
func (q *saveQueue) pop() (s save, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.workers--
		return s, false
	}
	s, q.waiting[0] = q.waiting[0], save{}
	q.waiting = q.waiting[1:]
	return s, true
}

func (q *saveQueue) write(x *index.Index) (err error) {
	defer format.Contain(&err)
	return q.store.Save(context.Background(), x)
}

func (q *saveQueue) finish(s save) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.bytes -= s.size
	s.status.pending--
	q.done.Broadcast()
}

// fail records why one of a View's indexes is not stored.
func (q *saveQueue) fail(status *saveStatus, err error) {
	if !errors.Is(err, index.ErrLost) { // a newer index has replaced the one that this one extends
		q.warn(err)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	status.err = err
}

func (q *saveQueue) warn(err error) {
	q.warned.Do(func() { q.log.Warn("indexes cannot be stored, so files will be scanned again", "error", err) })
}

// wait returns when all of a View's indexes have been tried, the skipped ones too.
func (q *saveQueue) wait(status *saveStatus) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, s := range status.skipped {
		q.push(s)
	}
	status.skipped = nil
	for status.pending > 0 {
		q.done.Wait()
	}
	return status.err
}

func (q *saveQueue) flush() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.bytes > 0 {
		q.done.Wait()
	}
}
