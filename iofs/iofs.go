// Package iofs gives Go programs the views of a mount as an io/fs.FS, with no FUSE.
//
// It answers to the same names as a mount: listed, long and query names. As
// there, a view's size is exact, so Stat waits for a scan of a source that has
// no index yet. Reads do not. Symbolic links to directories are not followed.
package iofs

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"log/slog"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"hcfs/catalog"
	"hcfs/index"
	"hcfs/source"
	"hcfs/source/local"
)

// An FS is a tree of views. Its files are io.Seekers and io.ReaderAts.
type FS struct {
	ctx  context.Context // io/fs has no other way to end a wait
	tree *catalog.Tree
}

// New returns the FS of any tree. Its calls fail once ctx has ended.
func New(ctx context.Context, tree *catalog.Tree) *FS { return &FS{ctx, tree} }

// Dir returns the FS of a local directory. Indexes are kept in indexDir, unless that is empty.
func Dir(ctx context.Context, dir, indexDir string) (*FS, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := catalog.New(catalog.Options{
		Store:     &index.Store{Local: indexDir, Cap: index.DefaultCap},
		CacheSize: catalog.DefaultCacheSize, Cores: runtime.GOMAXPROCS(0), Log: slog.New(slog.DiscardHandler),
	})
	tree, err := c.Tree(ctx, local.Place(), dir)
	if err != nil {
		return nil, err
	}
	return New(ctx, tree), nil
}

// Flush waits until finished indexes are stored.
func (fsys *FS) Flush() { fsys.tree.Flush() }

func (fsys *FS) Open(name string) (fs.File, error) {
	f, err := fsys.open(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return f, nil
}

func (fsys *FS) open(name string) (fs.File, error) {
	e, err := fsys.lookup(name)
	if err != nil {
		return nil, err
	}
	info := fileInfo{path.Base(name), e.Info}
	if !e.Info.Mode.IsRegular() {
		return &dir{fsys: fsys, name: name, entry: e, info: info}, nil
	}
	f, err := fsys.tree.Open(fsys.ctx, nil, e)
	if err != nil {
		return nil, err
	}
	return &file{ctx: fsys.ctx, name: info.name, view: f, reader: f.NewReader()}, nil
}

func (fsys *FS) lookup(name string) (e *catalog.Entry, err error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	e = fsys.tree.Root
	if name == "." {
		return e, nil
	}
	for element := range strings.SplitSeq(name, "/") {
		if !e.Info.Mode.IsDir() {
			return nil, fs.ErrNotExist
		}
		e, _, err = fsys.tree.Lookup(fsys.ctx, nil, e, element)
		if err != nil {
			return nil, err
		}
	}
	return e, nil
}

// A dir is a directory, or anything else that has no bytes.
type dir struct {
	fsys  *FS
	name  string
	entry *catalog.Entry
	info  fileInfo
	rest  []fs.DirEntry // nil until it is listed

	incomplete error // comes after the last entry
}

func (d *dir) Stat() (fs.FileInfo, error) { return d.info, nil }
func (d *dir) Close() error               { return nil }

func (d *dir) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: d.name, Err: fs.ErrInvalid}
}

func (d *dir) ReadDir(n int) ([]fs.DirEntry, error) {
	if d.rest == nil {
		listing, err := d.fsys.tree.List(d.fsys.ctx, nil, d.entry)
		if source.UnlessIncomplete(err) != nil {
			return nil, err
		}
		d.incomplete = err
		d.rest = make([]fs.DirEntry, len(listing))
		for i, line := range listing {
			d.rest[i] = dirEntry{d.fsys, path.Join(d.name, line.Name), line.Source.Type}
		}
	}
	if n > 0 && len(d.rest) == 0 {
		return nil, cmp.Or(d.incomplete, io.EOF)
	}
	var err error
	if n <= 0 {
		err = d.incomplete
	}
	if n <= 0 || n > len(d.rest) {
		n = len(d.rest)
	}
	entries := d.rest[:n:n]
	d.rest = d.rest[n:]
	return entries, err
}

type dirEntry struct {
	fsys *FS
	path string
	kind fs.FileMode
}

func (e dirEntry) Name() string               { return path.Base(e.path) }
func (e dirEntry) IsDir() bool                { return e.kind.IsDir() }
func (e dirEntry) Type() fs.FileMode          { return e.kind }
func (e dirEntry) Info() (fs.FileInfo, error) { return fs.Stat(e.fsys, e.path) }
