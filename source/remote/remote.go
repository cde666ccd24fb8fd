// Package remote makes a source.FS of a Store, whose every request is slow and may fail.
//
// It is the one place that retries, gives up, merges reads and fetches ahead:
//
//	File.ReadAt ──▶ plan: what else is worth the request? ──▶ Cache ──▶ retry ──▶ Store.Read
//	FS.Stat ──────▶ memo: did a listing just tell? ───────────────────▶ retry ──▶ Store.Stat
//
// A Store only translates: one call is one attempt, with no time limit but its context's.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"hcfs/source"
)

// A Store is the protocol of one bucket or name service. A call that fails is
// tried again, unless its error is Final.
type Store interface {
	Stat(ctx context.Context, path string) (source.Info, error)

	// List returns a page of entries and the token of the next page. The first
	// token and the last are empty. An entry has the Info that Stat would give,
	// or none if the listing cannot tell.
	List(ctx context.Context, path, token string) (page []source.Entry, next string, err error)

	// Read fills p from the version that info describes, or fails with
	// source.ErrStale. It calls arrived whenever more of p's start is good.
	Read(ctx context.Context, path string, info source.Info, p []byte, off int64, arrived func(total int)) error

	Put(ctx context.Context, path string, body io.ReaderAt, size int64) error
}

// A Settler is a Store that has to see all pages of a listing before it can name the entries.
type Settler interface {
	// Settle turns all pages of a directory into its entries, in any order.
	Settle(entries []source.Entry) []source.Entry
}

// Options say how to treat a Store.
type Options struct {
	Name    string        // before a path in errors, as in s3://bucket
	Timeout time.Duration // how long a call may go without progress, retries included
	Believe time.Duration // how long Stat may answer from memory
	Cache   *Cache
}

// An FS is a Store with retries, merged reads and read-ahead.
type FS struct {
	store  Store
	opts   Options
	memo   memo
	gaveUp atomic.Pointer[time.Time] // when a call last ran out of time; nil if one has been answered since
}

var _ source.FS = (*FS)(nil)

// New makes no request.
func New(store Store, opts Options) *FS {
	return &FS{store: store, opts: opts, memo: memo{life: opts.Believe, facts: map[string]fact{}}}
}

func (r *FS) Stat(ctx context.Context, name string) (info source.Info, err error) {
	known, ok := r.memo.recall(name)
	if !ok {
		asked := time.Now()
		err = r.Retry(ctx, func(ctx context.Context) (err error) {
			info, err = r.store.Stat(ctx, name)
			return err
		})
		if err == nil {
			known = &info
		} else if !errors.Is(err, fs.ErrNotExist) {
			return source.Info{}, r.failed("stat", name, err)
		}
		r.memo.note(name, fact{asked: asked, info: known})
	}
	if known == nil {
		return source.Info{}, r.failed("stat", name, fs.ErrNotExist)
	}
	return *known, nil
}

// List always asks the store, since its callers keep listings for a time of their own.
func (r *FS) List(ctx context.Context, dir string) (entries []source.Entry, err error) {
	asked := time.Now()
	for token, more := "", true; more; more = token != "" {
		err := r.Retry(ctx, func(ctx context.Context) error {
			page, next, err := r.store.List(ctx, dir, token)
			if err == nil {
				entries, token = append(entries, page...), next
			}
			return err
		})
		if err != nil {
			return nil, r.failed("list", dir, err)
		}
	}
	if s, ok := r.store.(Settler); ok {
		entries = s.Settle(entries)
	}
	slices.SortFunc(entries, func(a, b source.Entry) int { return strings.Compare(a.Name, b.Name) })
	r.memo.noteListing(dir, asked, entries)
	return entries, nil
}

// Open makes no request. The first read finds out whether the version is still there.
func (r *FS) Open(_ context.Context, name string, info source.Info) (source.File, error) {
	if !info.Mode.IsRegular() {
		return nil, source.ErrNotRegular
	}
	return &file{object: r.opts.Cache.open(r, name, info)}, nil
}

func (r *FS) Put(ctx context.Context, name string, body io.ReaderAt, size int64) error {
	defer r.forget(name)
	err := r.Retry(ctx, func(ctx context.Context) error {
		watched := &watchedBody{ctx: ctx, body: body}
		err := r.store.Put(ctx, name, watched, size)
		bodyErr := watched.err.Load()
		if err != nil && bodyErr != nil {
			return Final(fmt.Errorf("reading what was to be stored: %s", (*bodyErr).Error()))
		}
		return err
	})
	return r.failed("write", name, err)
}

// forget drops what is known of a path that has changed, and of the directories that may have come with it.
func (r *FS) forget(name string) {
	for ; name != "/" && name != "."; name = path.Dir(name) {
		r.memo.drop(name)
	}
}

// read fills p. A retry asks only for what has not come yet.
func (r *FS) read(name string, info source.Info, p []byte, off int64, arrived func(total int)) error {
	have := 0
	err := r.Retry(context.Background(), func(ctx context.Context) error {
		before := have
		err := r.store.Read(ctx, name, info, p[before:], off+int64(before), func(n int) {
			if before+n > have {
				have = before + n
				progressed(ctx)
				arrived(have)
			}
		})
		switch {
		case have == len(p):
			return nil
		case err == nil:
			return io.ErrUnexpectedEOF
		case errors.Is(err, fs.ErrNotExist) && IsFinal(err):
			return Final(source.ErrStale)
		}
		return err
	})
	if errors.Is(err, source.ErrStale) {
		r.memo.drop(name)
	}
	return r.failed("read", name, err)
}

func (r *FS) failed(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: r.opts.Name + name, Err: err}
}

// A watchedBody is the body of an upload. Each read of it shows that the upload
// is moving. It keeps its own error, which would otherwise be blamed on the store.
type watchedBody struct {
	ctx  context.Context
	body io.ReaderAt
	err  atomic.Pointer[error]
}

func (w *watchedBody) ReadAt(p []byte, off int64) (int, error) {
	Alive(w.ctx)
	n, err := w.body.ReadAt(p, off)
	if n < len(p) {
		w.err.Store(&err)
	}
	return n, err
}
