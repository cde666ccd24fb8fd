package texttable

import (
	"bytes"
	"context"
	"slices"
	"unicode/utf8"

	"hcfs/table"
)

// cellLayout is that of an RCFile. The file does not say if its cells are text or binary, so its first rows have to.
func (g *Guide) cellLayout(ctx context.Context, src Source, columns int) (Layout, error) {
	if g.options.Header == "yes" || g.options.Separator != 0 {
		return Layout{}, refusef("an RCFile has neither a header nor a separator")
	}
	l := g.start(RCText)
	if g.schema == nil {
		l.Fields = untypedFields(withDefaultNames(make([]string, columns)))
	} else if columns > len(g.schema) {
		return l, refusef("it has %d columns, and schema= names only %d", columns, len(g.schema))
	}
	var isText, isBinary, fitsText, fitsBinary bool
	l.isEmpty = true
	err := firstBatch(ctx, src.Records.Cells(upTo(columns)), func(b *table.Batch) {
		isText, isBinary = cellSigns(b)
		fitsText, fitsBinary = fits(b, l, RCText), fits(b, l, RCBinary)
		l.isEmpty = false
	})
	if err != nil || l.isEmpty {
		return l, err
	}
	if fitsText != fitsBinary {
		isText, isBinary = fitsText, fitsBinary
	}
	switch {
	case g.options.HasNull:
		isBinary = g.options.Null == "" && (g.schema != nil && !isText || isBinary)
	case isText:
		isBinary = false
	case isBinary:
	case g.like != nil && !g.like.unsure:
		isBinary = g.like.Kind == RCBinary
	case fitsBinary && slices.ContainsFunc(l.Fields[:columns], func(f table.Field) bool { return f.Type.Kind != table.String }):
		return l, refusef(`its first rows can be read as text or as binary cells: give null=\N for text, or null= for binary`)
	default:
		l.unsure = true // strings are the same in both, unless they are empty
	}
	if isBinary && g.schema == nil {
		return l, refusef(`an RCFile with binary cells (LazyBinaryColumnarSerDe) stores no types: give schema=, or null=\N if its cells are text`)
	}
	if isBinary {
		l.Kind = RCBinary
	}
	return l, nil
}

// cellSigns looks for cells that only one kind is likely to have.
func cellSigns(b *table.Batch) (isText, isBinary bool) {
	for i := range b.Columns {
		for row := range b.Rows {
			cell := cellAt(&b.Columns[i], row)
			isText = isText || string(cell) == hiveNull
			isBinary = isBinary || !utf8.Valid(cell) || bytes.ContainsAny(cell, "\x00\x01") || len(cell) == 1 && cell[0] < ' '
		}
	}
	return isText, isBinary
}

// fits reports whether stored can be read as cells of a kind.
func fits(stored *table.Batch, l Layout, kind Kind) bool {
	l.Kind = kind
	t, err := newTable(Source{}, l)
	if err != nil {
		return false
	}
	b := t.newBuilder(upTo(len(stored.Columns)))
	defer b.release()
	b.reset()
	for i := range stored.Columns {
		for row := range stored.Rows {
			if b.addCell(i, cellAt(&stored.Columns[i], row)) != nil {
				return false
			}
		}
	}
	return true
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
