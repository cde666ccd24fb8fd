// Package local is the local disk as a source.FS.
//
// Three things make it more than a wrapper of package os:
//
//   - Files change in place, and an open one must never mix two versions (version.go).
//   - A mount must not look into hcfs mounts, and a shared one must not follow links out of its source (links.go).
//   - A shared mount gives each user only what the disk would give them (guest.go).
package local

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"hcfs/source"
)

// FS is the local disk. Its zero value reaches all of it; a mount fences it in.
type FS struct {
	Root     string // the source directory, as a path without links
	Confined bool   // refuse whatever lies outside Root
	Hidden   string // the mount point: a server that looked inside would wait for itself

	who    *source.User // whose rights count; nil for this process
	inside string       // a directory that who has been let into

	// Where mode bits have to be checked, the paths without links that who has been found able to search.
	entered *sync.Map
}

var _ interface {
	source.FS
	source.Tracker
	source.Linker
	source.Fenced
	source.Guard
	source.Sharer
} = FS{}

// Place returns the whole disk.
func Place() *source.Place { return &source.Place{FS: FS{}, Freshness: 450 * time.Millisecond} }

func (l FS) Unfenced() source.FS {
	l.Confined = false
	return l
}

func (l FS) Stat(_ context.Context, path string) (info source.Info, err error) {
	if l.Root == "" && l.who == nil {
		return statPath(unix.Stat, path)
	}
	if l.trusts(path) {
		info, err = statPath(unix.Lstat, path)
		if info.Mode&fs.ModeSymlink == 0 {
			return info, err
		}
	}
	err = l.at(path, func(reached string) (err error) {
		info, err = statPath(unix.Lstat, reached)
		return err
	})
	return info, err
}

// trusts reports whether path needs resolving only if its last name is a link. Its
// directories were resolved when they were found, and only a fence has to doubt them.
func (l FS) trusts(path string) bool { return !l.Confined && l.who == nil && !l.hides(path) }

func (l FS) Open(ctx context.Context, path string, info source.Info) (source.File, error) {
	return l.Track(path, info).Open(ctx)
}

// open never blocks, in case a FIFO has taken the file's place.
func (l FS) open(path string, flags int) (fd int, err error) {
	flags |= unix.O_RDONLY | unix.O_NONBLOCK | unix.O_CLOEXEC | unix.O_NOCTTY
	if l.Root == "" && l.who == nil {
		return openPath(unix.Open, path, flags)
	}
	if l.trusts(path) {
		if fd, err := openPath(unix.Open, path, flags|unix.O_NOFOLLOW); err == nil {
			return fd, nil
		}
	}
	err = l.at(path, func(reached string) (err error) {
		if err := l.checkModeBits(reached, source.Read); err != nil {
			return err
		}
		fd, err = openPath(openWithoutLinks, reached, flags)
		return err
	})
	return fd, err
}

func openPath(open func(string, int, uint32) (int, error), path string, flags int) (fd int, err error) {
	err = uninterrupted(func() (err error) {
		fd, err = open(path, flags, 0)
		return err
	})
	if err != nil {
		return -1, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return fd, nil
}

// Put writes a private file. It does not sync: an index that a crash has torn
// fails its checksum and is made again.
func (l FS) Put(_ context.Context, path string, body io.ReaderAt, size int64) error {
	// Not os.CreateTemp and os.Rename: their extra calls double the cost of a small index.
	dir := filepath.Dir(path)
	name := filepath.Join(dir, source.TempPrefix+rand.Text())
	const flags = unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL | unix.O_CLOEXEC
	fd, err := unix.Open(name, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		fd, err = unix.Open(name, flags, 0o600)
	}
	if err != nil {
		return &fs.PathError{Op: "write in", Path: dir, Err: err}
	}
	tmp := os.NewFile(uintptr(fd), name)
	_, err = io.CopyN(tmp, io.NewSectionReader(body, 0, size), size)
	err = errors.Join(err, tmp.Close())
	if err == nil {
		err = unix.Rename(name, path)
	}
	if err != nil {
		os.Remove(name)
	}
	return err
}

func (l FS) Share(path string, like source.Info) error {
	fd, err := l.open(path, unix.O_NOFOLLOW)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	_ = unix.Fchown(fd, int(like.UID), int(like.GID)) // only root may
	return unix.Fchmod(fd, uint32(like.Mode.Perm()&0o666))
}

// uninterrupted repeats a call that a signal cut short, as happens on network filesystems.
func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}
