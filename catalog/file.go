package catalog

import (
	"context"
	"errors"
	"io"

	"hcfs/format"
	"hcfs/source"
	"hcfs/view"
)

// A File is one user's hold on a view. It is safe for concurrent use.
type File interface {
	// Entry is the version that was opened, which may be newer than the one asked for.
	Entry() *Entry

	// Info is Entry().Info, or what a plain file has grown to since.
	Info() source.Info

	// Plain reports whether the File is its source's own bytes, which may grow.
	Plain() bool

	// Size waits for the view's size. With damage, that is how far decoding came.
	Size(ctx context.Context) (size int64, damage, err error)

	// Known is Size, if that would not have to wait.
	Known() (size int64, known bool, damage error)

	// Indexed reports whether a file's size can be had without a scan.
	Indexed(ctx context.Context) bool

	// Mismatched reports whether the source has left its index behind, so that the File is of no more use.
	Mismatched() bool

	// NewReader returns a Reader for a caller that reads each byte about once.
	NewReader() Reader

	// Stream gives all of the view to write, on all cores and with no index.
	Stream(ctx context.Context, write Sink) error

	// Verify decodes the view to its end with no index, and returns its size.
	Verify(ctx context.Context) (size int64, err error)

	// Index makes sure that the view's index is stored, and returns its size.
	Index(ctx context.Context) (size int64, err error)

	// Describe tells what the source is, without a full decode.
	Describe(ctx context.Context) (format.Report, error)

	// Close is called once, after that of the File's Readers.
	Close()
}

// A Reader is one user's place in a File.
type Reader interface {
	// Read returns n bytes at off, or those that come before the end (io.EOF) or an error.
	Read(ctx context.Context, off int64, n int) (view.Text, error)
	Close()
}

// A Sink takes text. It must not keep the slices.
type Sink func([][]byte) error

// StreamRange gives up to length bytes from off to write, through the index.
func StreamRange(ctx context.Context, f File, off, length int64, write Sink) error {
	if f.Entry().origin.IsPipe() {
		return streamPipeRange(ctx, f, off, length, write)
	}
	r := f.NewReader()
	defer r.Close()
	for length > 0 {
		text, readErr := r.Read(ctx, off, int(min(length, 512<<10)))
		off, length = off+int64(text.Len), length-int64(text.Len)
		err := write(text.Slices)
		text.Release()
		if err != nil || errors.Is(readErr, io.EOF) {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
	return nil
}

func streamPipeRange(ctx context.Context, f File, off, length int64, write Sink) error {
	enough := errors.New("enough")
	err := f.Stream(ctx, func(slices [][]byte) error {
		for i, s := range slices {
			skip := min(off, int64(len(s)))
			take := min(length, int64(len(s))-skip)
			slices[i], off, length = s[skip:skip+take], off-skip, length-take
		}
		if err := write(slices); err != nil || length > 0 {
			return err
		}
		return enough
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
