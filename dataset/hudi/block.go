package hudi

import (
	"context"
	"encoding/binary"
	"slices"

	"hcfs/avro"
	"hcfs/cache"
	"hcfs/dataset"
	"hcfs/dataset/lake"
	"hcfs/format"
	"hcfs/format/container"
	"hcfs/parquet"
	"hcfs/source"
	"hcfs/table"
)

// A log is a series of blocks. Numbers are big-endian.
//
//	#HUDI# | u64 size of the rest | u32 version | u32 kind | header | u64 size, content | footer | u64 size
//	header, footer: u32 count, then for each: u32 key | u32 size, text
const blockMagic = "#HUDI#"

// The kinds of block.
const (
	rollbackBlock = 0
	deleteBlock   = 1
	avroBlock     = 3
	parquetBlock  = 5
)

// The keys of a header.
const (
	instantKey   = 0
	targetKey    = 1 // the instant that is rolled back
	schemaKey    = 2
	compactedKey = 4
	partialKey   = 7
)

type block struct {
	file    int // in its slice's paths
	kind    int64
	header  map[int64]string
	content source.Range
	end     int64
}

// A fieldReader reads a log's fields in turn, and keeps its first error.
type fieldReader struct {
	read    func(p []byte, off int64) error
	off, to int64
	err     error
}

func (r *fieldReader) bytes(n int64) []byte {
	if r.err == nil && (n < 0 || n > min(r.to-r.off, lake.MetadataSize.Max)) {
		r.err = format.Corruptf(r.off, "a log block is cut short")
	}
	if r.err != nil {
		return nil
	}
	p := make([]byte, n)
	r.err = r.read(p, r.off)
	r.off += n
	return p
}

func (r *fieldReader) number(size int64) (n int64) {
	for _, b := range r.bytes(size) {
		n = n<<8 | int64(b)
	}
	return n
}

func readerOf(data []byte) *fieldReader {
	return &fieldReader{to: int64(len(data)), read: func(p []byte, off int64) error {
		copy(p, data[off:])
		return nil
	}}
}

// readBlock returns as much as it has read, even with an error.
func readBlock(ctx context.Context, src source.File, off int64) (block, error) {
	r := &fieldReader{off: off, to: src.Size(), read: func(p []byte, off int64) error { return container.ReadFull(ctx, src, p, off) }}
	b := block{header: map[int64]string{}}
	if magic := r.bytes(int64(len(blockMagic))); r.err == nil && string(magic) != blockMagic {
		return b, format.Corruptf(off, "no log block starts here")
	}
	size := r.number(8)
	b.end = r.off + size
	if version := r.number(4); r.err == nil && version != 1 {
		return b, format.Unsupportedf(off, "a Hudi log block of version %d", version)
	}
	b.kind = r.number(4)
	for n := r.number(4); n > 0 && r.err == nil; n-- {
		key := r.number(4)
		if text := r.bytes(r.number(4)); r.err == nil {
			b.header[key] = string(text)
		}
	}
	b.content.Len = r.number(8)
	b.content.Off = r.off
	if r.err == nil && (size < 0 || size > r.to || b.end > r.to || b.content.Len < 0 || b.content.Len > b.end-r.off) {
		return b, format.Corruptf(off, "a log block is cut short")
	}
	return b, r.err
}

// table returns the rows of a block in Avro or Parquet.
func (b *block) table(ctx context.Context, o *dataset.Opener, file *dataset.File) (table.Table, error) {
	content, err := lake.ReadBytes(ctx, o, file, b.content)
	if err != nil {
		return nil, err
	}
	if b.kind == parquetBlock {
		return parquet.Open(ctx, source.Bytes(content), o.Cache)
	}
	// u32 version | u32 count | for each record: u32 size, its bytes
	r := readerOf(content)
	r.number(4)
	count := r.number(4)
	var records [][]byte
	for int64(len(records)) < count && r.err == nil {
		records = append(records, r.bytes(r.number(4)))
	}
	if r.err != nil {
		return nil, r.err
	}
	return avroTable(ctx, o.Cache, b.header[schemaKey], records)
}

// avroTable frames records as an Avro file, so that its reader can decode them.
func avroTable(ctx context.Context, shared *cache.Cache, schema string, records [][]byte) (table.Table, error) {
	const recordsPerBlock = 1024
	sync := make([]byte, 16)
	file := binary.AppendVarint([]byte("Obj\x01"), 1)
	for _, text := range []string{"avro.schema", schema} {
		file = append(binary.AppendVarint(file, int64(len(text))), text...)
	}
	file = append(append(file, 0), sync...)
	for some := range slices.Chunk(records, recordsPerBlock) {
		data := slices.Concat(some...)
		file = binary.AppendVarint(binary.AppendVarint(file, int64(len(some))), int64(len(data)))
		file = append(append(file, data...), sync...)
	}
	return avro.Open(ctx, source.Bytes(file), shared)
}
