package table

import (
	"fmt"
	"slices"

	"hcfs/format"
)

const byteOrderMark = "\ufeff"

// A Plan is a query bound to a header. It gives the rows of any table whose
// fields are among the header's columns, and is safe for concurrent use.
type Plan struct {
	header  *Header
	keys    keyMatcher
	query   Query
	format  Format
	outputs []int  // columns of the header
	tested  []int  // one for each of the query's conditions
	key     string // the part of Key that all parts share
}

// NewPlan checks q against the columns of a file or directory. Its error wraps ErrQuery.
func NewPlan(header []string, q Query, f Format) (*Plan, error) {
	p := &Plan{header: NewHeader(header), keys: newKeyMatcher(header), query: q, format: f}
	if q.Excel && f != CSV {
		return nil, queryErrorf("option excel is for csv, not %v", f)
	} else if q.Excel {
		p.format = excel
	}
	names := slices.Clone(q.Columns)
	for _, c := range q.Where {
		names = append(names, c.Column)
	}
	columns := make([]int, len(names))
	for i, name := range names {
		columns[i] = p.header.Match([]string{name})[0]
		if columns[i] < 0 {
			const shown = 50
			return nil, queryErrorf("no column %q among %q", name, header[:min(len(header), shown)])
		}
	}
	p.outputs, p.tested = slices.Clip(columns[:len(q.Columns)]), columns[len(q.Columns):]
	if len(q.Columns) == 0 {
		for column := range header {
			p.outputs = append(p.outputs, column)
		}
	}
	key := fmt.Appendf(nil, "%v %q %v", p.format, header, p.outputs)
	for i, c := range q.Where {
		key = fmt.Appendf(key, " %d%v%q", p.tested[i], c.Op, c.Value)
	}
	if q.Binary != AsBase64 {
		key = fmt.Appendf(key, " binary=%v", q.Binary)
	}
	p.key = string(key)
	return p, nil
}

// Header is the text before the rows.
func (p *Plan) Header() []byte {
	if p.query.NoHeader {
		return nil
	}
	names := make([]string, len(p.outputs))
	for i, column := range p.outputs {
		names[i] = p.header.names[column]
	}
	if p.format == excel {
		return append([]byte(byteOrderMark), headerRow(names, p.format)...)
	}
	return headerRow(names, p.format)
}

// Key is equal for two plans only if Rows gives the same bytes for the same
// table. Pass the partition that Rows is given: its values are in those bytes too.
// Stored indexes are named by this text, so it must not change.
func (p *Plan) Key(partition ...Constant) string {
	var key []byte
	for _, c := range partition {
		key = fmt.Appendf(key, " /%q %q %t", c.Name, c.Value, c.Null)
	}
	return p.key + string(key)
}

// TestsFloats reports whether a condition is on a field that is a float or a double.
func (p *Plan) TestsFloats(fields []Field) bool {
	for field, column := range p.header.Match(FieldNames(fields)) {
		if kind := fields[field].Type.Kind; (kind == Float32 || kind == Float64) && slices.Contains(p.tested, column) {
			return true
		}
	}
	return false
}

// An origin says where a part has a column's values. With neither, they are NULL.
type origin struct {
	key   *Constant
	field int // one more than an index into Fields
}

// origins returns the origins of the columns that a part has. The zero origin stands for the others.
func (p *Plan) origins(fields []Field, partition []Constant) map[int]origin {
	origins := make(map[int]origin, len(fields)+len(partition))
	for field, column := range p.header.Match(FieldNames(fields)) {
		if column >= 0 && fields[field].Type.Kind != Null {
			origins[column] = origin{field: field + 1}
		}
	}
	for i, column := range p.keys.match(ConstantNames(partition)) {
		if column >= 0 {
			origins[column] = origin{key: &partition[i]}
		}
	}
	return origins
}

// Rows is the text of t's rows, with no header and no limit. A condition's
// value is read in t's own type for the column; if it cannot be, the error wraps ErrQuery.
func (p *Plan) Rows(t Table, partition []Constant) (format.Decoder[[]byte], error) {
	fields := p.query.Binary.Retype(t.Fields())
	origins := p.origins(fields, partition)
	var scanned []int
	slots := make([]int, len(fields)) // one more than each field's place in the scan
	slotOf := func(o origin) int {
		field := o.field - 1
		if slots[field] == 0 {
			scanned = append(scanned, field)
			slots[field] = len(scanned)
		}
		return slots[field] - 1
	}
	d := &rowDecoder{layout: newLayout(p.format, len(p.outputs))}
	for _, column := range p.outputs {
		o, name := origins[column], p.header.names[column]
		switch {
		case o.key != nil:
			d.layout.addConstant(Constant{name, o.key.Value, o.key.Null})
		case o.field == 0:
			d.layout.addConstant(Constant{Name: name, Null: true})
		default:
			d.addOutput(name, fields[o.field-1].Type, slotOf(o))
		}
	}
	var where []Predicate
	possible := true
	for i, c := range p.query.Where {
		o := origins[p.tested[i]]
		if o.field == 0 {
			possible = possible && o.key != nil && c.holdsFor(*o.key)
			continue
		}
		predicate, err := NewPredicate(fields, o.field-1, c.Op, c.Value)
		if err != nil {
			return nil, err
		}
		where, d.tests = append(where, predicate), append(d.tests, test{predicate, slotOf(o)})
	}
	if !possible {
		return noRows{}, nil
	}
	return d.finish(t.Scan(scanned, where)), nil
}
