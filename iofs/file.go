package iofs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"hcfs/catalog"
	"hcfs/source"
)

// A file is an open view.
type file struct {
	ctx    context.Context
	name   string
	view   catalog.File
	reader catalog.Reader
	off    int64

	use    sync.RWMutex // keeps Close from taking the view from under a call
	closed bool
}

func (f *file) ReadAt(p []byte, off int64) (n int, err error) {
	f.use.RLock()
	defer f.use.RUnlock()
	if f.closed {
		return 0, fs.ErrClosed
	}
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	text, err := f.reader.Read(f.ctx, off, len(p))
	defer text.Release()
	for _, slice := range text.Slices {
		n += copy(p[n:], slice)
	}
	return n, err
}

func (f *file) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.off)
	f.off += int64(n)
	return n, err
}

func (f *file) Seek(off int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		off += f.off
	case io.SeekEnd:
		info, err := f.Stat()
		if err != nil {
			return 0, err
		}
		off += info.Size()
	}
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	f.off = off
	return off, nil
}

// Stat fails for a damaged view, which has no size.
func (f *file) Stat() (fs.FileInfo, error) {
	f.use.RLock()
	defer f.use.RUnlock()
	if f.closed {
		return nil, fs.ErrClosed
	}
	size, damage, err := f.view.Size(f.ctx)
	if err := errors.Join(damage, err); err != nil {
		return nil, err
	}
	info := f.view.Info()
	info.Size = size
	return fileInfo{f.name, info}, nil
}

func (f *file) Close() error {
	f.use.Lock()
	defer f.use.Unlock()
	if f.closed {
		return fs.ErrClosed
	}
	f.closed = true
	f.reader.Close()
	f.view.Close()
	return nil
}

type fileInfo struct {
	name string
	info source.Info
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.info.Size }
func (i fileInfo) Mode() fs.FileMode  { return i.info.Mode &^ 0o222 }
func (i fileInfo) ModTime() time.Time { return i.info.ModTime }
func (i fileInfo) IsDir() bool        { return i.info.Mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }
