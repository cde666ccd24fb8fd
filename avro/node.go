package avro

import (
	"hcfs/format"
	"hcfs/table"
)

// An op says how a value is stored, and how it enters a column.
type op uint8

const (
	opNull op = iota
	opBoolean
	opInt
	opLong
	opFloat
	opDouble
	opBytes // strings too
	opFixed
	opEnum
	opRecord
	opList // an array, or a map as an array of keys and values
	opUnion

	opDate
	opTime
	opTimestamp
	opUUIDString
	opDecimal
	opBigDecimal
)

// A node is a compiled type. Named types are shared, and may contain themselves.
type node struct {
	op     op
	stored op // what op is without its logical type
	typ    *table.Type

	size    int   // of a fixed; or how many symbols an enum has
	tick    int64 // nanoseconds in a unit of a time or a timestamp
	symbols *table.Dictionary
	edges   []edge // one for each of typ's Fields

	// Of the type written out in full, up to where it meets itself.
	recursive    bool
	width, depth int64 // how many columns lie below it, and on how many levels
}

// An edge leads to a field, an item or a branch.
type edge struct {
	*node
	column int // among its siblings, or skipped

	// A union of a type with null has no node: its tag is read on the way here.
	tags    int64 // how many branches that union has; 0 if there is none
	nullTag int64
}

const (
	skipped = -1
	noTag   = -1
)

func newNode(op op, kind table.Kind, name string) *node {
	return &node{op: op, stored: op, typ: &table.Type{Kind: kind, Name: name}}
}

// add gives n another child.
func (n *node) add(name string, id *int32, e edge) {
	e.column = len(n.edges)
	n.edges = append(n.edges, e)
	n.typ.Fields = append(n.typ.Fields, table.Field{Name: name, Type: e.typ, ID: id})
}

// measure sums up n's children. Each use of a named type counts, so a short
// schema can stand for a vast one.
func (n *node) measure() error {
	recursive, width, depth := false, int64(0), int64(0)
	for _, e := range n.edges {
		recursive, width, depth = recursive || e.recursive, width+1+e.width, max(depth, e.depth)
	}
	n.recursive, n.width, n.depth = recursive, width, depth+1
	if err := format.Columns.Check(format.NoOffset, n.width); err != nil {
		return err
	}
	return format.SchemaDepth.Check(format.NoOffset, n.depth)
}

// masked reports whether e's column keeps Nulls.
func (e *edge) masked() bool { return e.tags > 0 || e.op == opNull || e.op == opUnion }
