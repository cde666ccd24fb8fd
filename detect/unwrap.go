package detect

import (
	"context"
	"errors"
	"io"

	"hcfs/format"
	"hcfs/source"
)

// A source larger than this starts again after detection. Its first piece costs
// little, and a cursor can use more cores only if it is told so before it starts.
const largeSource = 4 << 20

// content is what a source turns out to hold, under any wrapping.
type content struct {
	streams []format.Stream        // outermost first
	formats []*fileFormat          // of the streams
	text    format.Decoder[[]byte] // of the innermost stream
	inner   *fileFormat            // nil if what is left is just bytes
	file    source.File            // what is left, unless that is only a stream's text
}

// outermost returns the format of the stored bytes, or nil if they are to be shown as they are.
func (f *File) outermost(ctx context.Context) (*fileFormat, error) {
	return f.outer.Get(ctx, func() (*fileFormat, error) { return f.identifyStored(ctx) })
}

// identifyStored decodes nothing unless the format is a weak one.
func (f *File) identifyStored(ctx context.Context) (_ *fileFormat, err error) {
	defer format.Contain(&err)
	if f.Policy == Never {
		return nil, nil
	}
	head := make([]byte, headSize)
	n, err := f.metered.ReadAt(ctx, head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	tail := &watchedFile{File: f.metered}
	if found := byTail(ctx, head[:n], tail); found != nil || tail.err != nil {
		return found, tail.err
	}
	return f.identify(ctx, head[:n], f.Name, f.Policy, func() source.File { return f.metered })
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
// It calls file only if it has to decode more than the head.
func (f *File) identify(ctx context.Context, head []byte, name string, policy Policy, file func() source.File) (*fileFormat, error) {
	if found := byMagic(head); found != nil || len(head) == 0 {
		return found, nil
	}
	named, text := byName(name), isText(head)
	if named != nil && f.Info.Writing && len(head) < longestMagic {
		return nil, format.Cutf(int64(len(head)), "the file ends inside its header")
	}
	if what := foreignFormat(head); named != nil && what != "" && !text {
		return nil, format.Unsupportedf(0, "named like %s, but it is %s", named.name, what)
	}
	if named != nil && named.kind() != Stream {
		return named, nil // its reader says best what is wrong
	}
	if named == nil && (policy != IfAble || text) {
		return nil, nil
	}
	var suspect *fileFormat // has the name, and is damaged
	for _, weak := range formats {
		if !weak.weak || !weak.match(head) || (text || weak.onlyNamed) && !weak.claims(name) {
			continue
		}
		err := f.try(ctx, weak, file())
		if !format.IsDamage(err) {
			return weak, err
		}
		if suspect == nil && !text && weak.claims(name) {
			suspect = weak
		}
	}
	if suspect != nil || named == nil || text {
		return suspect, nil
	}
	return nil, format.Unsupportedf(0, "named like %s, but neither text nor in any format that hcfs knows", named.name)
}

// try decodes the start of a file.
func (f *File) try(ctx context.Context, as *fileFormat, file source.File) error {
	stream, err := as.stream(ctx, file, f.opener.Cache)
	if err != nil {
		return err
	}
	p, err := prime(ctx, stream)
	if err != nil {
		return err
	}
	defer p.close()
	if len(p.head) == 0 && !as.claims(f.Name) && !stream.Checksummed() {
		return format.Corruptf(0, "no text") // or a file of zeros would be an empty stream
	}
	return p.failure()
}

// unwrap peels off streams until it comes to text, records or a table.
func (f *File) unwrap(ctx context.Context) (*content, error) {
	return f.content.Get(ctx, func() (c *content, err error) {
		defer format.Contain(&err)
		c = &content{file: f.metered}
		c.inner, err = f.outermost(ctx)
		if err == nil && c.inner.kind() != Stream {
			c.file, err = f.verified(ctx)
		}
		for name := Unwrapped(f.Name); err == nil && c.inner.kind() == Stream; name = Unwrapped(name) {
			err = f.peel(ctx, c, name)
		}
		return c, err
	})
}

// peel opens c.inner, which is a stream, and makes its text what is left.
func (f *File) peel(ctx context.Context, c *content, innerName string) error {
	if err := format.Wrapping.Check(format.NoOffset, int64(len(c.streams)+1)); err != nil {
		return err
	}
	var stream format.Stream
	var err error
	if len(c.streams) == 0 {
		stream, err = f.openStored(ctx, c.inner)
	} else {
		stream, err = c.inner.stream(ctx, c.file, f.opener.Cache)
	}
	if err != nil {
		return err
	}
	p, err := prime(ctx, stream)
	if err != nil {
		return err
	}
	f.onClose(p.close)
	if !f.IsPipe() && (f.Info.Size > largeSource || p.merged) {
		p.close()
	}
	c.formats = append(c.formats, c.inner)
	c.streams, c.text, c.file = append(c.streams, stream), p.decoder(), nil
	textAsFile := func() source.File {
		if c.file == nil {
			c.file = f.nest(c.text, len(c.streams))
		}
		return c.file
	}
	c.inner, err = f.identify(ctx, p.head, innerName, IfKnown, textAsFile)
	if c.inner != nil && c.inner.later && !c.inner.claims(innerName) {
		c.inner = nil // later.go says why
	}
	if c.inner != nil {
		textAsFile()
	}
	return err
}
