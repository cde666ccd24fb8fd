package catalog

import (
	"context"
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
	top := e.origin.Path
	if err := g.fs.Permit(ctx, top, e.origin.Info, source.Read); err != nil {
		return err
	}
	asked := map[string]bool{top: true}
	for f := range s.Files() {
		for dir := path.Dir(f.Path); !asked[dir] && source.Within(dir, top); dir = path.Dir(dir) {
			asked[dir] = true
			info, err := g.fs.Stat(ctx, dir)
			if err == nil {
				err = g.fs.Permit(ctx, dir, info, source.Read)
			}
			if err != nil {
				return err
			}
		}
		if err := g.fs.Permit(ctx, f.Path, f.Info, source.Read); err != nil {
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
