package members

import (
	"context"
	"io"
	"io/fs"

	"hcfs/format"
	"hcfs/source"
	"hcfs/view"
)

// OfView returns a view as a File, with a place and read-ahead of its own.
// Unless size is source.Unknown, the view has to end exactly there.
func OfView(v *view.View, size int64) source.File { return viewFile{v.NewReader(), size} }

type viewFile struct {
	reader *view.Reader
	size   int64
}

func (f viewFile) Size() int64 { return f.size }

func (f viewFile) Close() error {
	f.reader.Close()
	return nil
}

func (f viewFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	switch {
	case off < 0:
		return 0, fs.ErrInvalid
	case off >= f.size:
		return 0, io.EOF
	}
	n, err := f.reader.ReadAt(ctx, p[:min(int64(len(p)), f.size-off)], off)
	end := off + int64(n)
	switch {
	case format.IsEnd(err) && f.size != source.Unknown:
		err = f.wrongSize()
	case err == nil && end == f.size:
		// The last bytes wait for the checksum that follows them.
		if err := f.checkEnd(ctx); err != nil {
			return 0, err
		}
		if n < len(p) {
			err = io.EOF
		}
	}
	return n, format.TaintAll(err)
}

func (f viewFile) checkEnd(ctx context.Context) error {
	_, err := f.reader.ReadAt(ctx, make([]byte, 1), f.size)
	switch {
	case err == nil:
		return f.wrongSize()
	case format.IsEnd(err):
		return nil
	}
	return format.TaintAll(err)
}

func (f viewFile) wrongSize() error {
	return format.Corruptf(format.NoOffset, "it does not decode to the %d bytes that are stated for it", f.size)
}
