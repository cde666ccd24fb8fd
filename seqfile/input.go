package seqfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
	"hcfs/table"
)

const (
	escape     = "\xff\xff\xff\xff" // in place of a length, announces the sync
	markerSize = len(escape) + container.SyncSize

	pieceSize = 128 << 10 // stays in the processor's cache between our write and the caller's read
	maxPooled = 32 << 20
)

// An input is a cursor's place between the units of a file.
type input struct {
	file *File
	w    *source.Window
	sync syncBytes // of the joined file that w is in
	err  error     // met after the last piece, and due from now on
	*scratch
}

// scratch is the memory that one cursor hands on to the next.
type scratch struct {
	plain   [4][]byte // decompressed
	text    []byte
	pairs   []pair
	cells   []cellColumn
	columns [2]table.Column
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (f *File) open(ctx context.Context, from format.Point) (input, error) {
	if from.Pos != 0 && from.Pos < f.start || from.Pos > f.src.Size() || len(from.State) != 0 && len(from.State) != len(f.sync) {
		return input{}, format.Corruptf(format.NoOffset, "seek point %d is not one of this file's", from.Pos)
	}
	in := input{file: f, w: source.NewWindow(ctx, f.trail.Follow(f.src), max(from.Pos, f.start)), sync: f.sync, scratch: scratches.Get().(*scratch)}
	copy(in.sync[:], from.State)
	return in, nil
}

func (in *input) State() []byte {
	if in.sync == in.file.sync {
		return nil
	}
	return bytes.Clone(in.sync[:])
}

func (in *input) Close() {
	if in.scratch == nil {
		return
	}
	in.w.Close()
	size := cap(in.text) + cap(in.columns[0].Bytes) + cap(in.columns[1].Bytes)
	for _, b := range in.plain {
		size += cap(b)
	}
	if size <= maxPooled {
		clear(in.cells)
		scratches.Put(in.scratch)
	}
	in.scratch = nil
}

// boundary consumes a marker or a joined file's header, if one comes next.
// Neither can be taken for a length: one is negative, the other past the limit.
// At the end of the file it returns io.EOF.
func (in *input) boundary() (marker, joined bool, err error) {
	off := in.w.Offset()
	data, err := in.w.Peek(len(escape))
	switch {
	case len(data) == 0:
		return false, false, err
	case err != nil:
		return false, false, container.Cut(in.w, err, "a length")
	case bytes.HasPrefix(data, []byte(escape)):
		data, err = container.Take(in.w, markerSize, "a sync marker")
		if err == nil && !in.isMarker(data) {
			err = format.Corruptf(off, "a sync marker differs from the header's")
		}
		return true, false, err
	case hasMagic(data):
		h, err := readHeader(in.w)
		if err == nil && h.layout != in.file.layout {
			err = format.Unsupportedf(off, "a joined file has other classes, columns or compression than the first")
		}
		in.sync = h.sync
		return false, true, err
	}
	return false, false, nil
}

func (in *input) isMarker(b []byte) bool {
	return len(b) >= markerSize && string(b[:len(escape)]) == escape && syncBytes(b[len(escape):]) == in.sync
}

// nextUnit reports whether a block or row group starts here. If not, it has
// moved to another point, which may be a split.
func (in *input) nextUnit() (found bool, err error) {
	marker, joined, err := in.boundary()
	switch {
	case err != nil || joined:
		return false, err
	case in.file.unit == rowGroups:
		return !marker, nil
	case !marker:
		return false, format.Corruptf(in.w.Offset(), "a block lacks its sync marker")
	}
	return true, nil
}

// expand appends the plain form of stored, which lies at off.
func (in *input) expand(dst, stored []byte, off, limit int64) ([]byte, error) {
	if in.file.decompress == nil || len(stored) == 0 {
		return append(dst, stored...), nil
	}
	out, err := in.file.decompress(dst, stored, int(limit))
	if err != nil {
		return dst, format.At(off, err)
	}
	return out, nil
}

// count adds up a file's blocks or row groups, and their rows.
func (f *File) count(ctx context.Context) (units, rows int64, err error) {
	in, err := f.open(ctx, format.Point{})
	if err != nil {
		return 0, 0, err
	}
	defer in.Close()
	skip := in.skipBlock
	if f.unit == rowGroups {
		skip = in.skipRowGroup
	}
	for {
		found, err := in.nextUnit()
		if errors.Is(err, io.EOF) {
			return units, rows, nil
		}
		if found {
			var n int64
			n, err = skip()
			units, rows = units+1, rows+n
		}
		if err == nil && in.w.Offset() > f.src.Size() {
			err = format.Cutf(f.src.Size(), "the file ends inside a block")
		}
		if err != nil {
			return 0, 0, err
		}
	}
}
