package catalog

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"hcfs/hive"
	"hcfs/source"
	"hcfs/view"
)

// A File is an open view.
type File struct {
	catalog *Catalog
	entry   *Entry
	users   int // guarded by Catalog.mu
	weight  int // likewise; while it is idle

	life    sync.Mutex // held while the source is being opened or closed
	holders int
	parts   view.Parts
	view    *view.View   // nil if the source passes through
	layout  *hive.Layout // of a table directory
	refusal error        // why that has no layout
	joined  *joined      // of that, or of a query
	checked lazy[bool]

	mu       sync.Mutex
	source   *opened // while there are holders; nil for a directory
	through  source.File
	info     Info
	watchers map[uint64]func()
}

// A Reader is one user's place in a File.
type Reader interface {
	// Read returns n bytes at off, or those that come before the end (io.EOF) or an error.
	Read(ctx context.Context, off int64, n int) (Text, error)
	Close()
}

// Open opens an Entry's view, reading no more than its source's head. It fails
// with ErrStale if that version of the source has gone.
func (c *Catalog) Open(ctx context.Context, e *Entry) (*File, error) { return c.acquire(ctx, e, nil) }

// acquire takes a table directory's layout, if the caller has it.
func (c *Catalog) acquire(ctx context.Context, e *Entry, layout *hive.Layout) (*File, error) {
	c.mu.Lock()
	f := c.files[e.Version]
	if f == nil || f.Mismatched() {
		f = &File{catalog: c, entry: e, info: e.Info}
		c.files[e.Version] = f
	}
	f.users++
	c.idle = slices.DeleteFunc(c.idle, func(g *File) bool { return g == f })
	c.mu.Unlock()

	f.life.Lock()
	defer f.life.Unlock()
	if f.holders == 0 {
		if err := f.start(ctx, e, layout); err != nil {
			f.stop()
			c.release(f, 0)
			return nil, fmt.Errorf("%v: %w", e, err)
		}
	}
	if f.holders++; !f.Plain() {
		e.decoded.Store(true)
	}
	return f, nil
}

func (f *File) start(ctx context.Context, e *Entry, layout *hive.Layout) error {
	c := f.catalog
	if e.joined {
		if f.parts != nil {
			return nil
		}
		return f.join(ctx, layout)
	}
	from := e.origin
	from.info = f.Info()
	// The File outlives the request that opens it.
	o, err := c.open(context.Background(), from)
	if errors.Is(err, ErrStale) && f.parts == nil && !e.decoded.Load() {
		// A busy log changes between any lookup and open. The caller sees that in Info.
		o, err = c.openLatest(ctx, from)
	}
	if err != nil {
		return err
	}
	f.mu.Lock()
	f.source, f.info = o, o.info
	f.mu.Unlock()
	return f.bind(o)
}

// openLatest opens a local file as it is now, if the same people may still read it.
func (c *Catalog) openLatest(ctx context.Context, from origin) (*opened, error) {
	local, ok := from.place.local()
	if !ok {
		return nil, ErrStale
	}
	latest, now, err := local.OpenLatest(ctx, from.path, from.info)
	if err != nil {
		return nil, err
	}
	if was := from.info; now.Mode != was.Mode || now.UID != was.UID || now.GID != was.GID {
		latest.Close()
		return nil, ErrStale
	}
	from.info = now
	return c.adopt(context.Background(), from, latest), nil
}

// bind chooses between passing the source through and decoding it.
func (f *File) bind(o *opened) error {
	e := f.entry
	outer, err := o.outermost()
	if unlessDamage(err) != nil {
		return err
	}
	if err == nil && outer == nil && e.form != Meta && (!e.form.tabular() || o.info.Size == 0) {
		through, err := o.verified()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.through = through
		return err
	}
	if f.parts == nil {
		f.setParts(f.fileParts())
	}
	return nil
}

func (f *File) fileParts() view.Parts {
	e := f.entry
	switch {
	case e.form == Meta:
		return f.metaParts()
	case isQuery(e.query):
		return f.queryParts()
	}
	return onePart{e.origin, func(context.Context) (view.Source, error) {
		o, err := f.hold()
		if err != nil {
			return nil, err
		}
		return o.part(e.form), nil
	}}
}

func (f *File) setParts(parts view.Parts) {
	v := f.catalog.engine.New(parts, f.retract)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.parts, f.view = parts, v
}

// hold shares the open source, which has to stay the same one even if its name is taken away.
func (f *File) hold() (*opened, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.source == nil {
		return nil, context.Canceled
	}
	f.source.users.Add(1)
	return f.source, nil
}

// Close ends one user's hold, after that of its Readers.
func (f *File) Close() {
	f.life.Lock()
	defer f.life.Unlock()
	if f.holders--; f.holders == 0 {
		f.stop()
	}
	f.catalog.release(f, f.weigh())
}

func (f *File) stop() {
	f.mu.Lock()
	o := f.source
	f.source = nil
	f.mu.Unlock()
	if o != nil {
		o.cancel()
		o.Close()
	}
}

// check refuses a form or a query that the source cannot answer.
func (f *File) check(ctx context.Context) error {
	_, err := f.checked.get(func() (bool, error) {
		if o, err := f.hold(); err == nil {
			defer o.Close()
			if err := o.offers(f.entry.form); err != nil {
				return false, fmt.Errorf("%v: %w", f.entry, err)
			}
		}
		if f.joined != nil {
			return true, unlessDamage(f.joined.check(ctx))
		}
		return true, nil
	})
	return err
}

// Watch has retract called when bytes that may have been read turn out to be wrong.
func (f *File) Watch(id uint64, retract func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.watchers == nil {
		f.watchers = map[uint64]func(){}
	}
	f.watchers[id] = retract
}

func (f *File) retract() {
	if f.catalog.Retract != nil {
		f.catalog.Retract(f.entry.Version)
	}
	f.mu.Lock()
	watchers := slices.Collect(maps.Values(f.watchers))
	f.mu.Unlock()
	for _, retract := range watchers {
		retract()
	}
}

// Plain reports whether the File is its source's own bytes, which may grow.
func (f *File) Plain() bool { return f.view == nil }

// Mismatched reports whether the source has left its index behind, so that the File is of no more use.
func (f *File) Mismatched() bool {
	v := f.currentView()
	return v != nil && v.Mismatched()
}

// currentView is for a caller that does not hold f, which may still be opening.
func (f *File) currentView() *view.View {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.view
}

// Info describes the source as it was opened, or has grown since.
func (f *File) Info() Info {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.info
}

// Known is Size, if that would not have to wait.
func (f *File) Known() (size int64, known bool, damage error) {
	if f.Plain() {
		return f.Info().Size, true, nil
	}
	return f.view.Known()
}

// Size waits for the view's size. With damage, that is how far decoding came.
func (f *File) Size(ctx context.Context) (size int64, damage, err error) {
	if f.Plain() {
		err := f.grow()
		return f.Info().Size, nil, err
	}
	size, err = f.view.Size(ctx)
	if unlessDamage(err) == nil {
		return size, err, nil
	}
	return 0, nil, err
}

// Indexed reports whether a file's size can be had without a scan.
func (f *File) Indexed(ctx context.Context) bool {
	if f.parts.Len() != 1 {
		return false
	}
	src, err := f.parts.Open(ctx, 0)
	if err != nil {
		return false
	}
	defer src.Close()
	key, err := src.Key()
	return err == nil && f.catalog.Store.Load(ctx, key) != nil
}

// NewReader returns a Reader for a caller that reads each byte about once.
func (f *File) NewReader() Reader {
	if f.Plain() {
		return plainReader{f}
	}
	return f.view.NewDropBehindReader()
}

// Scans yields the scans that someone is waiting for.
func (c *Catalog) Scans() iter.Seq2[string, view.Progress] {
	return func(yield func(string, view.Progress) bool) {
		c.mu.Lock()
		files := slices.Collect(maps.Values(c.files))
		c.mu.Unlock()
		for _, f := range files {
			v := f.currentView()
			if v == nil {
				continue
			}
			if p, ok := v.Progress(); ok && !yield(f.entry.String(), p) {
				return
			}
		}
	}
}
