package catalog

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"hcfs/dataset"
	"hcfs/source"
)

// A guest is whoever a request is for, and the store as they see it.
type guest struct {
	who *source.User // nil for this process
	fs  source.Guest
}

func ownerOf(place *source.Place) guest { return guest{fs: source.As(place.FS, nil, "")} }

// guestAt returns who for a request about a path. The kernel has had each
// directory above that checked on its way there, except those above the root.
func (t *Tree) guestAt(who *source.User, at string) guest {
	inside := path.Dir(at)
	if !source.Within(inside, t.Root.origin.Path) {
		inside = ""
	}
	return guest{who, source.As(t.FS, who, inside)}
}

// permit asks nothing for this process, which finds out by trying.
func (g guest) permit(ctx context.Context, at string, info source.Info, want source.Right) error {
	if g.who == nil {
		return nil
	}
	return g.fs.Permit(ctx, at, info, want)
}

// mayRead asks for the right to read everything behind a view: its source, and for a table each file and directory.
func (g guest) mayRead(ctx context.Context, e *Entry, s *dataset.Snapshot) error {
	if g.who == nil {
		return nil
	}
	if err := g.fs.Permit(ctx, e.origin.Path, e.origin.Info, source.Read); err != nil {
		return err
	}
	all := rights{who: g.who, stores: map[string]*storeRights{}}
	all.stores[e.origin.Place.Prefix] = &storeRights{fs: g.fs, tops: map[string]bool{e.origin.Path: true}, asked: map[string]bool{e.origin.Path: true}}
	for _, dir := range s.Dirs {
		store := all.in(dir.Place)
		store.tops[dir.Path] = true
		if err := store.mayList(ctx, dir.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for f := range s.Files() {
		store := all.in(f.Place)
		for dir := path.Dir(f.Path); !store.asked[dir] && store.isInTable(dir); dir = path.Dir(dir) {
			if err := store.mayList(ctx, dir); err != nil {
				return err
			}
		}
		if err := store.fs.Permit(ctx, f.Path, f.Info, source.Read); err != nil {
			return err
		}
	}
	return nil
}

// limitWhole keeps g from learning the columns of partitions that the query rules out and g may not read.
func (g guest) limitWhole(e *Entry, s *dataset.Snapshot) {
	list := s.Whole
	if list == nil {
		return
	}
	s.Whole = func(ctx context.Context) (*dataset.Snapshot, error) {
		whole, err := list(ctx)
		if err != nil {
			return nil, err
		}
		return whole, g.mayRead(ctx, e, whole)
	}
}

// rights are one user's in each store that a table draws on, by its prefix.
type rights struct {
	who    *source.User
	stores map[string]*storeRights
}

type storeRights struct {
	fs    source.Guest
	tops  map[string]bool // the table's directories
	asked map[string]bool
}

func (r rights) in(place *source.Place) *storeRights {
	if r.stores[place.Prefix] == nil {
		r.stores[place.Prefix] = &storeRights{fs: source.As(place.FS, r.who, ""), tops: map[string]bool{}, asked: map[string]bool{}}
	}
	return r.stores[place.Prefix]
}

func (s *storeRights) isInTable(dir string) bool {
	for !s.tops[dir] && dir != path.Dir(dir) {
		dir = path.Dir(dir)
	}
	return s.tops[dir]
}

func (s *storeRights) mayList(ctx context.Context, dir string) error {
	s.asked[dir] = true
	info, err := s.fs.Stat(ctx, dir)
	if err != nil {
		return err
	}
	return s.fs.Permit(ctx, dir, info, source.Read)
}

// Access reports whether who may read e, or search it.
func (t *Tree) Access(ctx context.Context, who *source.User, e *Entry, read, search bool) error {
	at := e.origin.Path
	g := t.at(e).guestAt(who, at)
	switch {
	case e.Info.Mode.IsDir():
		info, err := t.Refresh(ctx, e)
		if err == nil && search {
			err = g.fs.Permit(ctx, at, info, source.Search)
		}
		if err == nil && read {
			err = g.fs.Permit(ctx, at, info, source.Read)
		}
		return err
	case !read || !e.Info.Mode.IsRegular():
		return nil
	case e.IsTable():
		f, err := t.open(ctx, g, e)
		if err == nil {
			f.Close()
		}
		return err
	}
	return g.fs.Permit(ctx, at, e.origin.Info, source.Read)
}
