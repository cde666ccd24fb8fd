package container

import (
	"context"
	"errors"
	"io"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
)

// ReadFull fills p with bytes that the file must have.
func ReadFull(ctx context.Context, src source.File, p []byte, off int64) error {
	n, err := src.ReadAt(ctx, p, off)
	switch {
	case n == len(p):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return format.Corruptf(off+int64(n), "the file ends before its stated size")
	}
	return err
}

// ReadRange is ReadFull into a buffer with spare capacity, for the caller to release.
func ReadRange(ctx context.Context, src source.File, r source.Range, spare int) (*cache.Buffer, error) {
	b := cache.NewBuffer(int(r.Len) + spare)
	b.B = b.B[:r.Len]
	if err := ReadFull(ctx, src, b.B, r.Off); err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}
