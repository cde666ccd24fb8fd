package texttable

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"sync"

	"hcfs/format"
	"hcfs/table"
)

// The points of a text fall anywhere in its rows. As in Hadoop's input splits,
// a row belongs before a point if it starts before it or at it:
//
//	text   ...,a\n b,"c | c\nc",d\n e,...
//	                    ^ the text's point; rows resume two line ends later
//
// So a cursor reads past a point to finish the row, and only then offers the point.
// Its State is the number of line ends to skip, as a uvarint, and then the text's own
// State. That number is 1 unless a quoted field spans lines, and splits guess that it is.

const (
	batchRows  = 1024
	batchBytes = 256 << 10
	maxMarks   = 8
	maxPooled  = 8 << 20

	// A State with a window is slow to take, so stateShare times its size in text has to follow it.
	smallState, stateShare = 1 << 10, 32
)

// A lineDecoder reads the rows of a text.
type lineDecoder struct {
	text      format.Decoder[[]byte]
	layout    *Layout
	newParser func() (*builder, parser)
	splits    *sync.Map // the positions that Splits has yielded, where cursors have to stop
}

func pointAfter(lines int, in format.Point) format.Point {
	return format.Point{Pos: in.Pos, State: append(binary.AppendUvarint(nil, uint64(lines)), in.State...)}
}

// Splits leaves some out, because finishing a row costs a further block of the codec.
func (d lineDecoder) Splits(ctx context.Context) iter.Seq[format.Point] {
	const every = 3
	return func(yield func(format.Point) bool) {
		n := 0
		for split := range d.text.Splits(ctx) {
			n++
			if n%every != 0 {
				continue
			}
			d.splits.Store(split.Pos, nil)
			if !yield(pointAfter(1, split)) {
				return
			}
		}
	}
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (d lineDecoder) Open(ctx context.Context, from format.Point) (format.Cursor[*table.Batch], error) {
	c := &lineCursor{splits: d.splits, eol: d.layout.lineEnd(), footer: d.layout.FooterLines, skip: d.layout.HeaderLines, atStart: from.Pos == 0}
	if !c.atStart {
		lines, size := binary.Uvarint(from.State)
		if size <= 0 || lines == 0 || lines > uint64(format.RecordSize.Max) {
			return nil, format.Corruptf(format.NoOffset, "seek point %d is not one of this file's", from.Pos)
		}
		c.skip, from.State = int(lines), from.State[size:]
	}
	var err error
	c.text, err = d.text.Open(ctx, from)
	if err != nil {
		return nil, err
	}
	c.pooled = buffers.Get().(*[]byte)
	c.buf = (*c.pooled)[:0]
	c.rows, c.parser = d.newParser()
	c.rows.batch.Position.Known = c.atStart
	return c, nil
}

// A mark is a point of the text that has not been offered yet.
type mark struct {
	format.Point
	at int // in buf
}

type lineCursor struct {
	text   format.Cursor[[]byte]
	rows   *builder
	parser parser
	eol    byte
	footer int

	buf    []byte
	pooled *[]byte
	at     int   // where the next row starts
	lines  int   // buf[:lines] is whole lines
	ready  int   // buf[:ready] is those lines, less any that may be the footer
	passed int64 // line ends that have left buf

	atStart bool  // a BOM may come
	skip    int   // lines still to be skipped
	short   bool  // the row at at runs past ready
	ended   error // why the text has no more
	err     error // due at the next call

	splits   *sync.Map
	unmarked int // text that has to pass before the next mark that is no split
	marks    []mark
	point    format.Point // after the last batch; zero if there is none
}

func (c *lineCursor) Pos() (int64, bool) { return c.point.Pos, c.point.Pos > 0 }
func (c *lineCursor) State() []byte      { return c.point.State }

func (c *lineCursor) Close() {
	if c.text == nil {
		return
	}
	c.text.Close()
	c.rows.release()
	if cap(c.buf) <= maxPooled {
		*c.pooled = c.buf
		buffers.Put(c.pooled)
	}
	c.text = nil
}

func (c *lineCursor) Next() (*table.Batch, error) {
	c.point = format.Point{}
	if c.err == nil && !c.pastMark() {
		c.err = c.prepare()
	}
	if c.err != nil {
		return nil, c.err
	}
	start := c.at
	c.err = c.parseRows(c.ready)
	if c.err != nil {
		// The bad row has left some of its values in the columns.
		bad := c.at
		c.at = start
		_ = c.parseRows(bad) // these rows have been read once
	}
	if errors.Is(c.err, errShort) && c.ended == nil {
		c.err, c.short = nil, true
	} else if errors.Is(c.err, errShort) && !format.IsEnd(c.ended) {
		c.err = c.ended
	} else if c.err != nil {
		c.err = c.misfit(c.err)
	}
	if c.err == nil && c.pastMark() {
		m := c.marks[0]
		c.marks = append(c.marks[:0], c.marks[1:]...)
		c.point = pointAfter(c.countLines(c.buf[m.at:c.at]), m.Point)
	}
	return c.rows.finish(), nil
}

func (c *lineCursor) pastMark() bool             { return len(c.marks) > 0 && c.marks[0].at < c.at }
func (c *lineCursor) countLines(text []byte) int { return bytes.Count(text, []byte{c.eol}) }

func (c *lineCursor) misfit(cause error) error {
	return &misfit{"line", c.passed + int64(c.countLines(c.buf[:c.at])) + 1, cause}
}

// parseRows makes a batch of rows that start before end, and no later than the next mark.
func (c *lineCursor) parseRows(end int) error {
	c.rows.reset()
	end = min(end, c.at+batchBytes)
	if len(c.marks) > 0 {
		end = min(end, c.marks[0].at+1)
	}
	for c.at < end && c.rows.batch.Rows < batchRows {
		text := c.buf[c.at:c.ready]
		size, err := c.parser.parse(text, bytes.IndexByte(text, c.eol))
		if err != nil {
			return err
		}
		c.at += size + 1
	}
	return nil
}

// prepare reads until there may be a whole row.
func (c *lineCursor) prepare() error {
	// Doubling what is known of a long row keeps all the tries together in proportion to it.
	least := 1
	if c.short {
		least, c.short = 2*(c.ready-c.at), false
	}
	for c.ended == nil && c.ready-c.at < least {
		if int64(len(c.buf)-c.at) > format.RecordSize.Max {
			return c.misfit(errors.New("the row is longer than the limit of 256 MiB, or a quote is never closed"))
		}
		c.fill()
		c.skipLines()
	}
	if c.at >= c.ready {
		return c.ended
	}
	return nil
}

func (c *lineCursor) skipLines() {
	if c.atStart && c.ready > 0 {
		c.atStart = false
		if bytes.HasPrefix(c.buf, []byte(bom)) {
			c.at = len(bom)
		}
	}
	for ; c.skip > 0 && c.at < c.ready; c.skip-- {
		c.at += bytes.IndexByte(c.buf[c.at:], c.eol) + 1
	}
	for c.pastMark() {
		c.marks = c.marks[1:]
	}
}

// fill drops the rows that are done, and appends the next piece of text.
func (c *lineCursor) fill() {
	if done := c.at; done > 0 {
		c.passed += int64(c.countLines(c.buf[:done]))
		c.buf = append(c.buf[:0], c.buf[done:]...)
		c.at, c.lines, c.ready = 0, c.lines-done, c.ready-done
		for i := range c.marks {
			c.marks[i].at -= done
		}
	}
	piece, err := c.text.Next()
	switch {
	case format.IsEnd(err):
		c.ended = io.EOF
		if len(c.buf) > c.lines {
			piece = []byte{c.eol}
		}
	case err != nil:
		c.ended = format.TaintAll(err)
	default:
		c.mark(len(piece))
	}
	if last := bytes.LastIndexByte(piece, c.eol); last >= 0 {
		c.lines = len(c.buf) + last + 1
	}
	c.buf = append(c.buf, piece...)
	c.ready = c.lines
	for n := 0; n < c.footer && c.ready > 0; n++ {
		c.ready = bytes.LastIndexByte(c.buf[:c.ready-1], c.eol) + 1
	}
}

// mark notes the point after a piece that is about to be appended. Its State has to be
// taken now: the text will have moved on when the point is offered.
func (c *lineCursor) mark(pieceSize int) {
	c.unmarked -= pieceSize
	pos, ok := c.text.Pos()
	if !ok || pos <= 0 || len(c.marks) == maxMarks {
		return
	}
	if _, isSplit := c.splits.Load(pos); c.unmarked > 0 && !isSplit {
		return
	}
	state := c.text.State()
	c.marks = append(c.marks, mark{format.Point{Pos: pos, State: state}, len(c.buf) + pieceSize})
	if len(state) > smallState {
		c.unmarked = stateShare * len(state)
	}
}
