// Package texttable reads files that store no schema as tables: Hive's delimited
// text, RCFile, CSV and JSON lines.
package texttable

import (
	"fmt"

	"hcfs/table"
)

// A Kind is a way to write rows. Each is one of Hive's SerDes.
type Kind uint8

const (
	Delimited Kind = iota + 1 // LazySimpleSerDe: a row a line, or a row in each value of a SequenceFile
	CSV                       // the same, with quotes: RFC 4180, Spark's CSV or OpenCSVSerde
	JSONLines                 // JsonSerDe
	RCText                    // ColumnarSerDe
	RCBinary                  // LazyBinaryColumnarSerDe
)

// A Layout says how to read one part.
type Layout struct {
	Kind Kind

	// Fields are matched by position, or in JSON by name in any letter case.
	Fields []table.Field

	// The delimiters. Zero stands for Hive's default: Ctrl-A, Ctrl-B and Ctrl-C, and a comma in CSV.
	Separator  byte
	Collection byte // between the items of a list or a map, and the fields of a struct
	MapKey     byte // between a key and its value

	Escape byte // takes the meaning from the byte after it; zero for none
	Quote  byte // of CSV; zero stands for the double quote

	// Null is the text of NULL. If nil, that is \N in Hive's text and an empty field in CSV.
	Null *string

	HeaderLines, FooterLines int // skipped at each end of the part

	// AsHive makes NULL of what does not fit, as Hive does for a table in its metastore: missing
	// fields and values that are not of their type. Further fields are dropped. Otherwise these are errors.
	// CSV is then read as OpenCSVSerde reads it, with an empty field as the empty string.
	AsHive bool
}

// Key is equal for two Layouts only if they give the same rows. It is part of the names of stored indexes.
func (l Layout) Key() string {
	key := fmt.Appendf(nil, "%d %v %d %d %t", l.Kind, []byte{l.Separator, l.Collection, l.MapKey, l.Escape, l.Quote}, l.HeaderLines, l.FooterLines, l.AsHive)
	if l.Null != nil {
		key = fmt.Appendf(key, " null %q", *l.Null)
	}
	return string(appendFields(key, l.Fields))
}

func appendFields(key []byte, fields []table.Field) []byte {
	for _, f := range fields {
		key = fmt.Appendf(key, " %q %d %q %d,%d<", f.Name, f.Type.Kind, f.Type.Name, f.Type.Precision, f.Type.Scale)
		key = append(appendFields(key, f.Type.Fields), '>')
	}
	return key
}
