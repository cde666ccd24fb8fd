package detect

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"

	"hcfs/format"
	"hcfs/index"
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
		return f.sampled(ctx, src.Text)
	})
}

// sampled reads enough of a text to hold a header and a row. A small text, or a pipe, is not read again.
func (f *File) sampled(ctx context.Context, text format.Decoder[[]byte]) (texttable.Source, error) {
	const most = 32 << 20
	for size := texttable.SampleSize; ; size *= 4 {
		p, err := primeTo(ctx, text, size)
		if err != nil {
			return texttable.Source{}, err
		}
		f.onClose(p.close)
		isShort := len(p.head) < size
		if isShort && p.failure() != nil {
			return texttable.Source{}, p.failure()
		}
		if !isShort && size < most && bytes.Count(p.head, []byte("\n")) < 2 && bytes.Count(p.head, []byte("\r")) < 2 {
			text = p
			continue
		}
		if !f.IsPipe() && f.Info.Size > largeSource {
			p.close()
		}
		return texttable.Source{Text: p, Head: p.head, IsShort: isShort}, nil
	}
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
	if src.IsShort || f.IsPipe() || f.Info.Young || f.opener.Notes == nil {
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
