package archive

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"hcfs/archive/members"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
)

// As in Linux.
const (
	maxLinks  = 40
	maxTarget = 4095
)

type lastLink bool

const (
	followLast lastLink = true
	keepLast   lastLink = false
)

// resolve walks a path as the kernel would if the archive were the root of all
// files. It returns the path without links, and with an error the path that is meant.
func (a *opened) resolve(ctx context.Context, name string, last lastLink) (reached string, _ members.Member, _ error) {
	trail := append(make([]members.Member, 0, 8), members.Member{Mode: fs.ModeDir | 0o755})
	links := 0
	for rest := name; rest != ""; {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		here := trail[len(trail)-1]
		if step == "" || step == "." {
			continue
		}
		if step == ".." {
			trail = trail[:max(len(trail)-1, 1)]
			continue
		}
		m, found, err := a.list.Find(ctx, here.Dir, step)
		switch {
		case err != nil:
		case !found || !here.Mode.IsDir():
			err = a.fs.pathError("stat", name, fs.ErrNotExist)
		case m.Mode&fs.ModeSymlink == 0, rest == "" && last == keepLast:
			trail = append(trail, m)
		case links == maxLinks:
			err = a.fs.pathError("stat", name, syscall.ELOOP)
		default:
			links++
			m.Target, err = a.targetOf(ctx, m)
			if path.IsAbs(m.Target) {
				trail = trail[:1]
			}
			rest = m.Target + "/" + rest
		}
		if err != nil {
			return path.Join(pathOf(trail), step, rest), members.Member{}, err
		}
	}
	return pathOf(trail), trail[len(trail)-1], nil
}

// A knownDir spares the members of one directory a walk from the top each.
type knownDir struct {
	path string
	dir  members.Dir
}

// directory returns the number of the directory at a path.
func (a *opened) directory(ctx context.Context, name string) (members.Dir, error) {
	if last := a.lastDir.Load(); last != nil && last.path == name {
		return last.dir, nil
	}
	_, m, err := a.resolve(ctx, name, followLast)
	if err != nil {
		return 0, err
	}
	if !m.Mode.IsDir() {
		return 0, a.fs.pathError("list", name, syscall.ENOTDIR)
	}
	a.lastDir.Store(&knownDir{name, m.Dir})
	return m.Dir, nil
}

// member returns what a path leads to.
func (a *opened) member(ctx context.Context, name string) (members.Member, error) {
	// All but the usual case, errors included, is left to resolve.
	if dir, err := a.directory(ctx, path.Dir(name)); err == nil {
		m, found, _ := a.list.Find(ctx, dir, path.Base(name))
		if found && m.Mode&fs.ModeSymlink == 0 {
			return m, nil
		}
	}
	_, m, err := a.resolve(ctx, name, followLast)
	return m, err
}

func pathOf(trail []members.Member) string {
	var joined []byte
	for _, m := range trail[1:] {
		joined = append(append(joined, '/'), m.Name...)
	}
	return cmp.Or(string(joined), "/")
}

// targetOf returns a link's text. A zip keeps that as the member's bytes.
func (a *opened) targetOf(ctx context.Context, m members.Member) (string, error) {
	target := m.Target
	if 0 < m.Size && m.Size <= maxTarget {
		f, err := a.openMember(ctx, m)
		if err != nil {
			return "", err
		}
		defer f.Close()
		text := make([]byte, m.Size)
		if _, err := f.ReadAt(ctx, text, 0); err != nil {
			return "", err
		}
		target = string(text)
	}
	if target == "" || len(target) > maxTarget || strings.Contains(target, "\x00") {
		return "", format.Corruptf(m.Offset, "the link %q has no valid target", m.Name)
	}
	return target, nil
}

// Resolve returns path without links.
func (f *FS) Resolve(path string) (resolved string, err error) {
	ctx := context.Background()
	err = f.with(ctx, func(a *opened) (err error) {
		resolved, _, err = a.resolve(ctx, path, followLast)
		return err
	})
	return resolved, err
}

// Link leaves a link a link, unless it leads to a file whose listed name is not the one that it uses.
func (f *FS) Link(path string) (link source.Link, err error) {
	ctx := context.Background()
	err = f.with(ctx, func(a *opened) (err error) {
		link, err = a.link(ctx, path)
		return err
	})
	return link, err
}

func (a *opened) link(ctx context.Context, name string) (link source.Link, err error) {
	at, m, err := a.resolve(ctx, name, keepLast)
	if err != nil || m.Mode&fs.ModeSymlink == 0 {
		return link, cmp.Or(err, source.ErrStale)
	}
	target, err := a.targetOf(ctx, m)
	if err != nil {
		return link, err
	}
	reached, end, err := a.resolve(ctx, at, followLast)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ELOOP) {
		return link, err
	}
	renamed := func(name string) bool { return detect.KindOf(path.Base(name)) != detect.NoKind }
	switch {
	case err == nil && end.Mode.IsRegular() && slices.ContainsFunc([]string{at, target, reached}, renamed):
		link.File, m = reached, end
	case staysInside(at, target):
		link.Target = target
	default:
		link.Target, _ = filepath.Rel(path.Dir(at), reached) // both are absolute
	}
	link.Info, err = a.infoOf(ctx, m)
	return link, err
}

// staysInside reports whether the kernel can be trusted with the target of the link at a path.
// A ".." after a name is refused, since that name may be a link to the top.
func staysInside(at, target string) bool {
	above := strings.Count(at, "/") - 1
	for step := range strings.SplitSeq(target, "/") {
		switch step {
		case "..":
			above--
		case "", ".":
		default:
			above = 0
		}
		if above < 0 {
			return false
		}
	}
	return !path.IsAbs(target)
}
