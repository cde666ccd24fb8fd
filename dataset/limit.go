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
	if j.query.Limit == nil {
		return j
	}
	// Like TSV, joined text has one line a row and no quoting.
	counter := table.RowCounter{Format: table.TSV, Left: min(*j.query.Limit, 1<<60)}
	if j.form.Tabular() {
		counter.Format = j.form.Format()
		if j.form != detect.JSONL && !j.query.NoHeader {
			counter.Left++
		}
	}
	all := j.opener.Engine.New(j, retract)
	return view.OnePart(j.snapshot.URI, 0, func(context.Context) (view.Source, error) {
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
