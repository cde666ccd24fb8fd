package table

import (
	"bytes"
	"slices"

	"hcfs/format"
)

// A variant is stored as a struct. A writer may shred it, which moves the parts
// that have an expected type into ordinary columns (Parquet's VariantShredding.md):
//
//	variant      struct<metadata, value, typed_value>
//	value        encoded bytes: all that did not fit typed_value
//	typed_value  a scalar, or a list or struct of struct<value, typed_value>
//
// A shredding is the layout of one such struct. It may lack value or typed_value.
type shredding struct {
	metadata, value, typed int // indexes into the struct's Fields, or -1

	element *shredding      // if typed_value is a list
	fields  []shreddedField // if it is a struct, in the order of their keys
}

type shreddedField struct {
	key    []byte
	index  int
	layout *shredding
}

// AsVariant returns the Variant that a Struct stores. It reports false if the struct is not laid out as one.
func AsVariant(stored *Type) (Type, bool) {
	layout := shreddingOf(stored, 0)
	if layout == nil || layout.metadata < 0 {
		return Type{}, false
	}
	return Type{Kind: Variant, Name: "variant", Fields: stored.Fields, shredding: layout}, true
}

// shreddingOf returns nil if t is no layout. Fields are known by name, and come in any order.
func shreddingOf(t *Type, depth int64) *shredding {
	if t.Kind != Struct || depth > format.SchemaDepth.Max {
		return nil
	}
	s := &shredding{metadata: -1, value: -1, typed: -1}
	for i, f := range t.Fields {
		switch {
		case f.Name == "metadata" && f.Type.Kind == Binary && s.metadata < 0 && depth == 0:
			s.metadata = i
		case f.Name == "value" && f.Type.Kind == Binary && s.value < 0:
			s.value = i
		case f.Name == "typed_value" && s.typed < 0 && s.setTyped(f.Type, depth):
			s.typed = i
		default:
			return nil
		}
	}
	if s.value < 0 && s.typed < 0 {
		return nil
	}
	return s
}

func (s *shredding) setTyped(t *Type, depth int64) bool {
	switch t.Kind {
	case List:
		s.element = shreddingOf(t.Fields[0].Type, depth+1)
		return s.element != nil
	case Struct:
		for i, f := range t.Fields {
			layout := shreddingOf(f.Type, depth+1)
			if layout == nil {
				return false
			}
			s.fields = append(s.fields, shreddedField{[]byte(f.Name), i, layout})
		}
		slices.SortFunc(s.fields, func(a, b shreddedField) int { return bytes.Compare(a.key, b.key) })
		return true
	}
	return !t.Kind.isNested()
}

// A shreddedValue is one slot of a struct that has a shredding.
type shreddedValue struct {
	layout *shredding
	group  value
}

// part returns one of the struct's fields, resolved. It reports false if that is absent or NULL.
func (s shreddedValue) part(index int) (value, bool) {
	if index < 0 || s.group.col.isNull(s.group.slot) {
		return value{}, false
	}
	return s.group.child(index, s.group.slot).resolve()
}

// isMissing tells a key that an object lacks from one whose value is null.
func (s shreddedValue) isMissing() bool {
	_, hasEncoded := s.part(s.layout.value)
	_, hasTyped := s.part(s.layout.typed)
	return !hasEncoded && !hasTyped
}

// appendVariant writes a resolved Variant as JSON.
func (w *valueWriter) appendVariant(dst []byte, v value) []byte {
	root := shreddedValue{v.shredding, v}
	w.variant.metadata, w.variant.binary, w.variant.unspent = nil, v.binary.shownType(), 0
	if metadata, ok := root.part(root.layout.metadata); ok {
		w.variant.metadata = metadata.col.bytesAt(metadata.slot)
	}
	switch metadata := w.variant.metadata; {
	case len(metadata) == 0:
		w.badVariant("has no metadata")
	case metadata[0]&15 != variantVersion:
		w.fail(format.Unsupportedf(format.NoOffset, "version %d of the variant encoding", metadata[0]&15))
	default:
		dst = w.appendShredded(dst, root, 0)
	}
	w.variant.metadata = nil // a pooled writer must not keep a batch alive
	return dst
}

func (w *valueWriter) appendShredded(dst []byte, s shreddedValue, depth int64) []byte {
	var encoded []byte
	stored, hasEncoded := s.part(s.layout.value)
	if hasEncoded {
		encoded = stored.col.bytesAt(stored.slot)
		w.variant.unspent += len(encoded)
	}
	typed, hasTyped := s.part(s.layout.typed)
	switch {
	case !hasTyped && !hasEncoded:
		return append(dst, "null"...)
	case !hasTyped:
		return w.appendEncoded(dst, encoded, depth)
	case hasEncoded && (typed.Kind != Struct || len(encoded) == 0 || encoded[0]&3 != basicObject):
		w.badVariant("has two values, one of them shredded")
		return dst
	case typed.Kind == List:
		return w.appendShreddedList(dst, s.layout.element, typed, depth)
	case typed.Kind != Struct:
		return w.appendScalar(dst, typed)
	}
	first := len(w.variant.members)
	if hasEncoded {
		w.pushMembers(encoded)
	}
	for _, f := range s.layout.fields {
		field := shreddedValue{f.layout, typed.child(f.index, typed.slot)}
		if !field.isMissing() {
			w.variant.members = append(w.variant.members, member{key: f.key, shredded: field})
		}
	}
	return w.appendMembers(dst, first, depth)
}

func (w *valueWriter) appendShreddedList(dst []byte, element *shredding, list value, depth int64) []byte {
	dst = append(dst, '[')
	first, end := int(list.col.Offsets[list.slot]), int(list.col.Offsets[list.slot+1])
	for i := first; i < end && w.fits(dst); i++ {
		if i > first {
			dst = append(dst, ',')
		}
		dst = w.appendShredded(dst, shreddedValue{element, list.child(0, i)}, depth+1)
	}
	return append(dst, ']')
}
