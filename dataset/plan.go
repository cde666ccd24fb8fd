package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"hcfs/table"
)

func (j *Join) makePlan(ctx context.Context) (*table.Plan, error) {
	return j.plan.Get(ctx, func() (*table.Plan, error) {
		header, err := j.header(ctx)
		if err != nil {
			return nil, err
		}
		plan, err := table.NewPlan(header, j.query, j.form.Format())
		if err == nil {
			err = j.checkNested(ctx, plan)
		}
		if _, unknown := errors.AsType[*table.UnknownColumnError](err); !unknown || j.snapshot.Whole == nil {
			return plan, err
		}
		plan, wholeErr := j.planWithAnyColumn(ctx, header)
		if wholeErr == nil || errors.Is(wholeErr, table.ErrQuery) || ctx.Err() != nil {
			return plan, wholeErr
		}
		return nil, fmt.Errorf("%w; the other partitions could not be searched for it: %s", err, wholeErr.Error())
	})
}

// planWithAnyColumn adds to the header those columns that the query names and only ruled-out partitions have.
func (j *Join) planWithAnyColumn(ctx context.Context, header []string) (*table.Plan, error) {
	snapshot, err := j.snapshot.Whole(ctx)
	if err != nil {
		return nil, err
	}
	whole := &Join{opener: j.opener, notes: j.notes, snapshot: snapshot, form: j.form, query: j.query}
	names, err := whole.header(ctx)
	if err != nil {
		return nil, err
	}
	if j.opener.byPosition.Load() != nil {
		header = names // the parts' _col0 and so on now go by these
	}
	all := table.NewHeader(names)
	for {
		plan, err := table.NewPlan(header, j.query, j.form.Format())
		if err == nil {
			return plan, whole.checkNested(ctx, plan)
		}
		unknown, ok := errors.AsType[*table.UnknownColumnError](err)
		if !ok {
			return nil, err
		}
		column, _ := all.Locate(unknown.Name)
		if column < 0 {
			return nil, err
		}
		header = slices.Insert(header, len(header)-len(j.snapshot.Keys), names[column])
	}
}

// checkNested refuses a field of a struct that no part has. It opens
// parts only until all fields are found, and the first usually has them.
func (j *Join) checkNested(ctx context.Context, plan *table.Plan) error {
	lacking := plan.LacksNested(j.snapshot.Schema)
	var parts []Part
	if j.snapshot.Schema == nil {
		parts = j.snapshot.headerParts()
	}
	var mu sync.Mutex
	for first, size := 0, 1; first < len(parts) && len(lacking) > 0; first, size = first+size, footersAtOnce {
		var chosen []int
		for i := first; i < min(first+size, len(parts)); i++ {
			chosen = append(chosen, i)
		}
		err := j.eachTable(ctx, parts, chosen, func(_ int, t table.Table) error {
			here := plan.LacksNested(t.Fields())
			mu.Lock()
			defer mu.Unlock()
			lacking = slices.DeleteFunc(lacking, func(name string) bool { return !slices.Contains(here, name) })
			return nil
		})
		if err != nil {
			return err
		}
	}
	if len(lacking) > 0 {
		return &table.UnknownColumnError{Name: lacking[0]}
	}
	return nil
}
