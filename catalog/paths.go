package catalog

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"path"

	"hcfs/detect"
	"hcfs/source"
	"hcfs/table"
)

// Resolve opens the view that a path on a command line stands for: a source, in
// the given form, or any name that a mount answers to. A name's own options come before q's.
func (c *Catalog) Resolve(ctx context.Context, place *source.Place, at string, form detect.Form, q table.Query) (File, error) {
	place, at, err := c.Enter(ctx, place, at)
	if err != nil {
		return nil, err
	}
	var e *Entry
	info, err := place.FS.Stat(ctx, at)
	if err == nil {
		e, err = askedEntry(place, at, info, form, q)
	} else if errors.Is(err, fs.ErrNotExist) {
		e, err = c.resolveName(ctx, place, at, form, q)
	}
	if err != nil {
		return nil, err
	}
	return c.Open(ctx, e)
}

func (c *Catalog) resolveName(ctx context.Context, place *source.Place, at string, form detect.Form, q table.Query) (*Entry, error) {
	t := &Tree{Catalog: c, Place: place}
	e, err := t.find(ctx, ownerOf(place), path.Dir(at), path.Base(at))
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && e.Target != "":
		return nil, &fs.PathError{Op: "open", Path: place.Prefix + at, Err: fs.ErrNotExist}
	case err != nil || form == detect.Default && q.IsZero():
		return e, err
	}
	return askedEntry(place, e.origin.Path, e.origin.Info, cmp.Or(form, e.form), e.query.And(q))
}

// OpenPipe returns the view of what comes through r, which can be streamed once.
// name is for messages, and for its suffix.
func (c *Catalog) OpenPipe(ctx context.Context, r io.Reader, name string, form detect.Form, q table.Query) (File, error) {
	e, err := askedEntry(source.PipePlace(r), name, source.Info{Size: source.Unknown, Young: true}, form, q)
	if err != nil {
		return nil, err
	}
	return c.Open(ctx, e)
}

// Walk yields the default view of every file below dir, under its own path.
// It does not follow links to directories, and goes on after an error.
func (c *Catalog) Walk(ctx context.Context, place *source.Place, dir string) iter.Seq2[*Entry, error] {
	t := &Tree{Catalog: c, Place: place}
	return func(yield func(*Entry, error) bool) { t.walk(ctx, dir, dir, yield) }
}

func (t *Tree) walk(ctx context.Context, top, dir string, yield func(*Entry, error) bool) bool {
	l, err := t.list(ctx, t.FS, dir)
	if err != nil {
		return yield(nil, err)
	}
	for _, n := range l.names {
		switch {
		case n.Source.Type.IsDir() && !t.walk(ctx, top, path.Join(dir, n.Source.Name), yield):
			return false
		case n.Source.Type.IsRegular() && !yield(t.listed(ctx, ownerOf(t.Place), dir, n)):
			return false
		}
	}
	// Every directory of a damaged archive has the same error.
	return l.incomplete == nil || dir != top || yield(nil, l.incomplete)
}
