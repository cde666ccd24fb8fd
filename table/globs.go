package table

import (
	"path"
	"slices"
	"strings"
)

// Globs are patterns for one element of a path, as the shell has them: * ? [a-z] [!a] and \ to escape.
type Globs []string

// Match reports whether any of the patterns matches a name.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // add has checked it
		return matched
	})
}

func (g *Globs) add(glob string) error {
	// Tab completion leaves a slash after a directory.
	pattern := strings.ReplaceAll(strings.TrimSuffix(glob, "/"), "[!", "[^")
	if pattern == "" || strings.Contains(pattern, "/") {
		return queryErrorf("glob %q has to match the name of one file or directory, with no slash", glob)
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return queryErrorf("glob %q is malformed; write \\[ for a bracket itself", glob)
	}
	*g = append(slices.Clip(*g), pattern)
	return nil
}

// ChoosesParts reports whether q wants only some of a directory's parts, by their paths.
func (q Query) ChoosesParts() bool { return q.Include != nil || q.Exclude != nil }
