package acid

import (
	"slices"

	"hcfs/table"
)

// A filler makes the columns that no file has, from slices that it shares between them.
type filler struct {
	table.NullFiller
	counting []uint32
	branches map[int][]int64
}

func (f *filler) branch(t *table.Type, branch int, values table.Column, rows int) table.Column {
	for len(f.counting) < rows {
		f.counting = append(f.counting, uint32(len(f.counting)))
	}
	if f.branches == nil {
		f.branches = map[int][]int64{}
	}
	if len(f.branches[branch]) < rows {
		f.branches[branch] = slices.Repeat([]int64{int64(branch)}, rows)
	}
	c := table.Column{Ints: f.branches[branch][:rows], Codes: f.counting[:rows], Children: make([]table.Column, len(t.Fields))}
	c.Children[branch] = values
	return c
}
