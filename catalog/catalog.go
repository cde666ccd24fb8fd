// Package catalog is the tree of views: it lists, looks up, checks rights and opens.
//
// A Tree lists a source directory under the names that package names gives, and
// looks a name up as an Entry: one version of a source, in one form, under one query.
// Neither opens a file, unless a long name has to be checked.
//
// Opening an Entry gives a File, of one of two kinds. A plain file is its source's
// own bytes, and belongs to whoever opened it. Any other is decoded, and everyone
// who opens an equal Entry shares its index and its cached pages. Behind it is
// either one source (package detect) or a table's snapshot (package dataset).
package catalog

import (
	"iter"
	"log/slog"

	"hcfs/archive"
	"hcfs/cache"
	"hcfs/detect"
	"hcfs/index"
	"hcfs/share"
	"hcfs/view"
)

// DefaultCacheSize is the memory for decoded text, footers and dictionaries unless the user says otherwise.
const DefaultCacheSize = 256 << 20

// Options are the choices that all commands share.
type Options struct {
	Store     *index.Store
	CacheSize int64
	Cores     int
	IgnoreCRC bool
	Log       *slog.Logger
	Metastore Metastore // may be nil
}

// A Catalog holds the views of one process.
type Catalog struct {
	Options

	// Retract, if set before any File is opened, is called when bytes of a view
	// that may have been read turn out to be wrong.
	Retract func(Version)

	opener   detect.Opener
	views    share.Pool[Version, *sharedView]
	listings listingCache
	archives *archive.Opener
}

// New returns a Catalog.
func New(opts Options) *Catalog {
	memory := cache.New(opts.CacheSize)
	c := &Catalog{Options: opts}
	c.opener = detect.Opener{Cache: memory, Engine: view.NewEngine(memory, opts.Store, opts.Cores, opts.Log), Notes: opts.Store, IgnoreCRC: opts.IgnoreCRC}
	c.views.MaxIdle, c.views.Weigh = maxIdleWeight, (*sharedView).weigh
	c.listings.init(memory)
	c.archives = archive.NewOpener(&c.opener, opts.Store, opts.Log)
	return c
}

// Flush waits until finished indexes are stored.
func (c *Catalog) Flush() { c.opener.Engine.Flush() }

// Checkpoint stores what unfinished scans have done, so that another process can resume them.
func (c *Catalog) Checkpoint() {
	for _, v := range c.views.Values() {
		v.view.Checkpoint()
	}
	c.Flush()
}

// CacheUse returns the bytes in the cache, and its budget.
func (c *Catalog) CacheUse() (used, budget int64) {
	return c.opener.Cache.Used(), c.opener.Cache.Budget()
}

// Known is File.Known for a view that is open or remembered. It opens nothing.
func (c *Catalog) Known(e *Entry) (size int64, known bool, damage error) {
	if v, ok := c.views.Peek(e.Version); ok && !v.view.Mismatched() {
		return v.view.Known()
	}
	return 0, false, nil
}

// Scans yields the scans that someone is waiting for.
func (c *Catalog) Scans() iter.Seq2[string, view.Progress] {
	return func(yield func(string, view.Progress) bool) {
		for _, v := range c.views.Values() {
			if p, ok := v.view.Progress(); ok && !yield(v.entry.String(), p) {
				return
			}
		}
	}
}
