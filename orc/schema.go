package orc

import (
	"strconv"

	"hcfs/format"
	"hcfs/table"
)

// A typeKind is a type's number in the footer.
type typeKind uint8

const (
	typeBoolean typeKind = iota
	typeByte
	typeShort
	typeInt
	typeLong
	typeFloat
	typeDouble
	typeString
	typeBinary
	typeTimestamp
	typeList
	typeMap
	typeStruct
	typeUnion
	typeDecimal
	typeDate
	typeVarchar
	typeChar
	typeInstant
	typeGeometry
	typeGeography
)

var kinds = [...]table.Type{
	typeBoolean:   {Kind: table.Bool},
	typeByte:      {Kind: table.Int, Name: "tinyint"},
	typeShort:     {Kind: table.Int, Name: "smallint"},
	typeInt:       {Kind: table.Int, Name: "int"},
	typeLong:      {Kind: table.Int, Name: "bigint"},
	typeFloat:     {Kind: table.Float32},
	typeDouble:    {Kind: table.Float64},
	typeString:    {Kind: table.String},
	typeBinary:    {Kind: table.Binary},
	typeTimestamp: {Kind: table.Timestamp},
	typeList:      {Kind: table.List},
	typeMap:       {Kind: table.Map},
	typeStruct:    {Kind: table.Struct},
	typeUnion:     {Kind: table.Union},
	typeDecimal:   {Kind: table.Decimal},
	typeDate:      {Kind: table.Date},
	typeVarchar:   {Kind: table.String, Name: "varchar"},
	typeChar:      {Kind: table.String, Name: "char"},
	typeInstant:   {Kind: table.Instant},
	typeGeometry:  {Kind: table.Binary},
	typeGeography: {Kind: table.Binary},
}

// A node is one column's type. Columns are numbered in pre-order.
type node struct {
	table.Type             // as it is stored
	shown      *table.Type // the same, unless an attribute says what the stored type stands for
	kind       typeKind
	children   []int
	fieldID    *int32
	declared   string // by such an attribute
}

// A schemaParser consumes the footer's types, which come in pre-order too.
type schemaParser struct {
	*file
	footer message
	parsed int
}

func (f *file) parseSchema(types int) error {
	if err := format.Columns.Check(f.footerAt, int64(types)); err != nil {
		return err
	}
	f.nodes = make([]node, types)
	p := schemaParser{file: f, footer: message{rest: f.footer}}
	if err := p.parse(0); err != nil {
		return err
	}
	if root := &f.nodes[0]; root.shown.Kind == table.Struct {
		f.fields, f.columns = root.Fields, root.children
	} else {
		f.fields, f.columns = []table.Field{{Name: "value", Type: root.shown}}, []int{0}
	}
	return nil
}

// parse reads the next type and all below it.
func (p *schemaParser) parse(depth int64) error {
	if err := format.SchemaDepth.Check(p.footerAt, depth); err != nil {
		return err
	}
	id := p.parsed
	if id == len(p.nodes) {
		return format.Corruptf(p.footerAt, "the ORC schema lacks type %d", id)
	}
	for p.footer.next() && p.footer.num != 4 {
		continue
	}
	p.parsed++
	n := &p.nodes[id]
	subtypes, err := p.parseType(n, p.footer.bytes)
	if err != nil {
		return err
	}
	n.children = make([]int, len(subtypes))
	for i, sub := range subtypes {
		if sub != uint64(p.parsed) {
			return format.Corruptf(p.footerAt, "the ORC schema is not a tree: type %d has subtype %d", id, sub)
		}
		if err := p.parse(depth + 1); err != nil {
			return err
		}
		n.children[i], n.Fields[i].Type = int(sub), p.nodes[sub].shown
		n.Fields[i].ID = p.nodes[sub].fieldID
	}
	n.shown = n.shownType()
	return nil
}

// parseType fills in all of n but its children's types.
func (p *schemaParser) parseType(n *node, data []byte) (subtypes []uint64, err error) {
	var kind, length, precision, scale uint64
	var fields []table.Field
	m := message{rest: data}
	for m.next() && len(fields) < len(p.nodes) {
		switch m.num {
		case 1:
			kind = m.value
		case 2:
			subtypes = m.appendValues(subtypes)
		case 3:
			if fields == nil {
				fields = make([]table.Field, 0, min(len(subtypes), len(p.nodes)))
			}
			fields = append(fields, table.Field{Name: string(m.bytes)})
		case 4:
			length = m.value
		case 5:
			precision = m.value
		case 6:
			scale = m.value
		case 7:
			n.parseAttribute(m.bytes)
		}
	}
	if kind >= uint64(len(kinds)) {
		return nil, format.Unsupportedf(p.footerAt, "ORC type number %d", kind)
	}
	n.kind, n.Type = typeKind(kind), kinds[kind]
	switch n.kind {
	case typeStruct:
		n.Fields = fields
	case typeList:
		n.Fields = []table.Field{{Name: "element"}}
	case typeMap:
		n.Fields = []table.Field{{Name: "key"}, {Name: "value"}}
	case typeUnion:
		n.Fields = make([]table.Field, min(max(len(subtypes), 1), 256))
	case typeVarchar, typeChar:
		n.Name += "(" + strconv.FormatUint(length, 10) + ")"
	case typeDecimal:
		if max(precision, scale) > maxPrecision {
			return nil, format.Unsupportedf(p.footerAt, "ORC type decimal(%d,%d)", precision, scale)
		}
		n.Precision, n.Scale = int(precision), int(scale)
		if precision == 0 && scale == 0 { // Hive 0.11 and 0.12
			n.Scale = table.OwnScale
		}
	}
	if m.bad || len(subtypes) != len(n.Fields) {
		return nil, format.Corruptf(p.footerAt, "malformed ORC type %d", p.parsed-1)
	}
	return subtypes, nil
}
