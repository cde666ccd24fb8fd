package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"

	"hcfs/cache"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/view"
)

// A plainFile is its source's own bytes.
type plainFile struct {
	entry  *Entry
	engine *view.Engine
	source *detect.File
	bytes  *detect.Plain
}

func (f *plainFile) Entry() *Entry                { return f.entry }
func (f *plainFile) Plain() bool                  { return true }
func (f *plainFile) Indexed(context.Context) bool { return true }
func (f *plainFile) Mismatched() bool             { return false }
func (f *plainFile) NewReader() Reader            { return plainReader{f} }
func (f *plainFile) Close()                       { f.source.Close() }

func (f *plainFile) Info() source.Info {
	info, _ := f.bytes.Now()
	return info
}

func (f *plainFile) Known() (int64, bool, error) { return f.Info().Size, true, nil }

func (f *plainFile) Size(ctx context.Context) (size int64, damage, err error) {
	err = f.bytes.Grow(ctx)
	return f.Info().Size, nil, err
}

// Index has work only for a large member of a zip, whose seek points are found on the way to its last byte.
func (f *plainFile) Index(ctx context.Context) (int64, error) {
	size := f.Info().Size
	if !f.entry.InArchive() || size == 0 {
		return size, nil
	}
	return size, StreamRange(ctx, f, size-1, 1, func([][]byte) error { return nil })
}

func (f *plainFile) Describe(ctx context.Context) (format.Report, error) {
	return f.source.Describe(ctx)
}

func (f *plainFile) Stream(ctx context.Context, write Sink) error {
	return f.engine.Stream(ctx, f.parts(), write)
}

// Verify reads nothing unless there is a .crc file or an archive to check against.
func (f *plainFile) Verify(ctx context.Context) (int64, error) {
	if !f.bytes.HasCRC() && !f.entry.InArchive() {
		return f.Info().Size, nil
	}
	return f.engine.Check(ctx, f.parts())
}

func (f *plainFile) parts() view.Parts {
	info, bytes := f.bytes.Now()
	return view.OnePart(f.entry.String(), info.Size, func(context.Context) (view.Source, error) {
		return view.SourceOf(view.Verbatim{File: bytes}), nil
	})
}

type plainReader struct{ file *plainFile }

func (plainReader) Close() {}

func (r plainReader) Read(ctx context.Context, off int64, n int) (view.Text, error) {
	// A short read would tell the kernel that the file has shrunk again.
	if off+int64(n) > r.file.Info().Size {
		if err := r.file.bytes.Grow(ctx); err != nil {
			return view.Text{}, err
		}
	}
	info, bytes := r.file.bytes.Now()
	buf := cache.NewBuffer(n)
	got, err := bytes.ReadAt(ctx, buf.B[:min(int64(n), max(info.Size-off, 0))], off)
	buf.B = buf.B[:got]
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%v: %w", r.file.entry, err)
	} else if got < n {
		err = io.EOF
	}
	return view.Lend(buf), err
}
