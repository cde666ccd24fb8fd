// Package hive finds the parts of a table directory, and reads the live rows
// of a transactional one.
//
//	sales/
//	  _SUCCESS, _temporary/...                    litter
//	  region=north/000000_0                       a Part with one partition value
//	  region=south/                               one ACID Part:
//	    base_0000005/bucket_00000                   all rows up to write 5
//	    delta_0000004_0000004_0000/bucket_00000     obsolete: the base has it
//	    delta_0000006_0000006_0000/bucket_00000     rows that write 6 inserted
//	    delete_delta_0000006_0000006_0000/...       ids of rows that it deleted
//
// Only the metastore knows which transactions were aborted or are still open,
// so every write on disk counts as committed. A compaction counts unless its
// files show that it has not finished.
package hive

import (
	"context"
	"io"

	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

// A Layout is a table directory at one moment.
type Layout struct {
	Parts []Part   // those admitted, in byte order of their paths
	Keys  []string // the partition keys of Parts, or else of Sample, in order of first appearance

	// Sample is set if partitions were ruled out and no part is left. It is the
	// directory's first part, which gives the header and no rows.
	Sample *Part
}

// A Part is one file, or the live files of one transactional directory.
type Part struct {
	Path      string           // of the file or ACID directory, relative to the table's; "" for that itself
	Partition []table.Constant // outermost first; shared between parts
	Files     []File
	ACID      bool // Files are for OpenACID; otherwise there is just one
}

// A File is a regular file that is not empty.
type File struct {
	Path   string // absolute
	Info   source.Info
	HasCRC bool // the listing showed Hadoop's .crc file beside it

	// Flushed, if not 0, is where the last whole footer ends in a file that a
	// streaming writer has not closed. It is part of the file's version, like Info.
	Flushed int64

	write *write // the base or delta directory that holds it, if any
}

// Open opens the listed version, as far as it has been flushed.
func (f File) Open(ctx context.Context, fsys source.FS) (source.File, error) {
	if f.Flushed > f.Info.Size {
		return nil, format.Corruptf(f.Info.Size, "%s ends before the %d bytes that its writer flushed", f.Path, f.Flushed)
	}
	src, err := fsys.Open(ctx, f.Path, f.Info)
	if err != nil || f.Flushed == 0 {
		return src, err
	}
	return prefix{src, f.Flushed}, nil
}

// A prefix is the first bytes of a file.
type prefix struct {
	source.File
	size int64
}

func (p prefix) Size() int64 { return p.size }

func (p prefix) ReadAt(ctx context.Context, b []byte, off int64) (int, error) {
	inside := min(int64(len(b)), max(p.size-off, 0))
	n, err := p.File.ReadAt(ctx, b[:inside], off)
	if err == nil && n < len(b) {
		err = io.EOF
	}
	return n, err
}
