package iceberg

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"hcfs/dataset/lake"
	"hcfs/format"
	"hcfs/table"
	"hcfs/table/project"
)

// A dataType is a name, or an object for a nested type. A schema is a struct with an id.
type dataType struct {
	Type     string    `json:"type"`
	SchemaID int       `json:"schema-id"`
	Fields   []field   `json:"fields"`
	Element  *dataType `json:"element"`
	Key      *dataType `json:"key"`
	Value    *dataType `json:"value"`
}

type field struct {
	ID      int32           `json:"id"`
	Name    string          `json:"name"`
	Type    *dataType       `json:"type"`
	Default json.RawMessage `json:"initial-default,omitempty"`
}

func (t *dataType) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &t.Type)
	}
	type object dataType
	return json.Unmarshal(text, (*object)(t))
}

var kinds = map[string]table.Kind{
	"boolean": table.Bool, "int": table.Int, "long": table.Int, "float": table.Float32, "double": table.Float64,
	"decimal": table.Decimal, "date": table.Date, "time": table.Time,
	"timestamp": table.Timestamp, "timestamp_ns": table.Timestamp, "timestamptz": table.Instant, "timestamptz_ns": table.Instant,
	"string": table.String, "uuid": table.UUID, "binary": table.Binary, "fixed": table.Binary, "unknown": table.Null,
}

// storedNames says what each field id is called in files that have no ids.
type storedNames map[int32][]string

type mappedField struct {
	ID     int32         `json:"field-id"`
	Names  []string      `json:"names"`
	Fields []mappedField `json:"fields"`
}

func (names storedNames) addMapping(fields []mappedField) {
	for _, f := range fields {
		names[f.ID] = f.Names
		names.addMapping(f.Fields)
	}
}

// addSchema keeps the first name that each id has had.
func (names storedNames) addSchema(t *dataType) {
	if t == nil {
		return
	}
	for _, f := range t.Fields {
		if names[f.ID] == nil {
			names[f.ID] = []string{f.Name}
		}
		names.addSchema(f.Type)
	}
	for _, part := range []*dataType{t.Element, t.Key, t.Value} {
		names.addSchema(part)
	}
}

func (m *metadata) storedNames() (storedNames, error) {
	names := storedNames{}
	text := m.Properties["schema.name-mapping.default"]
	if text == "" {
		for _, schema := range m.Schemas {
			names.addSchema(schema)
		}
		return names, nil
	}
	var mapping []mappedField
	err := lake.ParseJSON([]byte(text), &mapping)
	names.addMapping(mapping)
	return names, err
}

func (r *reader) setSchema(id int) (err error) {
	at := slices.IndexFunc(r.meta.Schemas, func(t *dataType) bool { return t.SchemaID == id })
	if at < 0 || r.meta.Schemas[at].Type != "struct" || len(r.meta.Schemas[at].Fields) == 0 {
		return lake.Damagef("schema %d is not in the metadata, or has no columns", id)
	}
	if r.names, err = r.meta.storedNames(); err != nil {
		return err
	}
	row, err := r.names.column(r.meta.Schemas[at])
	if err != nil {
		return err
	}
	text, err := json.Marshal(r.meta.Schemas[at])
	r.table.Columns, r.table.Schema = row.Children, fmt.Sprintf("%s %#v", text, r.names)
	r.columns = map[int32]int{}
	for i, c := range row.Children {
		r.columns[*c.ID] = i
	}
	return err
}

func (names storedNames) column(t *dataType) (c project.Column, err error) {
	if t == nil {
		return c, lake.Damagef("a type in the schema lacks a part")
	}
	name, _, _ := strings.Cut(strings.ReplaceAll(t.Type, "[", "("), "(")
	kind, isSimple := kinds[name]
	c.Type = &table.Type{Name: t.Type, Kind: kind}
	switch {
	case name == "decimal":
		if _, err := fmt.Sscanf(strings.ReplaceAll(t.Type, " ", ""), "decimal(%d,%d)", &c.Type.Precision, &c.Type.Scale); err != nil || c.Type.Scale < 0 {
			return c, lake.Damagef("the schema has the malformed type %q", t.Type)
		}
	case isSimple:
	case name == "variant", name == "geometry", name == "geography":
		c.AsStored = true
	case name == "list":
		return project.NestedOf(table.List, names.column, t.Element)
	case name == "map":
		return project.NestedOf(table.Map, names.column, t.Key, t.Value)
	case name == "struct":
		if err := format.Columns.Check(format.NoOffset, int64(len(t.Fields))); err != nil {
			return c, err
		}
		return project.NestedOf(table.Struct, names.field, t.Fields...)
	default:
		err = lake.Unsupportedf("the Iceberg type %q", t.Type)
	}
	return c, err
}

func (names storedNames) field(f field) (project.Column, error) {
	c, err := names.column(f.Type)
	c.Name, c.ID, c.Stored = f.Name, &f.ID, names[f.ID]
	if err != nil || f.Default == nil || string(f.Default) == "null" {
		return c, err
	}
	var text string
	if json.Unmarshal(f.Default, &text) != nil {
		text = string(f.Default) // a number, or true or false
	}
	if c.Type.Kind == table.Binary {
		raw, err := hex.DecodeString(text)
		if err != nil {
			return c, lake.Damagef("the default of column %q is not hexadecimal", f.Name)
		}
		text = base64.StdEncoding.EncodeToString(raw)
	}
	var ok bool
	if c.Default, ok = table.ParseColumn(c.Type, text); !ok {
		return c, lake.Unsupportedf("the default %.40q of the %v column %q", text, c.Type, f.Name)
	}
	return c, nil
}

// keyColumn returns the column that an equality delete tests. One that has been dropped since is added as hidden.
func (r *reader) keyColumn(id int32) (int, project.Column, error) {
	if at, ok := r.columns[id]; ok {
		return at, r.table.Columns[at], nil
	}
	if at := slices.IndexFunc(r.table.Hidden, func(c project.Column) bool { return *c.ID == id }); at >= 0 {
		return len(r.table.Columns) + at, r.table.Hidden[at], nil
	}
	for _, schema := range slices.Backward(r.meta.Schemas) {
		if at := slices.IndexFunc(schema.Fields, func(f field) bool { return f.ID == id }); at >= 0 {
			c, err := r.names.field(schema.Fields[at])
			r.table.Hidden = append(r.table.Hidden, c)
			return len(r.table.Columns) + len(r.table.Hidden) - 1, c, err
		}
	}
	return 0, project.Column{}, lake.Unsupportedf("an equality delete by field %d, which is no top-level column", id)
}
