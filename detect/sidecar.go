package detect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"syscall"

	"hcfs/codec/hadoop"
	"hcfs/codec/lzo"
	"hcfs/format"
	"hcfs/source"
)

// Hadoop keeps two kinds of file beside a source x: its checksums in .x.crc,
// and the offsets of an lzop file's blocks in x.index.

// openStored opens the outermost stream with the help of its sidecars.
func (f *File) openStored(ctx context.Context, as *fileFormat) (format.Stream, error) {
	open := as.stream
	if as == lzop && f.Place.Remote {
		if hint, _ := f.sidecar(ctx, path.Base(f.Path)+".index"); hint != nil { // without it, sizing is only slower
			open = small(func(ctx context.Context, src source.File) (format.Stream, error) {
				return lzo.OpenIndexed(ctx, src, hint)
			})
		}
	}
	stream, err := open(ctx, f.metered, f.opener.Cache)
	if err != nil || stream.Checksummed() {
		return stream, err
	}
	checked, err := f.verified(ctx)
	if err != nil || checked == f.metered {
		return stream, err
	}
	return open(ctx, checked, f.opener.Cache)
}

// Stored returns the file's own bytes, for one that is in no format that has a view.
func (f *File) Stored(ctx context.Context) (source.File, error) { return f.verified(ctx) }

// verified returns the stored bytes, checked against the .crc file if there is one.
func (f *File) verified(ctx context.Context) (source.File, error) {
	if f.opener.IgnoreCRC || f.NoCRC {
		return f.metered, nil
	}
	crc, err := f.sidecar(ctx, "."+path.Base(f.Path)+".crc")
	if crc == nil {
		return f.metered, err
	}
	return hadoop.Verify(ctx, f.metered, crc)
}

// sidecar opens a file beside the source, if there is one that this process may read.
func (f *File) sidecar(ctx context.Context, name string) (source.File, error) {
	file, _, err := source.OpenLatest(ctx, f.Place.FS, path.Join(path.Dir(f.Path), name))
	if err != nil {
		return nil, unlessAbsent(err)
	}
	f.onClose(func() { file.Close() })
	return file, nil
}

// unlessAbsent leaves the errors of a failing store, which must not switch a check off.
func unlessAbsent(err error) error {
	for _, absent := range []error{fs.ErrNotExist, fs.ErrPermission, source.ErrNotRegular, syscall.ENAMETOOLONG, syscall.ELOOP, syscall.ENOTDIR} {
		if errors.Is(err, absent) {
			return nil
		}
	}
	return err
}

// WriteHadoopIndex puts the .lzo.index that Hadoop's LzoIndexer would make beside an lzop file.
// It does nothing for any other source.
func (f *File) WriteHadoopIndex(ctx context.Context) error {
	if outer, err := f.outermost(ctx); outer != lzop {
		return err
	}
	var hint bytes.Buffer
	at := f.Path + ".index"
	err := lzo.WriteHadoopIndex(ctx, f.stored, &hint)
	if err == nil {
		err = f.Place.FS.Put(ctx, at, bytes.NewReader(hint.Bytes()), int64(hint.Len()))
	}
	if store, ok := f.Place.FS.(source.Sharer); ok && err == nil {
		err = store.Share(at, f.Info)
	}
	if err != nil {
		return fmt.Errorf("%v.index: %w", f, err)
	}
	return nil
}
