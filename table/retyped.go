package table

import (
	"maps"
	"slices"
)

// SparkLocalTimestamp is the Name of a Timestamp that Spark stores in ORC as an integer.
const SparkLocalTimestamp = "timestamp_ntz"

// HasRetyped reports whether one of fields has, at any depth, a type that was shown as its
// stored integers, bytes or struct when indexes of format versions 1 and 2 were written.
func HasRetyped(fields []Field) bool { return hasRetyped(fields, map[*Type]bool{}) }

func hasRetyped(fields []Field, seen map[*Type]bool) bool {
	return slices.ContainsFunc(fields, func(f Field) bool {
		t := f.Type
		switch {
		case t.Kind == Months, t.Kind == Duration, t.Kind == Interval, t.Kind == Geometry, t.Kind == Variant:
			return true
		case len(t.Fields) == 0 || seen[t]:
			return t.Name == SparkLocalTimestamp
		}
		seen[t] = true
		return hasRetyped(t.Fields, seen)
	})
}

// UsesRetyped is HasRetyped for the fields that p shows or tests.
func (p *Plan) UsesRetyped(fields []Field) bool {
	var retyped []int
	for field, column := range p.header.Match(FieldNames(fields)) {
		if HasRetyped(fields[field : field+1]) {
			retyped = append(retyped, column)
		}
	}
	used := slices.AppendSeq(slices.Clone(p.outputs), maps.Values(p.tested))
	return slices.ContainsFunc(used, func(number int) bool { return slices.Contains(retyped, p.referenceOf(number).column) })
}
