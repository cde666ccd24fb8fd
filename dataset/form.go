package dataset

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"hcfs/detect"
	"hcfs/names"
	"hcfs/table"
)

// chooseForm goes by the first part.
func (j *Join) chooseForm(ctx context.Context) error {
	parts := j.snapshot.headerParts()
	if len(parts) == 0 && j.snapshot.Schema == nil {
		j.form = detect.Txt // there is no header either
		return nil
	}
	tabular, err := j.areTables(ctx, parts)
	if err != nil {
		return err
	}
	if j.form == detect.Default && tabular {
		j.form = detect.CSV
	}
	switch {
	case j.form.Tabular() && !tabular:
		return detect.NoView("its parts are text, with the forms txt and values")
	case !j.form.Tabular() && tabular:
		return detect.NoView("its parts are tables, with the forms csv, tsv and jsonl")
	case tabular:
		return nil
	case j.query.Columns != nil || j.query.Excel || j.query.Binary != table.AsBase64:
		return fmt.Errorf("%w: its parts are text, which has no columns", table.ErrQuery)
	}
	for _, c := range j.query.Where {
		if !containsFold(j.snapshot.Keys, c.Column) {
			return fmt.Errorf("%w: %q is not a partition key, and its parts are text", table.ErrQuery, c.Column)
		}
	}
	return nil
}

// areTables refuses the mixtures of tables and text that names show. The others are found when their part is opened.
func (j *Join) areTables(ctx context.Context, parts []Part) (bool, error) {
	if j.snapshot.Schema != nil {
		return true, nil
	}
	first := &parts[0]
	tabular, err := j.opener.isTable(ctx, first)
	if err != nil {
		return false, blame(first, err)
	}
	for i := range parts {
		p := &parts[i]
		promised := names.Promises(path.Base(p.URI))
		if promised == detect.Default || promised.Tabular() == tabular {
			continue
		}
		switch other, err := j.opener.isTable(ctx, p); {
		case err != nil || other == tabular:
		case other:
			return false, errMixed(p, first)
		default:
			return false, errMixed(first, p)
		}
	}
	return tabular, nil
}

// prune picks the parts that the query can match, without opening any.
func (j *Join) prune() {
	j.parts = j.snapshot.Parts
	if len(j.query.Where) > 0 {
		j.parts = slices.DeleteFunc(slices.Clone(j.parts), j.rulesOut)
	}
}

func (j *Join) rulesOut(p Part) bool {
	if !j.query.Admits(p.Partition) {
		return true
	}
	for _, c := range j.query.Where {
		// Text outside the partitions has NULL for each key, which never matches.
		if !j.form.Tabular() && !containsFold(table.ConstantNames(p.Partition), c.Column) {
			return true
		}
		for _, column := range p.Stats {
			if column.Name != c.Column {
				continue
			}
			// A value of the wrong type is left for the plan to refuse.
			predicate, err := table.NewPredicate(j.query.Binary.Retype([]table.Field{column.Field}), 0, c.Op, c.Value)
			if err == nil && !predicate.MayMatch(column.Stats) {
				return true
			}
		}
	}
	return false
}

func containsFold(keys []string, name string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, name) })
}
