package table

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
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
	Excel, NoHeader bool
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

// ParseOptions reads the pieces between the @ signs of a query name.
func ParseOptions(options []string) (Query, error) {
	var q Query
	for _, option := range options {
		if err := q.addOption(option); err != nil {
			return Query{}, err
		}
	}
	return q, nil
}

func (q *Query) addOption(option string) error {
	switch name, arg, _ := strings.Cut(option, "="); {
	case option == "excel":
		q.Excel = true
		return nil
	case name == "cols" && q.Columns != nil, name == "limit" && q.Limit != nil:
		return queryErrorf("option %s is given twice", name)
	case name == "cols":
		q.Columns = strings.Split(arg, ",")
		if slices.Contains(q.Columns, "") {
			return queryErrorf("option %q has an empty column name", option)
		}
		var err error
		for i := 0; i < len(q.Columns) && err == nil; i++ {
			err = unescape(&q.Columns[i])
		}
		return err
	case name == "where":
		c, err := ParseCondition(arg)
		if err == nil {
			err = errors.Join(unescape(&c.Column), unescape(&c.Value))
		}
		q.Where = append(q.Where, c)
		return err
	case name == "limit":
		if err := unescape(&arg); err != nil {
			return err
		}
		n, err := strconv.ParseInt(arg, 10, 64)
		if err != nil || !isDigits(arg) {
			return queryErrorf("limit %q is not a number of rows", arg)
		}
		q.Limit = &n
		return nil
	}
	return queryErrorf("option %q is none of cols=, where=, limit= and excel", option)
}

func unescape(s *string) error {
	plain, err := url.PathUnescape(*s)
	if err != nil {
		return queryErrorf("%q has a %% without two hex digits; write %%25 for the sign itself", *s)
	}
	*s = plain
	return nil
}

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
