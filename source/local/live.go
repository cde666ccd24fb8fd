package local

import (
	"context"

	"golang.org/x/sys/unix"

	"hcfs/source"
)

var _ source.Watched = (*file)(nil)

func (f *file) FindWriter() source.Info {
	f.use.RLock()
	defer f.use.RUnlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.info.Writing || hasWriter(f.fd) || f.hasGrown() {
		f.info.Writing, f.info.Young = true, true
	}
	return f.info
}

// hasGrown finds a writer that had the file when this version was opened, and has closed it since.
func (f *file) hasGrown() bool {
	now, err := statOpen(f.fd)
	return err == nil && now.Size > f.info.Size
}

func (f *file) Next(ctx context.Context) (source.Version, source.File, source.Info, error) {
	f.use.RLock()
	defer f.use.RUnlock()
	oldSize := f.Size()
	now, err := statOpen(f.fd)
	if err != nil || now.Size == oldSize {
		return nil, nil, now, err
	}
	if now.Size < oldSize {
		return nil, nil, now, source.ErrStale
	}
	fd, err := unix.FcntlInt(uintptr(f.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, now, err
	}
	next := &file{version: &version{disk: f.disk, path: f.path, info: now, verified: now, seen: now, files: 1}, fd: fd}
	if oldSize < source.Small {
		// The new version is read first. If the old one holds after that, the two agree.
		err = next.confirm(ctx, blockSet{spanOf(0, oldSize)})
		if err == nil {
			err = f.confirm(ctx, nil)
		}
	}
	if err != nil {
		next.Close()
		return nil, nil, now, err
	}
	return next.version, next, now, nil
}

// confirm is verify for a caller that does not hold version.mu.
func (f *file) confirm(ctx context.Context, more blockSet) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.verify(ctx, f.fd, more)
}
