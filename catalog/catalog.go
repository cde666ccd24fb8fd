// Package catalog turns names into views.
//
// A Tree lists a source directory under the names that docs/views.md gives, and
// looks a name up as an Entry: a source, a form (CSV, values, raw...) and a query.
// Neither opens a file unless a long name has to be checked. Opening an Entry
// gives a File, whose format is found by content from the one table in formats.go.
// Everyone who opens the same version of the same view shares one File.
package catalog

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/index"
	"hcfs/source"
	"hcfs/table"
	"hcfs/view"
)

// What callers need of the layers below.
type (
	Info = source.Info
	User = source.User
	Text = view.Text
)

var (
	ErrStale = source.ErrStale
	ErrQuery = table.ErrQuery
)

// Options are the choices that all commands share.
type Options struct {
	Store     *index.Store
	CacheSize int64
	Cores     int
	IgnoreCRC bool
	Log       *slog.Logger
}

// A Catalog holds the open Files of one process.
type Catalog struct {
	Options

	// Retract, if set before any File is opened, is called when bytes of a view
	// that may have been read turn out to be wrong.
	Retract func(Version)

	cache    *cache.Cache
	engine   *view.Engine
	listings cache.Owner

	mu    sync.Mutex
	files map[Version]*File
	idle  []*File // closed, but worth remembering for their indexes and pages
}

// New returns a Catalog.
func New(opts Options) *Catalog {
	c := cache.New(opts.CacheSize)
	return &Catalog{
		Options: opts, cache: c, engine: view.NewEngine(c, opts.Store, opts.Cores, opts.Log),
		listings: cache.NewOwner(), files: map[Version]*File{},
	}
}

// Flush waits until finished indexes are stored.
func (c *Catalog) Flush() { c.engine.Flush() }

// CacheUse returns the bytes in the cache, and its budget.
func (c *Catalog) CacheUse() (used, budget int64) { return c.cache.Used(), c.cache.Budget() }

// A Place is a store of files, and how it is spoken of.
type Place struct {
	FS     source.FS
	Prefix string // before a path, as in s3://bucket

	// Freshness is how long names and attributes are believed. A change shows within twice that.
	Freshness time.Duration
}

// Disk is the local disk.
func Disk() *Place { return &Place{FS: source.Local{}, Freshness: 450 * time.Millisecond} }

func (p *Place) local() (source.Local, bool) {
	l, ok := p.FS.(source.Local)
	return l, ok
}

// WithoutLinks resolves the links in a local path, but never looks inside its
// last directory, which may be missing or a dead mount.
func WithoutLinks(path string) string { return source.WithoutLinks(path) }

// A lazy value is made by its first user. A failure is not kept.
type lazy[T any] struct {
	mu    sync.Mutex
	made  bool
	value T
}

func (l *lazy[T]) get(create func() (T, error)) (_ T, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer format.Contain(&err)
	if !l.made {
		l.value, err = create()
		l.made = err == nil
	}
	return l.value, err
}

// ErrNoView says that a source has no view of the form asked for, such as a log as CSV.
var ErrNoView = errors.New("no such view")
