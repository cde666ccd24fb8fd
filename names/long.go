package names

import (
	"iter"
	"strings"

	"hcfs/detect"
)

// Self is what a table's directory is called from inside, as in _table.csv.
const Self = "_table"

// A Long is one way to read a long name or a query name.
type Long struct {
	Source  string
	Options []string // for table.ParseOptions
	Form    detect.Form
}

// Parse yields each way to read a name. There can be several, since a
// source's name may hold an @ itself. The longest source name comes first.
func Parse(name string) iter.Seq[Long] {
	return func(yield func(Long) bool) {
		stem, form := cutForm(name)
		pieces := strings.Split(stem, "@")
		for n := len(pieces); n > 0; n-- {
			source := strings.Join(pieces[:n], "@")
			if source != "" && source != "." && source != ".." && !yield(Long{source, pieces[n:], form}) {
				return
			}
		}
	}
}

// cutForm returns an empty stem if name does not end in a form.
func cutForm(name string) (stem string, form detect.Form) {
	for form := detect.Txt; form <= detect.Raw; form++ {
		suffix := "." + form.String()
		if cut := len(name) - len(suffix); cut > 0 && detect.LowerASCII(name[cut:]) == suffix {
			return name[:cut], form
		}
	}
	return "", detect.Default
}
