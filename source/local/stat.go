package local

import (
	"io/fs"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"hcfs/source"
)

// Two changes that are less than a tick apart can get the same time. A
// filesystem that keeps fractions of a second ticks with the kernel's clock, at
// 100 Hz or more. The coarsest of the others, FAT, ticks every two seconds.
const (
	fineTick   = 30 * time.Millisecond
	coarseTick = 2*time.Second + fineTick
)

func statPath(stat func(string, *unix.Stat_t) error, path string) (source.Info, error) {
	var st unix.Stat_t
	asked := time.Now()
	if err := uninterrupted(func() error { return stat(path, &st) }); err != nil {
		return source.Info{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	changed, tick := time.Unix(st.Ctim.Unix()), fineTick
	if changed.Nanosecond() == 0 {
		tick = coarseTick
	}
	return source.Info{
		Size: st.Size, Mode: typeOf(uint32(st.Mode)) | fs.FileMode(st.Mode&0o777), UID: st.Uid, GID: st.Gid, //nolint:unconvert // narrower on macOS
		ModTime: time.Unix(st.Mtim.Unix()), Changed: changed, Links: uint16(st.Nlink), //nolint:unconvert // as narrow on macOS
		Young: asked.Before(changed.Add(tick)) && time.Now().After(changed.Add(-tick)),
		ID:    strconv.FormatUint(st.Ino, 10), Device: uint64(st.Dev), //nolint:unconvert // narrower on macOS
	}, nil
}

func statOpen(fd int) (source.Info, error) {
	return statPath(func(_ string, st *unix.Stat_t) error { return unix.Fstat(fd, st) }, "")
}

func typeOf(mode uint32) fs.FileMode {
	switch mode & unix.S_IFMT {
	case unix.S_IFREG:
		return 0
	case unix.S_IFDIR:
		return fs.ModeDir
	case unix.S_IFLNK:
		return fs.ModeSymlink
	case unix.S_IFIFO:
		return fs.ModeNamedPipe
	case unix.S_IFSOCK:
		return fs.ModeSocket
	}
	return fs.ModeDevice
}
