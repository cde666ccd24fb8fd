package detect

import (
	"context"
	"errors"
	"fmt"

	"hcfs/format"
	"hcfs/index"
	"hcfs/source"
	"hcfs/view"
)

// nest makes a stream's text the source of another format.
func (f *File) nest(text format.Decoder[[]byte], depth int) source.File {
	if f.IsPipe() {
		r := &cursorReader{dec: text}
		f.onClose(r.close)
		return source.NewPipe(r)
	}
	v := f.opener.Engine.New(view.OnePart(f.String(), f.Info.Size, func(ctx context.Context) (view.Source, error) {
		return view.SourceFuncs{
			KeyFunc:      func() (index.Key, error) { return f.appendableKey(ctx, fmt.Sprint("stream ", depth), nil) },
			DecoderFunc:  func() (format.Decoder[[]byte], error) { return text, nil },
			ProgressFunc: f.Progress,
		}, nil
	}), nil)
	nested := viewFile{v, v.NewReader(), source.Unknown}
	f.onClose(nested.reader.Close)
	return nested
}

// withSize finds where a file of unknown size ends: by a scan, or for a pipe by a copy on disk.
func (f *File) withSize(ctx context.Context, file source.File) (_ source.File, err error) {
	if nested, ok := file.(viewFile); ok {
		nested.size, err = nested.view.Size(ctx)
		if cut, ok := errors.AsType[*format.Error](err); ok && cut.Cut {
			err = format.Corruptf(cut.SrcOff, "%s", cut.Cause) // with no footer there is nothing to show, even if it is live
		}
		return nested, format.TaintAll(err)
	}
	file, err = source.Spool(ctx, file)
	if err == nil {
		f.onClose(func() { file.Close() })
	}
	return file, err
}

// A viewFile is a view as a source.
type viewFile struct {
	view   *view.View
	reader *view.Reader
	size   int64
}

func (f viewFile) Size() int64  { return f.size }
func (f viewFile) Close() error { return nil }

func (f viewFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := f.reader.ReadAt(ctx, p, off)
	return n, format.TaintAll(err)
}

// A cursorReader reads the text of a pipe's decoder once, in order. A read of a pipe cannot be cancelled.
type cursorReader struct {
	dec  format.Decoder[[]byte]
	cur  format.Cursor[[]byte]
	rest []byte
}

func (r *cursorReader) Read(p []byte) (n int, err error) {
	if r.cur == nil {
		if r.cur, err = r.dec.Open(context.Background(), format.Point{}); err != nil {
			return 0, err
		}
	}
	if len(r.rest) == 0 {
		r.rest, err = r.cur.Next()
	}
	n = copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, err
}

func (r *cursorReader) close() {
	if r.cur != nil {
		r.cur.Close()
	}
}
