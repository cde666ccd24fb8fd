package texttable

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"hcfs/format"
	"hcfs/seqfile"
	"hcfs/table"
)

// SampleSize is how much of a part's text its Layout is told from, unless its lines are very long.
const SampleSize = 128 << 10

// A Source is a part under any codec. It has either Text or Records.
type Source struct {
	Text    format.Decoder[[]byte]
	Head    []byte // the start of Text, which only a Guide needs
	IsShort bool   // Head is all of Text

	Records *seqfile.File
}

// Open shows src as a table. It reads nothing.
func Open(src Source, l Layout) (table.Table, error) {
	isRCFile := false
	if src.Records != nil {
		_, isRCFile = src.Records.Columns()
	}
	switch wantsRCFile := l.Kind == RCText || l.Kind == RCBinary; {
	case l.Kind == Pairs && src.Records != nil:
		return src.Records.Table()
	case wantsRCFile && !isRCFile:
		return nil, refusef("its table is stored as RCFile, and it is not one")
	case isRCFile && !wantsRCFile:
		return nil, refusef("it is an RCFile, and its table is not stored as one")
	}
	t, err := newTable(src, l)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func newTable(src Source, l Layout) (*textTable, error) {
	t := &textTable{src: src, layout: l, types: make([]*valueType, len(l.Fields))}
	for i, f := range l.Fields {
		var err error
		t.types[i], err = compile(f.Type, l.delimiters())
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	return t, nil
}

func refusef(cause string, args ...any) error {
	return format.Unsupportedf(format.NoOffset, cause, args...)
}

type textTable struct {
	src    Source
	layout Layout
	types  []*valueType // one for each field
}

func (t *textTable) Fields() []table.Field { return t.layout.Fields }

// Summary says nothing: none of these formats counts its rows.
func (t *textTable) Summary(context.Context) (table.Summary, error) { return table.Summary{}, nil }

func (t *textTable) Describe(context.Context) (format.Report, error) {
	names := [...]string{Delimited: "delimited text", CSV: "csv", JSONLines: "json lines", RCText: "rcfile", RCBinary: "rcfile"}
	return format.Report{Format: names[t.layout.Kind], Schema: table.DescribeFields(t.Fields(), table.Summary{})}, nil
}

// Scan skips no rows: there are no statistics.
func (t *textTable) Scan(fields []int, _ []table.Predicate) format.Decoder[*table.Batch] {
	if t.layout.Kind == RCText || t.layout.Kind == RCBinary {
		return numbered{t.scanCells(fields)}
	}
	return t.scan(func() (*builder, parser) { return t.newParser(fields) })
}

// scan gives each line, or each value of a SequenceFile, to a parser.
func (t *textTable) scan(newParser func() (*builder, parser)) format.Decoder[*table.Batch] {
	if t.src.Records != nil {
		return numbered{t.scanValues(newParser)}
	}
	return numbered{lineDecoder{t.src.Text, &t.layout, newParser, new(sync.Map)}}
}

// A parser appends one row to a batch.
type parser interface {
	// parse reads the row at the start of text, whose first line is text[:lineEnd].
	// It returns where the row's last line ends, or errShort if that is past the text.
	parse(text []byte, lineEnd int) (end int, err error)
}

var errShort = errors.New("a quote is never closed")

func (t *textTable) newParser(fields []int) (*builder, parser) {
	b := t.newBuilder(fields)
	if t.layout.Kind == JSONLines {
		return b, newJSONParser(b, fields)
	}
	return b, newFieldParser(b, fields, t.src.Records == nil)
}

// A misfit is a row that cannot be read.
type misfit struct {
	unit   string // "line" or "row"
	number int64  // counted from where the cursor was opened
	cause  error
}

func (m *misfit) Error() string { return fmt.Sprintf("%s %d: %v", m.unit, m.number, m.cause) }

// numbered reports a misfit with its number in the whole file. A cursor that was opened at a
// seek point does not know how many rows lie before it, so the file is read again from the start.
type numbered struct{ batches format.Decoder[*table.Batch] }

func (d numbered) Splits(ctx context.Context) iter.Seq[format.Point] { return d.batches.Splits(ctx) }

func (d numbered) Open(ctx context.Context, from format.Point) (format.Cursor[*table.Batch], error) {
	cur, err := d.batches.Open(ctx, from)
	if err != nil {
		return nil, err
	}
	return &numberedCursor{Cursor: cur, numbered: d, ctx: ctx, from: from.Pos}, nil
}

type numberedCursor struct {
	format.Cursor[*table.Batch]
	numbered
	ctx  context.Context
	from int64
}

func (c *numberedCursor) Next() (*table.Batch, error) {
	batch, err := c.Cursor.Next()
	bad, ok := errors.AsType[*misfit](err)
	switch {
	case !ok:
		return batch, err
	case c.from == 0:
		return nil, format.Corruptf(format.NoOffset, "%v", bad)
	}
	err = readThrough(c.ctx, c.numbered)
	if err == nil { // the cursor was opened at a false split
		err = format.Corruptf(format.NoOffset, "%v", bad.cause)
	}
	return nil, err
}

// readThrough decodes all of a part, and returns its first error.
func readThrough(ctx context.Context, batches format.Decoder[*table.Batch]) error {
	return format.Each(ctx, batches, func(*table.Batch) error { return nil })
}
