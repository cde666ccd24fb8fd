package table

import (
	"errors"
	"fmt"
	"slices"
	"time"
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
	OldestFirst     bool // a directory's parts are joined by their modification times
	Committed       bool // every write on disk counts, where only a catalogue could say which do
	Text            TextOptions

	Include, Exclude Globs // choose a directory's parts, by any element of their paths below it

	Version string    // of a table with a log; empty for the latest
	AsOf    time.Time // if not zero, the version that was the latest then

	settings []setting // the Options that set the fields above
}

// A Constant is a partition key, and its value for every row of a part.
type Constant struct {
	Name, Value string
	Null        bool
}

// Selects reports whether q wants only some of a table's columns or rows.
func (q Query) Selects() bool { return q.Columns != nil || q.Where != nil || q.Limit != nil }

// TravelsInTime reports whether q names a version or a time.
func (q Query) TravelsInTime() bool { return q.Version != "" || !q.AsOf.IsZero() }

// ErrNoVersions refuses a query that travels in time, for anything that has no log.
var ErrNoVersions = queryErrorf("only a Delta, Iceberg, Hudi or Spark streaming table has versions")

// Admits reports whether the conditions can hold under these keys. Tests of other
// columns are left for later, so a directory can be ruled out from its path so far.
func (q Query) Admits(partition []Constant) bool {
	return q.MayHold(partition, func(string) (*Type, Stats) { return nil, Stats{} })
}

// MayHold is Admits with statistics too. known returns a nil type for a column of which it knows nothing.
func (q Query) MayHold(partition []Constant, known func(column string) (*Type, Stats)) bool {
	all := Condition{form: allOf, terms: q.Where}
	return all.holds(func(test *Condition) bool {
		if len(test.fields) > 0 {
			return true
		}
		if i := findName(len(partition), func(i int) string { return partition[i].Name }, test.Column); i >= 0 {
			return test.holdsFor(partition[i])
		}
		t, stats := known(test.Column)
		if t == nil {
			return true
		}
		p, err := test.bind(q.Binary.Retype([]Field{{Type: t}})[0].Type, 0)
		return err != nil || MayMatch([]Predicate{p}, func(int) Stats { return stats }) // the plan refuses a bad value
	})
}

// Comparisons returns those of a column with a value that every row has to pass.
func (q Query) Comparisons() []Condition {
	all := group(allOf, append([]Condition{{form: allOf}}, q.Where...)...)
	return slices.DeleteFunc(all.terms, func(c Condition) bool { return c.form != comparison || len(c.fields) > 0 })
}

// TestedBesides returns a column that a condition tests and that is none of these keys.
func (q Query) TestedBesides(keys []string) (column string, found bool) {
	for test := range tests(q.Where) {
		if len(test.fields) > 0 || findName(len(keys), func(i int) string { return keys[i] }, test.Column) < 0 {
			return test.name(), true
		}
	}
	return "", false
}
