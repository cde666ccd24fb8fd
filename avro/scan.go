package avro

import (
	"context"
	"iter"
	"slices"
	"sync"

	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
	"hcfs/table"
)

// A batch ends at whichever of these it reaches first.
const (
	batchRows   = 1024
	batchBytes  = 128 << 10
	batchValues = 32 << 10
)

// Buffers that have held more than this many bytes, or values, are not kept.
const maxPooled = 8 << 20

// A scan decodes some of a file's fields.
type scan struct {
	*file
	row    []edge // all the fields, each with its column in the batch or none
	wanted []edge // in the batch's order
}

func newScan(f *file, fields []int) *scan {
	s := &scan{file: f, row: slices.Clone(f.schema.root.edges), wanted: make([]edge, len(fields))}
	for i := range s.row {
		s.row[i].column = skipped
	}
	for column, field := range fields {
		s.row[field].column = column
		s.wanted[column] = s.row[field]
	}
	return s
}

func (s *scan) Splits(ctx context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		checked := false
		defer s.trail.Clear()
		for off := range container.BlockMarkers(ctx, s.trail.Lead(s.src), s.sync[:], s.start, container.Stride(s.decompress != nil)) {
			off += container.SyncSize
			if off == s.src.Size() || !checked && !s.hasSmallBlocks(ctx) {
				return
			}
			checked = true
			if !yield(format.Point{Pos: off}) {
				return
			}
		}
	}
}

// hasSmallBlocks reports whether every core can hold a block, going by the first.
// Only decompressing a block tells its size.
func (s *scan) hasSmallBlocks(ctx context.Context) bool {
	c := s.newCursor(ctx, s.start)
	defer c.Close()
	return c.readBlock(format.Limit{Max: container.CursorShare(s.cache)}) == nil
}

func (s *scan) newCursor(ctx context.Context, off int64) *cursor {
	return &cursor{scan: s, w: source.NewWindow(ctx, s.trail.Follow(s.src), off), scratch: scratches.Get().(*scratch)}
}

func (s *scan) Open(ctx context.Context, from format.Point) (format.Cursor[*table.Batch], error) {
	if from.Pos != 0 && from.Pos < s.start || from.Pos > s.src.Size() || len(from.State) > 0 {
		return nil, format.Corruptf(format.NoOffset, "seek point %d is not one of this file's", from.Pos)
	}
	c := s.newCursor(ctx, max(from.Pos, s.start))
	c.next.Known = from.Pos <= s.start
	c.columns = slices.Grow(c.columns[:0], len(s.wanted))[:len(s.wanted)]
	return c, nil
}

// scratch is the memory that one cursor hands on to the next.
type scratch struct {
	plain   []byte
	columns []table.Column
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

type cursor struct {
	*scan
	*scratch
	w     *source.Window
	block decoder
	left  int64 // rows still to come from the block
	next  table.Position
	peak  int
	batch table.Batch
	err   error
}

func (c *cursor) Next() (*table.Batch, error) {
	if c.err == nil && c.left == 0 {
		c.err = c.readBlock(format.BlockSize)
	}
	if c.err == nil {
		c.err = c.readBatch()
	}
	if c.err != nil {
		return nil, c.err
	}
	return &c.batch, nil
}

// readBlock fails if the block passes the limit, stored or plain.
func (c *cursor) readBlock(limit format.Limit) error {
	off := c.w.Offset()
	rows, size, err := readBlockHead(c.w)
	if err != nil {
		return err
	}
	if err := limit.Check(off, size); err != nil {
		return err
	}
	data, err := c.takeSynced(c.w, size)
	if err != nil {
		return err
	}
	if c.decompress != nil && size > 0 {
		if data, err = c.decompress(c.plain[:0], data, int(limit.Max)); err != nil {
			return format.At(off, err)
		}
		c.plain = data
	}
	c.block, c.left = decoder{data: data, srcOff: off, hybrid: c.hybrid}, rows
	c.peak = max(c.peak, len(data))
	return nil
}

func (c *cursor) readBatch() error {
	reset(c.wanted, c.columns)
	d, rows := &c.block, 0
	d.values = 0
	most, end := int(min(c.left, batchRows)), d.at+batchBytes
	for ; rows < most && d.at < end && d.values < batchValues && d.err == nil; rows++ {
		d.read(c.row, c.columns)
	}
	c.peak = max(c.peak, d.values)
	c.left -= int64(rows)
	if c.left == 0 && d.at < len(d.data) {
		d.corrupt("a block has %d bytes after its last row", int64(len(d.data)-d.at))
	}
	if d.err != nil {
		return d.err
	}
	finish(c.wanted, c.columns)
	c.batch = table.Batch{Rows: rows, Columns: c.columns, Position: c.next}
	c.next.Row += int64(rows)
	return nil
}

func (c *cursor) Pos() (int64, bool) { return c.w.Offset(), c.left == 0 && c.err == nil }
func (c *cursor) State() []byte      { return nil }

func (c *cursor) Close() {
	if c.scratch != nil && c.peak <= maxPooled {
		scratches.Put(c.scratch)
	}
	c.scratch = nil
	c.w.Close()
}
