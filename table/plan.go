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
	header     *Header
	keys       keyMatcher
	query      Query
	format     Format
	references []reference
	outputs    []int              // numbers from resolve
	tested     map[*Condition]int // the same, for each test in the query's conditions
	key        string             // the part of Key that all parts share
}

// NewPlan checks q against the columns of a file or directory. Its error wraps ErrQuery.
func NewPlan(header []string, q Query, f Format) (*Plan, error) {
	p := &Plan{header: NewHeader(header), keys: newKeyMatcher(header), query: q, format: f}
	if q.Excel && f != CSV {
		return nil, queryErrorf("option excel is for csv, not %v", f)
	} else if q.Excel {
		p.format = excel
	}
	if err := p.resolveNames(); err != nil {
		return nil, err
	}
	key := fmt.Appendf(nil, "%v %q %v", p.format, header, p.outputs)
	for _, r := range p.references {
		key = fmt.Appendf(key, " +%q%d%q", r.name, r.column, r.path)
	}
	for i := range q.Where {
		key = q.Where[i].appendKey(key, p.tested)
	}
	if q.Binary != AsBase64 {
		key = fmt.Appendf(key, " binary=%v", q.Binary)
	}
	p.key = string(key)
	return p, nil
}

func (p *Plan) resolveNames() error {
	if err := p.header.RefuseAmbiguous(p.query.Where); err != nil {
		return err
	}
	for _, name := range p.query.Columns {
		number, err := p.resolve(name, nil)
		if err != nil {
			return err
		}
		p.outputs = append(p.outputs, number)
	}
	if len(p.query.Columns) == 0 {
		for column := range p.header.names {
			p.outputs = append(p.outputs, column)
		}
	}
	p.tested = map[*Condition]int{}
	for test := range tests(p.query.Where) {
		number, err := p.resolve(test.Column, test.fields)
		if err != nil {
			return err
		}
		p.tested[test] = number
	}
	return nil
}

// Counting returns the plan that writes just a newline for each of p's rows, and no header.
func (p *Plan) Counting() *Plan {
	counting := *p
	counting.outputs, counting.format, counting.query.NoHeader, counting.key = nil, TSV, true, "count "+p.key
	return &counting
}

// Constants returns what Rows and Key take as the partition of a part: that, and its name if the query asks for _file.
func (p *Plan) Constants(partition []Constant, file string) []Constant {
	if slices.ContainsFunc(p.references, func(r reference) bool { return r.name == fileColumn }) {
		return append(slices.Clip(partition), Constant{Name: fileColumn, Value: file})
	}
	return partition
}

// Header is the text before the rows.
func (p *Plan) Header() []byte {
	if p.query.NoHeader {
		return nil
	}
	names := make([]string, len(p.outputs))
	for i, column := range p.outputs {
		names[i] = p.referenceOf(column).name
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
	origins := p.origins(fields, nil)
	for _, number := range p.tested {
		if t := origins[number].typ; t != nil && (t.Kind == Float32 || t.Kind == Float64) {
			return true
		}
	}
	return false
}

// An origin says where a part has a column's values. With no type, they are all one constant.
type origin struct {
	key   *Constant // nil for NULL
	typ   *Type
	field int   // an index into Fields; -1 for the row's number
	steps []int // into structs
}

func (o origin) constant(name string) Constant {
	if o.key == nil {
		return Constant{Name: name, Null: true}
	}
	return Constant{name, o.key.Value, o.key.Null}
}

var rowNumberType = &Type{Kind: Int, Name: "bigint"}

// origins returns, by their numbers, the origins of the columns and references
// that a part has. The zero origin stands for the others.
func (p *Plan) origins(fields []Field, partition []Constant) map[int]origin {
	origins := make(map[int]origin, len(fields)+len(partition))
	for field, column := range p.header.Match(FieldNames(fields)) {
		if column >= 0 && fields[field].Type.Kind != Null {
			origins[column] = origin{field: field, typ: fields[field].Type}
		}
	}
	for i, column := range p.keys.match(ConstantNames(partition)) {
		if column >= 0 {
			origins[column] = origin{key: &partition[i]}
		}
	}
	for i, r := range p.references {
		number, parent := len(p.header.names)+i, origins[r.column]
		switch {
		case r.name == rowColumn:
			origins[number] = origin{field: -1, typ: rowNumberType}
		case r.name == fileColumn && len(partition) > 0:
			origins[number] = origin{key: &partition[len(partition)-1]}
		case parent.typ != nil:
			if steps, t := descend(parent.typ, r.path); t != nil && t.Kind != Null {
				origins[number] = origin{field: parent.field, typ: t, steps: steps}
			}
		}
	}
	return origins
}

// A binder fits a plan to one part.
type binder struct {
	*Plan
	origins   map[int]origin
	selection selection
	columns   map[int]int // from a number to its column in the selection
	memos     int
}

func (p *Plan) newBinder(t Table, partition []Constant) *binder {
	return &binder{
		Plan: p, origins: p.origins(p.query.Binary.Retype(t.Fields()), partition),
		selection: selection{table: t, slots: map[int]int{}}, columns: map[int]int{},
	}
}

func (b *binder) columnOf(number int) int {
	if _, ok := b.columns[number]; !ok {
		b.columns[number] = b.selection.add(b.origins[number])
	}
	return b.columns[number]
}

// bindAll settles the tests of constants, so the result may be a constant too.
func (b *binder) bindAll(f form, conditions []Condition) (Predicate, error) {
	terms := make([]Predicate, len(conditions))
	for i := range conditions {
		var err error
		if terms[i], err = b.bind(&conditions[i]); err != nil {
			return Predicate{}, err
		}
	}
	return joinPredicates(f, terms).withSet(), nil
}

func (b *binder) bind(c *Condition) (Predicate, error) {
	if c.form.isGroup() {
		return b.bindAll(c.form, c.terms)
	}
	number := b.tested[c]
	o := b.origins[number]
	if o.typ == nil {
		return constantPredicate(c.holdsFor(o.constant(""))), nil
	}
	p, err := c.bind(o.typ, b.columnOf(number))
	p.memo = b.memos
	b.memos++
	return p, err
}

// Rows is the text of t's rows, with no header and no limit. A condition's
// value is read in t's own type for the column; if it cannot be, the error wraps ErrQuery.
func (p *Plan) Rows(t Table, partition []Constant) (format.Decoder[[]byte], error) {
	b := p.newBinder(t, partition)
	d := &rowDecoder{layout: newLayout(p.format, len(p.outputs))}
	for _, number := range p.outputs {
		if o, name := b.origins[number], p.referenceOf(number).name; o.typ == nil {
			d.layout.addConstant(o.constant(name))
		} else {
			d.addOutput(name, o.typ, b.columnOf(number))
		}
	}
	where, err := b.bindAll(allOf, p.query.Where)
	if err != nil {
		return nil, err
	}
	if where.form == anyOf && len(where.terms) == 0 {
		return noRows{}, nil
	}
	d.where = where.conjuncts()
	return d.finish(b.selection.scan(d.where)), nil
}
