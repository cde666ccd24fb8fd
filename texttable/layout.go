// Package texttable reads files that store no schema as tables: Hive's delimited
// text, RCFile, CSV and JSON lines.
//
// A Layout says how a part is written. A metastore states it, or else a Guide tells
// it from the part's first rows and the user's options. Open then takes three steps:
//
//	cursor   cuts a Source into rows: lines, a SequenceFile's values, or an RCFile's cells
//	parser   cuts a row into fields, and looks no further into those that are not wanted
//	column   reads a field as a value of its type, and appends it to the batch
//
// A table has the seek points and splits of the decoder below it, so compressed
// text is decoded once. lines.go says how a point inside a row is used.
package texttable

import (
	"cmp"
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

	Pairs // a SequenceFile as the columns key and value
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

	found
}

// found is what only the data can tell.
type found struct {
	width      int      // the fields in each row; zero if that is the number of Fields
	positions  []int    // where each of Fields is in a row, or -1; nil if they are in order
	header     []string // the names in the header, which joined files repeat
	skipsFirst bool     // the first row is the header, and is among the HeaderLines
	oldMac     bool     // lines end in CR alone
	hiveNull   bool     // \N is NULL in this CSV, as an empty field is
	spaced     bool     // a space follows each separator, and is no part of a value
	quoting    quoting
	isEmpty    bool // the part has no rows, and so shows nothing
	unsure     bool // nothing has shown whether this RCFile has text or binary cells
}

// Key is equal for two Layouts only if they give the same rows. It is part of the names of stored indexes.
func (l Layout) Key() string {
	key := fmt.Appendf(nil, "%d %v %d %d %t", l.Kind, []byte{l.Separator, l.Collection, l.MapKey, l.Escape, l.Quote}, l.HeaderLines, l.FooterLines, l.AsHive)
	key = fmt.Appendf(key, " %d %v %q %t %t %t %v %t", l.width, l.positions, l.header, l.oldMac, l.hiveNull, l.spaced, l.quoting, l.unsure)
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

const (
	ctrlA    = 1
	hiveNull = `\N`
	bom      = "\ufeff"
)

func (l *Layout) separator() byte {
	if l.Kind == CSV {
		return cmp.Or(l.Separator, ',')
	}
	return cmp.Or(l.Separator, ctrlA)
}

// delimiters returns those of each level of nesting. Hive leaves out tab, LF, FF, CR and ESC.
func (l *Layout) delimiters() []byte {
	const deeper = "\x04\x05\x06\x07\x08\x0b\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1c\x1d\x1e\x1f"
	return append([]byte{cmp.Or(l.Collection, 2), cmp.Or(l.MapKey, 3)}, deeper...)
}

func (l *Layout) lineEnd() byte {
	if l.oldMac {
		return '\r'
	}
	return '\n'
}

// position returns where a field is in a row, or -1.
func (l *Layout) position(field int) int {
	if l.positions != nil {
		return l.positions[field]
	}
	return field
}
