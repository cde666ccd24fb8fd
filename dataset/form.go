package dataset

import (
	"context"
	"fmt"
	"path"
	"slices"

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
	if tabular, err = j.admitText(ctx, parts, tabular); err != nil {
		return err
	}
	if j.form == detect.Default && tabular {
		j.form = detect.CSV
	}
	switch {
	case !j.form.Tabular() && tabular:
		return detect.NoView("its parts are tables, with the forms csv, tsv and jsonl")
	case tabular:
		return nil
	case j.query.Columns != nil || j.query.Excel || j.query.Binary != table.AsBase64:
		return fmt.Errorf("%w: its parts are text, which has no columns", table.ErrQuery)
	}
	if column, found := j.query.TestedBesides(j.snapshot.Keys); found {
		return fmt.Errorf("%w: %q is not a partition key, and its parts are text", table.ErrQuery, column)
	}
	return table.NewHeader(j.snapshot.Keys).RefuseAmbiguous(j.query.Where)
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
	if len(j.query.Where) == 0 {
		return
	}
	schema := table.NewHeader(table.FieldNames(j.snapshot.Schema))
	j.parts = slices.DeleteFunc(slices.Clone(j.parts), func(p Part) bool {
		return !j.query.MayHold(p.Partition, func(name string) (*table.Type, table.Stats) {
			if !j.form.Tabular() {
				return &table.Type{Kind: table.Null}, table.Stats{} // text outside the partitions has NULL for each key
			}
			if column, path := schema.Locate(name); column >= 0 && path == nil {
				name = schema.Names()[column] // in the letter case that Stats has
			}
			if at := slices.IndexFunc(p.Stats, func(s ColumnStats) bool { return s.Name == name }); at >= 0 {
				return p.Stats[at].Type, p.Stats[at].Stats
			}
			return nil, table.Stats{}
		})
	})
}

// order puts the oldest part first if the query says so. Parts of one time keep their order.
func (j *Join) order() {
	if j.query.OldestFirst {
		j.parts = slices.SortedStableFunc(slices.Values(j.parts), func(a, b Part) int {
			return a.Files[0].Info.ModTime.Compare(b.Files[0].Info.ModTime)
		})
	}
}
