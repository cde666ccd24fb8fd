package parquet

import (
	"bytes"
	"encoding/base64"

	"hcfs/table"
)

// Arrow's writers keep their own schema in the metadata: base64 of a marker, a length,
// and a Message in FlatBuffers. These are the numbers of its fields, from Message.fbs and Schema.fbs.
const (
	messageHeader = 2
	schemaFields  = 1
	fieldName     = 0
	fieldTypeTag  = 2
	fieldType     = 3
	fieldChildren = 5
	durationUnit  = 0

	arrowDuration = 18 // a type's tag
)

// arrowUnits is indexed by Arrow's TimeUnit.
var arrowUnits = [...]string{"s", "ms", "us", "ns"}

func (s *schema) applyArrowSchema(text []byte) {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	raw = bytes.TrimPrefix(raw, []byte("\xff\xff\xff\xff")) // old writers have no marker
	if err != nil || len(raw) < 4 {
		return
	}
	start := flat{raw[4:], 0}
	s.applyArrowFields(&s.root, start.follow().field(messageHeader).follow().field(schemaFields).follow())
}

// applyArrowFields takes a vector with a Field for each of n's children.
func (s *schema) applyArrowFields(n *node, fields flat) {
	if fields.number(4) != len(n.children) {
		return
	}
	for i := range n.children {
		child, field := &n.children[i], fields.plus(4+4*i).follow()
		// The parts of a list or map have other names in Arrow.
		if n.typ.Kind == table.Struct && !field.field(fieldName).follow().isString(child.name) {
			continue
		}
		inner := field.field(fieldChildren).follow()
		switch {
		case field.field(fieldTypeTag).number(1) == arrowDuration:
			s.markArrowDuration(child, field.field(fieldType).follow())
		case child.typ.Kind == table.Map: // its one child is a struct of the key and the value
			s.applyArrowFields(child, inner.plus(4).follow().field(fieldChildren).follow())
		case child.typ.Kind == table.List, child.typ.Kind == table.Struct:
			s.applyArrowFields(child, inner)
		}
	}
}

func (s *schema) markArrowDuration(n *node, duration flat) {
	unit := 1 // the default, which is not stored
	if stored := duration.field(durationUnit); stored.buf != nil {
		unit = stored.number(2)
	}
	if duration.buf != nil && unit < len(arrowUnits) {
		s.markPeriod(n, table.Type{Kind: table.Duration, Scale: 3 * unit, Name: "duration(" + arrowUnits[unit] + ")"})
	}
}

// A flat is a place in a FlatBuffer. A step that leads outside the buffer, or to a field that
// is absent, gives the zero flat, whose numbers are all 0. The FlatBuffers library would panic.
type flat struct {
	buf []byte
	at  int
}

func (f flat) plus(n int) flat {
	if at := f.at + n; at >= 0 && at < len(f.buf) {
		return flat{f.buf, at}
	}
	return flat{}
}

// number reads an unsigned little-endian number.
func (f flat) number(size int) (n int) {
	if f.at+size > len(f.buf) {
		return 0
	}
	for i, b := range f.buf[f.at:][:size] {
		n |= int(b) << (8 * i)
	}
	return n
}

// follow goes to the table, vector or string that the offset at f points to.
func (f flat) follow() flat { return f.plus(f.number(4)) }

// field finds a field of the table at f. A table starts with the distance back to its
// vtable, which has its own size, the table's size and then each field's offset.
func (f flat) field(id int) flat {
	vtable, entry := f.plus(-int(int32(f.number(4)))), 4+2*id
	offset := vtable.plus(entry).number(2)
	if entry >= vtable.number(2) || offset == 0 {
		return flat{}
	}
	return f.plus(offset)
}

func (f flat) isString(s string) bool {
	text := f.plus(4)
	return f.number(4) == len(s) && bytes.HasPrefix(text.buf[text.at:], []byte(s))
}
