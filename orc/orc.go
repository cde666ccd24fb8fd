// Package orc reads Apache ORC files, formats 0.11 and 0.12, as tables.
//
//	file    "ORC" stripe... stripe-statistics footer postscript length-byte
//	stripe  row-index-streams data-streams stripe-footer
//	stream  chunk...   (or bare bytes, if the file has no codec)
//	chunk   3-byte header, then up to a block of bytes, compressed or not
//
// Every type in the schema's tree is a column, and has up to three streams in
// each stripe: PRESENT for its NULLs and one or two for its values. The layers
// here follow that: a stream undoes chunks, a decoder undoes run lengths, a
// column makes values of its decoders, and a cursor walks the stripes.
//
// A Point's Pos is a row number. At the start of a stripe or a row group it has
// no State, since the file's row index says where each stream stands; these are
// the splits. Between any two other batches the State lists those positions
// itself, so a random read decodes no row before the ones that it wants, even
// in a file without an index. A cursor that finds the index wrong lists them at
// a row group too, so that the split there is not used.
package orc

import (
	"bytes"
	"context"
	"slices"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
	"hcfs/table"
)

const magic = "ORC"

// Match reports whether a file that starts with head is surely ORC. What
// follows the magic nearly always has a zero byte, which text never has. A file
// without a row index may lack one, and is then known only by MatchTail.
func Match(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) && bytes.IndexByte(head, 0) >= 0
}

// MatchTail reports whether src ends in an ORC postscript. It is worth asking
// of a file that starts with "ORC" but fails Match.
func MatchTail(ctx context.Context, src source.File) bool {
	size := src.Size()
	if size == source.Unknown || size <= int64(len(magic)) {
		return false
	}
	end := make([]byte, min(size, 256))
	if container.ReadFull(ctx, src, end, size-int64(len(end))) != nil {
		return false
	}
	ps, ok := parsePostscript(end)
	return ok && ps.hasMagic
}

// A file is an open ORC file. It does not change after Open.
type file struct {
	src   source.File
	cache *cache.Cache
	owner cache.Owner

	postscript
	codec    blockCodec
	footerAt int64
	footer   []byte // kept for its statistics and metadata, which few callers want

	nodes   []node // the schema, by column number
	fields  []table.Field
	columns []int // each field's column number
	nest    int   // the column of the struct that Unnest has opened up, or 0
	stripes []stripeInfo
	rows    int64
	stride  int64 // rows in a row group, or 0
	writer  uint64
	hybrid  bool // days before 1582-10-15 are labelled by the Julian calendar
}

// Open reads the tail of an ORC file.
func Open(ctx context.Context, src source.File, c *cache.Cache) (table.Table, error) {
	if src.Size() == source.Unknown {
		return nil, format.Unsupportedf(format.NoOffset, "ORC is read from its end, so it cannot come from a pipe")
	}
	f := &file{src: src, cache: c, owner: cache.NewOwner()}
	if err := f.readTail(ctx); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *file) Fields() []table.Field { return f.fields }

// Unnest implements table.Unnester, for the rows inside Hive's ACID events.
func (f *file) Unnest(field int) table.Table {
	flat := *f
	flat.nest = f.columns[field]
	flat.fields = slices.Concat(f.fields[:field], f.fields[field].Type.Fields)
	flat.columns = slices.Concat(f.columns[:field], f.nodes[flat.nest].children)
	return &flat
}
