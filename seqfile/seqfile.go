// Package seqfile reads Hadoop's SequenceFile and Hive's RCFile.
//
// Both are a header followed by units that decode on their own. Integers are
// big-endian, and a vint is Hadoop's variable-length integer.
//
//	header     magic, version, [classes], flags, [codec], metadata, sync
//	marker     -1 as an i32, then the header's sync
//	record     [marker] i32 length, i32 key length, key, value
//	block      marker, vint records, then each as a vint length and compressed
//	           bytes: key lengths, keys, value lengths, values
//	row group  [marker] i32 length, i32 key length, i32 stored key length, key, columns
//
// A SequenceFile holds either records, whose values may be compressed, or
// blocks. One reader cuts both into runs of keys and values, from which the
// text, the values and the table are all made. An RCFile holds row groups.
//
// A Point's Pos is the byte offset of a unit. Files that differ only in their
// sync and metadata may be joined end to end: past the first of them, a Point's
// State is the sync then in force. Otherwise it is empty.
package seqfile

import (
	"context"
	"iter"
	"strconv"

	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
	"hcfs/table"
)

// A File is an open SequenceFile or RCFile. It is safe for concurrent use.
type File struct {
	header
	src   source.File
	start int64 // of the first unit
	trail source.Trail
}

// Open reads the header of src.
func Open(ctx context.Context, src source.File) (*File, error) {
	w := source.NewWindow(ctx, src, 0)
	defer w.Close()
	h, err := readHeader(w)
	if err != nil {
		return nil, err
	}
	return &File{header: h, src: src, start: w.Offset()}, nil
}

// Text decodes to what `hadoop fs -text` prints: key, tab, value, newline. An
// RCFile gives a line a row, with tabs between its cells.
func (f *File) Text() format.Decoder[[]byte] { return f.lines(true) }

// Values decodes to a value a line, with Text and BytesWritable as they are
// stored. For an RCFile it is the same as Text.
func (f *File) Values() format.Decoder[[]byte] { return f.lines(false) }

func (f *File) lines(withKeys bool) format.Decoder[[]byte] {
	return decoder[[]byte]{f, func(in input) format.Cursor[[]byte] {
		if f.unit == rowGroups {
			return &rowCursor{groupCursor{input: in}}
		}
		return &textCursor{reader: newReader(in, withKeys, true)}
	}}
}

// Table shows a SequenceFile as the columns key and value.
func (f *File) Table() (table.Table, error) {
	if f.unit == rowGroups {
		return nil, format.Unsupportedf(format.NoOffset, "an RCFile stores no column names or types, so it has no keys and values")
	}
	return pairTable{f}, nil
}

// Describe reports the header. Where rows come in blocks or groups, it counts
// them by hopping from each to the next.
func (f *File) Describe(ctx context.Context) (format.Report, error) {
	r := format.Report{Format: "rcfile", Version: strconv.Itoa(f.version), Codec: f.codecName, Metadata: f.metadata}
	if f.unit != rowGroups {
		r.Format, r.KeyClass, r.ValueClass = "sequencefile", f.keyClass, f.valueClass
		switch {
		case f.unit == blocks:
			r.Compression = "block"
		case f.decompress != nil:
			r.Compression = "record"
		default:
			r.Compression = "none"
		}
	}
	if f.src.Size() == source.Unknown {
		return r, nil
	}
	r.StoredBytes = f.src.Size()
	if f.unit == records {
		return r, nil
	}
	units, rows, err := f.count(ctx)
	r.Rows = &rows
	if f.unit == blocks {
		r.Blocks = &units
	} else {
		r.RowGroups = &units
	}
	return r, err
}

// A decoder is one of a file's outputs. All have the same points.
type decoder[T any] struct {
	file   *File
	cursor func(input) format.Cursor[T]
}

func (d decoder[T]) Open(ctx context.Context, from format.Point) (format.Cursor[T], error) {
	in, err := d.file.open(ctx, from)
	if err != nil {
		return nil, err
	}
	return d.cursor(in), nil
}

func (d decoder[T]) Splits(ctx context.Context) iter.Seq[format.Point] {
	f, search := d.file, container.BlockMarkers
	if f.unit == records {
		search = container.GridMarkers
	}
	return func(yield func(format.Point) bool) {
		defer f.trail.Clear()
		for off := range search(ctx, f.trail.Lead(f.src), append([]byte(escape), f.sync[:]...), f.start, f.stride()) {
			if !yield(format.Point{Pos: off}) {
				return
			}
		}
	}
}

func (f *File) stride() int64 { return container.Stride(f.decompress != nil) }
