package warehouse

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"hcfs/source/metastore"
	"hcfs/table"
	"hcfs/texttable"
)

// A serDe is what one of Hive's SerDe classes reads.
type serDe struct {
	inputs []string       // the input formats that go with it
	text   texttable.Kind // 0 if its files have a schema
	format string         // of such files, as inspect names it
}

const (
	serde2 = "org.apache.hadoop.hive.serde2."
	hiveIO = "org.apache.hadoop.hive.ql.io."
)

var (
	lines = []string{
		"org.apache.hadoop.mapred.TextInputFormat", "org.apache.hadoop.mapred.SequenceFileInputFormat", "com.hadoop.mapred.DeprecatedLzoTextInputFormat",
	}
	rcFile  = []string{hiveIO + "RCFileInputFormat"}
	parquet = []string{hiveIO + "parquet.MapredParquetInputFormat", "parquet.hive.DeprecatedParquetInputFormat"}
)

var serDes = map[string]serDe{
	serde2 + "lazy.LazySimpleSerDe":             {inputs: lines, text: texttable.Delimited},
	serde2 + "OpenCSVSerde":                     {inputs: lines, text: texttable.CSV},
	serde2 + "JsonSerDe":                        {inputs: lines, text: texttable.JSONLines},
	"org.apache.hive.hcatalog.data.JsonSerDe":   {inputs: lines, text: texttable.JSONLines},
	"org.openx.data.jsonserde.JsonSerDe":        {inputs: lines, text: texttable.JSONLines},
	serde2 + "columnar.ColumnarSerDe":           {inputs: rcFile, text: texttable.RCText},
	serde2 + "columnar.LazyBinaryColumnarSerDe": {inputs: rcFile, text: texttable.RCBinary},
	hiveIO + "orc.OrcSerde":                     {inputs: []string{hiveIO + "orc.OrcInputFormat"}, format: "orc"},
	hiveIO + "parquet.serde.ParquetHiveSerDe":   {inputs: parquet, format: "parquet"},
	"parquet.hive.serde.ParquetHiveSerDe":       {inputs: parquet, format: "parquet"},
	serde2 + "avro.AvroSerDe":                   {inputs: []string{hiveIO + "avro.AvroContainerInputFormat"}, format: "avro"},
}

func serDeOf(s metastore.Storage) (serDe, error) {
	known, ok := serDes[s.SerDe]
	switch {
	case !ok:
		return known, refusef("its SerDe %s is not supported", cmp.Or(s.SerDe, "(none)"))
	case !slices.Contains(known.inputs, s.InputFormat):
		return known, refusef("its input format %s is not supported with %s", s.InputFormat, s.SerDe)
	}
	return known, nil
}

// settings are a SerDe's properties.
type settings map[string]string

// settingsOf lays them over one another as Hive does.
func settingsOf(t *metastore.Table, s metastore.Storage) settings {
	all := settings{}
	maps.Copy(all, t.SerDeProperties)
	maps.Copy(all, s.SerDeProperties)
	maps.Copy(all, t.Properties)
	return all
}

func (s settings) is(name, value string) bool { return strings.EqualFold(s[name], value) }

// usual has the settings that change what text means, and the only values of each that we read.
var usual = map[string][]string{
	"serialization.encoding":                     {"utf-8", "utf8"},
	"serialization.last.column.takes.rest":       {"false"},
	"hive.serialization.decode.binary.as.base64": {"true"},
	"line.delim":                       {"\n", "10"},
	"textinputformat.record.delimiter": {"\n"},
	"timestamp.formats":                {""},
	"json.binary.format":               {"base64"},
	"dots.in.keys":                     {"false"},
	"case.insensitive":                 {"true"},
}

func (s settings) layout(kind texttable.Kind, fields []table.Field) (l texttable.Layout, err error) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		values, matters := usual[name]
		if matters && !slices.Contains(values, strings.ToLower(s[name])) || kind == texttable.JSONLines && strings.HasPrefix(name, "mapping.") {
			return l, refusef("its setting %s=%q is not supported", name, s[name])
		}
	}
	l = texttable.Layout{Kind: kind, Fields: fields, AsHive: true}
	read := settingReader{settings: s}
	l.HeaderLines, l.FooterLines = read.count("skip.header.line.count"), read.count("skip.footer.line.count")
	switch kind {
	case texttable.CSV:
		l.Separator, l.Quote, l.Escape = read.character("separatorChar"), read.character("quoteChar"), read.character("escapeChar")
		if l.Escape == 0 || l.Escape == '"' { // OpenCSVSerde then leaves its parser the default
			l.Escape = '\\'
		}
	case texttable.Delimited, texttable.RCText:
		l.Separator = read.delimiter("field.delim", "serialization.format")
		l.Collection = read.delimiter("collection.delim", "colelction.delim") // so spelled before Hive 3
		l.MapKey, l.Escape = read.delimiter("mapkey.delim"), read.delimiter("escape.delim")
		if null, ok := s["serialization.null.format"]; ok {
			l.Null = &null
		}
	}
	return l, read.err
}

// A settingReader keeps the first error.
type settingReader struct {
	settings
	err error
}

func (r *settingReader) refuse(name string) {
	r.err = cmp.Or(r.err, refusef("its setting %s=%q is not supported", name, r.settings[name]))
}

func (r *settingReader) count(name string) int {
	n, err := strconv.ParseUint(cmp.Or(r.settings[name], "0"), 10, 31)
	if err != nil {
		r.refuse(name)
	}
	return int(n)
}

// character returns 0 for a setting that is not there.
func (r *settingReader) character(name string) byte {
	text := r.settings[name]
	if text == "" {
		return 0
	}
	if text[0] == 0 || text[0] >= 0x80 {
		r.refuse(name)
	}
	return text[0]
}

// delimiter reads the first of some settings that is there: a byte's number, or else a character.
func (r *settingReader) delimiter(names ...string) byte {
	for _, name := range names {
		text := r.settings[name]
		if text == "" {
			continue
		}
		b := byte([]rune(text)[0]) // Hive too keeps only the low byte
		if number, err := strconv.ParseInt(text, 10, 8); err == nil {
			b = byte(number)
		}
		if b == 0 {
			r.refuse(name)
		}
		return b
	}
	return 0
}

// fieldsOf parses columns. OpenCSVSerde has only strings, whatever they say.
func fieldsOf(columns []metastore.Column, kind texttable.Kind) ([]table.Field, error) {
	fields := make([]table.Field, len(columns))
	for i, c := range columns {
		if kind == texttable.CSV {
			c.Type = "string"
		}
		t, err := texttable.ParseType(c.Type)
		if err != nil {
			return nil, refusef("the type of its column %s: %v", c.Name, err)
		}
		fields[i] = table.Field{Name: c.Name, Type: t}
	}
	return fields, nil
}

func digest(facts string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(facts))) }
