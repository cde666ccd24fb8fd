package parquet

import (
	"hcfs/cache"
	"hcfs/format"
	"hcfs/table"
)

// A large page has at most maxBookmarks, at least bookmarkRows apart.
const (
	bookmarkRows = 4096
	maxBookmarks = 64
)

// A place is where a data page lies in its file and in its row group.
type place struct {
	off, size int64 // header included
	row       int64 // rows that start before it
}

// A reader decodes one leaf's column chunk.
type reader struct {
	pager
	position
	leaf    *leaf
	cursor  *cursor
	scratch *scratch // that of the goroutine which has the reader now

	page     *cache.Buffer
	here     place // of page
	next     int64 // where the page after it is looked for
	row      int64 // rows of the group that have started
	slotSize int   // about how many bytes a slot of page decodes to
	lastRow  place // the page in which the last row that was read starts

	dict    *dictionary
	ownDict dictionary

	// The levels of the last batch. Outside any list, defs is empty if all are the leaf's.
	reps, defs []uint8
	dense      int
}

// start puts r before a page of a chunk.
func (r *reader) start(c *cursor, l *leaf, ch *chunk, at place) {
	r.close()
	r.pager = pager{ctx: c.ctx, file: c.scan.file, chunk: ch, scanSize: c.scanSize}
	r.cursor, r.leaf = c, l
	r.here, r.next, r.row = at, at.off, at.row
}

func (r *reader) close() {
	r.dropPage()
	r.pager.close()
	r.dict, r.leaf, r.values.leaf = nil, nil, nil
}

func (r *reader) dropPage() {
	if r.page != nil {
		r.page.Release()
	}
	r.page, r.left = nil, 0
}

func (r *reader) malformed() error {
	return format.Corruptf(r.here.off, "malformed Parquet page in column %q", r.leaf.name)
}

func (r *reader) miscounted() error {
	return format.Corruptf(r.here.off, "column %q does not have the rows of its row group", r.leaf.name)
}

// nextPage opens the next page, if the chunk has one. It passes over pages
// whose headers show that they end before row.
func (r *reader) nextPage(row int64) (ok bool, err error) {
	r.dropPage()
	var h header
	for {
		if h, ok, err = r.nextData(r.next); !ok {
			return false, err
		}
		r.here, r.next = place{h.off, h.end() - h.off, r.row}, h.end()
		if r.leaf.rep > 0 || r.row+h.slots > row {
			break
		}
		r.row += h.slots
	}
	if r.page, err = r.pager.page(&h); err != nil {
		return false, err
	}
	if err := r.open(r.leaf, &h, r.page.B); err != nil {
		return false, err
	}
	r.slotSize = max(int(h.plain/h.slots), r.leaf.width, 8)
	if r.values.enc == encDictionary {
		if err := r.loadDictionary(); err != nil {
			return false, err
		}
		r.slotSize = max(r.slotSize, r.dict.entrySize)
	}
	if r.next >= r.chunk.end {
		r.dropWindow()
	}
	return true, nil
}

// seek moves forwards to the start of a row of the group.
func (r *reader) seek(row int64) error {
	for r.left == 0 || r.row < row {
		if r.left == 0 {
			if ok, err := r.nextPage(row); err != nil {
				return err
			} else if !ok {
				return r.miscounted()
			}
		}
		if r.row == 0 && row == 0 {
			break // read refuses a chunk that starts inside a row
		}
		if err := r.seekInPage(int(row - r.here.row)); err != nil {
			return err
		}
		r.row = r.here.row + int64(r.started)
	}
	return nil
}

// seekInPage goes by way of bookmarks that all cursors share, so that each part
// of a large page is skipped once, however many splits fall into it.
func (r *reader) seekInPage(row int) error {
	stride := max(bookmarkRows, (r.slots+maxBookmarks-1)/maxBookmarks)
	for i := r.started/stride + 1; i*stride <= row && r.left > 0; i++ {
		mark, err := cache.Load(r.ctx, r.file.cache, r.file.key(r.here.off, int64(i)), func() (*position, error) {
			mark := new(position)
			mark.set(&r.position)
			if !mark.skipTo(r.page.B, i*stride, r.scratch) {
				return nil, r.malformed()
			}
			return mark, nil
		})
		if err != nil {
			return err
		}
		if mark.values.leaf != r.leaf {
			return r.malformed() // two chunks claim the page
		}
		r.set(mark)
	}
	if !r.skipTo(r.page.B, row, r.scratch) {
		return r.malformed()
	}
	return nil
}

// fit returns how many of the next rows start in this page and decode to about
// budget bytes at most. That is at least one.
func (r *reader) fit(rows, budget int) (int, error) {
	limit := min(max(budget/r.slotSize, 1), maxSlots)
	if r.leaf.rep == 0 {
		limit = min(limit, rows)
	}
	if r.values.enc == encDeltaBytes {
		limit = r.values.fitPrefixes(r.page.B, limit, budget, r.scratch)
	}
	_, started, ok := r.span(r.page.B, rows, limit, r.scratch)
	if !ok {
		return 0, r.malformed()
	}
	return max(started, 1), nil
}

// read decodes rows that fit into the empty col, and returns its number of slots.
func (r *reader) read(col *table.Column, rows int) (int, error) {
	r.reps, r.defs, r.dense, r.lastRow = r.reps[:0], r.defs[:0], 0, r.here
	r.row += int64(rows)
	r.started += rows
	if r.leaf.rep == 0 {
		if err := r.take(col, rows); err != nil {
			return 0, err
		}
	} else if err := r.readRepeated(col, rows); err != nil {
		return 0, err
	}
	if col.Dict == nil {
		r.leaf.convert(col, r.dense)
	}
	if r.dense >= len(r.defs) {
		return r.dense, nil
	}
	slots := findNulls(col, r.leaf.levels, r.reps, r.defs)
	spread(col, r.leaf, r.dense)
	return slots, nil
}

// readRepeated takes slots until the row after the last starts. In old files that may be pages later.
func (r *reader) readRepeated(col *table.Column, rows int) error {
	for {
		if r.left == 0 {
			if ok, err := r.nextPage(r.row); err != nil {
				return err
			} else if !ok {
				break
			}
		}
		slots, started, ok := r.span(r.page.B, rows, maxSlots, r.scratch)
		if !ok {
			return r.malformed()
		} else if slots == 0 {
			break
		}
		rows -= started
		if err := r.take(col, slots); err != nil {
			return err
		}
		if r.reps[0] != 0 {
			return r.malformed()
		}
		if err := format.RecordSize.Check(r.here.off, int64(8*len(r.defs)+len(col.Bytes))); err != nil {
			return err
		}
	}
	return nil
}

// take appends n slots of the page: their levels to r's, their values to col.
func (r *reader) take(col *table.Column, n int) error {
	l, data, dense := r.leaf, r.page.B, n
	if l.rep > 0 && !r.rep.readLevels(data, extend(&r.reps, n), l.rep) {
		return r.malformed()
	}
	if l.rep > 0 || l.def > 0 && !r.def.skipRun(data, n, l.def) {
		defs := extend(&r.defs, n)
		if !r.def.readLevels(data, defs, l.def) {
			return r.malformed()
		}
		dense = countLevel(defs, l.def)
	}
	r.left -= n
	r.dense += dense
	switch {
	case dense == 0:
		return nil
	case r.values.enc == encDictionary:
		return r.takeCodes(col, dense)
	case col.Dict != nil: // the writer gave up its dictionary inside this batch
		if err := r.gather(col, col.Codes); err != nil {
			return err
		}
		col.Dict, col.Codes = nil, col.Codes[:0]
	}
	if !r.values.read(data, col, dense, r.scratch) {
		return r.malformed()
	}
	return nil
}
