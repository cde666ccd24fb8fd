package table

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// FieldNames returns the fields' names.
func FieldNames(fields []Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// ConstantNames returns a partition's keys.
func ConstantNames(partition []Constant) []string {
	keys := make([]string, len(partition))
	for i, c := range partition {
		keys[i] = c.Name
	}
	return keys
}

// fold leaves a name in another encoding alone, since ToLower would make all such names alike.
func fold(name string) string {
	if !utf8.ValidString(name) {
		return name
	}
	return strings.ToLower(name)
}

// findName returns the first of n names that is exactly name, or else the
// first that is in another letter case, or else -1.
func findName(n int, nameAt func(int) string, name string) int {
	found, folded := -1, fold(name)
	for i := range n {
		if nameAt(i) == name {
			return i
		} else if found < 0 && fold(nameAt(i)) == folded {
			found = i
		}
	}
	return found
}

// A Header is the column names of a table, joined from those of its parts. It
// has an index, so that a part costs only its own names. The zero Header is empty.
type Header struct {
	names         []string
	exact, folded map[string][]int // the columns that have a name, in order
}

// NewHeader returns a header of just these names.
func NewHeader(names []string) *Header {
	h := new(Header)
	h.Add(names)
	return h
}

// Names returns the columns in order. The caller must not change them.
func (h *Header) Names() []string { return slices.Clip(h.names) }

// Add appends those of a part's names that the header lacks.
func (h *Header) Add(names []string) {
	if h.exact == nil {
		h.exact, h.folded = make(map[string][]int, len(names)), make(map[string][]int, len(names))
	}
	for i, column := range h.Match(names) {
		if column >= 0 {
			continue
		}
		name, folded := names[i], fold(names[i])
		h.exact[name] = append(h.exact[name], len(h.names))
		h.folded[folded] = append(h.folded[folded], len(h.names))
		h.names = append(h.names, name)
	}
}

// Match returns the column that each name belongs to, or -1. Exact matches are
// made first, then those in another letter case. No column is used twice, so a
// file's duplicate names keep their values apart. Calls of Match may be concurrent.
func (h *Header) Match(names []string) []int {
	columns := slices.Repeat([]int{-1}, len(names))
	same := 0 // most parts have the header's first columns, in order
	for ; same < min(len(h.names), len(names)) && h.names[same] == names[same]; same++ {
		columns[same] = same
	}
	if same == len(names) || same == len(h.names) {
		return columns
	}
	taken := map[int]bool{}
	match := func(index map[string][]int, keyOf func(string) string) {
		passed := map[string]int{} // how many of a key's columns are known to be taken
		for i := same; i < len(names); i++ {
			key := keyOf(names[i])
			for columns[i] < 0 && passed[key] < len(index[key]) {
				column := index[key][passed[key]]
				passed[key]++
				if column >= same && !taken[column] {
					columns[i], taken[column] = column, true
				}
			}
		}
	}
	match(h.exact, func(name string) string { return name })
	match(h.folded, fold)
	return columns
}

// MatchNames is Header.Match, for a header that is used once.
func MatchNames(header, names []string) []int { return NewHeader(header).Match(names) }

// JoinNames is Header.Add, for a header that is used once.
func JoinNames(header, names []string) []string {
	h := NewHeader(header)
	h.Add(names)
	return h.Names()
}

// WithKeys returns a directory's header: the joined names of its parts, less
// those that a partition key replaces, and then the keys.
func WithKeys(names, keys []string) []string {
	replaced := make([]bool, len(names))
	for _, column := range newKeyMatcher(names).match(keys) {
		if column >= 0 {
			replaced[column] = true
		}
	}
	header := make([]string, 0, len(names)+len(keys))
	for column, name := range names {
		if !replaced[column] {
			header = append(header, name)
		}
	}
	return append(header, keys...)
}

// A keyMatcher is Header.Match from the end, where a header has its partition keys.
type keyMatcher struct{ backwards *Header }

func newKeyMatcher(header []string) keyMatcher { return keyMatcher{NewHeader(reversed(header))} }

func (m keyMatcher) match(keys []string) []int {
	columns := m.backwards.Match(reversed(keys))
	for i, column := range columns {
		if column >= 0 {
			columns[i] = len(m.backwards.names) - 1 - column
		}
	}
	slices.Reverse(columns)
	return columns
}

func reversed(names []string) []string {
	names = slices.Clone(names)
	slices.Reverse(names)
	return names
}

// ArePositional reports whether a file's columns have the names that Hive 1 made up for ORC: _col0, _col1 and so on.
func ArePositional(names []string) bool {
	for i, name := range names {
		if name != "_col"+strconv.Itoa(i) {
			return false
		}
	}
	return len(names) > 0
}
