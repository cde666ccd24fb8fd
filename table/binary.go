package table

import "slices"

// A BinaryForm is a way to show values of the kind Binary.
type BinaryForm uint8

const (
	AsBase64 BinaryForm = iota
	AsText
	AsHex
)

var binaryForms = [...]string{AsBase64: "base64", AsText: "text", AsHex: "hex"}

// binaryTypes are all held alike, so a column of bytes can be given any of them.
var binaryTypes = [...]Type{AsBase64: {Kind: Binary}, AsText: {Kind: String}, AsHex: {Kind: Hex}}

func (b BinaryForm) String() string { return binaryForms[b] }

func (b BinaryForm) shownType() *Type { return &binaryTypes[b] }

func setBinary(q *Query, name string) error {
	at := slices.Index(binaryForms[:], name)
	if at < 0 {
		return queryErrorf("binary is text, hex or base64, not %q", name)
	}
	q.Binary = BinaryForm(at)
	return nil
}

// Retype returns fields with each Binary, at any depth, replaced by the type that
// shows it in this form. Conditions then read their values in the same form.
func (b BinaryForm) Retype(fields []Field) []Field {
	if b == AsBase64 {
		return fields
	}
	return b.retypeFields(fields, map[*Type]*Type{})
}

// retypeFields copies each type once, since an Avro type may contain itself.
func (b BinaryForm) retypeFields(fields []Field, copies map[*Type]*Type) []Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		switch t := f.Type; {
		case t.Kind == Binary:
			fields[i].Type = b.shownType()
		case copies[t] != nil:
			fields[i].Type = copies[t]
		case t.Kind == Variant:
			fields[i].Type = new(*t)
			fields[i].Type.binary = b
		case t.Kind.isNested():
			copies[t] = new(*t)
			copies[t].Fields = b.retypeFields(t.Fields, copies)
			fields[i].Type = copies[t]
		}
	}
	return fields
}
