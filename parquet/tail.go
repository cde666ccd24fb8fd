package parquet

import (
	"bytes"
	"context"
	"encoding/binary"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
)

// A footer is looked for in a tail that grows with the file.
const (
	minTail, maxTail = 64 << 10, 1 << 20
	tailShare        = 512
)

func (f *file) readFooter(ctx context.Context) ([]byte, error) {
	size := f.src.Size()
	if size == source.Unknown {
		return nil, format.Unsupportedf(format.NoOffset, "Parquet needs a source of known size")
	}
	if size < int64(len(magic))+trailerSize {
		return nil, format.Corruptf(size, "the Parquet file is cut short")
	}
	var tail *cache.Buffer
	var err error
	if f.small() {
		tail, err = f.whole(ctx)
	} else {
		n := min(max(size/tailShare, minTail), maxTail)
		tail, err = container.ReadRange(ctx, f.src, source.Range{Off: size - n, Len: n}, 0)
	}
	if err != nil {
		return nil, err
	}
	defer tail.Release()

	body, trailer := tail.B[:len(tail.B)-trailerSize], tail.B[len(tail.B)-trailerSize:]
	switch string(trailer[4:]) {
	case magic:
	case encryptedMagic:
		return nil, format.Unsupportedf(size-4, "Parquet encryption (encrypted footer)")
	default:
		return nil, format.Corruptf(size-4, "no Parquet footer: the file is cut short or still being written")
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	f.dataEnd = size - trailerSize - length
	if f.dataEnd < int64(len(magic)) {
		return nil, format.Corruptf(size-trailerSize, "a Parquet footer of %d bytes does not fit the file", length)
	}
	if err := format.FooterSize.Check(size-trailerSize, length); err != nil {
		return nil, err
	}
	missing := int(length) - len(body)
	if missing <= 0 {
		return bytes.Clone(body[-missing:]), nil
	}
	raw := make([]byte, length)
	copy(raw[missing:], body)
	return raw, container.ReadFull(ctx, f.src, raw[:missing], f.dataEnd)
}
