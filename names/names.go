// Package names says what sources are called in a mount. It opens no file.
//
//	listed name   t.csv                       one for each source, from List
//	long name     t.orc.jsonl                 a source's full name and a form; never listed
//	query name    t.orc@cols=id@limit=5.csv   a long name with options
//
// docs/views.md has the rules as users see them.
package names

import (
	"slices"
	"strings"

	"hcfs/detect"
	"hcfs/source"
)

// MaxLength is the longest name that Linux takes.
const MaxLength = 255

// A Listed is a line of a listing.
type Listed struct {
	Name   string
	Source source.Entry
	HasCRC bool // Hadoop's .crc file lies beside the source

	// Whole, if not Default, says that the source is a table's directory, listed as one file of this form.
	Whole detect.Form

	Folder bool // the source is an archive, listed as its folder
}

// List names a directory's entries. Both are in byte order.
func List(entries []source.Entry) []Listed { return ListAs(entries, detect.CSV) }

// ListAs is List with a choice of the form that tables are named for.
func ListAs(entries []source.Entry, tables detect.Form) []Listed {
	isFile := func(name string) bool {
		i, ok := slices.BinarySearchFunc(entries, name, func(e source.Entry, name string) int { return strings.Compare(e.Name, name) })
		return ok && entries[i].Type.IsRegular()
	}
	listing, renamed := make([]Listed, 0, len(entries)), false
	for _, e := range entries {
		line := Listed{Name: e.Name, Source: e}
		if e.Type.IsRegular() {
			if owner, ok := sidecarOf(e.Name); ok && isFile(owner) {
				continue
			}
			line.Name, _ = short(e.Name, tables)
			line.HasCRC = isFile("." + e.Name + ".crc")
		}
		listing = append(listing, line)
		renamed = renamed || line.Name != e.Name
	}
	if renamed {
		settleClashes(listing, tables)
		slices.SortFunc(listing, func(a, b Listed) int { return strings.Compare(a.Name, b.Name) })
	}
	return listing
}

// settleClashes gives a contested short name to nobody, unless it is some entry's real name.
func settleClashes(listing []Listed, tables detect.Form) {
	claims := map[string]int{"": 1, ".": 1, "..": 1}
	for _, line := range listing {
		claims[line.Name]++
	}
	for i, line := range listing {
		if line.Name == line.Source.Name || claims[line.Name] == 1 && len(line.Name) <= MaxLength {
			continue
		}
		_, form := short(line.Source.Name, tables)
		listing[i].Name = line.Source.Name
		if long := line.Source.Name + "." + form.String(); claims[long] == 0 && len(long) <= MaxLength {
			listing[i].Name = long
		}
	}
}

// Find returns the index of a name in a listing.
func Find(listing []Listed, name string) (int, bool) {
	return slices.BinarySearchFunc(listing, name, func(line Listed, name string) int { return strings.Compare(line.Name, name) })
}

// short returns the name that a file is listed by if nothing contests it, and the form that its suffixes promise.
func short(name string, tables detect.Form) (string, detect.Form) {
	for detect.KindOf(name) == detect.Stream {
		name = detect.Unwrapped(name)
	}
	form := detect.Txt
	switch detect.KindOf(name) {
	case detect.NoKind:
		return name, form
	case detect.Table:
		form = tables
	}
	return name[:strings.LastIndexByte(name, '.')] + "." + form.String(), form
}

// Promises returns the form that a file's suffixes stand for: Txt, CSV, or Default if they say nothing.
func Promises(name string) detect.Form {
	if shortened, form := short(name, detect.CSV); shortened != name {
		return form
	}
	return detect.Default
}

// Policy says whether a source is decoded under the name that it is listed by.
func Policy(name string) detect.Policy {
	if detect.KindOf(name) != detect.NoKind || Sniffed(name) {
		return detect.IfKnown
	}
	return detect.Never
}

// MayBeSidecar reports whether a name is left out of a listing if the file that it would belong to is there.
func MayBeSidecar(name string) bool {
	_, ok := sidecarOf(name)
	return ok
}

// sidecarOf returns the file that a .crc or .lzo.index would belong to.
func sidecarOf(name string) (owner string, ok bool) {
	stem := name[:max(strings.LastIndexByte(name, '.'), 0)]
	switch detect.Suffix(name) {
	case ".crc":
		return strings.CutPrefix(stem, ".")
	case ".index":
		return stem, detect.Suffix(stem) == ".lzo"
	}
	return "", false
}
