package table

import (
	"errors"
	"fmt"
	"strings"
)

// ErrQuery marks a malformed option, an unknown column, or a value that is not of its column's type.
var ErrQuery = errors.New("bad query")

func queryErrorf(cause string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrQuery, fmt.Sprintf(cause, args...))
}

// A Query chooses a table's columns and rows. The zero Query takes them all.
type Query struct {
	Columns         []string
	Where           []Condition // all must hold
	Limit           *int64
	Binary          BinaryForm
	Excel, NoHeader bool
	Committed       bool // every write on disk counts, where only a catalogue could say which do

	settings []setting // the Options that set the fields above
}

// A Condition is a comparison whose column and type are not known yet.
type Condition struct {
	Column string
	Op     Op
	Value  string
}

// A Constant is a partition key, and its value for every row of a part.
type Constant struct {
	Name, Value string
	Null        bool
}

// ParseCondition splits text such as "dt>=2024-01-01" at its first operator.
// Everything else, spaces included, belongs to the name or the value.
func ParseCondition(text string) (Condition, error) {
	for i := range len(text) {
		for _, o := range operators {
			if value, ok := strings.CutPrefix(text[i:], o.text); ok && i > 0 {
				return Condition{text[:i], o.op, value}, nil
			} else if ok {
				return Condition{}, queryErrorf("condition %q names no column", text)
			}
		}
	}
	return Condition{}, queryErrorf("condition %q has none of = != < <= > >=", text)
}

// Selects reports whether q wants only some of a table's columns or rows.
func (q Query) Selects() bool { return q.Columns != nil || q.Where != nil || q.Limit != nil }

// Admits reports whether the conditions on these keys hold. Those on other
// columns are left for later, so a directory can be ruled out from its path so far.
func (q Query) Admits(partition []Constant) bool {
	for _, c := range q.Where {
		i := findName(len(partition), func(i int) string { return partition[i].Name }, c.Column)
		if i >= 0 && !c.holdsFor(partition[i]) {
			return false
		}
	}
	return true
}

func (c Condition) holdsFor(key Constant) bool {
	order := strings.Compare(key.Value, c.Value)
	if a, ok := parseInteger(key.Value); ok {
		if b, ok := parseInteger(c.Value); ok {
			order = a.compare(b)
		}
	}
	return !key.Null && c.Op&outcome(order) != 0
}

func parseInteger(text string) (number, bool) {
	if _, digits := cutSign(text); !isDigits(digits) {
		return number{}, false
	}
	return splitNumber([]byte(strings.TrimPrefix(text, "+"))), true
}
