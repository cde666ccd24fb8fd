package parquet

import (
	"bytes"
	"encoding/json"

	"hcfs/table"
)

// Writers store some types that Parquet lacks, or once lacked, as plain integers, bytes
// or structs, and name the true type only in the file's metadata. A program that
// rewrites a file may copy that metadata unchanged, so a hint counts only where it
// fits the stored column. One that cannot be parsed is ignored.

const sparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"

func (f *file) applyHints() {
	for _, kv := range f.metadata {
		switch string(kv.key) {
		case sparkSchemaKey:
			f.applySparkSchema(kv.value)
		case "ARROW:schema":
			f.applyArrowSchema(kv.value)
		case "geo":
			f.applyGeoParquet(kv.value)
		}
	}
}

// childrenByName gives the first of n's children that has each name.
func (n *node) childrenByName() map[string]*node {
	children := make(map[string]*node, len(n.children))
	for i := len(n.children) - 1; i >= 0; i-- {
		children[n.children[i].name] = &n.children[i]
	}
	return children
}

// markVariant leaves a struct as it is if it is not laid out as a variant.
func (n *node) markVariant() {
	if variant, ok := table.AsVariant(&n.typ); ok {
		n.typ = variant
	}
}

// markPeriod gives an integer column the type Months or Duration, if it has that type's width.
func (s *schema) markPeriod(n *node, t table.Type) {
	stored := typeInt64
	if t.Kind == table.Months {
		stored = typeInt32
	}
	if n.typ.Kind == table.Int && s.leaves[n.leaf].physical == stored {
		n.typ = t
	}
}

func (s *schema) applySparkSchema(text []byte) {
	// Most files have neither type, and are spared the parsing.
	if !bytes.Contains(text, []byte(`"variant"`)) && !bytes.Contains(text, []byte(`"interval `)) {
		return
	}
	var tree any
	if json.Unmarshal(text, &tree) == nil {
		s.applySparkType(&s.root, tree)
	}
}

// applySparkType takes the JSON of a type: a name, or an object for a type that holds others.
func (s *schema) applySparkType(n *node, tree any) {
	name, _ := tree.(string)
	object, _ := tree.(map[string]any)
	switch interval, isInterval := table.SparkInterval(name); {
	case isInterval:
		s.markPeriod(n, interval)
	case name == "variant":
		n.markVariant()
	case object["type"] == "udt":
		s.applySparkType(n, object["sqlType"])
	case n.typ.Kind == table.List:
		s.applySparkType(&n.children[0], object["elementType"])
	case n.typ.Kind == table.Map:
		s.applySparkType(&n.children[0], object["keyType"])
		s.applySparkType(&n.children[1], object["valueType"])
	case n.typ.Kind == table.Struct:
		children := n.childrenByName()
		fields, _ := object["fields"].([]any)
		for _, item := range fields {
			field, _ := item.(map[string]any)
			name, _ := field["name"].(string)
			if child := children[name]; child != nil {
				delete(children, name)
				s.applySparkType(child, field["type"])
			}
		}
	}
}

// applyGeoParquet reads GeoParquet's metadata, which lists the top-level columns that hold geometries.
func (s *schema) applyGeoParquet(text []byte) {
	var geo struct {
		Columns map[string]struct{ Encoding, Edges string }
	}
	if json.Unmarshal(text, &geo) != nil {
		return
	}
	for i := range s.root.children {
		n := &s.root.children[i]
		column := geo.Columns[n.name]
		if column.Encoding != "WKB" || n.typ.Kind != table.Binary {
			continue
		}
		n.typ = table.Type{Kind: table.Geometry}
		if column.Edges != "" && column.Edges != "planar" {
			n.typ.Name = "geography"
		}
		s.leaves[n.leaf].unsorted = true
	}
}
