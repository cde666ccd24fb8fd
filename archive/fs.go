package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"hcfs/archive/members"
	"hcfs/index"
	"hcfs/share"
	"hcfs/source"
	"hcfs/view"
)

// An FS is the folder of one archive.
type FS struct {
	opener *Opener
	outer  source.Place
	file   string // the archive; of a Hadoop archive, its index
	isHar  bool
	prefix string
	depth  int
}

var _ interface {
	source.FS
	source.Linker
	source.Guard
} = (*FS)(nil)

type lease = share.Lease[string, *opened]

// lease returns the archive as it is now.
func (f *FS) lease(ctx context.Context) (lease, error) {
	for {
		now, err := f.outer.FS.Stat(ctx, f.file)
		if err != nil {
			return lease{}, err
		}
		held, err := f.opener.pool.Get(ctx, f.outer.Prefix+f.file, func() (*opened, error) { return f.openArchive(ctx, now) })
		if err != nil {
			return lease{}, fmt.Errorf("%s%s: %w", f.outer.Prefix, f.file, err)
		}
		current, err := held.Value.holds(ctx, now)
		if current {
			return held, nil
		}
		if err == nil {
			held.Discard()
		}
		held.Release()
		if err != nil {
			return lease{}, err
		}
	}
}

// hold calls do with the archive, and again with a new list if the stored one has gone.
// If that succeeds, the caller releases the lease.
func (f *FS) hold(ctx context.Context, do func(*opened) error) (lease, error) {
	for retried := false; ; retried = true {
		held, err := f.lease(ctx)
		if err != nil {
			return held, err
		}
		err = do(held.Value)
		if err == nil {
			return held, nil
		}
		lost := errors.Is(err, index.ErrLost)
		if lost {
			held.Value.list.Distrust(f.opener.store)
			held.Discard()
		}
		held.Release()
		if !lost || retried {
			return held, err
		}
	}
}

func (f *FS) with(ctx context.Context, do func(*opened) error) error {
	held, err := f.hold(ctx, do)
	if err == nil {
		held.Release()
	}
	return err
}

func (f *FS) pathError(op, path string, err error) error {
	return &fs.PathError{Op: op, Path: f.prefix + path, Err: err}
}

// Stat of the top does not open the archive.
func (f *FS) Stat(ctx context.Context, path string) (info source.Info, err error) {
	if path == "/" {
		info, err = f.outer.FS.Stat(ctx, f.file)
		info.Mode, info.Device, info.Links = fs.ModeDir|0o755&openTo(info), 0, 0
		return info, err
	}
	err = f.with(ctx, func(a *opened) error {
		m, err := a.member(ctx, path)
		if err == nil {
			info, err = a.infoOf(ctx, m)
		}
		return err
	})
	return info, err
}

// openTo returns all permission bits of those who may read a file.
func openTo(file source.Info) fs.FileMode { return (file.Mode & 0o444 >> 2) * 7 }

// infoOf gives a member the archive's owner, and no rights for anyone who cannot read that.
func (a *opened) infoOf(ctx context.Context, m members.Member) (source.Info, error) {
	info := source.Info{
		Size: m.Size, Mode: m.Mode.Type() | m.Mode&openTo(a.info), ModTime: m.ModTime,
		Changed: a.info.Changed, UID: a.info.UID, GID: a.info.GID,
		ID: a.id + " " + strconv.FormatInt(m.Offset, 10),
	}
	switch t := m.ModTime.UTC(); {
	case t.IsZero():
		info.ModTime = a.info.ModTime
	case m.WallClock:
		info.ModTime = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
	}
	switch {
	case m.Mode.IsDir():
		info.ID = a.id + " directory " + strconv.Itoa(int(m.Dir))
	case m.Mode&fs.ModeSymlink != 0:
		info.Mode |= fs.ModePerm
	case a.fs.isHar:
		part, err := a.partOf(ctx, m)
		if part.Info != (source.Info{}) {
			info.Mode &= openTo(part.Info)
		}
		info.ID += fmt.Sprintf(" %s %x", part.Name, part.Info.AppendVersion(nil))
		return info, err
	}
	return info, nil
}

// List gives a damaged archive's entries with source.ErrIncomplete, in every directory.
func (f *FS) List(ctx context.Context, dir string) (entries []source.Entry, err error) {
	err = f.with(ctx, func(a *opened) (err error) {
		entries, err = a.entries(ctx, dir, "", math.MaxInt)
		return cmp.Or(err, a.incomplete())
	})
	return entries, err
}

// Index stores the list of members, and the index of the stream around them, in one pass.
func (f *FS) Index(ctx context.Context) error {
	return f.with(ctx, func(a *opened) error {
		if a.text == nil {
			return nil
		}
		return a.text.Saved()
	})
}

// Incomplete returns the error that every listing of a damaged archive ends in.
func (f *FS) Incomplete(ctx context.Context) error { return f.with(ctx, (*opened).incomplete) }

func (a *opened) incomplete() error {
	if a.list.Damage == nil {
		return nil
	}
	return fmt.Errorf("%s%s: %w: %w", a.fs.outer.Prefix, a.fs.file, source.ErrIncomplete, a.list.Damage)
}

// Among returns those of some names that a directory has, with the Info of all but links.
func (f *FS) Among(ctx context.Context, dir string, names ...string) (entries []source.Entry, err error) {
	err = f.with(ctx, func(a *opened) error {
		entries = nil
		parent, err := a.directory(ctx, dir)
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			m, found, err := a.list.Find(ctx, parent, name)
			if err != nil {
				return err
			}
			if !found {
				continue
			}
			info, err := a.infoOf(ctx, m)
			if err != nil {
				return err
			}
			entries = append(entries, entryOf(m))
			if m.Mode&fs.ModeSymlink == 0 {
				entries[len(entries)-1].Info = &info
			}
		}
		return nil
	})
	return entries, err
}

// entryOf gives an Inode other than 0, which says that the entry's Type needs no second look.
func entryOf(m members.Member) source.Entry {
	return source.Entry{Name: m.Name, Type: m.Mode.Type(), Inode: 1}
}

// Starting returns the first entries of a directory whose names have a prefix. It reads no more of the list than that.
func (f *FS) Starting(ctx context.Context, dir, prefix string, most int) (entries []source.Entry, err error) {
	err = f.with(ctx, func(a *opened) (err error) {
		entries, err = a.entries(ctx, dir, prefix, most)
		return err
	})
	return entries, err
}

func (a *opened) entries(ctx context.Context, dir, prefix string, most int) (entries []source.Entry, err error) {
	parent, err := a.directory(ctx, dir)
	if err != nil {
		return nil, err
	}
	for m, err := range a.list.From(ctx, parent, prefix) {
		if err != nil || !strings.HasPrefix(m.Name, prefix) {
			return entries, err
		}
		entries = append(entries, entryOf(m))
		if len(entries) == most {
			break
		}
	}
	return entries, nil
}

func (f *FS) Open(ctx context.Context, path string, info source.Info) (source.File, error) {
	var file source.File
	held, err := f.hold(ctx, func(a *opened) error {
		m, err := a.same(ctx, path, info)
		if err == nil && !m.Mode.IsRegular() {
			err = source.ErrNotRegular
		}
		if err == nil {
			file, err = a.openMember(ctx, m)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &memberFile{closing{file, held.Release}, held}, nil
}

// same returns the member at path if it is the one that info describes, and else fails with source.ErrStale.
func (a *opened) same(ctx context.Context, path string, info source.Info) (members.Member, error) {
	m, err := a.member(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return m, source.ErrStale
	}
	if err != nil {
		return m, err
	}
	now, err := a.infoOf(ctx, m)
	if err == nil && now.ID != info.ID {
		err = source.ErrStale
	}
	return m, err
}

// A memberFile keeps its archive open.
type memberFile struct {
	closing
	archive lease
}

func (f *memberFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := f.File.ReadAt(ctx, p, off)
	if errors.Is(err, source.ErrStale) || errors.Is(err, view.ErrMismatch) {
		f.archive.Discard() // the next call opens it afresh
	}
	return n, err
}

// Put refuses: an archive is never written.
func (f *FS) Put(_ context.Context, path string, _ io.ReaderAt, _ int64) error {
	return f.pathError("write", path, syscall.EROFS)
}
