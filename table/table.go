// Package table is what ORC, Parquet, Avro and the like share: schemas, batches of columns,
// predicates, and the one renderer that writes CSV, TSV and JSON lines.
//
// A format decodes a file into Batches and never writes text of its own. Text,
// or a Plan for a query, then takes each batch through three steps:
//
//	filter   narrows the batch to the rows that match, a column at a time
//	cells    finds or makes the text of each column, as spans of one buffer
//	join     copies the spans, and the fixed text between them, into rows
//
// A Column's dates are proleptic and its instants in UTC, whatever the file's
// are. Zone and HybridCalendar are how formats undo what Java's writers did to them.
package table

import (
	"context"

	"hcfs/format"
)

// A Table is an open table file. It is safe for concurrent use.
type Table interface {
	format.Describer

	// Fields are the top-level columns. A root type that is no struct is
	// the one field "value".
	Fields() []Field

	// Summary is what the file states of all its rows. It decodes none of them.
	Summary(ctx context.Context) (Summary, error)

	// Scan decodes the given fields, which are distinct indexes into Fields and
	// may be none, and reads no other field's bytes. It may skip rows that
	// statistics show to fail where, as MayMatch says; the caller filters the rest.
	// A file that skips rows gives every batch its Position.
	Scan(fields []int, where []Predicate) format.Decoder[*Batch]
}

// A Summary is a table's count of rows and its statistics. The zero Summary says nothing.
type Summary struct {
	Rows   *int64  // nil if they would have to be counted
	Fields []Stats // one for each of the table's Fields, or nil
}

// Field returns the statistics of one of the table's fields.
func (s Summary) Field(i int) Stats {
	if s.Fields == nil {
		return Stats{}
	}
	return s.Fields[i]
}

// An Unnester is a Table that can read some of a struct's fields without the others.
type Unnester interface {
	// Unnest returns the table in which the last field, a Struct at the given
	// index, is replaced by its own fields. They are NULL where it is.
	Unnest(field int) Table
}

// A Kind says how a type's values are held in a Column, and how they are written.
type Kind uint8

const (
	Null      Kind = iota // nothing: every value is NULL
	Bool                  // Ints: 0 or 1
	Int                   // Ints
	Uint                  // Ints, to be read as uint64
	Float32               // Floats, widened
	Float64               // Floats
	Decimal               // unscaled, in Ints; or if Offsets is not empty, big-endian two's complement in Bytes
	String                // Offsets and Bytes
	Binary                // Offsets and Bytes
	UUID                  // Offsets and Bytes, 16 each
	Date                  // Ints: days from 1970-01-01, proleptic Gregorian
	Time                  // Ints: nanoseconds from midnight
	Timestamp             // a wall clock, counted as if in UTC: seconds in Ints, and Nanos
	Instant               // the same, truly in UTC
	List                  // Offsets into Children[0]
	Map                   // Offsets into Children[0], the keys, and Children[1]
	Struct                // Children, each with a slot for every slot of the struct
	Union                 // slot i is slot Codes[i] of Children[Ints[i]]
	Months                // Ints: a length of time in months
	Duration              // Ints: a length of time in seconds, with Scale decimal places
	Interval              // Offsets and Bytes: months, days and milliseconds, each a little-endian uint32
	Geometry              // Offsets and Bytes: Well-Known Binary
	Variant               // as the Struct that stores it; only AsVariant makes one
	Hex                   // Offsets and Bytes: a Binary that a query shows in hex
)

// OwnScale is the Scale of a decimal type that declares none.
const OwnScale = -1

// A Type is a column's type.
type Type struct {
	Kind             Kind
	Precision, Scale int     // of a Decimal. A Duration has a Scale of 0 to 9
	Fields           []Field // one for each of the Column's Children
	Name             string  // as the file declares it, where that says more: "varchar(20)"

	// Of a Variant.
	shredding *shredding
	binary    BinaryForm
	// Untyped marks a String whose file has no types, as a CSV file has none. Conditions
	// compare a value with a constant as numbers if both are, unless the constant is in quotes.
	Untyped bool
}

// A Field is a named column or child. An Avro type may contain itself.
type Field struct {
	Name string
	Type *Type

	// ID stays the same when the column is renamed or moved. It is nil unless the
	// file has one: Parquet's field_id, ORC's iceberg.id or Avro's field-id.
	ID *int32
}

// A Batch is some rows of the scanned fields, in the order asked for. About a
// thousand rows keep its columns in the processor's cache; fewer if they are long.
type Batch struct {
	Rows    int
	Columns []Column
	Keep    []int32 // if not nil, only these rows count, in this order

	// Position is that of row 0. The other rows follow it with no gap, whatever
	// Keep says. A batch with no rows has the position at which reading goes on.
	Position Position
}

// A Position is the number of rows that come before a row in its file, pruned ones included.
//
// ORC and Parquet always know it. Avro files and SequenceFiles have no index of
// rows, so they know it only in a cursor that was opened at the zero Point. A
// table that is made of several files never does.
type Position struct {
	Row   int64 // meaningless unless Known
	Known bool
}
