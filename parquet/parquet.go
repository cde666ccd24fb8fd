// Package parquet reads Apache Parquet files as tables.
//
//	"PAR1"
//	row group:  column chunk:  [dictionary page] data page, data page...
//	            column chunk...                  (one for each leaf of the schema)
//	row group...
//	[column indexes: each page's bounds] [offset indexes: each page's place]
//	footer (Thrift), u32 length of the footer, "PAR1"
//
//	page:  header (Thrift), repetition levels, definition levels, values
//
// A page holds slots. Each has a repetition level, which is 0 where a row
// starts, and a definition level, which says how far down the path to the leaf
// there is something. Only slots that are defined all the way have a value.
//
// The layers, from the bytes up: a pager fetches a chunk's pages, hybrid, delta
// and values decode them, a reader turns one leaf's pages into a column, and a
// cursor assembles its readers' columns into batches.
//
// A Point's Pos is a row number. Its State is empty between row groups. Inside
// one it names, for each leaf scanned, the page in which the row before starts,
// so resuming reads one page a leaf and never walks a chunk:
//
//	uvarints: offset in the chunk, stored size, rows of the group that start earlier
package parquet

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

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8

	// smallFile is the size up to which a file is read whole, once.
	smallFile = 128 << 10
)

// A file's cache keys have an offset as A, and as B one of these or a bookmark's number.
const (
	keyWhole = -iota
	keyPage
	keyOffsetIndex
	keyDictionary // less the leaf's index

	keyTile = 2 * maxBookmarks // plus the tile's length
)

// Match reports whether head is the start of a Parquet file. Thrift follows
// the magic, and cannot do without control characters.
func Match(head []byte) bool {
	if !bytes.HasPrefix(head, []byte(magic)) && !bytes.HasPrefix(head, []byte(encryptedMagic)) {
		return false
	}
	return slices.ContainsFunc(head, container.IsBinary)
}

type file struct {
	footer
	schema
	src     source.File
	cache   *cache.Cache
	owner   cache.Owner
	dataEnd int64 // where the footer starts
}

// Open reads src's footer.
func Open(ctx context.Context, src source.File, c *cache.Cache) (table.Table, error) {
	f := &file{src: src, cache: c, owner: cache.NewOwner()}
	raw, err := f.readFooter(ctx)
	if err != nil {
		return nil, err
	}
	elements, err := f.parseFooter(raw, f.dataEnd)
	if err != nil {
		return nil, err
	}
	if err := f.buildSchema(elements, f.dialect(elements[0].name)); err != nil {
		return nil, format.At(f.dataEnd, err)
	}
	f.applyHints()
	if err := f.checkGroups(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *file) Fields() []table.Field { return f.root.typ.Fields }

func (f *file) key(off, kind int64) cache.Key { return cache.Key{Owner: f.owner, A: off, B: kind} }

func (f *file) small() bool { return f.src.Size() <= smallFile }

func (f *file) isRemote() bool {
	_, ok := f.src.(source.Prefetcher)
	return ok
}

// whole returns all of a small file, for the caller to release.
func (f *file) whole(ctx context.Context) (*cache.Buffer, error) {
	return f.cache.Chunk(ctx, f.key(0, keyWhole), func() (*cache.Buffer, error) {
		return container.ReadRange(ctx, f.src, source.Range{Len: f.src.Size()}, 0)
	})
}

// checkGroups holds the row groups against the schema. Row counts have no
// checksum, but each chunk repeats them.
func (f *file) checkGroups() error {
	for i, g := range f.groups {
		if len(g.chunks) != len(f.leaves) || len(g.chunks) == 0 {
			return format.Corruptf(f.dataEnd, "row group %d has %d columns, the schema %d", i, len(g.chunks), len(f.leaves))
		}
		for j := range g.chunks {
			c, l := &g.chunks[j], &f.leaves[j]
			if c.physical != l.physical {
				return format.Corruptf(f.dataEnd, "column %q has another type in row group %d", l.name, i)
			}
			if c.slots < g.rows || c.slots > g.rows && l.rep == 0 {
				return format.Corruptf(f.dataEnd, "column %q has %d values for the %d rows of row group %d", l.name, c.slots, g.rows, i)
			}
		}
	}
	return nil
}
