package local

import (
	"bytes"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"hcfs/cache"
	"hcfs/source"
)

// List leaves out the points of hcfs mounts. They show other files again, and
// two of them in one source would show each other without end.
func (l FS) List(_ context.Context, path string) ([]source.Entry, error) {
	fd, err := l.open(path, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	entries, err := readDir(fd)
	if err != nil {
		return nil, &fs.PathError{Op: "list", Path: path, Err: err}
	}
	entries = slices.DeleteFunc(entries, func(e source.Entry) bool { return e.Type.IsDir() && l.isMountPoint(path, e.Name) })
	slices.SortFunc(entries, func(a, b source.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// readDir is os.File.ReadDir with inode numbers, which that does not give.
func readDir(fd int) (entries []source.Entry, err error) {
	const batchSize = 32 << 10
	buf := cache.NewBuffer(batchSize + int(unsafe.Sizeof(unix.Dirent{})))
	defer buf.Release()
	for {
		var n int
		err := uninterrupted(func() (err error) {
			n, err = unix.ReadDirent(fd, buf.B[:batchSize])
			return err
		})
		if err != nil || n == 0 {
			return entries, err
		}
		for batch := buf.B[:n]; len(batch) > 0; {
			d := (*unix.Dirent)(unsafe.Pointer(&batch[0]))
			name, _, _ := bytes.Cut(batch[unsafe.Offsetof(d.Name):d.Reclen], []byte{0})
			batch = batch[d.Reclen:]
			if string(name) != "." && string(name) != ".." {
				entries = append(entries, entryOf(fd, string(name), d))
			}
		}
	}
}

func entryOf(dir int, name string, d *unix.Dirent) source.Entry {
	mode := uint32(d.Type) << 12 // a type is the top bits of a mode
	if d.Type == unix.DT_UNKNOWN {
		// If this fails too, the name counts as a file, and using it gives the error.
		st := unix.Stat_t{Mode: unix.S_IFREG}
		_ = unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
		mode = uint32(st.Mode) //nolint:unconvert // narrower on macOS
	}
	return source.Entry{Name: name, Type: typeOf(mode), Inode: d.Ino}
}

// isMountPoint compares names first, since resolving dir takes system calls.
func (l FS) isMountPoint(dir, name string) bool {
	is := func(point string) bool {
		return filepath.Base(point) == name && point == filepath.Join(WithoutLinks(dir), name)
	}
	return is(l.Hidden) || slices.ContainsFunc(mountPoints(), is)
}

// hides reports whether a path without links leads into this mount, or into another inside its source.
func (l FS) hides(path string) bool {
	return source.Within(path, l.Hidden) || l.Root != "" && slices.ContainsFunc(mountPoints(), func(point string) bool {
		return source.Within(path, point) && source.Within(filepath.Dir(point), l.Root)
	})
}

// A mountTable is the points of all hcfs mounts at one time.
type mountTable struct {
	points []string
	read   time.Time
}

var lastMountTable atomic.Pointer[mountTable]

func mountPoints() []string {
	const believed = 200 * time.Millisecond
	t := lastMountTable.Load()
	if t == nil || time.Since(t.read) > believed {
		mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("fuse.hcfs")) // without /proc, only our own point is known
		t = &mountTable{read: time.Now()}
		for _, m := range mounts {
			t.points = append(t.points, m.Mountpoint)
		}
		lastMountTable.Store(t)
	}
	return t.points
}
