package texttable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"hcfs/format"
	"hcfs/table"
)

// ErrNotTable says that nothing suggests that a text has columns.
var ErrNotTable = errors.New("it is not a table: its first line has no separator, as in a log or under a title; sep=, header= or schema= reads it as one")

// A Guide tells the Layouts of a file, or of a directory's parts. Its Layout method is safe for concurrent use.
type Guide struct {
	options     table.TextOptions
	schema      []table.Field
	inDirectory bool

	// What Learn has found. Each part is still looked at, and these settle only what it leaves open.
	like      *Layout
	firstRows [][]string // of a part that might have a header
}

// NewGuide checks the user's options. Its error wraps table.ErrQuery.
func NewGuide(options table.TextOptions, inDirectory bool) (*Guide, error) {
	g := &Guide{options: options, inDirectory: inDirectory}
	if options.Schema == "" {
		return g, nil
	}
	var err error
	g.schema, err = ParseSchema(options.Schema)
	if err != nil {
		return nil, fmt.Errorf("%w: schema: %w", table.ErrQuery, err)
	}
	return g, nil
}

// Key is equal for two Guides only if they give a part the same Layout.
func (g *Guide) Key() string {
	key := fmt.Sprintf("%#v %q", g.options, g.firstRows)
	if g.like != nil {
		key += g.like.Key()
	}
	return key
}

// Learn takes a directory's parts in order, until it reports that one has shown how the table is written.
// A part may be unable to: Spark gives an empty partition a file with only the header.
func (g *Guide) Learn(ctx context.Context, src Source) (done bool, err error) {
	l, err := g.Layout(ctx, src)
	if unclear, ok := errors.AsType[*unclearHeader](err); ok {
		g.firstRows = unclear.rows
	}
	if err != nil || l.isEmpty {
		return false, err
	}
	g.like = &l
	return true, nil
}

// Layout tells how src is written. That of JSON lines may still need its keys.
func (g *Guide) Layout(ctx context.Context, src Source) (l Layout, err error) {
	if src.Records == nil {
		l, err = g.textLayout(src.Head, src.IsShort)
	} else if columns, isRCFile := src.Records.Columns(); isRCFile {
		l, err = g.cellLayout(ctx, src, columns)
	} else {
		l, err = g.valueLayout(ctx, src)
	}
	return l, err
}

// start returns a Layout that has what the options state.
func (g *Guide) start(kind Kind) Layout {
	l := Layout{Kind: kind, Fields: g.schema, Separator: g.options.Separator}
	if g.options.HasNull {
		l.Null = &g.options.Null
	}
	return l
}

// empty is the Layout of a part with no rows.
func (g *Guide) empty(kind Kind) Layout {
	l := g.start(kind)
	l.isEmpty = true
	return l
}

func (g *Guide) isJSON(text []byte) bool {
	rest, isObject := bytes.CutPrefix(bytes.TrimSpace(text), []byte("{"))
	rest = bytes.TrimSpace(rest)
	line, _, _ := bytes.Cut(text, []byte("\n"))
	isObject = isObject && (len(rest) == 0 || rest[0] == '"' || rest[0] == '}')
	return isObject && g.options.Separator == 0 && bytes.IndexByte(line, ctrlA) < 0
}

// byPosition gives l the columns of rows that have so many fields and no names.
func (g *Guide) byPosition(l Layout, width int) (Layout, error) {
	if err := format.Columns.Check(format.NoOffset, int64(width)); err != nil {
		return l, err
	}
	l.width = width
	switch {
	case g.schema == nil:
		l.Fields = untypedFields(withDefaultNames(make([]string, width)))
	case width > len(g.schema):
		return l, refusef("its rows have %d fields, and schema= names only %d", width, len(g.schema))
	case width == 1 && len(g.schema) > 1 && g.options.Separator == 0 && g.like == nil:
		return l, refusef("schema= names %d columns, but no separator is in its first row; give sep=", len(g.schema))
	}
	return l, nil
}

// withDefaultNames names the columns that have no name as Hive and Spark do.
func withDefaultNames(names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		if name == "" {
			names[i] = "_c" + strconv.Itoa(i)
		}
	}
	return names
}

// firstBatch calls look with the first rows that batches has, if there are any.
func firstBatch(ctx context.Context, batches format.Decoder[*table.Batch], look func(*table.Batch)) error {
	return format.Each(ctx, batches, func(batch *table.Batch) error {
		if batch.Rows == 0 {
			return nil
		}
		look(batch)
		return io.EOF
	})
}

// valueLayout is that of a SequenceFile.
func (g *Guide) valueLayout(ctx context.Context, src Source) (Layout, error) {
	asked := !g.options.IsZero()
	switch {
	case !asked && (!g.inDirectory || g.like != nil && g.like.Kind == Pairs):
		return Layout{Kind: Pairs}, nil
	case g.options.Header == "yes":
		return Layout{}, refusef("a SequenceFile has no header")
	}
	pairs, err := src.Records.Table()
	if err != nil {
		return Layout{}, err
	}
	var first []byte
	var hasRows, hasKeys, isText bool
	err = firstBatch(ctx, pairs.Scan([]int{keyColumn, valueColumn}, nil), func(b *table.Batch) {
		keys, values := &b.Columns[keyColumn], &b.Columns[valueColumn]
		hasRows, isText = true, len(values.Offsets) > 0
		hasKeys = len(keys.Bytes)+len(keys.Ints)+len(keys.Floats) > 0
		if isText {
			first = bytes.Clone(cellAt(values, 0))
		}
	})
	switch {
	case err != nil || !hasRows:
		return g.empty(Delimited), err
	case !asked && (hasKeys || !isText) && g.like != nil:
		return Layout{}, refusef("it has keys, and an earlier part is Hive's text, which has none; schema= or sep= reads the values of both")
	case !asked && (hasKeys || !isText):
		return Layout{Kind: Pairs}, nil
	case g.isJSON(first):
		return g.start(JSONLines), nil
	}
	l := g.start(Delimited)
	return g.byPosition(l, 1+bytes.Count(first, []byte{l.separator()}))
}
