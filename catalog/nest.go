package catalog

import (
	"context"
	"fmt"
	"io"

	"hcfs/format"
	"hcfs/index"
	"hcfs/source"
	"hcfs/view"
)

// nest makes a stream's text the source of another format.
func (o *opened) nest(text format.Decoder[[]byte], depth int) source.File {
	if o.place == nil {
		r := &cursorReader{ctx: o.ctx, dec: text}
		o.onClose(r.close)
		return source.NewPipe(r)
	}
	v := o.catalog.engine.New(onePart{o.origin, func(context.Context) (view.Source, error) {
		return part{
			key:      func() (index.Key, error) { return o.keyFor(fmt.Sprint("stream ", depth)) },
			decoder:  func() (format.Decoder[[]byte], error) { return text, nil },
			progress: o.Progress,
		}, nil
	}}, nil)
	f := viewFile{v, v.NewReader(), source.Unknown}
	o.onClose(f.reader.Close)
	return f
}

// withSize finds where a file of unknown size ends: by a scan, or for a pipe by a copy on disk.
func (o *opened) withSize(f source.File) (_ source.File, err error) {
	if nested, ok := f.(viewFile); ok {
		nested.size, err = nested.view.Size(o.ctx)
		return nested, taintAll(err)
	}
	if f, err = source.Spool(o.ctx, f); err == nil {
		o.onClose(func() { f.Close() })
	}
	return f, err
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
	return n, taintAll(err)
}

// A cursorReader reads a decoder's text once, in order.
type cursorReader struct {
	ctx  context.Context
	dec  format.Decoder[[]byte]
	cur  format.Cursor[[]byte]
	rest []byte
}

var _ io.Reader = (*cursorReader)(nil)

func (r *cursorReader) Read(p []byte) (n int, err error) {
	if r.cur == nil {
		if r.cur, err = r.dec.Open(r.ctx, format.Point{}); err != nil {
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
