package acid

import (
	"cmp"
	"context"
	"io"
	"iter"
	"math/bits"
	"slices"
	"sort"

	"hcfs/format"
	"hcfs/table"
)

// A scan goes through the groups in order, and merges the members of each.
//
// The high bits of a Pos are the group. The low bits are 0 at its start; then,
// in a group of one, the file's own Pos, and in any other the rows returned.
type scan struct {
	*Table
	fields []int
	where  []table.Predicate
	shift  int
}

// Scan implements table.Table.
func (a *Table) Scan(fields []int, where []table.Predicate) format.Decoder[*table.Batch] {
	return &scan{a, fields, where, 62 - bits.Len(uint(len(a.groups)))}
}

func (s *scan) pos(group int, low int64) (int64, bool) {
	return int64(group)<<s.shift | low, low>>s.shift == 0
}

func (s *scan) newStream(changes *changes, group, index int) *stream {
	m := &s.members[s.groups[group][index]]
	merging := len(s.groups[group]) > 1
	return &stream{
		member: m, index: index, scan: s, place: place{head: m.low},
		counts: m.raw && (merging || changes.touch(m)), unpruned: m.raw && merging,
	}
}

// Splits are the starts of groups, and a file's own where it is read alone.
func (s *scan) Splits(ctx context.Context) iter.Seq[format.Point] {
	const worthSplitting = 128 << 10 // stored bytes
	return func(yield func(format.Point) bool) {
		changes, err := s.changes(ctx)
		if err != nil {
			return
		}
		var passed int64
		for group, members := range s.groups {
			if passed >= worthSplitting {
				if pos, _ := s.pos(group, 0); !yield(format.Point{Pos: pos}) {
					return
				}
				passed = 0
			}
			for _, i := range members {
				passed += s.members[i].Info.Size
			}
			alone := s.newStream(changes, group, 0)
			if len(members) == 1 && !alone.counts && alone.Info.Size >= worthSplitting && !s.splitFile(ctx, group, alone, yield) {
				return
			}
		}
	}
}

func (s *scan) splitFile(ctx context.Context, group int, alone *stream, yield func(format.Point) bool) bool {
	held, err := s.files.acquire(ctx, &alone.File)
	if err != nil {
		return false
	}
	defer held.Release()
	for alone.point = range alone.project(held.Value.Table).Splits(ctx) {
		if pos, ok := s.pos(group, alone.point.Pos); ok && !yield(format.Point{Pos: pos, State: appendPlace(nil, alone, false)}) {
			return false
		}
	}
	return true
}

func (s *scan) Open(ctx context.Context, from format.Point) (format.Cursor[*table.Batch], error) {
	changes, err := s.changes(ctx)
	if err != nil {
		return nil, err
	}
	c := &mergeCursor{ctx: ctx, scan: s, changes: changes, group: int(from.Pos >> s.shift), low: from.Pos & (1<<s.shift - 1)}
	if c.group < 0 || c.group > len(s.groups) || c.group == len(s.groups) && c.low != 0 {
		return nil, errBadPoint()
	}
	if c.low != 0 {
		if err := c.resume(from.State); err != nil {
			return nil, err
		}
	}
	return c, nil
}

type mergeCursor struct {
	ctx     context.Context
	scan    *scan
	changes *changes

	group   int
	low     int64     // of Pos
	started bool      // streams is of this group
	streams []*stream // those not at their end, by head
	opened  []*stream // least recently read first
	batch   table.Batch
	err     error
}

func compareStreams(a, b *stream) int { return cmp.Or(a.head.compare(b.head), a.index-b.index) }

func (c *mergeCursor) merging() bool { return len(c.scan.groups[c.group]) > 1 }

func (c *mergeCursor) Next() (*table.Batch, error) {
	if c.err == nil {
		c.batch = table.Batch{}
		c.err = c.step()
	}
	if c.err != nil {
		return nil, c.err
	}
	return &c.batch, nil
}

// step sets the batch to the next run of rows from one file. It leaves it empty
// at the end of a group, and for a batch of a lone file that has no live rows.
func (c *mergeCursor) step() error {
	if c.group == len(c.scan.groups) {
		return io.EOF
	}
	if !c.started {
		for index := range c.scan.groups[c.group] {
			c.streams = append(c.streams, c.scan.newStream(c.changes, c.group, index))
		}
		c.started = true
	}
	for len(c.streams) > 0 {
		s := c.streams[0]
		if len(s.live) > 0 {
			c.takeRun(s)
			return nil
		}
		more, err := c.load(s)
		switch {
		case err != nil:
			return err
		case !more:
			c.streams = c.streams[1:]
		case len(s.live) == 0 && !c.merging():
			c.low = s.point.Pos
			return nil
		default:
			c.sinkFirst()
		}
	}
	c.group, c.low, c.started = c.group+1, 0, false
	return nil
}

// takeRun takes the rows of the first stream that come before any other's.
func (c *mergeCursor) takeRun(s *stream) {
	n := len(s.live)
	if len(c.streams) > 1 {
		bound := c.streams[1].head
		n = max(1, sort.Search(n, func(i int) bool { return s.key(s.live[i]).compare(bound) >= 0 }))
	}
	c.batch = s.batch
	if n < s.batch.Rows {
		c.batch.Keep = s.live[:n]
	}
	s.consume(n)
	if c.merging() {
		c.low += int64(n)
	} else {
		c.low = s.point.Pos
	}
	c.sinkFirst()
}

func (c *mergeCursor) sinkFirst() {
	s, rest := c.streams[0], c.streams[1:]
	i, _ := slices.BinarySearchFunc(rest, s, compareStreams)
	copy(c.streams, rest[:i])
	c.streams[i] = s
}

// load reads s's next batch, opening its file if need be and closing it at its end.
func (c *mergeCursor) load(s *stream) (more bool, err error) {
	if err := c.ctx.Err(); err != nil {
		return false, err
	}
	if s.cursor != nil {
		c.opened = append(slices.DeleteFunc(c.opened, func(o *stream) bool { return o == s }), s)
	} else if err := c.open(s); err != nil {
		return false, err
	}
	more, err = s.load(c.changes)
	if !more {
		c.closeLast()
	}
	return more, err
}

func (c *mergeCursor) open(s *stream) error {
	if len(c.opened) >= ownFiles && !c.scan.files.borrow() {
		c.opened[0].park()
		c.opened = slices.Delete(c.opened, 0, 1)
	}
	c.opened = append(c.opened, s)
	err := s.open(c.ctx)
	if err != nil {
		c.closeLast()
	}
	return err
}

func (c *mergeCursor) closeLast() {
	if len(c.opened) > ownFiles {
		c.scan.files.giveBack()
	}
	if s := c.opened[len(c.opened)-1]; s.cursor != nil {
		s.close()
	}
	c.opened = c.opened[:len(c.opened)-1]
}

func (c *mergeCursor) Pos() (int64, bool) {
	pos, fits := c.scan.pos(c.group, c.low)
	if !c.started {
		return pos, c.err == nil
	}
	return pos, fits && c.err == nil && c.low != 0 && (c.merging() || c.streams[0].skip == 0)
}

func (c *mergeCursor) State() (state []byte) {
	for _, s := range c.streams {
		state = appendPlace(state, s, c.merging())
	}
	return state
}

func (c *mergeCursor) Close() {
	for len(c.opened) > 0 {
		c.closeLast()
	}
}
