package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"

	"hcfs/detect"
	"hcfs/names"
	"hcfs/source"
	"hcfs/table"
)

// A Tree is a source directory as a mount shows it. Where a method takes a
// User, that is whose rights count; nil stands for this process.
type Tree struct {
	*Catalog
	*source.Place
	Show
	Root *Entry
	only string // if the source is one file, its name
}

// Show chooses what a Tree lists. It is set before the Tree is used.
type Show struct {
	Tables    bool        // a table's directory is listed as its one file
	Archives  bool        // an archive is listed as its folder
	TableForm detect.Form // of tables under their listed names; Default is CSV
}

// Tree returns the tree of a directory, or of a directory that holds just one file.
func (c *Catalog) Tree(ctx context.Context, place *source.Place, at string) (*Tree, error) {
	t := &Tree{Catalog: c, Place: place}
	info, err := place.FS.Stat(ctx, at)
	if err == nil && info.Mode.IsRegular() {
		at, t.only = path.Dir(at), path.Base(at)
		info, err = place.FS.Stat(ctx, at)
	}
	if err == nil && !info.Mode.IsDir() {
		err = fmt.Errorf("%s is neither a directory nor a regular file", at)
	}
	t.Root = t.listedEntry(detect.Origin{Place: place, Path: at, Info: info}, "")
	return t, err
}

// List returns a directory's names in byte order. The caller must not change them.
// With source.ErrIncomplete it returns those that it has.
func (t *Tree) List(ctx context.Context, who *source.User, dir *Entry) ([]names.Listed, error) {
	if who != nil {
		if err := t.Access(ctx, who, dir, true, false); err != nil {
			return nil, err
		}
	}
	t = t.at(dir)
	g, list := t.guestAt(who, dir.origin.Path), t.listing
	if t.Tables && !holdsTables(t.Place) {
		list = t.withTables
	}
	listing, err := list(ctx, g, dir.origin.Path)
	if t.Archives {
		listing = t.withFolders(ctx, g, dir.origin.Path, listing)
	}
	return listing, err
}

// Inode returns the Inode of the Entry that a listed name would give. For most names that takes no call of the store.
func (t *Tree) Inode(ctx context.Context, who *source.User, dir *Entry, n names.Listed) uint64 {
	t = t.at(dir)
	from := detect.Origin{Place: t.Place, Path: path.Join(dir.origin.Path, n.Source.Name), Policy: names.Policy(n.Source.Name)}
	if n.Folder {
		return t.folderInode(from.Path)
	}
	if n.Whole != detect.Default {
		from.Policy, from.Info.Mode = detect.IfAble, fs.ModeDir
		return inodeOf((&Entry{origin: from, form: n.Whole}).identity())
	}
	if n.Source.Inode != 0 {
		from.Info = source.Info{Mode: n.Source.Type, ID: strconv.FormatUint(n.Source.Inode, 10), Device: dir.Info.Device}
	} else if _, mayBeLink := t.FS.(source.Linker); mayBeLink {
		if e, err := t.listed(ctx, t.guestAt(who, from.Path), dir.origin.Path, n); err == nil {
			return e.Inode
		}
	}
	return inodeOf((&Entry{origin: from, tableForm: t.TableForm}).identity())
}

// Following returns up to n names of views that come after name in a listing.
func (t *Tree) Following(ctx context.Context, who *source.User, dir *Entry, name string, n int) (following []string) {
	t = t.at(dir)
	listing, _ := t.listing(ctx, t.guestAt(who, dir.origin.Path), dir.origin.Path) // if it fails, nothing follows
	if i, ok := names.Find(listing, name); ok {
		for _, next := range listing[i+1 : min(i+1+n, len(listing))] {
			if next.Source.Type.IsRegular() && names.Policy(next.Source.Name) != detect.Never {
				following = append(following, next.Name)
			}
		}
	}
	return following
}

// Refresh returns a directory's attributes as they are now.
func (t *Tree) Refresh(ctx context.Context, e *Entry) (source.Info, error) {
	if !e.Info.Mode.IsDir() {
		return e.Info, nil
	}
	info, err := e.origin.Place.FS.Stat(ctx, e.origin.Path)
	if err == nil && !info.Mode.IsDir() {
		err = source.ErrStale
	}
	return info, err
}

// Open is Catalog.Open with who's rights.
func (t *Tree) Open(ctx context.Context, who *source.User, e *Entry) (File, error) {
	return t.open(ctx, t.at(e).guestAt(who, e.origin.Path), e)
}

// Lookup finds a listed name, or else a long one. denied says that who may see
// the entry but not read it, and so must not learn its size.
func (t *Tree) Lookup(ctx context.Context, who *source.User, dir *Entry, name string) (e *Entry, denied bool, err error) {
	if who != nil {
		if err := t.Access(ctx, who, dir, false, true); err != nil {
			return nil, false, err
		}
	}
	t = t.at(dir)
	g := t.guestAt(who, dir.origin.Path)
	e, err = t.find(ctx, g, dir.origin.Path, name)
	if err != nil || !e.Info.Mode.IsRegular() && !e.IsTable() {
		return e, false, err
	}
	if e.listed || e.Plain() {
		err = g.permit(ctx, e.origin.Path, e.Info, source.Read)
		if errors.Is(err, fs.ErrPermission) && e.listed {
			return e, true, g.permit(ctx, e.origin.Path, e.Info, source.See)
		}
		return e, false, err
	}
	// Only opening tells whether a long name exists, and which version of a table it stands for.
	f, err := t.open(ctx, g, e)
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	return f.Entry(), false, nil
}

func (t *Tree) find(ctx context.Context, g guest, dir, name string) (*Entry, error) {
	if n, ok := t.findMember(ctx, dir, name); ok {
		return t.listed(ctx, g, dir, n)
	}
	listing, err := t.listing(ctx, g, dir)
	if errors.Is(err, fs.ErrPermission) {
		// A directory may be searched without being read. Its real names still work.
		err = nil
		if _, missing := t.FS.Stat(ctx, path.Join(dir, name)); missing == nil {
			listing = []names.Listed{{Name: name, Source: source.Entry{Name: name}, HasCRC: true}}
		}
	}
	if source.UnlessIncomplete(err) != nil {
		return nil, err
	}
	incomplete := err
	if i, ok := names.Find(listing, name); ok {
		return t.listed(ctx, g, dir, listing[i])
	}
	e, err := t.folderEntry(ctx, g, dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		e, err = t.unlisted(ctx, g, dir, name)
	}
	if errors.Is(err, fs.ErrNotExist) && incomplete != nil {
		err = incomplete // the name may be among those that are lost
	}
	return e, err
}

func (t *Tree) listed(ctx context.Context, g guest, dir string, n names.Listed) (_ *Entry, err error) {
	from := detect.Origin{Place: t.Place, Path: path.Join(dir, n.Source.Name), Name: n.Source.Name, NoCRC: !n.HasCRC}
	if linker, ok := g.fs.(source.Linker); ok && n.Source.Type&fs.ModeSymlink != 0 {
		link, err := linker.Link(from.Path)
		if err != nil || link.File == "" {
			from.Info = link.Info
			return t.listedEntry(from, link.Target), err
		}
	}
	if n.Source.Info != nil {
		from.Info = *n.Source.Info
	} else if from.Info, err = t.FS.Stat(ctx, from.Path); err != nil {
		return nil, err
	}
	if n.Whole != detect.Default {
		return askedEntry(t.Place, from.Path, from.Info, n.Whole, table.Query{})
	}
	if n.Source.Inode == 0 && from.Info.Mode.IsRegular() { // it may be a link
		from.Name = linkedName(t.Place, from.Path)
	}
	return t.listedEntry(from, ""), nil
}

func (t *Tree) unlisted(ctx context.Context, g guest, dir, name string) (*Entry, error) {
	for long := range names.Parse(name) {
		if t.only != "" && long.Source != t.only {
			continue
		}
		at := path.Join(dir, long.Source)
		info, err := g.fs.Stat(ctx, at)
		if long.Source == names.Self && errors.Is(err, fs.ErrNotExist) {
			at = dir
			info, err = g.fs.Stat(ctx, at)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		q, err := table.ParseOptions(long.Options)
		if err != nil {
			return nil, err
		}
		return askedEntry(t.Place, at, info, long.Form, q)
	}
	return nil, fs.ErrNotExist
}
