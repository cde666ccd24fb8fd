package remote

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"

	"hcfs/cache"
	"hcfs/source"
)

const (
	maxRunning = 32 // requests that nobody is waiting for yet

	// extentCost is charged beside an extent's bytes. It keeps extents few enough to search one by one.
	extentCost = 32 << 10

	// abandoned is how long bytes fetched ahead are kept for a reader that has stopped.
	abandoned = 30 * time.Second
)

// A Cache holds fetched ranges for all Files of all stores, by version.
//
// Read-ahead waits in a queue until few enough requests are running, and may fill
// three quarters of the budget. A range that a read needs starts at once. Once
// started, a fetch runs to its end whoever gives up, since others may share it.
//
// One lock, mu, guards the Cache and all its objects, extents and files. It is
// never held while waiting or copying.
type Cache struct {
	budget int64

	mu      sync.Mutex
	objects map[version]*object
	queue   list.List // of extents not started
	ahead   list.List // of those started but not read yet, oldest first
	recent  list.List // of the rest, least recently read first
	used    int64
	unread  int64 // the part of used that is in ahead
	running int
}

// NewCache returns a Cache of about budget bytes.
func NewCache(budget int64) *Cache { return &Cache{budget: budget, objects: map[version]*object{}} }

type version struct {
	fs         *FS
	path, id   string
	size, time int64
}

// An object is what the Files of one version share.
type object struct {
	version
	cache   *Cache
	info    source.Info
	files   int       // that are open
	extents []*extent // which may overlap
}

// An extent is the bytes of one request. They can be read as they arrive.
type extent struct {
	object   *object
	off, end int64
	list     *list.List // nil once it has left the cache
	place    *list.Element
	began    time.Time

	buf     *cache.Buffer // nil until it starts
	filled  int64         // the bytes at the start of buf that have arrived
	err     error
	changed chan struct{} // closed when filled or err changes; nil if nobody waits
}

func (e *extent) cost() int64 { return e.end - e.off + extentCost }

func (c *Cache) open(fs *FS, path string, info source.Info) *object {
	c.mu.Lock()
	defer c.mu.Unlock()
	v := version{fs, path, info.ID, info.Size, info.ModTime.UnixNano()}
	o := c.objects[v]
	if o == nil {
		o = &object{version: v, cache: c, info: info}
		c.objects[v] = o
	}
	o.files++
	return o
}

// await waits until the first n bytes of e have arrived. It returns how many of them did.
func (c *Cache) await(ctx context.Context, e *extent, n int64) (int64, error) {
	for {
		filled, changed, err := c.progress(e, n)
		if changed == nil {
			return filled, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return filled, ctx.Err()
		}
	}
}

// progress says how many of e's first n bytes have arrived. If more are to come, it returns a channel to wait on.
func (c *Cache) progress(e *extent, n int64) (filled int64, changed <-chan struct{}, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.filled >= n {
		return n, nil, nil
	}
	if e.err != nil {
		return e.filled, nil, e.err
	}
	if e.changed == nil {
		e.changed = make(chan struct{})
	}
	return e.filled, e.changed, nil
}

// fetch fills an extent, on a goroutine of its own.
func (c *Cache) fetch(e *extent, buf *cache.Buffer) {
	defer buf.Release()
	o := e.object
	err := o.fs.read(o.path, o.info, buf.B, e.off, func(total int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		e.filled = int64(total)
		e.wake()
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	e.err = err
	if err != nil {
		c.remove(e) // so the next read asks again
		for _, next := range slices.Clone(o.extents) {
			if next.buf == nil {
				c.remove(next) // it would fail in the same way
			}
		}
	}
	e.wake()
	c.running--
	c.startQueued()
}

// The functions below are called with Cache.mu held.

// close cancels an object's read-ahead when its last file closes.
func (o *object) close() {
	c := o.cache
	o.files--
	if o.files > 0 {
		return
	}
	for _, e := range slices.Clone(o.extents) {
		if e.buf == nil {
			c.remove(e)
		} else if e.list == &c.ahead {
			c.move(e, &c.recent)
		}
	}
	o.forgetIfUnused()
	c.startQueued()
}

func (o *object) forgetIfUnused() {
	if o.files == 0 && len(o.extents) == 0 {
		delete(o.cache.objects, o.version)
	}
}

// find returns the extent that holds the most from off on, or nil.
func (o *object) find(off int64) (best *extent) {
	for _, e := range o.extents {
		if e.off <= off && off < e.end && (best == nil || e.end > best.end) {
			best = e
		}
	}
	return best
}

// add queues an extent.
func (o *object) add(off, end int64) *extent {
	e := &extent{object: o, off: off, end: end}
	o.extents = append(o.extents, e)
	o.cache.move(e, &o.cache.queue)
	return e
}

// use starts e if it is still queued, and returns its buffer, which the caller has to release.
func (c *Cache) use(e *extent) *cache.Buffer {
	c.move(e, &c.recent)
	if e.buf == nil {
		c.start(e)
	}
	buf := e.buf.Retain()
	c.startQueued()
	return buf
}

// startQueued starts as much of the queue as there is room for.
func (c *Cache) startQueued() {
	for c.queue.Len() > 0 && c.running < maxRunning {
		e := first(&c.queue)
		if c.ahead.Len() == 0 || c.unread+e.cost() <= c.budget/4*3 {
			c.move(e, &c.ahead)
			c.start(e)
		} else if oldest := first(&c.ahead); time.Since(oldest.began) > abandoned {
			c.remove(oldest)
		} else {
			return
		}
	}
}

// start makes room for e and sends its request.
func (c *Cache) start(e *extent) {
	c.used += e.cost()
	for c.used > c.budget && c.recent.Len() > 0 && first(&c.recent) != e {
		c.remove(first(&c.recent))
	}
	e.buf, e.began = cache.NewBuffer(int(e.end-e.off)), time.Now()
	e.buf.B = e.buf.B[:e.end-e.off]
	c.running++
	go c.fetch(e, e.buf.Retain())
}

func (e *extent) wake() {
	if e.changed != nil {
		close(e.changed)
		e.changed = nil
	}
}

func (c *Cache) remove(e *extent) {
	if e.list == nil {
		return
	}
	c.move(e, nil)
	if e.buf != nil {
		c.used -= e.cost()
		e.buf.Release()
	}
	e.object.extents = slices.DeleteFunc(e.object.extents, func(x *extent) bool { return x == e })
	e.object.forgetIfUnused()
}

// move puts e at the end of a list, or in none.
func (c *Cache) move(e *extent, to *list.List) {
	if e.list == to {
		to.MoveToBack(e.place)
		return
	}
	if e.list == &c.ahead {
		c.unread -= e.cost()
	} else if to == &c.ahead {
		c.unread += e.cost()
	}
	if e.list != nil {
		e.list.Remove(e.place)
	}
	e.list = to
	if to != nil {
		e.place = to.PushBack(e)
	}
}

func first(l *list.List) *extent { return l.Front().Value.(*extent) }
