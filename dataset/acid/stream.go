package acid

import (
	"context"
	"errors"
	"io"
	"slices"

	"hcfs/format"
	"hcfs/table"
)

// A place is where a stream resumes.
type place struct {
	point format.Point // in the member's file
	row   int64        // the point's row, if the stream counts rows
	skip  int64        // rows from there that have been dealt with
	head  key          // no row still to come is below it
}

// A stream reads the live rows of one member. It can be parked, which closes
// its file but keeps its batch.
type stream struct {
	*member
	place
	index int // in its group
	scan  *scan

	// counts is set for a raw file whose keys matter, to find deleted rows or to merge.
	counts bool
	// unpruned is set for a raw file that is merged with others. The Pos of its
	// group counts the rows returned, and in stored points that includes all of this file's.
	unpruned bool

	file    lease
	cursor  format.Cursor[*table.Batch]
	columns func(*table.Batch, int) table.Column // the scan's nth field, in a batch of the cursor

	batch     table.Batch // of the scan's fields
	keys      events
	live      []int32 // rows of the batch still to be returned
	liveSpace []int32
	before    int64 // rows between the point and the batch
	after     *format.Point
	filler    filler
}

// project returns the decoder of a member's rows, whose batches start with the
// fields of events unless the member is raw. A format that cannot unnest has to
// decode whole rows, and cannot prune by their statistics.
func (s *stream) project(t table.Table) format.Decoder[*table.Batch] {
	var fields []int
	first := 0 // where the row's fields are in t
	if !s.raw {
		fields = eventFields()
		unnester, ok := t.(table.Unnester)
		if !ok {
			s.columns = func(b *table.Batch, n int) table.Column {
				field := s.scan.fields[n]
				if children := b.Columns[rowField].Children; len(children) > 0 {
					return children[field]
				}
				return s.filler.Nulls(s.fields[field].Type, b.Rows)
			}
			if len(s.scan.fields) > 0 {
				fields = append(fields, rowField)
			}
			return t.Scan(fields, nil)
		}
		t, first = unnester.Unnest(rowField), rowField
	}
	slots := make([]int, len(s.scan.fields))
	for n, field := range s.scan.fields {
		slots[n] = len(fields)
		if field < len(s.fields) {
			fields = append(fields, first+field)
		}
	}
	s.columns = func(b *table.Batch, n int) table.Column { return b.Columns[slots[n]] }
	return t.Scan(fields, table.MapFields(s.scan.where, func(field int) int {
		if field >= len(s.fields) || s.scan.mixed[field] || s.unpruned {
			return -1
		}
		return first + field
	}))
}

func (s *stream) open(ctx context.Context) error {
	file, err := s.scan.files.acquire(ctx, &s.File)
	if err != nil {
		return err
	}
	cursor, err := s.project(file.Value.Table).Open(ctx, s.point)
	if err != nil {
		file.Release()
		return blame(&s.File, err)
	}
	s.file, s.cursor, s.before = file, cursor, 0
	return nil
}

func (s *stream) close() {
	s.cursor.Close()
	s.file.Release()
	s.cursor, s.file = nil, lease{}
}

// park copies what is left of the batch out of the cursor's buffers.
func (s *stream) park() {
	if len(s.live) > 0 {
		for n := range s.batch.Columns {
			s.batch.Columns[n] = s.batch.Columns[n].Clone()
		}
		for i := range s.keys {
			s.keys[i] = slices.Clone(s.keys[i])
		}
	}
	s.close()
}

func (s *stream) key(row int32) key {
	if s.raw {
		return key{s.low.write, s.low.bucket, s.low.row + s.row + s.before + int64(row)}
	}
	return s.keys.key(int(row))
}

// load reads the next batch of an open stream, which may have no live rows.
func (s *stream) load(changes *changes) (more bool, err error) {
	b, err := s.cursor.Next()
	if errors.Is(err, io.EOF) {
		return false, nil
	} else if err != nil {
		return false, blame(&s.File, err)
	}
	s.batch.Rows, s.after = b.Rows, nil
	if s.counts && b.Position.Known {
		s.row = b.Position.Row - s.before // pruned rows have keys too
	}
	if pos, ok := s.cursor.Pos(); ok {
		s.after = &format.Point{Pos: pos, State: s.cursor.State()}
	}
	if !s.raw && b.Rows > 0 {
		s.keys = readEvents(b)
	}
	s.findLive(changes, b.Keep)
	if len(s.live) > 0 {
		s.batch.Columns = s.batch.Columns[:0]
		for n := range s.scan.fields {
			s.batch.Columns = append(s.batch.Columns, s.column(b, n))
		}
	}
	s.consume(0)
	return true, nil
}

func (s *stream) findLive(changes *changes, keep []int32) {
	live, f := s.liveSpace[:0], finder{changes: changes}
	n := s.batch.Rows
	if keep != nil {
		n = len(keep)
	}
	for row := range int32(n) {
		if keep != nil {
			row = keep[row]
		}
		if s.before+int64(row) >= s.skip && s.isLive(&f, row) {
			live = append(live, row)
		}
	}
	s.live, s.liveSpace = live, live
}

func (s *stream) isLive(f *finder, row int32) bool {
	if s.raw {
		return !s.counts || f.find(s.key(row)) == nil
	}
	write := s.keys[currentWriteField][row]
	if s.ignores(write) {
		return false
	}
	last := f.find(s.keys.key(int(row)))
	switch s.keys[operationField][row] {
	case insertEvent:
		return last == nil
	case updateEvent:
		return last != nil && last.member == s.member && last.write == write && !last.deletes
	}
	return false
}

// consume moves the place past the first n live rows.
func (s *stream) consume(n int) {
	s.live = s.live[n:]
	if len(s.live) > 0 {
		s.skip, s.head = s.before+int64(s.live[0]), s.key(s.live[0])
		return
	}
	s.before += int64(s.batch.Rows)
	s.skip = max(s.skip, s.before)
	if s.after != nil {
		if s.counts {
			s.row += s.before
		}
		s.point, s.skip, s.before = *s.after, s.skip-s.before, 0
	}
}

// column returns the scan's nth field, in the table's type for it.
func (s *stream) column(b *table.Batch, n int) table.Column {
	field := s.scan.fields[n]
	t := s.scan.Table.fields[field].Type
	switch {
	case field >= len(s.fields): // added after the file was written
		return s.filler.Nulls(t, b.Rows)
	case s.scan.mixed[field]:
		return s.filler.branch(t, branchOf(t.Fields, s.fields[field].Type), s.columns(b, n), b.Rows)
	}
	return s.columns(b, n)
}
