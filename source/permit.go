package source

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// A User is someone other than the mount's owner.
type User struct {
	UID, GID uint32
	Groups   []int

	// GroupsUnknown says that Groups could not be found out. The user then gets
	// only what every possible set of groups would get.
	GroupsUnknown bool
}

// A Right is a permission bit.
type Right fs.FileMode

const (
	See    Right = 0 // only to reach the path
	Search Right = 1
	Read   Right = 4
)

// As runs do with who's rights on the local disk, where this process can take them
// on. A nil User is this process. do must stay on its goroutine and share nothing that it learns.
func As(fsys FS, who *User, do func() error) error {
	if _, isLocal := fsys.(Local); isLocal && who != nil && canImpersonate() {
		return asUser(*who, do)
	}
	return do()
}

// Permit reports whether who has a right on the file that info describes, which
// lies at name. Root asks the kernel in who's name, so that ACLs count. Anyone
// else, and a remote store, has to go by the mode bits along the path.
func Permit(ctx context.Context, fsys FS, who *User, name string, info Info, want Right) error {
	local, isLocal := fsys.(Local)
	if isLocal && (who == nil || canImpersonate()) {
		return As(fsys, who, func() error { return local.try(ctx, name, info, want) })
	} else if who == nil {
		return nil // the store will say
	}
	if isLocal {
		var err error
		if name, err = local.reach(name); err != nil {
			return err
		}
	}
	for {
		// With an ACL, the mode bits overstate what others may do.
		if !who.has(want, info) || isLocal && want != See && who.UID != info.UID && hasACL(name) {
			return &fs.PathError{Op: "access", Path: name, Err: fs.ErrPermission}
		}
		if name == "/" {
			return nil
		}
		name, want = path.Dir(name), Search
		var err error
		if info, err = unfenced(fsys).Stat(ctx, name); err != nil {
			return err
		}
	}
}

func unfenced(fsys FS) FS {
	if _, ok := fsys.(Local); ok {
		return Local{}
	}
	return fsys
}

func (u User) has(want Right, info Info) bool {
	bits := Right(info.Mode)
	switch {
	case u.UID == 0:
		return true
	case u.UID == info.UID:
		bits >>= 6
	case u.GID == info.GID || slices.Contains(u.Groups, int(info.GID)):
		bits >>= 3
	}
	return bits&want == want
}

// try uses the right, and makes sure that it was on the very file that info describes.
func (l Local) try(ctx context.Context, name string, info Info, want Right) error {
	var now Info
	var err error
	switch want {
	case Read:
		var f localFile
		if f.fd, _, err = l.open(name, 0); err == nil {
			now, err = f.stat()
			f.Close()
		}
	case Search:
		if name, err = l.reach(name); err == nil {
			now, err = statPath(unix.Lstat, name+"/.")
		}
	default:
		now, err = l.Stat(ctx, name)
	}
	if err == nil && !now.SameFile(info) {
		return ErrStale
	}
	return err
}
