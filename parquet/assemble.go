package parquet

import (
	"slices"

	"hcfs/format"
	"hcfs/table"
)

// assemble decodes rows rows of n into col, and returns col's number of slots.
// n has leaves, and their readers are the first of readers.
func assemble(n *node, readers []reader, col *table.Column, rows int) (slots int, err error) {
	col.Reset()
	first := &readers[0]
	if len(n.children) == 0 {
		slots, err = first.read(col, rows)
		if n.typ.Kind == table.Null {
			allNull(col, slots)
		}
		return slots, err
	}
	inner, err := assembleChildren(n.children, readers, extend(&col.Children, len(n.children)), rows)
	if err != nil {
		return 0, err
	}
	// Every leaf below a group repeats its shape in its levels.
	if len(first.defs) == 0 {
		return inner, nil
	}
	slots = findNulls(col, n.levels, first.reps, first.defs)
	found := slots
	if n.typ.Kind == table.List || n.typ.Kind == table.Map {
		found = findOffsets(col, n.levels, first.reps, first.defs, slots)
	}
	if found != inner {
		return 0, errLevels(first)
	}
	return slots, nil
}

// assembleChildren returns the number of slots, on which all of nodes have to agree.
func assembleChildren(nodes []node, readers []reader, cols []table.Column, rows int) (int, error) {
	slots := -1
	for i := range nodes {
		if n := &nodes[i]; n.leaves() > 0 {
			found, err := assemble(n, readers, &cols[i], rows)
			if err != nil {
				return 0, err
			} else if slots >= 0 && found != slots {
				return 0, errLevels(&readers[0])
			}
			slots, readers = found, readers[n.leaves():]
		}
	}
	for i := range nodes {
		if nodes[i].leaves() == 0 {
			allNull(&cols[i], slots)
		}
	}
	return slots, nil
}

func errLevels(r *reader) error {
	return format.Corruptf(r.here.off, "the levels of column %q contradict the schema or another column", r.leaf.name)
}

func allNull(col *table.Column, slots int) {
	col.Reset()
	fill(extend(&col.Nulls, slots), true)
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// findNulls sets the Nulls of a node that has the levels l, and counts its slots.
// reps is empty outside any list.
func findNulls(col *table.Column, l levels, reps, defs []uint8) (slots int) {
	nulls := extend(&col.Nulls, len(defs))
	if len(reps) == 0 {
		for i, def := range defs {
			nulls[i] = def < l.def
		}
		slots = len(defs)
	} else {
		for i, def := range defs {
			nulls[slots] = def < l.def
			slots += bit(reps[i] <= l.rep) & bit(def >= l.exists)
		}
	}
	col.Nulls = nulls[:slots]
	if !slices.Contains(col.Nulls, true) {
		col.Nulls = nulls[:0]
	}
	return slots
}

// findOffsets sets the Offsets of a list or map that has the levels l, and counts its elements.
func findOffsets(col *table.Column, l levels, reps, defs []uint8, slots int) (elements int) {
	offsets, inner, slot := extend(&col.Offsets, slots+1), l.inList(), 0
	for i, def := range defs {
		offsets[slot] = uint32(elements)
		slot += bit(reps[i] <= l.rep) & bit(def >= l.exists)
		elements += bit(reps[i] <= inner.rep) & bit(def >= inner.exists)
	}
	offsets[slots] = uint32(elements)
	return elements
}

// spread moves a leaf's dense values to the slots that are not NULL.
func spread(col *table.Column, l *leaf, dense int) {
	if len(col.Nulls) == 0 {
		return
	}
	switch {
	case col.Dict != nil:
		spreadSlice(&col.Codes, dense, col.Nulls)
	case l.kind == table.Float32 || l.kind == table.Float64:
		spreadSlice(&col.Floats, dense, col.Nulls)
	case l.kind == table.Timestamp || l.kind == table.Instant:
		spreadSlice(&col.Ints, dense, col.Nulls)
		spreadSlice(&col.Nanos, dense, col.Nulls)
	case l.physical >= typeByteArray && !l.converts():
		extendOffsets(col, len(col.Nulls)-dense)
		for i := len(col.Nulls); i > dense; i-- {
			col.Offsets[i] = col.Offsets[dense]
			dense -= bit(!col.Nulls[i-1])
		}
	case l.kind != table.Null:
		spreadSlice(&col.Ints, dense, col.Nulls)
	}
}

func spreadSlice[T any](values *[]T, dense int, nulls []bool) {
	extend(values, len(nulls)-dense)
	table.Spread(*values, dense, nulls)
}
