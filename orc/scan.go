package orc

import (
	"context"
	"iter"
	"slices"

	"hcfs/format"
	"hcfs/format/container"
	"hcfs/table"
)

const splitText = 1 << 20

// A scan is a choice of fields, and of the row groups that statistics do not rule out.
type scan struct {
	*file
	wanted   []int
	where    []table.Predicate
	ruledOut bool // by the statistics of the whole file
}

func (f *file) Scan(fields []int, where []table.Predicate) format.Decoder[*table.Batch] {
	s := &scan{file: f, wanted: slices.Clone(fields)}
	if f.trusted() {
		s.where = slices.Clone(where)
		s.ruledOut = !s.mayMatch(f.footer, footerStatistics, f.rows)
	}
	return s
}

// Splits yields the starts of row groups that are not pruned.
func (s *scan) Splits(ctx context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		r := reader{ctx: ctx, file: s.file}
		defer r.close()
		columns, strings := float64(max(len(s.wantedColumns()), 1)), s.stringColumns()
		text := 0.0
		for row := int64(0); ctx.Err() == nil; {
			first, err := s.nextKept(&r, row)
			if err != nil || first == s.rows {
				return
			}
			info := &s.stripes[s.stripeAt(first)]
			if text >= splitText && s.hasRoomToSplit(&r, strings, info, first) {
				text = 0
				if !yield(format.Point{Pos: first}) {
					return
				}
			}
			_, _, row = s.groupAt(info, first)
			// A guess: a value's text is three times its stored size, and never very short.
			stored := float64(info.streams.size()) / float64(info.endRow-info.firstRow) / float64(len(s.nodes))
			text += float64(row-first) * columns * max(3*stored, 8)
		}
	}
}

// wantedColumns returns the numbers of all columns in the wanted fields.
func (s *scan) wantedColumns() (columns []int) {
	for _, field := range s.wanted {
		end := len(s.nodes)
		if field+1 < len(s.columns) {
			end = s.columns[field+1]
		}
		for column := s.columns[field]; column < end; column++ {
			columns = append(columns, column)
		}
	}
	return columns
}

// A stringColumn is what the file's statistics say of a column's strings.
type stringColumn struct {
	id           int
	count, bytes float64
}

func (s *scan) stringColumns() (columns []stringColumn) {
	all := repeated(s.footer, footerStatistics)
	for _, id := range s.wantedColumns() {
		if id < len(all) && s.nodes[id].Kind == table.String {
			count, bytes := stringTotals(all[id])
			columns = append(columns, stringColumn{id, float64(max(count, 1)), float64(bytes)})
		}
	}
	return columns
}

// hasRoomToSplit reports whether the dictionaries fit in memory if another cursor
// starts at a row. Cursors in one stripe share them, but at a stripe's start each has its own.
func (s *scan) hasRoomToSplit(r *reader, strings []stringColumn, info *stripeInfo, row int64) bool {
	room := float64(s.cache.Budget() / 2)
	if row == info.firstRow {
		room = float64(container.CursorShare(s.cache))
	}
	var size float64
	for _, c := range strings {
		size += c.bytes * float64(info.endRow-info.firstRow) / float64(s.rows)
	}
	if size <= room {
		return true // even if no string repeats
	}
	stripe, err := r.stripe(info)
	if err != nil {
		return true // a cursor reports it
	}
	size = 0
	for _, c := range strings {
		if l := &stripe.layouts[c.id]; l.dictionary {
			size += float64(l.dictionarySize) * c.bytes / c.count
		}
	}
	return size <= room
}

// nextKept returns the first row, from the start of a group on, that is not
// pruned. After the last it returns the number of rows.
func (s *scan) nextKept(r *reader, row int64) (int64, error) {
	if s.ruledOut {
		return s.rows, nil
	}
	for len(s.where) > 0 && row < s.rows {
		i := s.stripeAt(row)
		info := &s.stripes[i]
		if kept, err := s.stripeMayMatch(r, i); err != nil {
			return 0, err
		} else if kept {
			row, err = s.nextKeptGroup(r, info, row)
			if err != nil || row < info.endRow {
				return row, err
			}
		}
		row = info.endRow
	}
	return row, nil
}

func (s *scan) stripeMayMatch(r *reader, i int) (bool, error) {
	if len(s.stripes) == 1 {
		return true, nil // the file's statistics were this stripe's
	}
	all, err := r.entries(span{s.footerAt - s.metadataLength, s.footerAt}, len(s.stripes))
	if all == nil {
		return true, err
	}
	return s.mayMatch(all[i], stripeStatistics, s.stripes[i].endRow-s.stripes[i].firstRow), nil
}

func (s *scan) nextKeptGroup(r *reader, info *stripeInfo, row int64) (int64, error) {
	if !info.hasIndex || s.stride == 0 {
		return row, nil
	}
	stripe, err := r.stripe(info)
	if err != nil {
		return 0, err
	}
	for row < info.endRow {
		group, first, end := s.groupAt(info, row)
		kept := table.MayMatch(s.where, func(field int) table.Stats {
			column := s.columns[field]
			entry, entryErr := r.indexEntry(stripe, column, group)
			if entryErr != nil {
				err = entryErr
				return table.Stats{}
			}
			m, _ := lookup(entry, indexStatistics, 0)
			return s.stats(column, m.bytes, end-first, s.clockError(column, stripe))
		})
		if kept || err != nil {
			break
		}
		row = end
	}
	return row, err
}

// mayMatch goes by a list of statistics, which has an entry for each column.
func (s *scan) mayMatch(list []byte, num fieldNumber, rows int64) bool {
	return !s.covers(list, num, rows) || table.MayMatch(s.where, func(field int) table.Stats {
		column := s.columns[field]
		m, _ := lookup(list, num, column)
		return s.stats(column, m.bytes, rows, s.clockError(column, nil))
	})
}
