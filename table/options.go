package table

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An Option is one way to set a Query: NAME=VALUE in a query name, and a flag of `hcfs text`.
type Option struct {
	Name    string // empty if it is only a flag
	Flag    string
	Usage   string // a word in back quotes stands for the value
	Switch  bool   // it takes no value
	Repeats bool

	set func(q *Query, value string, unescape unescaper) error
}

// An unescaper undoes %XX in a value from a query name, and leaves one from a flag as it is.
type unescaper func(string) (string, error)

// Options are all that a Query takes.
var Options = []*Option{
	{Name: "cols", Flag: "cols", set: setColumns, Usage: "only these `columns`, in this order: a,b (%2C is a comma in a name)"},
	{Name: "where", Flag: "where", set: addCondition, Repeats: true, Usage: "only rows where this `condition` holds: SQL, such as \"dt >= '2024-03-01' AND country IN ('US', 'DE')\"; may be repeated"},
	{Name: "limit", Flag: "limit", set: text(setLimit), Usage: "only the first `N` rows, or lines of what is no table"},
	{Name: "binary", Flag: "binary", set: text(setBinary), Usage: "show binary values in this `form`: text, hex or base64 (the default)"},
	{Name: "include", Flag: "include", set: text(func(q *Query, glob string) error { return q.Include.add(glob) }), Repeats: true, Usage: "only a directory's parts with a name in their path that matches this `glob`; may be repeated"},
	{Name: "exclude", Flag: "exclude", set: text(func(q *Query, glob string) error { return q.Exclude.add(glob) }), Repeats: true, Usage: "leave out a directory's parts with a name in their path that matches this `glob`; may be repeated"},
	{Name: "excel", Flag: "excel", set: on(func(q *Query) { q.Excel = true }), Switch: true, Usage: "CSV for a spreadsheet: a BOM, and no text cell that runs as a formula"},
	{Name: "committed", Flag: "committed", set: on(func(q *Query) { q.Committed = true }), Switch: true, Usage: "count every write on disk as committed, where only a metastore could say"},
	{Name: "version", Flag: "table-version", set: text(setVersion), Usage: "this `version` of a table: a Delta number, an Iceberg snapshot id, branch or tag, or a Hudi instant"},
	{Name: "asof", Flag: "asof", set: text(setAsOf), Usage: "a Delta, Iceberg or Hudi table as it was at this `time`, in UTC unless it has an offset"},
	{Name: "order", Flag: "order", set: text(setOrder), Usage: "join a directory's parts by `time`, oldest first, in place of by name"},
	{Name: "schema", Flag: "schema", set: text(setSchema), Usage: "the columns of text, CSV, JSON lines or RCFile, in Hive's `DDL`: id bigint,tags array<string>"},
	{Name: "sep", Flag: "sep", set: text(setSeparator), Usage: "the `byte` between the fields of text, such as ; or \\t or \\001"},
	{Name: "header", Flag: "header", set: text(setHeader), Usage: "whether the first row of a text names its columns: `yes|no`"},
	{Name: "quote", Flag: "quote", set: text(setQuote), Usage: "how CSV writes a quote inside quotes: `double|backslash|none`"},
	{Name: "null", Flag: "null", set: text(setNull), Usage: "the `text` that stands for NULL, in place of an empty field and \\N"},
	{Flag: "no-header", set: on(func(q *Query) { q.NoHeader = true }), Switch: true, Usage: "leave out the header row"},
}

// text makes the setter of an option whose value has no parts of its own.
func text(set func(q *Query, value string) error) func(*Query, string, unescaper) error {
	return func(q *Query, value string, unescape unescaper) error {
		value, err := unescape(value)
		if err != nil {
			return err
		}
		return set(q, value)
	}
}

// on makes the setter of a switch.
func on(set func(q *Query)) func(*Query, string, unescaper) error {
	return func(q *Query, _ string, _ unescaper) error {
		set(q)
		return nil
	}
}

func setColumns(q *Query, list string, _ unescaper) (err error) {
	q.Columns = strings.Split(list, ",")
	if slices.Contains(q.Columns, "") {
		return queryErrorf("option %q has an empty column name", "cols="+list)
	}
	for i := 0; i < len(q.Columns) && err == nil; i++ {
		q.Columns[i], err = unescapeName(q.Columns[i]) // in a flag too, for the sake of commas
	}
	return err
}

// escapedSigns hides the signs of operators that are written as %XX, each behind one other byte.
var escapedSigns = strings.NewReplacer("%21", "_", "%3C", "_", "%3c", "_", "%3D", "_", "%3d", "_", "%3E", "_", "%3e", "_")

func addCondition(q *Query, raw string, unescape unescaper) error {
	text, err := unescape(raw)
	if err != nil {
		return err
	}
	syntax := text
	// Beside a plain operator, an escaped sign stands for itself. With none, a URL encoder has escaped them all.
	if text != raw && strings.ContainsAny(raw, "=<>") {
		syntax, _ = unescape(escapedSigns.Replace(raw))
	}
	c, err := parseCondition(text, syntax)
	q.Where = append(slices.Clip(q.Where), c)
	return err
}

func setLimit(q *Query, value string) error {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || !isDigits(value) {
		return queryErrorf("limit %q is not a number of rows", value)
	}
	q.Limit = &n
	return nil
}

func setOrder(q *Query, value string) error {
	q.OldestFirst = value == "time"
	if !q.OldestFirst && value != "name" {
		return queryErrorf("order %q is neither time nor name", value)
	}
	return nil
}

var errVersionAndTime = queryErrorf("give a version or a time, but not both")

func setVersion(q *Query, value string) error {
	q.Version = value
	switch {
	case value == "":
		return queryErrorf("the version is empty")
	case !q.AsOf.IsZero():
		return errVersionAndTime
	}
	return nil
}

func setAsOf(q *Query, value string) error {
	at, ok := parseLiteral(&Type{Kind: Instant}, value)
	q.AsOf = time.Unix(at.int, int64(at.nanos))
	switch {
	case !ok || q.AsOf.IsZero():
		return queryErrorf("%q is not a time, such as 2024-03-01 or 2024-03-01T12:00:00Z", value)
	case q.Version != "":
		return errVersionAndTime
	}
	return nil
}

// A setting is an option as it was given.
type setting struct {
	option *Option
	value  string
	inName bool
}

func (q *Query) apply(s setting) error {
	q.settings = append(slices.Clip(q.settings), s)
	if s.inName {
		return s.option.set(q, s.value, unescapeName)
	}
	return s.option.set(q, s.value, func(value string) (string, error) { return value, nil })
}

// SetFlag applies an option that was given as a flag.
func (q *Query) SetFlag(o *Option, value string) error { return q.apply(setting{o, value, false}) }

// ParseOptions reads the pieces between the @ signs of a query name.
func ParseOptions(pieces []string) (q Query, err error) {
	for _, piece := range pieces {
		name, value, hasValue := strings.Cut(piece, "=")
		at := slices.IndexFunc(Options, func(o *Option) bool { return o.Name == name && name != "" && (!o.Switch || !hasValue) })
		if at < 0 {
			return Query{}, queryErrorf("option %q is none of %s", piece, optionNames())
		}
		o := Options[at]
		if !o.Repeats && !o.Switch && slices.ContainsFunc(q.settings, func(s setting) bool { return s.option == o }) {
			return Query{}, queryErrorf("option %s is given twice", name)
		}
		if err := q.apply(setting{o, value, true}); err != nil {
			return Query{}, err
		}
	}
	return q, nil
}

func optionNames() string {
	var names []string
	for _, o := range Options {
		if o.Name != "" && o.Switch {
			names = append(names, o.Name)
		} else if o.Name != "" {
			names = append(names, o.Name+"=")
		}
	}
	return strings.Join(names, ", ")
}

func unescapeName(text string) (string, error) {
	plain, err := url.PathUnescape(text)
	if err != nil {
		return "", queryErrorf("%q has a %% without two hex digits; write %%25 for the sign itself", text)
	}
	return plain, nil
}

// IsZero reports whether no option has been given.
func (q Query) IsZero() bool { return len(q.settings) == 0 }

// OnlyLimits reports whether a limit has been given and nothing else, which a view without columns can take too.
func (q Query) OnlyLimits() bool {
	return q.Limit != nil && !slices.ContainsFunc(q.settings, func(s setting) bool { return s.option.Name != "limit" })
}

// And returns q with the options of another, which win where an option does not repeat.
func (q Query) And(other Query) Query {
	for _, s := range other.settings {
		_ = q.apply(s) // other has accepted it
	}
	return q
}

// ID is equal for two queries only if they were given the same options.
func (q Query) ID() (id []byte) {
	for _, s := range q.settings {
		id = fmt.Appendf(id, "%s %q %t ", s.option.Flag, s.value, s.inName)
	}
	return id
}
