package parquet

import (
	"cmp"

	"hcfs/format"
	"hcfs/table"
)

// largePage is the stored size from which a page is worth a core of its own.
const largePage = 64 << 10

// seekLargePages seeks, on several cores, the readers that are about to open
// large pages, or very many. That shortens a random read. It matters as much to a scan, whose
// cursors all reach a row group's first pages together: taking those one at a
// time, all cursors but one would wait.
func (c *cursor) seekLargePages(row int64) error {
	var due []*reader
	for i := range c.readers {
		r := &c.readers[i]
		size := r.here.size
		if size == 0 {
			size = r.chunk.end - r.chunk.start
		}
		if r.left == 0 && (size >= largePage || len(c.readers) >= table.Wide) {
			due = append(due, r)
		}
	}
	if len(due) < 2 {
		return nil
	}
	errs := make([]error, len(due))
	format.Parallel(len(due), len(c.scratches), func(worker, i int) {
		due[i].scratch = &c.scratches[worker]
		errs[i] = due[i].seek(row)
	})
	return cmp.Or(errs...)
}

// readFields decodes the next rows into c.columns.
func (c *cursor) readFields(rows int) error {
	n := len(resize(&c.columns, len(c.scan.fields)))
	if n < table.Wide {
		return c.readStrip(0, n, rows, &c.scratches[0])
	}
	return table.EachStrip(n, len(c.scratches), func(worker, first, end int) error {
		return c.readStrip(first, end, rows, &c.scratches[worker])
	})
}

func (c *cursor) readStrip(first, end, rows int, s *scratch) error {
	for i := first; i < end; i++ {
		n := &c.scan.root.children[c.scan.fields[i]]
		readers := c.readers[c.scan.firstLeaves[i]:][:n.leaves()]
		if len(readers) == 0 {
			allNull(&c.columns[i], rows)
			continue
		}
		for j := range readers {
			readers[j].scratch = s
		}
		slots, err := assemble(n, readers, &c.columns[i], rows)
		if err != nil {
			return err
		}
		if slots != rows {
			return errLevels(&readers[0])
		}
	}
	return nil
}
