package avro

import (
	"math"
	"strings"
	"time"

	"hcfs/table"
)

const uuidSize = 16

// applyLogical gives a new node the logical type that o declares. One that is
// unknown or invalid is ignored, as the specification asks.
func (n *node) applyLogical(o object) {
	name := o.text("logicalType")
	as := func(op op, kind table.Kind) { n.op, n.typ = op, &table.Type{Kind: kind} }
	isBytes := n.typ.Kind == table.Binary && n.op == opBytes
	switch interval, _ := table.SparkInterval(o.text(table.SparkTypeKey)); {
	case interval.Kind == table.Months && n.op == opInt, interval.Kind == table.Duration && n.op == opLong:
		n.typ = new(interval)
	case name == "duration" && n.op == opFixed && n.size == table.IntervalSize:
		as(opFixed, table.Interval)
		n.typ.Name = name
	case name == "decimal" && n.typ.Kind == table.Binary:
		precision, scale := o.count("precision"), 0
		if _, ok := o["scale"]; ok {
			scale = o.count("scale")
		}
		if precision < 1 || scale < 0 || scale > precision || !isBytes && float64(precision) > float64(8*n.size-1)*math.Log10(2) {
			return
		}
		as(opDecimal, table.Decimal)
		n.typ.Precision, n.typ.Scale = precision, scale
	case name == "big-decimal" && isBytes:
		as(opBigDecimal, table.Decimal)
		n.typ.Scale = table.OwnScale
	case name == "uuid" && n.op == opFixed && n.size == uuidSize:
		as(opFixed, table.UUID)
	case name == "uuid" && n.op == opBytes && !isBytes:
		// It stays a string, since no writer makes sure that it is a UUID.
		n.op, n.typ.Name = opUUIDString, name
	case name == "date" && n.op == opInt:
		as(opDate, table.Date)
	case name == "time-millis" && n.op == opInt, name == "time-micros" && n.op == opLong:
		as(opTime, table.Time)
		n.tick = tickOf(strings.TrimPrefix(name, "time-"))
	case n.op == opLong:
		name, local := strings.CutPrefix(name, "local-")
		unit, ok := strings.CutPrefix(name, "timestamp-")
		n.tick = tickOf(unit)
		if !ok || n.tick == 0 {
			return
		}
		as(opTimestamp, table.Instant)
		if local {
			n.typ.Kind = table.Timestamp
		}
	}
}

// applyVariant is applyLogical for a record, which Iceberg marks if it stores a variant.
func (n *node) applyVariant(o object) {
	if o.text("logicalType") != "variant" || n.recursive {
		return
	}
	if variant, ok := table.AsVariant(n.typ); ok {
		n.typ = new(variant)
	}
}

func tickOf(unit string) int64 {
	switch unit {
	case "millis":
		return int64(time.Millisecond)
	case "micros":
		return int64(time.Microsecond)
	case "nanos":
		return int64(time.Nanosecond)
	}
	return 0
}

// logical appends a value of one of the logical types.
func (d *decoder) logical(n *node, col *table.Column) {
	switch n.op {
	case opDate:
		days := d.int()
		if d.hybrid != nil {
			days = table.JulianToProleptic(days)
		}
		col.Ints = append(col.Ints, days)
	case opTime:
		v := d.long()
		if v*n.tick/n.tick != v {
			d.corrupt("the time of day %d is out of range", v)
		}
		col.Ints = append(col.Ints, v*n.tick)
	case opTimestamp:
		seconds, nanos := splitSeconds(d.long(), n.tick)
		// Local timestamps came after the hybrid calendar, and no writer rebases them.
		if d.hybrid != nil && n.typ.Kind == table.Instant {
			seconds = d.hybrid.Rebase(seconds)
		}
		col.Ints, col.Nanos = append(col.Ints, seconds), append(col.Nanos, int32(nanos))
	case opUUIDString:
		text := d.bytes()
		appendBytes(col, text)
		lowerUUID(col.Bytes[len(col.Bytes)-len(text):])
	case opDecimal:
		size := int64(n.size)
		if n.stored == opBytes {
			size = d.long()
		}
		appendBytes(col, d.take(size))
	case opBigDecimal:
		// Inside its bytes are the unscaled value's bytes and an int scale.
		inner := decoder{data: d.bytes()}
		unscaled, scale := inner.bytes(), inner.int()
		if inner.err != nil || inner.at != len(inner.data) {
			d.corrupt("a big-decimal is malformed")
		}
		appendBytes(col, unscaled)
		col.Scales = append(col.Scales, int32(scale))
	}
}

// splitSeconds divides by constants, which the compiler turns into multiplications.
func splitSeconds(v, tick int64) (seconds, nanos int64) {
	switch time.Duration(tick) {
	case time.Millisecond:
		seconds, v = table.FloorDiv(v, 1e3)
	case time.Microsecond:
		seconds, v = table.FloorDiv(v, 1e6)
	default:
		seconds, v = table.FloorDiv(v, 1e9)
	}
	return seconds, v * tick
}

// lowerUUID puts s in lower case if it has the shape of a UUID.
func lowerUUID(s []byte) {
	if len(s) != 36 || s[8] != '-' || s[13] != '-' || s[18] != '-' || s[23] != '-' {
		return
	}
	for i, c := range s {
		if c-'A' <= 'F'-'A' {
			s[i] = c - 'A' + 'a'
		}
	}
}
