package source

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"sync"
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

// Has reports whether a file's mode bits give u a right.
func (u *User) Has(want Right, info Info) bool {
	owner, group, others := Right(info.Mode>>6), Right(info.Mode>>3), Right(info.Mode)
	granted := others
	switch {
	case u.UID == 0:
		return true
	case u.UID == info.UID:
		granted = owner
	case u.GID == info.GID || slices.Contains(u.Groups, int(info.GID)):
		granted = group
	case u.GroupsUnknown:
		granted = group & others
	}
	return granted&want == want
}

// A Guest is a store as one User sees it: Stat and List tell nothing that the
// user could not find out. Open checks nothing more, since open files are
// shared between users; each user has to be given Permit first.
type Guest interface {
	FS

	// Permit fails unless the user has a right on the file that info describes, which lies at path.
	Permit(ctx context.Context, path string, info Info, want Right) error
}

// A Guard is a store that knows more of its permissions than their mode bits.
type Guard interface {
	As(who *User, inside string) Guest
}

// As returns fsys as who sees it, for the length of one request. A nil User is
// this process. inside, if not empty, is a directory that who has been let into
// already, so that a long path is not checked from its top at every step.
func As(fsys FS, who *User, inside string) Guest {
	if g, ok := fsys.(Guard); ok {
		return g.As(who, inside)
	}
	return &byModeBits{FS: fsys, who: who, inside: inside}
}

// byModeBits guards a store that has no links, and sees only the user who mounted it.
type byModeBits struct {
	FS
	who     *User
	inside  string
	entered sync.Map // the paths of directories that who may search
}

func (m *byModeBits) Stat(ctx context.Context, name string) (Info, error) {
	if err := m.reach(ctx, name); err != nil {
		return Info{}, err
	}
	return m.FS.Stat(ctx, name)
}

func (m *byModeBits) List(ctx context.Context, dir string) ([]Entry, error) {
	if m.who == nil {
		return m.FS.List(ctx, dir)
	}
	info, err := m.Stat(ctx, dir)
	if err == nil {
		// The entries bring their attributes along, which takes the right to search.
		err = m.Permit(ctx, dir, info, Read|Search)
	}
	if err != nil {
		return nil, err
	}
	return m.FS.List(ctx, dir)
}

func (m *byModeBits) Permit(ctx context.Context, name string, info Info, want Right) error {
	if m.who != nil && !m.who.Has(want, info) {
		return &fs.PathError{Op: "access", Path: name, Err: fs.ErrPermission}
	}
	return m.reach(ctx, name)
}

// reach checks the directories above name from the top down, so that the error tells nothing of what a closed one holds.
func (m *byModeBits) reach(ctx context.Context, name string) error {
	dir := path.Dir(name)
	if _, ok := m.entered.Load(dir); ok || m.who == nil || dir == name || Within(m.inside, dir) {
		return nil
	}
	info, err := m.Stat(ctx, dir)
	if err == nil {
		err = m.Permit(ctx, dir, info, Search)
	}
	if err == nil {
		m.entered.Store(dir, true)
	}
	return err
}
