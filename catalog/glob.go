package catalog

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"hcfs/archive"
	"hcfs/names"
	"hcfs/source"
)

// Glob returns the paths that match a pattern of Hadoop's, in order: * ? [a-z] [^a] [!a] {a,b}
// and \ to escape. As there, sidecar files never match. The folder of an archive matches only
// a name that ends in ".d". With source.ErrIncomplete, Glob returns the paths that it has found.
func (c *Catalog) Glob(ctx context.Context, place *source.Place, pattern string) (paths []string, incomplete error) {
	for alternative := range expandBraces(pattern) {
		found := []string{"/"}
		for name := range strings.SplitSeq(strings.Trim(alternative, "/"), "/") {
			dirs := found
			found = nil
			for _, dir := range dirs {
				matches, err := c.globName(ctx, place, dir, strings.ReplaceAll(name, "[!", "[^"))
				if source.UnlessIncomplete(err) != nil {
					return nil, err
				}
				incomplete = cmp.Or(incomplete, err)
				for _, match := range matches {
					found = append(found, path.Join(dir, match))
				}
			}
		}
		paths = append(paths, found...)
	}
	slices.Sort(paths)
	return slices.Compact(paths), incomplete
}

// globName returns the names in dir that match.
func (c *Catalog) globName(ctx context.Context, place *source.Place, dir, pattern string) (found []string, err error) {
	place, dir, err = c.Enter(ctx, place, dir)
	if err != nil {
		return nil, err
	}
	info, err := place.FS.Stat(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode.IsDir() {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !strings.ContainsAny(pattern, `*?[\`) {
		return c.globLiteral(ctx, place, dir, pattern)
	}
	entries, incomplete := place.FS.List(ctx, dir)
	if err := source.UnlessIncomplete(incomplete); err != nil {
		return nil, err
	}
	for _, n := range names.List(entries) {
		candidates := []string{n.Source.Name}
		if strings.HasSuffix(pattern, archive.Suffix) && archive.Named(n.Source.Name, n.Source.Type) {
			candidates = append(candidates, n.Source.Name+archive.Suffix, n.Name+archive.Suffix)
		}
		for _, name := range candidates {
			ok, err := path.Match(pattern, name)
			if err != nil {
				return nil, err
			}
			if ok {
				found = append(found, name)
				break
			}
		}
	}
	return found, incomplete
}

func (c *Catalog) globLiteral(ctx context.Context, place *source.Place, dir, name string) ([]string, error) {
	inner, at, err := c.Enter(ctx, place, path.Join(dir, name))
	if err != nil {
		return nil, err
	}
	if _, err := inner.FS.Stat(ctx, at); !errors.Is(err, fs.ErrNotExist) {
		return []string{name}, nil
	}
	if members, ok := place.FS.(*archive.FS); ok {
		return nil, members.Incomplete(ctx)
	}
	return nil, nil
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
