package detect

import (
	"context"
	"slices"
	"strings"
)

// Release 0.1.0 stored indexes of x.Z, and of x.Z.gz, whose text was the compressed bytes.
// A view that passes through a format added since then has other bytes, and needs another label.
//
// A stored index has to be found without decoding anything. So inside another stream such
// a format counts only under its suffix, and only a name with such a suffix is looked into.

// laterLabel returns what the labels of the source's views end in. For most sources that is nothing.
func (f *File) laterLabel(ctx context.Context) (string, error) {
	outer, err := f.outermost(ctx)
	if err != nil || outer == nil || !outer.later && !wrapsLaterSuffix(f.Name) {
		return "", err
	}
	c, err := f.unwrap(ctx)
	if err != nil {
		return "", err
	}
	var label strings.Builder
	for depth, layer := range c.formats {
		// A weak format inside is known by its suffix, which that release did not see under .gzip.
		if layer.later || layer.weak && depth > 0 {
			label.WriteString(" through " + layer.name)
		}
	}
	return label.String(), nil
}

// wrapsLaterSuffix reports whether a name promises a stream inside another that release 0.1.0 did not unwrap.
func wrapsLaterSuffix(name string) bool {
	if Suffix(name) == ".gzip" && KindOf(Unwrapped(name)) == Stream {
		return true
	}
	for inner := Unwrapped(name); KindOf(inner) == Stream; inner = Unwrapped(inner) {
		if Suffix(inner) == ".gzip" || slices.ContainsFunc(formats, func(f *fileFormat) bool { return f.later && f.claims(inner) }) {
			return true
		}
	}
	return false
}
