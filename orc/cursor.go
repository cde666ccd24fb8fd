package orc

import (
	"context"
	"errors"
	"io"
	"sync"

	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

const (
	maxBatchRows = 1024
	batchBudget  = 1 << 20 // bytes of values in a batch of more than one row
	slotCost     = 8
)

var errOverBudget = errors.New("the batch is too large")

// A cursor decodes batches. Where they end depends only on the Point before
// them, so every cursor of a scan offers the same Points.
type cursor struct {
	reader
	scan   *scan
	remote bool // the source gains from prefetching
	err    error

	row       int64 // the next to return
	groupEnd  int64 // equal to row between groups
	batchRows int
	resume    []byte // the State to start from

	stripe    *stripe
	decodedTo int64      // the row that the decoders stand at
	columns   []*column  // in pre-order
	tops      []*column  // the scanned fields
	root      *column    // their struct, if it is one
	nested    *column    // the unnested struct, if there is one
	decoders  []*decoder // of all columns
	positions []position // one for each decoder

	indexAsked bool // the stripe's row index has been prefetched
	probe      decoder

	spent, budget, peak int64

	batch   table.Batch
	values  []table.Column
	scratch []int64
	flags   []bool
	spare   run
}

var cursors = sync.Pool{New: func() any { return new(cursor) }}

func (s *scan) Open(ctx context.Context, from format.Point) (format.Cursor[*table.Batch], error) {
	if from.Pos < 0 || from.Pos > s.rows {
		return nil, errBadPoint()
	}
	c := cursors.Get().(*cursor)
	c.reader, c.scan, c.err = reader{ctx: ctx, file: s.file}, s, nil
	c.row, c.groupEnd, c.resume = from.Pos, from.Pos, append(c.resume[:0], from.State...)
	_, c.remote = s.src.(source.Prefetcher)
	c.remote = c.remote && !s.small()
	c.columns, c.tops = c.columns[:0], c.tops[:0]
	if s.nodes[0].kind == typeStruct && len(s.wanted) > 0 {
		c.root = c.addColumn(0)
	}
	c.nested = nil
	if s.nest > 0 {
		c.nested = c.addColumn(s.nest)
	}
	for _, field := range s.wanted {
		c.tops = append(c.tops, c.addTree(s.columns[field]))
	}
	return &handle{c}, nil
}

// addColumn takes a column, with its buffers, from an earlier use of the cursor if it can.
func (c *cursor) addColumn(id int) *column {
	var col *column
	if n := len(c.columns); n < cap(c.columns) {
		col = c.columns[:n+1][n]
	}
	if col == nil {
		col = &column{cur: c}
	}
	col.node, col.id, col.inner = &c.nodes[id], id, col.inner[:0]
	c.columns = append(c.columns, col)
	return col
}

func (c *cursor) addTree(id int) *column {
	col := c.addColumn(id)
	for _, child := range col.node.children {
		col.inner = append(col.inner, c.addTree(child))
	}
	return col
}

// A handle keeps a second Close from pooling a cursor that another caller has by then.
type handle struct{ *cursor }

func (h *handle) Close() {
	c := h.cursor
	if c == nil {
		return
	}
	h.cursor = nil
	if c.tiny() && c.row == c.rows {
		// The next part of a table can have this buffer while it is still warm.
		c.cache.Drop(c.key(0, keyTail))
	}
	for _, col := range c.columns {
		col.close()
	}
	c.close()
	clear(c.values)
	c.reader, c.scan, c.stripe, c.root = reader{}, nil, nil, nil
	if c.peak <= 2*batchBudget {
		cursors.Put(c)
	}
}

func (c *cursor) Next() (*table.Batch, error) {
	if c.err == nil {
		c.err = c.next()
	}
	if c.err != nil {
		return nil, c.err
	}
	return &c.batch, nil
}

func (c *cursor) next() error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	c.batch = table.Batch{Columns: resize(&c.values, len(c.tops)), Position: table.Position{Row: c.row, Known: true}}
	if len(c.resume) > 0 {
		if err := c.restore(); err != nil {
			return err
		}
	}
	if c.row == c.groupEnd {
		row, err := c.scan.nextKept(&c.reader, c.row)
		switch {
		case err != nil:
			return err
		case row == c.rows && row == c.row:
			return io.EOF
		case row > c.row: // pause with no rows, for this may be a split
			c.row, c.groupEnd, c.batch.Position.Row = row, row, row
			clear(c.batch.Columns)
			return nil
		}
		if err := c.startGroup(); err != nil {
			return err
		}
	}
	n, err := c.decode(c.groupEnd)
	c.batch.Rows = n
	c.row += int64(n)
	return err
}

// fullBatch is the most rows in a batch, and fewer for a wide table.
func (c *cursor) fullBatch() int {
	return min(max(batchBudget/2/slotCost/(len(c.columns)+1), 1), maxBatchRows)
}

// decode reads a batch of rows before end. Their size is known only once their
// lengths are read, so a batch that proves too large is tried again with fewer.
func (c *cursor) decode(end int64) (int, error) {
	c.tell()
	for {
		n := int(min(int64(c.batchRows), end-c.decodedTo))
		c.spent, c.budget = 0, batchBudget
		if n == 1 {
			c.budget = format.RecordSize.Max
		}
		err := c.readColumns(n)
		switch {
		case err == nil:
			if c.spent < batchBudget/3 {
				c.batchRows = min(2*c.batchRows, c.fullBatch())
			}
			c.decodedTo += int64(n)
			return n, nil
		case !errors.Is(err, errOverBudget):
			return 0, err
		case n == 1:
			return 0, format.RecordSize.Check(c.stripe.streams.off, c.spent)
		}
		c.batchRows = int(max(int64(n)*batchBudget/2/c.spent, 1))
		if err := c.seek(); err != nil {
			return 0, err
		}
	}
}

func (c *cursor) readColumns(n int) (err error) {
	rows := allOf(n)
	if c.root != nil {
		if rows, err = c.root.readNulls(rows); err != nil {
			return err
		}
	}
	inner := rows
	if c.nested != nil {
		if inner, err = c.nested.readNulls(rows); err != nil {
			return err
		}
	}
	for i, col := range c.tops {
		outer := rows
		if col.id > c.nest {
			outer = inner
		}
		if err := col.read(outer, &c.batch.Columns[i]); err != nil {
			return err
		}
	}
	return nil
}

// spend charges the batch for memory, before it is allocated.
func (c *cursor) spend(bytes int64) error {
	c.spent += bytes
	if c.spent <= c.budget {
		c.peak = max(c.peak, c.spent)
		return nil
	}
	return errOverBudget
}
