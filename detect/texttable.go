package detect

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"iter"

	"hcfs/format"
	"hcfs/index"
	"hcfs/source"
	"hcfs/table"
	"hcfs/texttable"
)

// textSource returns the source as package texttable reads it.
func (f *File) textSource(ctx context.Context) (texttable.Source, error) {
	return f.text.Get(ctx, func() (src texttable.Source, err error) {
		defer format.Contain(&err)
		c, err := f.unwrap(ctx)
		switch {
		case err != nil:
			return src, err
		case c.inner.kind() == Table:
			return src, format.Unsupportedf(format.NoOffset, "it is %s, and its table is stored as text", c.inner.name)
		case c.inner.kind() == Records && f.IsPipe():
			// A layout is told from the first records, which a pipe would not give again.
			if c.file, err = f.withSize(ctx, c.file); err != nil {
				return src, err
			}
			fallthrough
		case c.inner.kind() == Records:
			src.Records, err = f.openRecords(ctx, c)
			return src, err
		case c.text != nil:
			src.Text = c.text
		default:
			src.Text = gridText{c.file}
		}
		p, err := primeTo(ctx, src.Text, texttable.SampleSize)
		if err != nil {
			return src, err
		}
		f.onClose(p.close)
		if len(p.head) < texttable.SampleSize && p.failure() != nil {
			return src, p.failure()
		}
		if !f.IsPipe() && f.Info.Size > largeSource {
			p.close()
		}
		src.Text, src.Head = p, p.head
		return src, nil
	})
}

// Learn shows the source to a guide. See texttable.Guide.Learn.
func (f *File) Learn(ctx context.Context, g *texttable.Guide) (done bool, err error) {
	src, err := f.textSource(ctx)
	if err != nil {
		return false, err
	}
	return g.Learn(ctx, src)
}

// TextTable opens text, a SequenceFile or an RCFile, under any codec, as a table whose layout is known.
// The label of its index has to include the layout's Key.
func (f *File) TextTable(ctx context.Context, l texttable.Layout) (table.Table, error) {
	src, err := f.textSource(ctx)
	if err != nil {
		return nil, err
	}
	return texttable.Open(src, l)
}

// layout tells how a source that stores no schema is written. It may lack the keys of JSON lines.
func (f *File) layout(ctx context.Context) (texttable.Layout, error) {
	return f.told.Get(ctx, func() (l texttable.Layout, err error) {
		defer format.Contain(&err)
		c, err := f.unwrap(ctx)
		if err != nil {
			return l, err
		}
		guide := f.Guide
		if guide == nil && c.inner.kind() == Records {
			records, err := f.openRecords(ctx, c)
			if err != nil {
				return l, err
			}
			if _, isRCFile := records.Columns(); !isRCFile {
				return texttable.Layout{Kind: texttable.Pairs}, nil
			}
		}
		if guide == nil {
			guide = new(texttable.Guide)
		}
		src, err := f.textSource(ctx)
		if err != nil {
			return l, err
		}
		if f.Guide == nil && !isText(src.Head[:min(len(src.Head), headSize)]) {
			return l, NoView("it is not a table, and does not look like text; sep= or schema= reads it as text")
		}
		l, err = guide.Layout(ctx, src)
		if errors.Is(err, texttable.ErrNotTable) {
			err = NoView(err.Error())
		}
		return l, err
	})
}

// openText opens a source that stores no schema.
func (f *File) openText(ctx context.Context, c *content) (table.Table, error) {
	l, err := f.layout(ctx)
	if err != nil {
		return nil, err
	}
	if l.Kind == texttable.Pairs {
		records, err := f.openRecords(ctx, c)
		if err != nil {
			return nil, err
		}
		return records.Table()
	}
	src, err := f.textSource(ctx)
	if err != nil {
		return nil, err
	}
	if !l.NeedsKeys() {
		return texttable.Open(src, l)
	}
	if f.IsPipe() && src.Text != nil { // it has to be read twice
		copied, err := f.withSize(ctx, f.nest(src.Text, 0))
		if err != nil {
			return nil, err
		}
		src.Text = gridText{copied}
	}
	names, err := f.jsonKeys(ctx, src, l)
	if err != nil {
		return nil, err
	}
	return texttable.Open(src, l.WithKeys(names))
}

// jsonKeys takes a pass over all lines, and so stores what it finds in all but a short text.
func (f *File) jsonKeys(ctx context.Context, src texttable.Source, l texttable.Layout) (names []string, err error) {
	isShort := src.Text != nil && len(src.Head) < texttable.SampleSize
	if isShort || f.IsPipe() || f.Info.Young || f.opener.Notes == nil {
		return texttable.Keys(ctx, src, l)
	}
	key, err := f.Key(ctx, "json keys")
	if err != nil {
		return nil, err
	}
	if gob.NewDecoder(bytes.NewReader(f.opener.Notes.Note(ctx, key))).Decode(&names) == nil {
		return names, nil
	}
	names, err = texttable.Keys(ctx, src, l)
	var note bytes.Buffer
	if err == nil && gob.NewEncoder(&note).Encode(names) == nil {
		_ = f.opener.Notes.SaveNote(ctx, key, note.Bytes()) // without it, the pass is just made again
	}
	return names, err
}

// TableKey is Key for a view of the source's Table, whose rows may depend on its layout.
func (f *File) TableKey(ctx context.Context, label string) (index.Key, error) {
	label, err := f.withLayout(ctx, label)
	if err != nil {
		return index.Key{}, err
	}
	return f.Key(ctx, label)
}

func (f *File) withLayout(ctx context.Context, label string) (string, error) {
	isTable, err := f.IsTable(ctx)
	if isTable || err != nil {
		return label, err
	}
	l, err := f.layout(ctx)
	if l.Kind == texttable.Pairs {
		return label, err
	}
	return label + " as " + l.Key(), err
}

// gridText is a plain file in pieces that end at multiples of a fixed size, so that it has splits.
type gridText struct{ file source.File }

const (
	gridPiece = 128 << 10
	gridSplit = 4 * gridPiece
)

func (d gridText) Splits(context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		for at := int64(gridSplit); d.file.Size() != source.Unknown && at < d.file.Size(); at += gridSplit {
			if !yield(format.Point{Pos: at}) {
				return
			}
		}
	}
}

func (d gridText) Open(ctx context.Context, from format.Point) (format.Cursor[[]byte], error) {
	return gridCursor{source.NewWindow(ctx, d.file, from.Pos)}, nil
}

type gridCursor struct{ *source.Window }

func (c gridCursor) Pos() (int64, bool) { return c.Offset(), true }
func (c gridCursor) State() []byte      { return nil }

func (c gridCursor) Next() ([]byte, error) {
	size := int(gridPiece - c.Offset()%gridPiece)
	data, err := c.Peek(size)
	if len(data) == 0 || err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return c.Take(min(size, len(data)))
}
