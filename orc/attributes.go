package orc

import (
	"strconv"

	"hcfs/table"
)

// parseAttribute keeps the id that Iceberg gives a column, and the name of a type that ORC lacks.
func (n *node) parseAttribute(data []byte) {
	name, value, _ := pair(data, 1)
	switch string(name.bytes) {
	case "iceberg.id":
		if id, err := strconv.ParseInt(string(value.bytes), 10, 32); err == nil {
			n.fieldID = new(int32(id))
		}
	case table.SparkTypeKey, "iceberg.binary-type", "iceberg.struct-type":
		n.declared = string(value.bytes)
	}
}

// shownType ignores a declared type that does not fit the stored one.
func (n *node) shownType() *table.Type {
	switch interval, isInterval := table.SparkInterval(n.declared); {
	case isInterval && (interval.Kind == table.Months && n.kind == typeInt || interval.Kind == table.Duration && n.kind == typeLong):
		return new(interval)
	case n.holdsMicros():
		return &table.Type{Kind: table.Timestamp, Name: n.declared}
	case n.kind == typeGeometry, n.kind == typeBinary && n.declared == "GEOMETRY":
		return &table.Type{Kind: table.Geometry}
	case n.kind == typeGeography, n.kind == typeBinary && n.declared == "GEOGRAPHY":
		return &table.Type{Kind: table.Geometry, Name: "geography"}
	case n.declared == "VARIANT":
		if variant, ok := table.AsVariant(&n.Type); ok {
			return new(variant)
		}
	}
	return &n.Type
}

// holdsMicros reports whether the column is the integers in which Spark stores a local timestamp.
func (n *node) holdsMicros() bool {
	return n.kind == typeLong && n.declared == table.SparkLocalTimestamp
}

// splitMicros turns such integers into seconds and nanos.
func splitMicros(c *table.Column, nanos []int32) {
	for i, micros := range c.Ints {
		seconds, rest := table.FloorDiv(micros, 1e6)
		c.Ints[i], nanos[i] = seconds, int32(rest*1e3)
	}
	c.Nanos = nanos
}
