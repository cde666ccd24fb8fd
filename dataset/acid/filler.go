package acid

import (
	"slices"

	"hcfs/table"
)

// A filler makes the columns that no file has, from slices that it shares between them.
type filler struct {
	zeros    table.Column
	counting []uint32
	branches map[int][]int64
}

func (f *filler) nulls(t *table.Type, rows int) (c table.Column) {
	z := &f.zeros
	if len(z.Nulls) < rows {
		*z = table.Column{Nulls: slices.Repeat([]bool{true}, rows), Ints: make([]int64, rows),
			Floats: make([]float64, rows), Offsets: make([]uint32, rows+1)}
	}
	c.Nulls = z.Nulls[:rows]
	switch t.Kind {
	case table.Null, table.Struct, table.Union, table.Variant:
	case table.Float32, table.Float64:
		c.Floats = z.Floats[:rows]
	case table.String, table.Binary, table.UUID, table.Geometry, table.List, table.Map:
		c.Offsets = z.Offsets[:rows+1]
	default:
		c.Ints = z.Ints[:rows]
	}
	return c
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
