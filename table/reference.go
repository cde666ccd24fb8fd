package table

import (
	"fmt"
	"slices"
	"strings"

	"hcfs/format"
)

// The columns that every table has for those who name them, unless it has its own by these names.
const (
	fileColumn = "_file"
	rowColumn  = "_row"
)

// A reference is a name in a query that is no column of the header: a field of a struct, _file or _row.
type reference struct {
	name   string
	column int      // of the header; -1 for _file and _row
	path   []string // the fields that lead from there
}

// An UnknownColumnError is a name in a query that the table lacks. It wraps ErrQuery.
type UnknownColumnError struct {
	Name   string
	header []string // nil if it is a field of a struct that is missing
}

func (e *UnknownColumnError) Unwrap() error { return ErrQuery }

func (e *UnknownColumnError) Error() string {
	const shown = 50
	if e.header == nil {
		return fmt.Sprintf("%v: no column or field of a struct %q", ErrQuery, abbreviate(e.Name))
	}
	return fmt.Sprintf("%v: no column %q among %q", ErrQuery, abbreviate(e.Name), e.header[:min(len(e.header), shown)])
}

// find returns the column that has a name, exactly or else in another letter case, or -1.
func (h *Header) find(name string) int { return h.Match([]string{name})[0] }

// Locate returns the column that a name in a query is or leads into, or -1, and the fields
// that lead on from there. A column's own name may have dots, and the longest wins.
func (h *Header) Locate(name string) (column int, path []string) {
	parts := strings.Split(name, ".")
	if column = h.find(name); column >= 0 {
		return column, nil
	}
	for n := min(len(parts)-1, int(format.SchemaDepth.Max)); n > 0; n-- {
		if column = h.find(strings.Join(parts[:n], ".")); column >= 0 {
			return column, parts[n:]
		}
	}
	return -1, nil
}

// resolve returns the number of a name: a column of the header, or past those, one of the plan's references.
func (p *Plan) resolve(name string, fields []string) (int, error) {
	column, path := p.header.Locate(name)
	r := reference{name: fold(name), column: column, path: append(path, fields...)}
	switch {
	case column >= 0 && len(r.path) == 0:
		return column, nil
	case column >= 0:
		r.name = p.header.names[column] + "." + strings.Join(r.path, ".")
	case len(fields) > 0 || r.name != fileColumn && r.name != rowColumn:
		return 0, &UnknownColumnError{name, p.header.names}
	}
	at := slices.IndexFunc(p.references, func(old reference) bool { return old.name == r.name && slices.Equal(old.path, r.path) })
	if at < 0 {
		at, p.references = len(p.references), append(p.references, r)
	}
	return len(p.header.names) + at, nil
}

// referenceOf returns what a number from resolve stands for.
func (p *Plan) referenceOf(number int) reference {
	if number < len(p.header.names) {
		return reference{name: p.header.names[number], column: number}
	}
	return p.references[number-len(p.header.names)]
}

// descend follows a path through structs, and returns the index of each step and the type at its end.
// The type is nil if there is no such field.
func descend(t *Type, path []string) (steps []int, end *Type) {
	for _, name := range path {
		step := findName(len(t.Fields), func(i int) string { return t.Fields[i].Name }, name)
		if t.Kind != Struct || step < 0 {
			return nil, nil
		}
		steps, t = append(steps, step), t.Fields[step].Type
	}
	return steps, t
}

// LacksNested returns the nested fields that the query names and these fields do not have.
// Rows gives NULLs for them, so the caller has to refuse one that no part has.
func (p *Plan) LacksNested(fields []Field) (names []string) {
	origins := p.origins(fields, nil)
	for _, r := range p.references {
		if r.column < 0 {
			continue
		}
		if t := origins[r.column].typ; t != nil {
			if _, end := descend(t, r.path); end != nil {
				continue
			}
		}
		names = append(names, r.name)
	}
	return names
}

// RefuseAmbiguous refuses a condition that would mean something else if a part of it were, or were not, a column's name.
func (h *Header) RefuseAmbiguous(where []Condition) error {
	for _, c := range where {
		if c.lead != "" && h.find(c.lead) >= 0 {
			return queryErrorf("%q is a column, but reads as SQL; write %s for the column", c.lead, quoteName(c.lead))
		}
	}
	for c := range tests(where) {
		if !c.bare {
			continue
		}
		if h.find(c.Value) >= 0 && c.Value != "" && !isNumeral([]byte(c.Value)) {
			return queryErrorf("%s is a column, and two columns cannot be compared; write %s for the text", quoteName(c.Value), quote(c.Value))
		}
		if name := h.testedIn(c.Value); name != "" {
			return queryErrorf("the value %q seems to test the column %s; join tests with AND or OR, or write %s for the text",
				abbreviate(c.Value), quoteName(name), quote(abbreviate(c.Value)))
		}
	}
	return nil
}

// testedIn returns the column of a second test that a value has swallowed, as in "US && id>3", or "".
func (h *Header) testedIn(value string) string {
	for {
		end := strings.IndexAny(value, operatorSigns)
		if end < 0 {
			return ""
		}
		before := strings.TrimRight(value[:end], spaces)
		if start := strings.LastIndexAny(before, spaces+",;&|"); start >= 0 {
			if column, _ := h.Locate(before[start+1:]); column >= 0 {
				return before[start+1:]
			}
		}
		value = value[end+1:]
	}
}
