// Package avro reads Avro object container files as tables.
//
// A long is a zigzag varint, and bytes are a long length and that many bytes.
//
//	header  "Obj" 01, a map of bytes with avro.schema and avro.codec, sync
//	block   long rows, long size, the compressed rows, sync
//
// Rows carry no tags or lengths: only the schema says where a value ends. So
// the schema is compiled into a graph of nodes, and one loop walks it for each
// row, appending straight to the batch's columns or skipping the fields that
// nobody asked for.
//
// A Point's Pos is the byte offset of a block, and it has no State.
package avro

import (
	"context"
	"errors"
	"io"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

type file struct {
	header
	schema *schema
	src    source.File
	cache  *cache.Cache
	start  int64 // of the first block
	trail  source.Trail
}

// Open reads the header of src. Files with the same schema share its compiled form through c.
func Open(ctx context.Context, src source.File, c *cache.Cache) (table.Table, error) {
	w := source.NewWindow(ctx, src, 0)
	defer w.Close()
	h, schemaText, err := readHeader(w)
	if err != nil {
		return nil, err
	}
	s, err := loadSchema(ctx, c, schemaText)
	if err != nil {
		return nil, err
	}
	return &file{header: h, schema: s, src: src, cache: c, start: w.Offset()}, nil
}

func (f *file) Fields() []table.Field { return f.schema.root.typ.Fields }

// Summary says nothing: only the blocks know their rows.
func (f *file) Summary(context.Context) (table.Summary, error) { return table.Summary{}, nil }

// Scan skips no rows: Avro has no statistics.
func (f *file) Scan(fields []int, _ []table.Predicate) format.Decoder[*table.Batch] {
	return newScan(f, fields)
}

// Describe counts blocks and rows by hopping from each block to the next.
func (f *file) Describe(ctx context.Context) (format.Report, error) {
	r := format.Report{Format: "avro", Version: "1", Codec: f.codecName, Metadata: map[string]string{}}
	for key, value := range f.metadata {
		r.Metadata[key] = table.MetadataText([]byte(value))
	}
	if version, ok := f.metadata[table.SparkVersionKey]; ok {
		r.Writer = "Spark " + version
	}
	r.Schema = table.DescribeFields(f.Fields(), table.Summary{})
	if f.src.Size() == source.Unknown {
		return r, nil
	}
	w := source.NewWindow(ctx, f.src, f.start)
	defer w.Close()
	r.StoredBytes, r.Rows, r.Blocks = f.src.Size(), new(int64), new(int64)
	for {
		rows, size, err := readBlockHead(w)
		if errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			return r, err
		}
		w.Skip(size)
		if _, err := f.takeSynced(w, 0); err != nil {
			return r, err
		}
		*r.Rows += rows
		*r.Blocks++
	}
}
