package avro

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"hcfs/format"
	"hcfs/table"
)

// An object is a schema's, or a field's, JSON.
type object map[string]any

func (o object) text(key string) string {
	s, _ := o[key].(string)
	return s
}

// count returns an attribute that should be a small whole number, or -1.
func (o object) count(key string) int {
	number, _ := o[key].(json.Number)
	n, err := number.Int64()
	if err != nil || n < 0 || n != int64(int32(n)) {
		return -1
	}
	return int(n)
}

// id returns one of the attributes in which Iceberg keeps a column's id, or nil.
func (o object) id(key string) *int32 {
	if n := o.count(key); n >= 0 {
		return new(int32(n))
	}
	return nil
}

type typeName struct{ namespace, name string }

// A compiler turns a schema's JSON into nodes.
type compiler struct{ named map[typeName]*node }

func (c *compiler) compile(tree any, namespace string, depth int64) (e edge, err error) {
	if err := format.SchemaDepth.Check(format.NoOffset, depth); err != nil {
		return e, err
	}
	switch tree := tree.(type) {
	case string:
		e.node, err = c.object(object{"type": tree}, namespace, depth)
	case []any:
		return c.union(tree, namespace, depth)
	case map[string]any:
		if _, plain := tree["type"].(string); !plain {
			return c.compile(tree["type"], namespace, depth+1)
		}
		e.node, err = c.object(tree, namespace, depth)
	default:
		err = badSchema("lacks a type")
	}
	return e, err
}

func (c *compiler) object(o object, namespace string, depth int64) (n *node, err error) {
	switch name := o.text("type"); name {
	case "record", "error":
		return c.record(o, namespace, depth)
	case "array":
		return c.list(newNode(opList, table.List, ""), "item", o.id("element-id"), o["items"], namespace, depth)
	case "map":
		n = newNode(opList, table.Map, "")
		n.add("key", o.id("key-id"), edge{node: primitive("string")})
		return c.list(n, "value", o.id("value-id"), o["values"], namespace, depth)
	case "enum":
		if n, err = enum(o); err != nil {
			return nil, err
		}
		c.define(n, o, namespace)
	case "fixed":
		n = newNode(opFixed, table.Binary, "")
		n.size = o.count("size")
		if n.size < 0 {
			return nil, badSchema("has a fixed with no valid size")
		}
		c.define(n, o, namespace)
	default:
		n = primitive(name)
		if n == nil {
			return c.lookUp(name, namespace)
		}
	}
	n.applyLogical(o)
	return n, nil
}

func primitive(name string) *node {
	switch name {
	case "null":
		return newNode(opNull, table.Null, "")
	case "boolean":
		return newNode(opBoolean, table.Bool, "")
	case "int":
		return newNode(opInt, table.Int, name)
	case "long":
		return newNode(opLong, table.Int, name)
	case "float":
		return newNode(opFloat, table.Float32, "")
	case "double":
		return newNode(opDouble, table.Float64, "")
	case "bytes":
		return newNode(opBytes, table.Binary, "")
	case "string":
		return newNode(opBytes, table.String, "")
	}
	return nil
}

func enum(o object) (*node, error) {
	symbols, ok := o["symbols"].([]any)
	entries := table.Column{Offsets: []uint32{0}}
	for i := 0; ok && i < len(symbols); i++ {
		var symbol string
		symbol, ok = symbols[i].(string)
		entries.Bytes = append(entries.Bytes, symbol...)
		entries.Offsets = append(entries.Offsets, uint32(len(entries.Bytes)))
	}
	if !ok {
		return nil, badSchema("has an enum with no valid symbols")
	}
	if len(symbols) == 0 { // filler slots hold code 0
		entries.Offsets = append(entries.Offsets, 0)
	}
	n := newNode(opEnum, table.String, "enum")
	n.size, n.symbols = len(symbols), table.NewDictionary(entries, len(entries.Offsets)-1)
	return n, nil
}

// define names n, and returns the namespace of what it contains.
func (c *compiler) define(n *node, o object, namespace string) string {
	name := o.text("name")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	} else if own, ok := o["namespace"].(string); ok {
		namespace = own
	}
	c.named[typeName{namespace, name}] = n
	return namespace
}

// lookUp falls back on the null namespace, as Java does.
func (c *compiler) lookUp(name, namespace string) (*node, error) {
	full := typeName{namespace, name}
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		full = typeName{name[:dot], name[dot+1:]}
	}
	if n := cmp.Or(c.named[full], c.named[typeName{"", name}]); n != nil {
		return n, nil
	}
	return nil, badSchema("uses the undefined type %.200q", name)
}

func (c *compiler) record(o object, namespace string, depth int64) (*node, error) {
	fields, ok := o["fields"].([]any)
	if !ok {
		return nil, badSchema("has a record with no list of fields")
	}
	n := newNode(opRecord, table.Struct, "")
	namespace = c.define(n, o, namespace)
	// A field that names n now lies inside n, and so is recursive. measure sets the true value.
	n.recursive = true
	for _, f := range fields {
		field, _ := f.(map[string]any)
		e, err := c.compile(field["type"], namespace, depth+1)
		if err != nil {
			return nil, err
		}
		n.add(object(field).text("name"), object(field).id("field-id"), e)
	}
	if err := n.measure(); err != nil {
		return nil, err
	}
	n.applyVariant(o)
	return n, nil
}

func (c *compiler) list(n *node, name string, id *int32, items any, namespace string, depth int64) (*node, error) {
	e, err := c.compile(items, namespace, depth+1)
	if err != nil {
		return nil, err
	}
	n.add(name, id, e)
	return n, n.measure()
}

func (c *compiler) union(branches []any, namespace string, depth int64) (edge, error) {
	n, nullTag := newNode(opUnion, table.Union, ""), int64(noTag)
	for i, branch := range branches {
		e, err := c.compile(branch, namespace, depth+1)
		if err != nil {
			return e, err
		}
		if e.tags > 0 || e.op == opUnion {
			return e, badSchema("has a union directly inside a union")
		}
		if e.op == opNull {
			if nullTag != noTag {
				return e, badSchema("has a union with two nulls")
			}
			nullTag = int64(i)
		}
		n.add(strconv.Itoa(i), nil, e)
	}
	if tags := int64(len(branches)); tags == 1 || tags == 2 && nullTag != noTag {
		only := n.edges[0]
		if nullTag == 0 {
			only = n.edges[tags-1]
		}
		// A NULL struct has a slot in each field, which for a recursive one would
		// have no end. A union's branches have slots only for their own values.
		if !only.recursive || only.op != opRecord {
			return edge{node: only.node, tags: tags, nullTag: nullTag}, nil
		}
	}
	return edge{node: n}, n.measure()
}
