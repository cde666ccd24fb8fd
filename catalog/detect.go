package catalog

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"path"
	"syscall"

	"hcfs/codec/hadoop"
	"hcfs/codec/lzo"
	"hcfs/format"
	"hcfs/source"
)

// A source larger than this starts again after detection. Its first piece costs
// little, and a cursor can use more cores only if it is told so before it starts.
const largeSource = 4 << 20

// content is what a source turns out to hold, under any wrapping.
type content struct {
	streams []format.Stream // outermost first
	inner   *fileFormat     // nil if what is left is just bytes
	file    source.File     // what is left, unless that is a stream's text
	text    format.Decoder[[]byte]
}

func (c *content) plain() bool   { return len(c.streams) == 0 && c.inner == nil }
func (c *content) tabular() bool { return c.inner != nil && c.inner.table != nil }
func (c *content) records() bool { return c.inner != nil && c.inner.records != nil }

// outermost reads the head of the stored bytes. It decodes nothing unless the
// format is a weak one. It returns nil for a file that passes through.
func (o *opened) outermost() (*fileFormat, error) {
	return o.outer.get(func() (*fileFormat, error) {
		if o.passes {
			return nil, nil
		}
		head := make([]byte, headSize)
		n, err := o.file.ReadAt(o.ctx, head, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		tail := &watchedFile{File: o.file}
		if f := byTail(o.ctx, head[:n], tail); f != nil || tail.err != nil {
			return f, tail.err
		}
		return o.identify(head[:n], o.name, o.asked, func() source.File { return o.file })
	})
}

// A watchedFile keeps a failed read from passing for "not this format".
type watchedFile struct {
	source.File
	err error
}

func (f *watchedFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := f.File.ReadAt(ctx, p, off)
	if err != nil && !errors.Is(err, io.EOF) {
		f.err = err
	}
	return n, err
}

// identify lets content decide wherever it can, and the name only after that.
func (o *opened) identify(head []byte, name string, asked bool, file func() source.File) (*fileFormat, error) {
	if f := byMagic(head); f != nil || len(head) == 0 {
		return f, nil
	}
	named := byName(name)
	if named != nil && named.stream == nil {
		return named, nil // its reader says best what is wrong
	}
	text := isText(head)
	var suspect *fileFormat
	for _, f := range formats {
		if !f.weak || named == nil && (!asked || text) || text && !f.claims(name) || !f.match(head) {
			continue
		}
		if err := o.try(f, file()); err == nil {
			return f, nil
		} else if !format.IsDamage(err) {
			return nil, err
		} else if suspect == nil && !text && f.claims(name) {
			suspect = f
		}
	}
	if suspect != nil || named == nil || text {
		return suspect, nil
	}
	return nil, format.Corruptf(0, "named like %s, but neither text nor in any format that hcfs knows", named.name)
}

// try decodes the start of a file.
func (o *opened) try(f *fileFormat, file source.File) error {
	stream, err := f.stream(o.ctx, file, o.catalog.cache)
	if err != nil {
		return err
	}
	p, err := prime(o.ctx, stream)
	if err != nil {
		return err
	}
	defer p.close()
	if len(p.head) == 0 && !f.claims(o.name) && !stream.Checksummed() {
		return format.Corruptf(0, "no text") // or a file of zeros would be an empty stream
	}
	return p.failure()
}

// unwrap peels off streams until it comes to text, records or a table.
func (o *opened) unwrap() (*content, error) {
	return o.content.get(func() (*content, error) {
		f, err := o.outermost()
		if err != nil {
			return nil, err
		}
		c := &content{file: o.file}
		if f == nil || f.stream == nil {
			c.file, err = o.verified()
		}
		for name := o.name; err == nil && f != nil && f.stream != nil; {
			if err := format.Wrapping.Check(format.NoOffset, int64(len(c.streams)+1)); err != nil {
				return nil, err
			}
			name = unwrappedName(name)
			f, err = o.peel(c, f, name)
		}
		c.inner = f
		return c, err
	})
}

// peel adds one stream to c, and returns the format of its text.
func (o *opened) peel(c *content, f *fileFormat, innerName string) (*fileFormat, error) {
	stream, err := o.openStream(f, c.file, len(c.streams) == 0)
	if err != nil {
		return nil, err
	}
	p, err := prime(o.ctx, stream)
	if err != nil {
		return nil, err
	}
	if o.onClose(p.close); o.place != nil && (o.info.Size > largeSource || p.merged) {
		p.close()
	}
	c.streams, c.text, c.file = append(c.streams, stream), p.decoder(), nil
	asFile := func() source.File {
		if c.file == nil {
			c.file = o.nest(c.text, len(c.streams))
		}
		return c.file
	}
	inner, err := o.identify(p.head, innerName, false, asFile)
	if inner != nil {
		asFile()
	}
	return inner, err
}

func (o *opened) openStream(f *fileFormat, file source.File, stored bool) (format.Stream, error) {
	open := f.stream
	if stored && f == lzop {
		if hint, _ := o.sidecar(path.Base(o.path) + ".index"); hint != nil { // only a hint
			open = small(func(ctx context.Context, f source.File) (format.Stream, error) { return lzo.OpenIndexed(ctx, f, hint) })
		}
	}
	stream, err := open(o.ctx, file, o.catalog.cache)
	if err != nil || !stored || stream.Checksummed() {
		return stream, err
	}
	checked, err := o.verified()
	if err != nil || checked == file {
		return stream, err
	}
	return open(o.ctx, checked, o.catalog.cache)
}

// verified returns the stored bytes, checked against Hadoop's .crc file if there is one.
func (o *opened) verified() (source.File, error) {
	if o.catalog.IgnoreCRC || o.noCRC {
		return o.file, nil
	}
	crc, err := o.sidecar("." + path.Base(o.path) + ".crc")
	if crc == nil {
		return o.file, err
	}
	return hadoop.Verify(o.ctx, o.file, crc)
}

// sidecar opens a file beside the source, if there is one that this user may read.
func (o *opened) sidecar(name string) (source.File, error) {
	if o.place == nil {
		return nil, nil
	}
	at := path.Join(path.Dir(o.path), name)
	info, err := o.place.FS.Stat(o.ctx, at)
	if err != nil || !info.Mode.IsRegular() {
		return nil, unlessAbsent(err)
	}
	f, err := o.place.FS.Open(o.ctx, at, info)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	o.onClose(func() { f.Close() })
	return f, nil
}

// unlessAbsent leaves the errors of a failing store, which must not switch a check off.
func unlessAbsent(err error) error {
	for _, absent := range []error{fs.ErrNotExist, fs.ErrPermission, source.ErrStale, syscall.ENAMETOOLONG, syscall.ELOOP, syscall.ENOTDIR} {
		if errors.Is(err, absent) {
			return nil
		}
	}
	return err
}

// taintAll makes a failed check of a wrapper retract all that was made of its text.
func taintAll(err error) error {
	if e, ok := errors.AsType[*format.Error](err); ok {
		all := *e
		if all.Taints > 0 {
			all.Taints = math.MaxInt64 / 2
		}
		return &all
	}
	return err
}
