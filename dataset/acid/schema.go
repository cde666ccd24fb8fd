package acid

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"hcfs/format"
	"hcfs/table"
)

// joinSchemas sets the table's fields. Hive lets a transactional table rename,
// retype and append columns but not move or drop them, so a column is known by its position.
func (a *Table) joinSchemas() {
	var shown []*member
	for i := range a.members {
		if m := &a.members[i]; !m.onlyDeletes() {
			shown = append(shown, m)
		}
	}
	if len(shown) == 0 && len(a.members) > 0 {
		shown = append(shown, &a.members[0])
	}
	for i, name := range latestNames(shown) {
		var branches []table.Field
		for _, m := range shown {
			if i < len(m.fields) && branchOf(branches, m.fields[i].Type) < 0 {
				branches = append(branches, m.fields[i])
			}
		}
		t, mixed := branches[0].Type, len(branches) > 1
		if mixed {
			t = &table.Type{Kind: table.Union, Fields: branches}
		}
		a.fields = append(a.fields, table.Field{Name: name, Type: t})
		a.mixed = append(a.mixed, mixed)
	}
}

// hasRenames reports whether some file has another name for a column than the table does.
func (a *Table) hasRenames() bool {
	return slices.ContainsFunc(a.members, func(m member) bool {
		shared := min(len(m.fields), len(a.fields))
		return !m.onlyDeletes() && !table.ArePositional(table.FieldNames(m.fields)) &&
			!slices.EqualFunc(m.fields[:shared], a.fields[:shared], func(x, y table.Field) bool { return strings.EqualFold(x.Name, y.Name) })
	})
}

// latestNames gives each column its name in the latest write that has a real one.
// Hive ignores letter case, so a change of case alone is no new name.
func latestNames(members []*member) (names []string) {
	members = slices.Clone(members)
	slices.SortStableFunc(members, func(a, b *member) int { return cmp.Compare(a.lastWrite(), b.lastWrite()) })
	for _, m := range members {
		madeUp := table.ArePositional(table.FieldNames(m.fields))
		for i, f := range m.fields {
			if i == len(names) {
				names = append(names, f.Name)
			} else if !madeUp && !strings.EqualFold(names[i], f.Name) {
				names[i] = f.Name
			}
		}
	}
	return names
}

// lastWrite is below every write id for a file from before the table was transactional.
func (m *member) lastWrite() int64 {
	if m.Write == nil {
		return math.MinInt64
	}
	return m.Write.last
}

func branchOf(branches []table.Field, t *table.Type) int {
	return slices.IndexFunc(branches, func(f table.Field) bool { return sameType(f.Type, t, 0) })
}

// sameType reports whether two types are held and written alike.
func sameType(a, b *table.Type, depth int64) bool {
	return a == b || a.Kind == b.Kind && a.Scale == b.Scale && depth < format.SchemaDepth.Max &&
		slices.EqualFunc(a.Fields, b.Fields, func(x, y table.Field) bool {
			return (x.Name == y.Name || a.Kind != table.Struct) && sameType(x.Type, y.Type, depth+1)
		})
}
