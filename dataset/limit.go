package dataset

import (
	"context"
	"io"
	"iter"

	"hcfs/detect"
	"hcfs/format"
	"hcfs/index"
	"hcfs/table"
	"hcfs/view"
)

// Limited returns j cut after the query's limit, if it has one. retract is as for view.Engine.New.
func (j *Join) Limited(retract func()) view.Parts {
	if !j.form.Tabular() {
		return FirstLines(j.opener.Engine, j, j.snapshot.URI, j.query.Limit, retract)
	}
	if j.query.Limit == nil {
		return j
	}
	counter := table.RowCounter{Format: j.form.Format(), Left: min(*j.query.Limit, maxLimit)}
	if j.form != detect.JSONL && !j.query.NoHeader {
		counter.Left++
	}
	return firstRows(j.opener.Engine.New(j, retract), j.snapshot.URI, counter)
}

// maxLimit leaves room for a header, and for the bit that a stored counter adds.
const maxLimit = 1 << 60

// FirstLines returns any view cut after limit lines, or whole if that is nil.
func FirstLines(engine *view.Engine, parts view.Parts, name string, limit *int64, retract func()) view.Parts {
	if limit == nil {
		return parts
	}
	// Like TSV, text has one line a row and no quoting.
	return firstRows(engine.New(parts, retract), name, table.RowCounter{Format: table.TSV, Left: min(*limit, maxLimit)})
}

func firstRows(all *view.View, name string, counter table.RowCounter) view.Parts {
	return view.OnePart(name, 0, func(context.Context) (view.Source, error) {
		rows := all.NewDropBehindReader()
		limited := view.SourceOf(limitDecoder{rows, counter})
		limited.CloseFunc = rows.Close
		return limited, nil
	})
}

// A limitDecoder gives the first rows of another view. That one is scanned only
// as far as it is read, in parallel, so a limit stops early and costs no format any code.
type limitDecoder struct {
	rows    *view.Reader
	counter table.RowCounter
}

func (limitDecoder) Splits(context.Context) iter.Seq[format.Point] { return format.NoSplits }

func (d limitDecoder) Open(ctx context.Context, from format.Point) (format.Cursor[[]byte], error) {
	c := &limitCursor{limitDecoder: d, ctx: ctx, off: from.Pos}
	if from.Pos == 0 {
		return c, nil
	}
	_, err := c.counter.Resume(from.State)
	return c, err
}

type limitCursor struct {
	limitDecoder
	ctx  context.Context
	off  int64
	text view.Text
}

func (c *limitCursor) Pos() (int64, bool) { return c.off, c.off > 0 }
func (c *limitCursor) State() []byte      { return c.counter.AppendState(nil) }
func (c *limitCursor) Close()             { c.text.Release() }

func (c *limitCursor) Next() (_ []byte, err error) {
	c.text.Release()
	if c.counter.Left <= 0 {
		return nil, io.EOF
	}
	c.text, err = c.rows.ReadSome(c.ctx, c.off, index.PageSize)
	if c.text.Len == 0 {
		return nil, format.TaintAll(err)
	}
	piece := c.text.Slices[0]
	piece = piece[:c.counter.Take(piece)]
	c.off += int64(len(piece))
	return piece, nil
}
