package table

import (
	"encoding/base64"
	"fmt"
	"slices"
	"unicode/utf8"

	"hcfs/format"
)

var kindNames = [...]string{
	Null: "null", Bool: "boolean", Int: "integer", Uint: "unsigned", Float32: "float", Float64: "double",
	Decimal: "decimal", String: "string", Binary: "binary", UUID: "uuid", Date: "date", Time: "time",
	Timestamp: "timestamp", Instant: "instant", List: "list", Map: "map", Struct: "struct", Union: "union",
	Months: "months", Duration: "duration", Interval: "interval", Geometry: "geometry", Variant: "variant", Hex: "binary",
}

func (k Kind) String() string { return kindNames[k] }

// String writes the type in Hive's manner: "map<string,list<decimal(9,2)>>".
func (t *Type) String() string { return string(t.appendName(nil, nil)) }

func (t *Type) appendName(dst []byte, parents []*Type) []byte {
	// An Avro type that is used twice at each level doubles in length with each.
	const maxName = 64 << 10
	switch {
	case t.Name != "":
		return append(dst, t.Name...)
	case t.Kind == Decimal && t.Scale != OwnScale:
		return fmt.Appendf(dst, "decimal(%d,%d)", t.Precision, t.Scale)
	}
	dst = append(dst, t.Kind.String()...)
	if !t.Kind.isNested() {
		return dst
	} else if len(dst) > maxName || slices.Contains(parents, t) {
		return append(dst, "<...>"...)
	}
	dst = append(dst, '<')
	for i, f := range t.Fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		if t.Kind == Struct {
			dst = append(append(dst, f.Name...), ':')
		}
		dst = f.Type.appendName(dst, append(parents, t))
	}
	return append(dst, '>')
}

// Describe reports a column. Its bounds are written as in a view, but not quoted.
func Describe(f Field, s Stats) format.ColumnReport {
	r := format.ColumnReport{Name: f.Name, Type: f.Type.String(), Nulls: s.Nulls}
	if s.Bounds != nil && !s.AllNull && f.Type.Kind.isOrdered() {
		r.Min, r.Max = boundText(value{f.Type, s.Bounds, 0}), boundText(value{f.Type, s.Bounds, 1})
	}
	return r
}

// DescribeFields reports each of a table's columns.
func DescribeFields(fields []Field, s Summary) (columns []format.ColumnReport) {
	for i, f := range fields {
		columns = append(columns, Describe(f, s.Field(i)))
	}
	return columns
}

// MetadataText is a value of a file's metadata as a report shows it: in base64 if it is not UTF-8.
func MetadataText(value []byte) string {
	if utf8.Valid(value) {
		return string(value)
	}
	return base64.StdEncoding.EncodeToString(value)
}

func boundText(v value) *string {
	v, ok := v.resolve()
	if !ok {
		return nil
	}
	var w valueWriter
	if text := string(w.appendText(nil, v)); w.err == nil {
		return &text
	}
	return nil
}
