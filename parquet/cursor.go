package parquet

import (
	"context"
	"encoding/binary"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"hcfs/format"
	"hcfs/table"
)

const (
	batchRows = 1024

	// batchBytes is shared among a batch's leaves. A leaf costs less for each value if it gets
	// goodLeafBytes, so for that a batch may grow to maxBatchBytes. None gets less than minLeafBytes.
	batchBytes, maxBatchBytes   = 1 << 20, 16 << 20
	goodLeafBytes, minLeafBytes = 4 << 10, 512
)

// cursors keeps readers, columns and scratch, for any file's next cursor.
var cursors = sync.Pool{New: func() any { return &cursor{scratches: make([]scratch, runtime.GOMAXPROCS(0))} }}

type cursor struct {
	ctx  context.Context
	scan *scan
	row  int64 // of the file
	err  error

	group    int
	entered  bool       // whether what follows is set for the group
	live     []rowRange // those not yet passed
	step     int64
	scanSize float64
	resume   []place // where the readers start, if not at their chunks' starts

	askedForDictionaries atomic.Bool

	readers []reader
	columns []table.Column
	batch   table.Batch

	scratches []scratch // one for each core
}

func (s *scan) Open(ctx context.Context, from format.Point) (format.Cursor[*table.Batch], error) {
	c := cursors.Get().(*cursor)
	c.ctx, c.scan, c.row, c.err = ctx, s, from.Pos, nil
	c.group, c.entered, c.resume = s.groupOf(from.Pos), false, c.resume[:0]
	resize(&c.readers, len(s.leaves))
	if from.Pos < 0 || from.Pos > s.rows || len(from.State) > 0 && !c.parseState(from.State) {
		c.Close()
		return nil, format.Corruptf(format.NoOffset, "the seek point at row %d does not fit the Parquet file", from.Pos)
	}
	return c, nil
}

func appendPlace(state []byte, ch *chunk, p place) []byte {
	state = binary.AppendUvarint(state, uint64(p.off-ch.start))
	state = binary.AppendUvarint(state, uint64(p.size))
	return binary.AppendUvarint(state, uint64(p.row))
}

func (c *cursor) parseState(state []byte) bool {
	if c.group == len(c.scan.groups) {
		return false
	}
	g, t := &c.scan.groups[c.group], thrift{b: state}
	for _, l := range c.scan.leaves {
		ch := &g.chunks[l.index]
		off, size, row := t.uvarint(), t.uvarint(), t.uvarint()
		if off >= uint64(ch.end-ch.start) || size > uint64(c.scan.dataEnd) || row >= uint64(c.row-g.first) {
			return false
		}
		c.resume = append(c.resume, place{ch.start + int64(off), int64(size), int64(row)})
	}
	return !t.bad && t.pos == len(state)
}

func (c *cursor) Pos() (int64, bool) { return c.row, c.err == nil }

func (c *cursor) State() (state []byte) {
	if c.group == len(c.scan.groups) {
		return nil
	}
	g := &c.scan.groups[c.group]
	if !c.entered {
		for i, p := range c.resume {
			state = appendPlace(state, &g.chunks[c.scan.leaves[i].index], p)
		}
	} else if c.row < g.first+g.rows {
		for i := range c.readers {
			state = appendPlace(state, c.readers[i].chunk, c.readers[i].lastRow)
		}
	}
	return state
}

func (c *cursor) Close() {
	if c.scan == nil {
		return
	}
	for i := range c.readers {
		c.readers[i].close()
	}
	c.ctx, c.scan, c.live = nil, nil, nil
	cursors.Put(c)
}

func (c *cursor) Next() (*table.Batch, error) {
	if c.err == nil {
		c.err = c.findRows()
	}
	if c.err == nil {
		c.err = c.readBatch()
	}
	if c.err != nil {
		return nil, c.err
	}
	return &c.batch, nil
}

// findRows moves to the next row that may match.
func (c *cursor) findRows() error {
	for ; c.group < len(c.scan.groups); c.group, c.entered, c.resume = c.group+1, false, c.resume[:0] {
		if err := c.ctx.Err(); err != nil {
			return err
		}
		g := &c.scan.groups[c.group]
		if !c.entered {
			if err := c.enter(g); err != nil {
				return err
			}
		}
		for ; len(c.live) > 0; c.live = c.live[1:] {
			if c.row < g.first+c.live[0].end {
				c.row = max(c.row, g.first+c.live[0].start)
				return nil
			}
		}
	}
	return io.EOF
}

func (c *cursor) enter(g *rowGroup) (err error) {
	c.live, err = c.scan.liveRows(c.ctx, g)
	if len(c.live) == 0 {
		return err
	}
	c.entered, c.step, c.scanSize = true, c.scan.step(g), c.scan.plainSize(g)
	c.askedForDictionaries.Store(len(c.resume) == 0) // they start the chunks
	for i, l := range c.scan.leaves {
		ch := &g.chunks[l.index]
		at := place{off: ch.start}
		if len(c.resume) > 0 {
			at = c.resume[i]
		}
		c.readers[i].start(c, l, ch, at)
	}
	return nil
}

func leafBudget(leaves int) int {
	return max(batchBytes/leaves, min(goodLeafBytes, maxBatchBytes/leaves), minLeafBytes)
}

func (c *cursor) readBatch() (err error) {
	g := &c.scan.groups[c.group]
	row := c.row - g.first
	rows := int(min(batchRows, c.live[0].end-row, c.step-row%c.step))
	c.prefetch(g)
	if err := c.seekLargePages(row); err != nil {
		return err
	}
	for i := range c.readers {
		r := &c.readers[i]
		r.scratch = &c.scratches[0]
		if err := r.seek(row); err != nil {
			return err
		}
		if rows, err = r.fit(rows, leafBudget(len(c.readers))); err != nil {
			return err
		}
	}
	if err := c.readFields(rows); err != nil {
		return err
	}
	c.batch = table.Batch{Rows: rows, Columns: c.columns, Position: table.Position{Row: c.row, Known: true}}
	c.row += int64(rows)
	if c.row == g.first+g.rows {
		for i := range c.readers {
			if c.readers[i].left > 0 {
				return c.readers[i].miscounted()
			}
		}
	}
	return nil
}
