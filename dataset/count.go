package dataset

import (
	"context"
	"errors"
	"math"
	"sync/atomic"

	"hcfs/table"
)

// Tabular reports whether j has rows and columns, and not lines.
func (j *Join) Tabular() bool { return j.form.Tabular() }

// Count returns how many rows a tabular j has, within its limit. It decodes no part whose
// partition settles the conditions and that states its rows, and of the others only the columns tested.
func (j *Join) Count(ctx context.Context) (int64, error) {
	plan, err := j.makePlan(ctx)
	if err != nil {
		return 0, err
	}
	rows, others, err := j.statedRows(ctx)
	if err != nil {
		return 0, err
	}
	limit := int64(math.MaxInt64)
	if j.query.Limit != nil {
		limit = *j.query.Limit
	}
	// Each row of the others is one byte of text, so the engine counts them on all cores.
	counting := &Join{opener: j.opener, snapshot: j.snapshot, form: j.form, query: j.query, parts: others}
	_, err = counting.plan.Get(ctx, func() (*table.Plan, error) { return plan.Counting(), nil })
	enough := errors.New("enough")
	if err == nil && rows < limit {
		err = j.opener.Engine.Stream(ctx, counting, func(slices [][]byte) error {
			for _, newlines := range slices {
				rows += int64(len(newlines))
			}
			if rows >= limit {
				return enough
			}
			return nil
		})
	}
	if errors.Is(err, enough) {
		err = nil
	}
	return min(rows, limit), err
}

// statedRows adds up the rows that metadata gives, and returns the parts that have to be read.
func (j *Join) statedRows(ctx context.Context) (rows int64, others []Part, err error) {
	var whole []int // the parts that have been admitted with all their rows
	for i, p := range j.parts {
		if _, filtered := j.query.TestedBesides(table.ConstantNames(p.Partition)); !filtered {
			whole = append(whole, i)
		}
	}
	var sum atomic.Int64
	stated := make([]bool, len(j.parts))
	err = j.eachTable(ctx, j.parts, whole, func(i int, t table.Table) error {
		summary, err := t.Summary(ctx)
		if err == nil && summary.Rows != nil {
			sum.Add(*summary.Rows)
			stated[i] = true
		}
		return err
	})
	for i, p := range j.parts {
		if !stated[i] {
			others = append(others, p)
		}
	}
	return sum.Load(), others, err
}
