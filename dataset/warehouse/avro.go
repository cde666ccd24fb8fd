package warehouse

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"hcfs/avro"
	"hcfs/source"
	"hcfs/source/metastore"
	"hcfs/table"
	"hcfs/table/project"
)

const maxSchemaSize = 16 << 20

// An avroSchema is a table's reader schema. It overrules the columns in the metastore, which may be older.
type avroSchema struct {
	text    string
	columns []project.Column

	// unmet has the names of the fields whose default or alias we cannot give a file that lacks them.
	unmet map[string]bool
}

// An avroField is the part of a field's declaration that table.Field does not keep.
type avroField struct {
	Name    string
	Aliases []string
	Default json.RawMessage
	Type    json.RawMessage
}

func (f avroField) hasDefault() bool { return len(f.Default) > 0 && string(f.Default) != "null" }

// avroSchemaOf returns nil if t states none.
func (w *Warehouse) avroSchemaOf(ctx context.Context, t *metastore.Table, who *source.User) (_ *avroSchema, err error) {
	settings := settingsOf(t, t.Storage)
	isSet := func(name string) bool { return settings[name] != "" && settings[name] != "none" }
	switch {
	case isSet("avro.schema.literal"):
		return parseAvroSchema(settings["avro.schema.literal"])
	case isSet("avro.schema.url"):
		text, err := w.readSchema(ctx, settings["avro.schema.url"], t, who)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, refusef("its avro.schema.url, %s, is missing", settings["avro.schema.url"])
		}
		if err != nil {
			return nil, err
		}
		return parseAvroSchema(text)
	}
	return nil, nil
}

func (w *Warehouse) readSchema(ctx context.Context, url string, t *metastore.Table, who *source.User) (string, error) {
	if strings.HasPrefix(url, "/") { // Hive means its default file system, where the table most likely is too
		scheme, rest, _ := strings.Cut(t.Location, "://")
		authority, _, _ := strings.Cut(rest, "/")
		url = scheme + "://" + authority + url
	}
	at, err := w.locate(ctx, url)
	if err != nil {
		return "", err
	}
	guest := source.As(at.Place.FS, who, "")
	file, info, err := source.OpenLatest(ctx, guest, at.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if who != nil {
		if err := guest.Permit(ctx, at.Path, info, source.Read); err != nil {
			return "", err
		}
	}
	if info.Size > maxSchemaSize {
		return "", refusef("its Avro schema has more than %d bytes", maxSchemaSize)
	}
	text := make([]byte, info.Size)
	_, err = file.ReadAt(ctx, text, 0)
	return string(text), err
}

func parseAvroSchema(text string) (*avroSchema, error) {
	fields, err := avro.ParseSchema(text)
	if err != nil {
		return nil, err
	}
	var record struct{ Fields []avroField }
	if json.Unmarshal([]byte(text), &record) != nil || len(record.Fields) != len(fields) {
		return nil, refusef("its Avro schema is no record")
	}
	s := &avroSchema{text: text, columns: project.ByName(fields), unmet: map[string]bool{}}
	for i, f := range record.Fields {
		c := &s.columns[i]
		c.Name, c.Stored = strings.ToLower(c.Name), append(c.Stored, f.Aliases...)
		if f.hasDefault() {
			c.Default = defaultOf(c.Type, f.Default)
			s.unmet[f.Name] = s.unmet[f.Name] || c.Default == nil
		}
		s.noteNested(f.Type)
	}
	return s, nil
}

// defaultOf returns nil for a type whose defaults Avro writes otherwise than a view does.
func defaultOf(t *table.Type, stated json.RawMessage) *table.Column {
	text := string(stated)
	switch t.Kind {
	case table.String:
		if json.Unmarshal(stated, &text) != nil {
			return nil
		}
	case table.Bool, table.Int, table.Float32, table.Float64:
	default:
		return nil
	}
	one, _ := table.ParseColumn(t, text)
	return one
}

// noteNested looks for defaults and aliases inside a type.
func (s *avroSchema) noteNested(stated json.RawMessage) {
	var union []json.RawMessage
	var nested struct {
		Fields        []avroField
		Items, Values json.RawMessage
	}
	if json.Unmarshal(stated, &union) != nil && json.Unmarshal(stated, &nested) == nil {
		union = append(union, nested.Items, nested.Values)
	}
	for _, f := range nested.Fields {
		s.unmet[f.Name] = s.unmet[f.Name] || f.hasDefault() || len(f.Aliases) > 0
		union = append(union, f.Type)
	}
	for _, inner := range union {
		s.noteNested(inner)
	}
}

// checkDefaults refuses a file in which a column would be NULL, where Hive gives it a value.
func (s *avroSchema) checkDefaults(columns []project.Column, stored []table.Field) error {
	for _, c := range columns {
		at := slices.IndexFunc(stored, func(f table.Field) bool { return slices.Contains(c.Stored, f.Name) })
		if at >= 0 {
			if err := s.checkDefaults(c.Children, stored[at].Type.Fields); err != nil {
				return err
			}
		} else if c.Default == nil && len(c.Stored) > 0 && s.unmet[c.Stored[0]] {
			return refusef("it lacks the field %s, whose default or alias in the table's Avro schema is not supported", c.Stored[0])
		}
	}
	return nil
}
