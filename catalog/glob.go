package catalog

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"hcfs/names"
	"hcfs/source"
)

// Glob returns the paths that match a pattern of Hadoop's, in order: * ? [a-z] [^a] [!a] {a,b}
// and \ to escape. As there, sidecar files never match.
func Glob(ctx context.Context, place *source.Place, pattern string) (paths []string, err error) {
	for alternative := range expandBraces(pattern) {
		found := []string{"/"}
		for name := range strings.SplitSeq(strings.Trim(alternative, "/"), "/") {
			if found, err = globName(ctx, place, found, strings.ReplaceAll(name, "[!", "[^")); err != nil {
				return nil, err
			}
		}
		paths = append(paths, found...)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func globName(ctx context.Context, place *source.Place, dirs []string, pattern string) (found []string, err error) {
	for _, dir := range dirs {
		info, err := place.FS.Stat(ctx, dir)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode.IsDir() {
			continue
		} else if err != nil {
			return nil, err
		}
		if !strings.ContainsAny(pattern, `*?[\`) {
			if _, err := place.FS.Stat(ctx, path.Join(dir, pattern)); !errors.Is(err, fs.ErrNotExist) {
				found = append(found, path.Join(dir, pattern))
			}
			continue
		}
		entries, err := place.FS.List(ctx, dir)
		if err != nil {
			return nil, err
		}
		for _, n := range names.List(entries) {
			ok, err := path.Match(pattern, n.Source.Name)
			if err != nil {
				return nil, err
			}
			if ok {
				found = append(found, path.Join(dir, n.Source.Name))
			}
		}
	}
	return found, nil
}

// expandBraces comes first because an alternative may hold a slash.
func expandBraces(pattern string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var cuts []int // the first group's brace and commas
		depth := 0
		for i := 0; i < len(pattern); i++ {
			switch c := pattern[i]; {
			case c == '\\':
				i++
			case c == '{' && depth == 0, c == ',' && depth == 1:
				cuts, depth = append(cuts, i), 1
			case c == '{':
				depth++
			case c == '}' && depth > 1:
				depth--
			case c == '}' && depth == 1:
				for j, to := range append(cuts[1:], i) {
					for whole := range expandBraces(pattern[:cuts[0]] + pattern[cuts[j]+1:to] + pattern[i+1:]) {
						if !yield(whole) {
							return
						}
					}
				}
				return
			}
		}
		yield(pattern)
	}
}
