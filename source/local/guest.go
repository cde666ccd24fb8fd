package local

import (
	"context"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"

	"hcfs/source"
)

// As returns the disk as who sees it. Root asks the kernel in who's name, so
// that ACLs count. Anyone else has to go by the mode bits along the path, and
// so does root for a user whose groups are unknown.
func (l FS) As(who *source.User, inside string) source.Guest {
	l.who, l.inside = who, inside
	if l.goesByModeBits() {
		l.entered = new(sync.Map)
	}
	return l
}

// Permit uses the right, and makes sure that it was on the very file that info describes.
func (l FS) Permit(ctx context.Context, path string, info source.Info, want source.Right) (err error) {
	var now source.Info
	switch want {
	case source.Read:
		var fd int
		fd, err = l.open(path, 0)
		if err == nil {
			now, err = statOpen(fd)
			unix.Close(fd)
		}
	case source.Search:
		err = l.at(path, func(reached string) (err error) {
			if err := l.checkModeBits(reached, source.Search); err != nil {
				return err
			}
			now, err = statPath(unix.Lstat, reached+"/.")
			return err
		})
	default:
		now, err = l.Stat(ctx, path)
	}
	if err == nil && !now.SameFile(info) {
		return source.ErrStale
	}
	return err
}

func (l FS) asUser(do func() error) error {
	if l.who == nil || !canImpersonate() {
		return do()
	}
	return impersonate(*l.who, do)
}

func (l FS) goesByModeBits() bool { return l.who != nil && (l.who.GroupsUnknown || !canImpersonate()) }

// checkModeBits checks a right on a path without links, unless that can be left to the kernel.
func (l FS) checkModeBits(path string, want source.Right) error {
	if !l.goesByModeBits() || want == source.Search && l.hasEntered(path) {
		return nil
	}
	info, err := statPath(unix.Lstat, path)
	if err != nil {
		return err
	}
	// With an ACL, the mode bits overstate what anyone but the owner may do.
	if !l.who.Has(want, info) || l.who.UID != info.UID && hasACL(path) {
		return &fs.PathError{Op: "access", Path: path, Err: fs.ErrPermission}
	}
	if want == source.Search {
		l.entered.Store(path, true)
	}
	return nil
}

// hasEntered reports whether the mode bits of dir, and of all above it, have let the user in during this request.
func (l FS) hasEntered(dir string) bool {
	_, checked := l.entered.Load(dir)
	return checked || source.Within(l.inside, dir)
}
