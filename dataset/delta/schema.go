package delta

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"hcfs/dataset"
	"hcfs/dataset/lake"
	"hcfs/format"
	"hcfs/table"
	"hcfs/table/project"
)

type schema struct {
	lake.Table
	partition []int // of Columns
}

// A sparkType is a type in Spark's JSON: a name, or an object for a nested one.
type sparkType struct {
	Type   string `json:"type"`
	Fields []struct {
		Name     string    `json:"name"`
		Type     sparkType `json:"type"`
		Metadata struct {
			ID       *int32 `json:"delta.columnMapping.id"`
			Physical string `json:"delta.columnMapping.physicalName"`
		} `json:"metadata"`
	} `json:"fields"`
	Element *sparkType `json:"elementType"`
	Key     *sparkType `json:"keyType"`
	Value   *sparkType `json:"valueType"`
	Stored  *sparkType `json:"sqlType"` // of a user-defined type
}

func (t *sparkType) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &t.Type)
	}
	type object sparkType
	return json.Unmarshal(text, (*object)(t))
}

var kinds = map[string]table.Kind{
	"boolean": table.Bool, "byte": table.Int, "short": table.Int, "integer": table.Int, "long": table.Int,
	"float": table.Float32, "double": table.Float64, "string": table.String, "binary": table.Binary,
	"date": table.Date, "timestamp": table.Instant, "timestamp_ntz": table.Timestamp, "void": table.Null,
}

func parseSchema(m *metadata) (*schema, error) {
	mapping := m.Configuration["delta.columnMapping.mode"]
	if !slices.Contains([]string{"", "none", "name", "id"}, mapping) || m.Format.Provider != "parquet" {
		return nil, lake.Unsupportedf("Delta files in the format %q, with the column mapping %q", m.Format.Provider, mapping)
	}
	var root sparkType
	if err := lake.ParseJSON([]byte(m.Schema), &root); err != nil {
		return nil, err
	}
	row, err := root.column(mapping)
	if err != nil {
		return nil, err
	}
	if row.Type.Kind != table.Struct || len(row.Children) == 0 {
		return nil, lake.Damagef("the schema has no columns")
	}
	s := &schema{Table: lake.Table{Format: "Delta", Columns: row.Children, Schema: mapping + m.Schema}}
	for _, name := range m.Partition {
		at := slices.IndexFunc(s.Columns, func(c project.Column) bool { return strings.EqualFold(c.Name, name) })
		if at < 0 {
			return nil, lake.Damagef("the partition column %q is not in the schema", name)
		}
		s.partition = append(s.partition, at)
	}
	return s, nil
}

func (t *sparkType) column(mapping string) (c project.Column, err error) {
	if t == nil {
		return c, lake.Damagef("a nested type in the schema lacks a part")
	}
	c.Type = &table.Type{Name: t.Type}
	convert := func(part *sparkType) (project.Column, error) { return part.column(mapping) }
	kind, isSimple := kinds[t.Type]
	_, notDecimal := fmt.Sscanf(t.Type, "decimal(%d,%d)", &c.Type.Precision, &c.Type.Scale)
	switch {
	case isSimple:
		c.Type.Kind = kind
	case notDecimal == nil && c.Type.Scale >= 0:
		c.Type.Kind = table.Decimal
	case strings.HasPrefix(t.Type, "char("), strings.HasPrefix(t.Type, "varchar("):
		c.Type.Kind = table.String
	case t.Type == "variant", strings.HasPrefix(t.Type, "interval "):
		c.AsStored = true
	case t.Type == "udt":
		return t.Stored.column(mapping)
	case t.Type == "array":
		return project.NestedOf(table.List, convert, t.Element)
	case t.Type == "map":
		return project.NestedOf(table.Map, convert, t.Key, t.Value)
	case t.Type == "struct":
		return t.structColumn(mapping)
	default:
		err = lake.Unsupportedf("the Delta type %q", t.Type)
	}
	return c, err
}

func (t *sparkType) structColumn(mapping string) (project.Column, error) {
	if err := format.Columns.Check(format.NoOffset, int64(len(t.Fields))); err != nil {
		return project.Column{}, err
	}
	var children []project.Column
	for _, f := range t.Fields {
		c, err := f.Type.column(mapping)
		if err != nil {
			return c, err
		}
		c.Name, c.Stored = f.Name, []string{f.Name}
		if (mapping == "name" || mapping == "id") && f.Metadata.Physical != "" {
			c.Stored[0] = f.Metadata.Physical
		}
		if mapping == "id" {
			c.ID = f.Metadata.ID
		}
		children = append(children, c)
	}
	return project.Nested(table.Struct, children...), nil
}

// base64Of takes a binary partition value, whose bytes are the text's.
func base64Of(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// parseStats returns nothing for statistics that are absent or malformed, which only costs pruning.
func (s *schema) parseStats(text string) (all []dataset.ColumnStats) {
	var stats struct {
		Rows  *int64                     `json:"numRecords"`
		Low   map[string]json.RawMessage `json:"minValues"`
		High  map[string]json.RawMessage `json:"maxValues"`
		Nulls map[string]json.RawMessage `json:"nullCount"`
	}
	if json.Unmarshal([]byte(text), &stats) != nil {
		return nil
	}
	for i, c := range s.Columns {
		if slices.Contains(s.partition, i) || c.AsStored || len(c.Children) > 0 {
			continue
		}
		name, column := c.Stored[0], dataset.ColumnStats{Field: c.Field}
		var nulls *int64
		// Other counts can be out of date, once rows have been deleted.
		if json.Unmarshal(stats.Nulls[name], &nulls) == nil && nulls != nil {
			column.AllNull = stats.Rows != nil && *nulls == *stats.Rows
			if *nulls == 0 {
				column.Nulls = nulls
			}
		}
		column.Bounds = bounds(c.Type, stats.Low[name], stats.High[name])
		all = append(all, column)
	}
	return all
}

// bounds leaves out floats, whose NaNs writers treat differently, and decimals, which some writers round.
func bounds(t *table.Type, low, high json.RawMessage) *table.Column {
	lowText, highText := string(low), string(high)
	if t.Kind != table.Int && (json.Unmarshal(low, &lowText) != nil || json.Unmarshal(high, &highText) != nil) || lowText == "null" || highText == "null" {
		return nil
	}
	switch t.Kind {
	case table.Int, table.Date, table.Timestamp, table.Instant:
	case table.String:
		highText += "\xff" // it may be only the start of the greatest value
	default:
		return nil
	}
	both, ok := table.ParseColumn(t, lowText, highText)
	if ok && len(both.Nanos) > 0 {
		// Times are cut to milliseconds.
		later := time.Unix(both.Ints[1], int64(both.Nanos[1])).Add(time.Millisecond)
		both.Ints[1], both.Nanos[1] = later.Unix(), int32(later.Nanosecond())
	}
	return both
}
