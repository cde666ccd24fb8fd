package catalog

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"hcfs/archive"
	"hcfs/detect"
	"hcfs/names"
	"hcfs/source"
)

// Each archive's folder is a Place of its own, so the Entries of one Tree lie in many.

// InArchive reports whether the Entry is a member of an archive, and so cannot grow.
func (e *Entry) InArchive() bool {
	_, ok := e.origin.Place.FS.(*archive.FS)
	return ok
}

// at returns t for the Place that e lies in.
func (t *Tree) at(e *Entry) *Tree {
	if e.origin.Place == t.Place {
		return t
	}
	return &Tree{Catalog: t.Catalog, Place: e.origin.Place, Show: t.Show, Root: topOfArchive}
}

var topOfArchive = &Entry{origin: detect.Origin{Path: "/"}}

// Enter follows a path through the folders of archives, and returns where it ends.
// A path that leads through none, or nowhere, comes back as it is.
func (c *Catalog) Enter(ctx context.Context, place *source.Place, at string) (*source.Place, string, error) {
	for done := 0; ; {
		next := strings.Index(at[done:]+"/", archive.Suffix+"/")
		if next < 0 {
			return place, at, nil
		}
		done += next + len(archive.Suffix)
		folder := at[:done]
		_, err := place.FS.Stat(ctx, folder)
		if err == nil {
			continue
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, "", err
		}
		t := &Tree{Catalog: c, Place: place}
		inner, err := t.folder(ctx, ownerOf(place), path.Dir(folder), path.Base(folder))
		if errors.Is(err, fs.ErrNotExist) {
			return place, at, nil
		}
		if err != nil {
			return nil, "", err
		}
		place, at, done = inner, path.Join("/", at[done:]), 0
	}
}

// folder returns the archive whose own name, or else listed name, makes a name with archive.Suffix.
func (t *Tree) folder(ctx context.Context, g guest, dir, name string) (*source.Place, error) {
	stem, ok := strings.CutSuffix(name, archive.Suffix)
	if !ok || stem == "" || stem == "." || stem == ".." {
		return nil, fs.ErrNotExist
	}
	if t.only == "" || t.only == stem {
		place, err := t.archives.Place(ctx, t.Place, g.fs, path.Join(dir, stem))
		if !errors.Is(err, fs.ErrNotExist) {
			return place, err
		}
	}
	listing, err := t.listing(ctx, g, dir)
	if i, ok := names.Find(listing, stem); ok && listing[i].Source.Name != stem {
		return t.archives.Place(ctx, t.Place, g.fs, path.Join(dir, listing[i].Source.Name))
	}
	if err == nil || errors.Is(err, fs.ErrPermission) {
		err = fs.ErrNotExist
	}
	return nil, err
}

func (t *Tree) folderEntry(ctx context.Context, g guest, dir, name string) (*Entry, error) {
	place, err := t.folder(ctx, g, dir, name)
	if err != nil {
		return nil, err
	}
	info, err := place.FS.Stat(ctx, "/")
	return t.listedEntry(detect.Origin{Place: place, Path: "/", Info: info}, ""), err
}

// indexMembers lets the pass that indexes a compressed archive list its members too.
// Whatever fails here is for the view's own scan, or for a listing, to report.
func (c *Catalog) indexMembers(ctx context.Context, e *Entry) {
	from := e.origin
	if e.IsTable() || from.IsPipe() || !archive.Named(path.Base(from.Path), from.Info.Mode) {
		return
	}
	if place, err := c.archives.Place(ctx, from.Place, ownerOf(from.Place).fs, from.Path); err == nil {
		_ = place.FS.(*archive.FS).Index(ctx)
	}
}

// folderInode is the Inode of the Entry that folderEntry gives for the archive at a path.
func (t *Tree) folderInode(at string) uint64 {
	from := detect.Origin{Place: &source.Place{Prefix: t.Prefix + at + archive.Suffix}, Path: "/"}
	from.Info.Mode = fs.ModeDir
	return t.listedEntry(from, "").Inode
}

// withFolders returns a listing with each archive replaced by its folder. It opens none of them.
func (t *Tree) withFolders(ctx context.Context, g guest, dir string, usual []names.Listed) []names.Listed {
	listing := usual
	copied := false
	for i, n := range usual {
		name, ok := t.folderName(ctx, g, dir, n)
		if _, taken := names.Find(usual, name); !ok || taken || len(name) > names.MaxLength {
			continue
		}
		if !copied {
			listing, copied = slices.Clone(usual), true
		}
		listing[i] = names.Listed{Name: name, Source: source.Entry{Name: n.Source.Name, Type: fs.ModeDir}, Folder: true}
	}
	if copied {
		slices.SortFunc(listing, func(a, b names.Listed) int { return strings.Compare(a.Name, b.Name) })
	}
	return listing
}

// folderName prefers an archive's listed name, unless a clash has made that a long one.
func (t *Tree) folderName(ctx context.Context, g guest, dir string, n names.Listed) (string, bool) {
	mode := n.Source.Type
	if n.Whole != detect.Default {
		mode = fs.ModeDir // the parts of a Hadoop archive look like a table's
	}
	if !archive.Named(n.Source.Name, mode) {
		return "", false
	}
	if mode.IsDir() {
		if _, err := t.archives.Place(ctx, t.Place, g.fs, path.Join(dir, n.Source.Name)); err != nil {
			return "", false
		}
	}
	if archive.Named(n.Name, mode) {
		return n.Name + archive.Suffix, true
	}
	return n.Source.Name + archive.Suffix, true
}

// findMember finds most listed names in an archive without listing their directory, which may be huge.
// Only sources whose names start as the listed one does, up to its last suffix, can have a claim to it.
func (t *Tree) findMember(ctx context.Context, dir, name string) (_ names.Listed, found bool) {
	const mostClaims = 64
	members, ok := t.FS.(*archive.FS)
	if !ok || t.only != "" || names.MayBeSidecar(name) {
		return names.Listed{}, false
	}
	// After any error, the listing says what is wrong.
	if detect.KindOf(name) == detect.NoKind {
		itself, _ := members.Among(ctx, dir, name, "."+name+".crc")
		if n, found := t.findAmong(itself, name); found {
			return n, true
		}
	}
	claims, _ := members.Starting(ctx, dir, strings.TrimSuffix(name, path.Ext(name))+".", mostClaims)
	n, found := t.findAmong(claims, name)
	n.HasCRC = true // it has not been looked for, so it may be there
	return n, found && len(claims) < mostClaims
}

// findAmong leaves links to the listing, which follows them before it names them.
func (t *Tree) findAmong(entries []source.Entry, name string) (_ names.Listed, found bool) {
	listing := t.named(entries)
	i, found := names.Find(listing, name)
	if !found || slices.ContainsFunc(entries, func(e source.Entry) bool { return e.Type&fs.ModeSymlink != 0 }) {
		return names.Listed{}, false
	}
	return listing[i], true
}
