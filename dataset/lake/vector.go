package lake

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hcfs/dataset"
	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
	"hcfs/table"
)

// A deletion vector is the positions of a file's deleted rows. Delta and Iceberg store it alike:
//
//	u32be length | u32le magic, a portable 64-bit roaring bitmap | u32be CRC-32 of the middle
const (
	vectorMagic = 1681511377
	VectorFrame = 8 // the length and the CRC
)

// ReadBytes returns a range of a file's stored bytes, which the file must have.
func ReadBytes(ctx context.Context, o *dataset.Opener, file *dataset.File, r source.Range) ([]byte, error) {
	if r.Off < 0 || r.Len < 0 || r.Len > file.Info.Size-r.Off {
		return nil, Damagef("%v has no %d bytes at %d", file, r.Len, r.Off)
	}
	if err := MetadataSize.Check(format.NoOffset, r.Len); err != nil {
		return nil, err
	}
	f, err := o.OpenFile(ctx, file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	stored, err := f.Stored(ctx)
	if err != nil {
		return nil, err
	}
	data := make([]byte, r.Len)
	return data, container.ReadFull(ctx, stored, data, r.Off)
}

// WithTable opens a file of deletes as a table, and gives that to use.
func WithTable(ctx context.Context, o *dataset.Opener, file *dataset.File, use func(table.Table) error) error {
	f, err := o.OpenFile(ctx, file)
	if err == nil {
		defer f.Close()
		var t table.Table
		if t, err = tableOf(ctx, f); err == nil {
			err = use(t)
		}
	}
	if err != nil {
		return fmt.Errorf("%v: %w", file, err)
	}
	return nil
}

// ReadVector reads the vector at off, whose middle has this size and which deletes this many rows.
func ReadVector(ctx context.Context, o *dataset.Opener, file *dataset.File, off, size, rows int64) (*roaring64.Bitmap, error) {
	framed, err := ReadBytes(ctx, o, file, source.Range{Off: off, Len: max(size, 0) + VectorFrame})
	if err != nil {
		return nil, err
	}
	middle, sum := framed[4:len(framed)-4], framed[len(framed)-4:]
	if int64(binary.BigEndian.Uint32(framed)) != size || crc32.ChecksumIEEE(middle) != binary.BigEndian.Uint32(sum) {
		return nil, Damagef("the deletion vector at byte %d of %v fails its checksum", off, file)
	}
	return ParseVector(middle, rows)
}

// ParseVector reads a vector's middle.
func ParseVector(data []byte, rows int64) (*roaring64.Bitmap, error) {
	const head = 4 + 8 // the magic, and the number of 32-bit bitmaps
	malformed := Damagef("a deletion vector is malformed, or does not have its %d rows", rows)
	if len(data) < head || binary.LittleEndian.Uint32(data) != vectorMagic {
		return nil, malformed
	}
	// The library allocates for the count before it has seen the bytes.
	if binary.LittleEndian.Uint64(data[4:]) > uint64(len(data)) {
		return nil, malformed
	}
	positions := roaring64.New()
	if _, err := positions.ReadFrom(bytes.NewReader(data[4:])); err != nil {
		return nil, malformed
	}
	if positions.GetCardinality() != uint64(rows) {
		return nil, malformed
	}
	return positions, nil
}
