package detect

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"hcfs/format"
	"hcfs/index"
	"hcfs/seqfile"
	"hcfs/share"
	"hcfs/source"
	"hcfs/table"
	"hcfs/view"
)

// A Form is one way to show a source.
type Form uint8

const (
	Default Form = iota // text for a stream or records, CSV for a table
	Txt
	Values
	CSV
	TSV
	JSONL
	Meta // the source's description
	Raw  // the stored bytes
)

var formNames = [...]string{Txt: "txt", Values: "values", CSV: "csv", TSV: "tsv", JSONL: "jsonl", Meta: "meta.json", Raw: "raw"}

// String is the Form's suffix in a long name, without the dot.
func (f Form) String() string { return formNames[f] }

// Tabular reports whether the Form has columns.
func (f Form) Tabular() bool { return f == CSV || f == TSV || f == JSONL }

// Format is how the Form writes a table.
func (f Form) Format() table.Format {
	switch f {
	case TSV:
		return table.TSV
	case JSONL:
		return table.JSONL
	}
	return table.CSV
}

// ErrNoView says that a source has no view of the form asked for, such as ORC as text.
var ErrNoView = errors.New("no such view")

// NoView returns an ErrNoView with its reason.
func NoView(why string) error { return fmt.Errorf("%w: %s", ErrNoView, why) }

// Offers refuses a form that the source does not have. A damaged source has
// them all, so that reading one says what is wrong.
func (f *File) Offers(ctx context.Context, form Form) error {
	outer, err := f.outermost(ctx)
	switch {
	case err != nil || f.Info.Size == 0:
		return format.UnlessDamage(err)
	case (form == Txt || form == Values) && outer.kind() == Table:
		return NoView("it is a table, with the forms csv, tsv and jsonl")
	case !form.Tabular():
		return nil
	}
	switch isTable, err := f.IsTable(ctx); {
	case isTable && f.Guide != nil:
		return table.ErrTextOptions
	case isTable || err != nil:
		return format.UnlessDamage(err)
	}
	_, err = f.layout(ctx)
	return format.UnlessDamage(err)
}

// IsTable reports whether the source holds a table under its wrapping.
func (f *File) IsTable(ctx context.Context) (bool, error) {
	c, err := f.unwrap(ctx)
	return err == nil && c.inner.kind() == Table, err
}

func (f *File) openRecords(ctx context.Context, c *content) (*seqfile.File, error) {
	return f.records.Get(ctx, func() (*seqfile.File, error) { return c.inner.records(ctx, c.file) })
}

// Table opens the source as rows. If it stores no schema, its layout is told from its start.
func (f *File) Table(ctx context.Context) (table.Table, error) {
	return f.table.Get(ctx, func() (_ table.Table, err error) {
		defer format.Contain(&err)
		c, err := f.unwrap(ctx)
		switch {
		case err != nil:
			return nil, err
		case c.inner.kind() == Table:
			return f.openTable(ctx, c)
		}
		return f.openText(ctx, c)
	})
}

func (f *File) openTable(ctx context.Context, c *content) (_ table.Table, err error) {
	if g, ok := f.stored.(source.Guesser); ok && c.inner.footer && len(c.streams) == 0 {
		g.GuessLess(f.Selective)
	}
	file := c.file
	if c.inner.footer && file.Size() == source.Unknown {
		file, err = f.withSize(ctx, file)
		if err != nil {
			return nil, err
		}
	}
	return c.inner.table(ctx, file, f.opener.Cache)
}

// Source returns the whole of f in one form, for the engine. Closing it calls release.
func (f *File) Source(ctx context.Context, form Form, release func()) view.Source {
	var decoder share.Once[format.Decoder[[]byte]]
	return view.SourceFuncs{
		KeyFunc: func() (index.Key, error) {
			label, err := f.label(ctx, form)
			if err != nil {
				return index.Key{}, err
			}
			later, err := f.laterLabel(ctx)
			if err != nil {
				return index.Key{}, err
			}
			key, err := f.appendableKey(ctx, label+later, f.ReadsFromStart)
			return key.UnlessRetyped(func() bool { return f.hasRetyped(ctx) }), err
		},
		DecoderFunc: func() (format.Decoder[[]byte], error) {
			return decoder.Get(ctx, func() (format.Decoder[[]byte], error) {
				dec, err := f.decoder(ctx, form)
				return f.Restrict(dec), err
			})
		},
		ProgressFunc: f.Progress,
		CloseFunc:    release,
		Writing:      f.Info.Writing,
	}
}

func (f *File) decoder(ctx context.Context, form Form) (format.Decoder[[]byte], error) {
	c, err := f.unwrap(ctx)
	switch {
	case err != nil:
		return nil, err
	case c.inner == nil && c.text != nil && !form.Tabular():
		return c.text, nil
	case c.inner == nil && !form.Tabular():
		return view.Verbatim{File: c.file}, nil
	case c.inner.kind() == Records && !form.Tabular():
		records, err := f.openRecords(ctx, c)
		if err != nil {
			return nil, err
		}
		if form == Values {
			return records.Values(), nil
		}
		return records.Text(), nil
	}
	t, err := f.Table(ctx)
	if err != nil {
		return nil, err
	}
	return table.Text(t, form.Format()), nil
}

// label tells a source's stored indexes apart. Forms that give the same bytes share one.
func (f *File) label(ctx context.Context, form Form) (string, error) {
	if form == Default || form == Txt {
		return "text", nil
	}
	c, err := f.unwrap(ctx)
	if err == nil && (form == CSV && c.inner.kind() == Table || form == Values && c.inner.kind() != Records) {
		return "text", nil
	}
	if err == nil && form.Tabular() {
		return f.withLayout(ctx, form.String())
	}
	return form.String(), err
}

// hasRetyped is table.HasRetyped for any source. If the source cannot be read, the scan that follows says why.
func (f *File) hasRetyped(ctx context.Context) bool {
	if isTable, err := f.IsTable(ctx); !isTable {
		return err != nil
	}
	t, err := f.Table(ctx)
	return err != nil || table.HasRetyped(t.Fields())
}

// Restrict hides the splits of a decoder of the source, if that is a pipe.
func (o Origin) Restrict(dec format.Decoder[[]byte]) format.Decoder[[]byte] {
	if o.IsPipe() {
		return inOrder{dec}
	}
	return dec
}

type inOrder struct{ format.Decoder[[]byte] }

func (inOrder) Splits(context.Context) iter.Seq[format.Point] { return format.NoSplits }
