package local

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"hcfs/source"
)

const maxLinks = 40 // as in Linux

// at resolves path and calls do with the result, both with the rights of l's user.
func (l FS) at(path string, do func(reached string) error) error {
	return l.asUser(func() error {
		reached, err := l.resolve(path)
		// A path that ends outside the fence gets one answer, whatever is or is not there.
		if l.Confined && !source.Within(reached, l.Root) {
			return fmt.Errorf("%s leads outside the source: %w", path, fs.ErrPermission)
		}
		if err != nil {
			return err
		}
		return do(reached)
	})
}

func (l FS) Resolve(path string) (resolved string, err error) {
	err = l.at(path, func(reached string) error {
		resolved = reached
		return nil
	})
	return resolved, err
}

// resolve is filepath.EvalSymlinks, except that it stops short of hidden mounts and
// of directories that l's user may not enter. With an error, it returns how far it came.
func (l FS) resolve(path string) (string, error) {
	done := l.knownStart(path)
	rest := path[len(done):]
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == "" {
			continue
		}
		if err := l.checkModeBits(done, source.Search); err != nil {
			return done, err
		}
		next := filepath.Join(done, name)
		if l.hides(next) {
			return done, &fs.PathError{Op: "resolve", Path: path, Err: source.ErrHidden}
		}
		target, err := os.Readlink(next)
		if errors.Is(err, syscall.EINVAL) {
			done = next
			continue
		}
		if err != nil {
			return done, err
		}
		links++
		if links > maxLinks {
			return done, &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
		}
		if filepath.IsAbs(target) {
			done = "/"
		}
		rest = target + "/" + rest
	}
	return done, nil
}

// knownStart returns a start of path that needs no resolving. Each step of resolve
// makes the kernel walk all the steps before it, which for a deep path takes seconds.
func (l FS) knownStart(path string) string {
	start := filepath.Dir(path)
	for l.goesByModeBits() && !l.hasEntered(start) && start != filepath.Dir(start) {
		start = filepath.Dir(start)
	}
	if source.Within(path, start) && !l.hides(start) && hasNoLinks(start) {
		return start
	}
	return "/"
}

func (l FS) Link(path string) (link source.Link, err error) {
	err = l.asUser(func() (err error) {
		link, err = l.link(path)
		return err
	})
	return link, err
}

func (l FS) link(path string) (source.Link, error) {
	info, err := statPath(unix.Lstat, path)
	if err != nil || info.Mode&fs.ModeSymlink == 0 {
		return source.Link{}, cmp.Or(err, source.ErrStale)
	}
	link := source.Link{Info: info}
	reached, err := l.resolve(path)
	if err == nil {
		info, err = statPath(unix.Lstat, reached)
	}
	switch {
	case err != nil:
		link.Target, err = l.unresolved(path)
	case info.Mode.IsRegular():
		link.File, link.Info = reached, info
	case source.Within(reached, l.Root):
		link.Target, err = filepath.Rel(filepath.Dir(path), reached)
	default:
		link.Target = reached
	}
	return link, err
}

// unresolved is the Target of a link that leads nowhere, as far as can be seen.
func (l FS) unresolved(path string) (string, error) {
	target, err := os.Readlink(path)
	if err != nil || l.Root == "" {
		return target, err
	}
	dir, meant := filepath.Dir(path), target
	if !filepath.IsAbs(target) {
		meant = filepath.Join(dir, target)
	}
	switch {
	case !source.Within(filepath.Clean(meant), l.Root):
		return meant, nil
	case filepath.IsAbs(target):
		return filepath.Rel(dir, meant)
	}
	return target, nil
}

// WithoutLinks resolves as much of an absolute path as exists. It only reads
// links, so it works on the point of a dead mount, where stat fails.
func WithoutLinks(path string) string {
	if resolved, err := (FS{}).resolve(path); err == nil {
		return resolved
	}
	return filepath.Join(WithoutLinks(filepath.Dir(path)), filepath.Base(path))
}
