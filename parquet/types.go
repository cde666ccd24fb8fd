package parquet

import (
	"fmt"

	"hcfs/format"
	"hcfs/table"
)

type physical int64

const (
	typeBoolean physical = iota
	typeInt32
	typeInt64
	typeInt96
	typeFloat
	typeDouble
	typeByteArray
	typeFixed
	typeGroup = -1
)

const (
	optional = 1
	repeated = 2
)

// A logical is a field number of the LogicalType union.
type logical int

const (
	logicalNone      logical = 0
	logicalString    logical = 1
	logicalMap       logical = 2
	logicalList      logical = 3
	logicalEnum      logical = 4
	logicalDecimal   logical = 5
	logicalDate      logical = 6
	logicalTime      logical = 7
	logicalTimestamp logical = 8
	logicalInterval  logical = 9
	logicalInteger   logical = 10
	logicalNull      logical = 11
	logicalJSON      logical = 12
	logicalUUID      logical = 14
	logicalFloat16   logical = 15
	logicalVariant   logical = 16
	logicalGeometry  logical = 17
	logicalGeography logical = 18
)

// A unit is a field number of the TimeUnit union.
type unit int

const (
	millis unit = 1 + iota
	micros
	nanos
)

// decimalDigits bounds the text that a decimal's scale alone can call for.
var decimalDigits = format.Limit{Name: "decimal precision or scale", Max: 1000}

// An annotation is what a logical or converted type says.
type annotation struct {
	logical  logical
	unit     unit
	local    bool
	unsigned bool
	bits     int // of an integer
}

// converted spells the ConvertedType enum, which older writers use alone, as logical types.
var converted = [...]annotation{
	0:  {logical: logicalString},
	1:  {logical: logicalMap},
	2:  {logical: logicalMap}, // MAP_KEY_VALUE, which old writers put on the outer group too
	3:  {logical: logicalList},
	4:  {logical: logicalEnum},
	5:  {logical: logicalDecimal},
	6:  {logical: logicalDate},
	7:  {logical: logicalTime, unit: millis},
	8:  {logical: logicalTime, unit: micros},
	9:  {logical: logicalTimestamp, unit: millis},
	10: {logical: logicalTimestamp, unit: micros},
	11: {logical: logicalInteger, unsigned: true, bits: 8},
	12: {logical: logicalInteger, unsigned: true, bits: 16},
	13: {logical: logicalInteger, unsigned: true, bits: 32},
	14: {logical: logicalInteger, unsigned: true, bits: 64},
	15: {logical: logicalInteger, bits: 8},
	16: {logical: logicalInteger, bits: 16},
	17: {logical: logicalInteger, bits: 32},
	18: {logical: logicalInteger, bits: 64},
	19: {logical: logicalJSON},
	21: {logical: logicalInterval},
}

// An element is a SchemaElement: a node of the schema, listed depth first.
type element struct {
	annotation
	name             string
	physical         physical
	length           int64
	repetition       int64
	children         int64
	precision, scale int64
	id               *int32
}

func parseElement(t *thrift) element {
	e := element{physical: typeGroup}
	for id := range t.fields {
		switch id {
		case 1:
			e.physical = physical(t.int())
		case 2:
			e.length = t.int()
		case 3:
			e.repetition = t.int()
		case 4:
			e.name = string(t.bytes())
		case 5:
			e.children = t.int()
		case 6:
			if c := t.int(); c >= 0 && c < int64(len(converted)) && e.logical == logicalNone {
				e.annotation = converted[c]
			}
		case 7:
			e.scale = t.int()
		case 8:
			e.precision = t.int()
		case 9:
			e.id = new(int32(t.int()))
		case 10:
			for id := range t.fields {
				e.parseLogical(t, logical(id))
			}
		}
	}
	return e
}

func (e *element) parseLogical(t *thrift, l logical) {
	e.annotation = annotation{logical: l}
	isTime := l == logicalTime || l == logicalTimestamp
	for id := range t.fields {
		switch {
		case l == logicalDecimal && id == 1:
			e.scale = t.int()
		case l == logicalDecimal && id == 2:
			e.precision = t.int()
		case l == logicalInteger && id == 1:
			e.bits = int(t.int8())
		case l == logicalInteger && id == 2:
			e.unsigned = !t.bool()
		case isTime && id == 1:
			e.local = !t.bool()
		case isTime && id == 2:
			for id := range t.fields {
				e.unit = unit(id)
			}
		}
	}
}

// width is the size of a PLAIN value, or 0 for booleans and byte arrays.
func (e *element) width() (int, error) {
	switch e.physical {
	case typeBoolean, typeByteArray:
		return 0, nil
	case typeInt32, typeFloat:
		return 4, nil
	case typeInt64, typeDouble:
		return 8, nil
	case typeInt96:
		return 12, nil
	case typeFixed:
		return int(e.length), format.RecordSize.Check(format.NoOffset, e.length)
	}
	return 0, format.Unsupportedf(format.NoOffset, "Parquet physical type %d of column %q", e.physical, e.name)
}

// kind is how a leaf is shown. An annotation that is unknown, or does not fit
// the physical type, leaves the physical type.
func (e *element) kind(d dialect) table.Kind {
	isInt := e.physical == typeInt32 || e.physical == typeInt64
	isBytes := e.physical == typeByteArray || e.physical == typeFixed
	hasUnit := e.unit >= millis && e.unit <= nanos
	switch l := e.logical; {
	case l == logicalNull:
		return table.Null
	case l == logicalDecimal && (isInt || isBytes):
		return table.Decimal
	case l == logicalDate && e.physical == typeInt32:
		return table.Date
	case l == logicalTime && isInt && hasUnit:
		return table.Time
	case l == logicalTimestamp && e.physical == typeInt64 && hasUnit && e.local:
		return table.Timestamp
	case l == logicalTimestamp && e.physical == typeInt64 && hasUnit, e.physical == typeInt96:
		return table.Instant
	case isInt && e.unsigned:
		return table.Uint
	case isInt:
		return table.Int
	case l == logicalUUID && e.physical == typeFixed && e.length == 16:
		return table.UUID
	case l == logicalFloat16 && e.physical == typeFixed && e.length == 2, e.physical == typeFloat:
		return table.Float32
	case isBytes && (l == logicalString || l == logicalEnum || l == logicalJSON),
		l == logicalNone && e.physical == typeByteArray && d.bareStrings:
		return table.String
	case l == logicalInterval && e.physical == typeFixed && e.length == table.IntervalSize:
		return table.Interval
	case (l == logicalGeometry || l == logicalGeography) && e.physical == typeByteArray:
		return table.Geometry
	case isBytes:
		return table.Binary
	case e.physical == typeDouble:
		return table.Float64
	}
	return table.Bool
}

// integerBits is the width that an integer declares, or else that of its physical type.
func (e *element) integerBits() int {
	switch {
	case e.physical == typeInt64:
		return 64
	case e.bits == 8 || e.bits == 16:
		return e.bits
	}
	return 32
}

// leafType is the type of a leaf's column.
func (e *element) leafType(d dialect) (table.Type, error) {
	t := table.Type{Kind: e.kind(d)}
	switch {
	case t.Kind == table.Decimal:
		for _, n := range [...]int64{e.precision, e.scale} {
			if err := decimalDigits.Check(format.NoOffset, n); err != nil {
				return t, err
			}
		}
		t.Precision, t.Scale = int(e.precision), int(e.scale)
	case t.Kind == table.Int:
		t.Name = fmt.Sprint("int", e.integerBits())
	case t.Kind == table.Uint:
		t.Name = fmt.Sprint("uint", e.integerBits())
	case t.Kind == table.Geometry && e.logical == logicalGeography:
		t.Name = "geography"
	case t.Kind == table.Float32 && e.physical == typeFixed:
		t.Name = "float16"
	case t.Kind == table.String && e.logical == logicalEnum:
		t.Name = "enum"
	case t.Kind == table.String && e.logical == logicalJSON:
		t.Name = "json"
	}
	return t, nil
}
