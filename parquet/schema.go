package parquet

import (
	"hcfs/format"
	"hcfs/table"
)

// levels place a node in its leaves' slots. A leaf's slot is also one of the
// node's if it repeats no deeper than rep and is defined to exists; the node is
// NULL there unless it is defined to def.
type levels struct{ rep, exists, def uint8 }

// inList returns the levels of the elements of a list that has l.
func (l levels) inList() levels { return levels{l.rep + 1, l.def + 1, l.def + 1} }

// A node is a column as it is shown, with Parquet's wrapper groups gone.
type node struct {
	levels
	name           string
	id             *int32
	typ            table.Type
	children       []node
	leaf, leafStop int // its leaves, as a range of the schema's
}

func (n *node) leaves() int { return n.leafStop - n.leaf }

// A leaf is a column as it is stored.
type leaf struct {
	levels
	index    int
	name     string
	physical physical
	width    int // of a PLAIN value; 0 for booleans and byte arrays
	kind     table.Kind
	unit     unit
	calendar *table.HybridCalendar // nil if proleptic
	unsorted bool                  // its order is undefined, or unknown here
}

type schema struct {
	root   node
	leaves []leaf
}

// A schemaBuilder consumes elements in order. After a failure it consumes no more.
type schemaBuilder struct {
	rest    []element
	dialect dialect
	leaves  []leaf
	err     error
}

func (s *schema) buildSchema(elements []element, d dialect) error {
	b := schemaBuilder{rest: elements[1:], dialect: d, leaves: make([]leaf, 0, len(elements)-1)}
	b.group(&s.root, table.Struct, elements[0].children, levels{}, 0)
	if len(b.rest) > 0 {
		b.malformed()
	}
	s.root.linkFields()
	s.leaves = b.leaves
	return b.err
}

func (b *schemaBuilder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
	b.rest = nil
}

func (b *schemaBuilder) malformed() {
	b.fail(format.Corruptf(format.NoOffset, "the Parquet schema is not a tree"))
}

func (b *schemaBuilder) next() *element {
	e := &b.rest[0]
	b.rest = b.rest[1:]
	return e
}

// group gives n the next count fields as children.
func (b *schemaBuilder) group(n *node, kind table.Kind, count int64, in levels, depth int64) {
	if count < 0 || count > int64(len(b.rest)) {
		b.malformed()
		return
	}
	n.typ.Kind, n.children = kind, make([]node, count)
	for i := range n.children {
		b.field(&n.children[i], in, depth+1)
	}
}

// field builds n from the next element, whose parent has the levels in.
func (b *schemaBuilder) field(n *node, in levels, depth int64) {
	if err := format.SchemaDepth.Check(format.NoOffset, depth); err != nil {
		b.fail(err)
	}
	if len(b.rest) == 0 {
		b.malformed()
		return
	}
	e := b.next()
	switch e.repetition {
	case repeated:
		b.begin(n, e, in)
		b.listOf(n, e, depth)
		b.finish(n)
	case optional:
		in.def++
		fallthrough
	default:
		b.value(n, e, in, depth)
	}
}

// listOf makes n a list whose element is the repeated e itself.
func (b *schemaBuilder) listOf(n *node, e *element, depth int64) {
	n.typ.Kind, n.children = table.List, make([]node, 1)
	b.value(&n.children[0], e, n.inList(), depth+1)
}

// value builds n from e, whose own repetition is already part of at.
func (b *schemaBuilder) value(n *node, e *element, at levels, depth int64) {
	if err := format.SchemaDepth.Check(format.NoOffset, depth); err != nil {
		b.fail(err)
		return
	}
	b.begin(n, e, at)
	wraps := e.children == 1 && len(b.rest) > 0 && b.rest[0].repetition == repeated
	switch {
	case e.children == 0 && e.physical != typeGroup:
		b.addLeaf(n, e)
	case wraps && e.logical == logicalList:
		if inner := b.next(); b.isElement(inner, e) {
			b.listOf(n, inner, depth)
		} else {
			b.group(n, table.List, 1, at.inList(), depth+1)
		}
	case wraps && e.logical == logicalMap && (b.rest[0].children == 1 || b.rest[0].children == 2):
		b.group(n, table.Map, b.next().children, at.inList(), depth+1)
		if len(n.children) == 1 {
			n.children = append(n.children, node{name: "value"})
		}
	default:
		b.group(n, table.Struct, e.children, at, depth)
	}
	b.finish(n)
	if e.logical == logicalVariant {
		n.markVariant()
	}
}

// isElement tells the two-level lists of old writers, whose repeated field is
// the element, from the standard three levels, where it only wraps the element.
func (b *schemaBuilder) isElement(inner, list *element) bool {
	return inner.children != 1 || len(b.rest) == 0 || b.rest[0].repetition == repeated ||
		inner.name == "array" || inner.name == list.name+"_tuple"
}

func (b *schemaBuilder) addLeaf(n *node, e *element) {
	width, err := e.width()
	if err == nil {
		n.typ, err = e.leafType(b.dialect)
	}
	if err != nil {
		b.fail(err)
		return
	}
	b.leaves = append(b.leaves, leaf{
		levels: n.levels, index: n.leaf, name: e.name, physical: e.physical, width: width,
		kind: n.typ.Kind, unit: e.unit, calendar: b.dialect.calendarOf(e.physical, n.typ.Kind),
		unsorted: e.physical == typeInt96 || e.logical == logicalInterval || e.logical > logicalFloat16,
	})
}

func (b *schemaBuilder) begin(n *node, e *element, at levels) {
	n.name, n.id, n.levels, n.leaf = e.name, e.id, at, len(b.leaves)
}

// finish completes n. A group with no leaf below it stores nothing, and is NULL.
func (b *schemaBuilder) finish(n *node) {
	n.leafStop = len(b.leaves)
	if n.leafStop == n.leaf {
		n.typ, n.children = table.Type{Kind: table.Null}, nil
	}
	n.linkFields()
}

func (n *node) linkFields() {
	if len(n.children) > 0 {
		n.typ.Fields = make([]table.Field, len(n.children))
	}
	for i := range n.children {
		n.typ.Fields[i] = table.Field{Name: n.children[i].name, Type: &n.children[i].typ, ID: n.children[i].id}
	}
}
