package texttable

import (
	"bytes"
	"regexp"
	"slices"

	"hcfs/format"
	"hcfs/table"
)

// An unclearHeader is the error of a first row that may be names or values.
type unclearHeader struct {
	error
	rows [][]string // the first two
}

func (e *unclearHeader) Unwrap() error { return e.error }

// notAName matches numbers, amounts, dates, times and the like. A name seldom looks so.
var notAName = regexp.MustCompile(`^(?:[-+(]?[$€£]?\.?\d[-+\d.,:/' TZeE]*[%)]?|(?i:true|false)|\\N)$`)

// withColumns decides whether the first row is a header, and gives l its Fields.
func (g *Guide) withColumns(l Layout, s sample) (_ Layout, err error) {
	l.skipsFirst, err = g.hasHeader(l, s)
	names, hadHeader := namesOf(s.rows[0]), g.like != nil && g.like.header != nil
	switch {
	case err != nil:
		return l, err
	case l.skipsFirst:
	case !hadHeader:
		return g.byPosition(l, s.width())
	case s.width() != g.like.width:
		return l, refusef("it has no header, and %d fields where an earlier part's header has %d", s.width(), g.like.width)
	default:
		names = g.like.header // as when a file has been cut into parts
	}
	l.header, l.width = names, len(names)
	if g.schema == nil {
		l.Fields = untypedFields(withDefaultNames(names))
		return l, format.Columns.Check(format.NoOffset, int64(len(names)))
	}
	positions := table.MatchNames(names, table.FieldNames(g.schema))
	if matched := countMatched(positions); matched == len(names) || matched == len(g.schema) {
		l.positions = positions
		return l, nil
	}
	for field, at := range positions {
		if at >= 0 && at != field {
			return l, refusef("schema= and its header have only some names in common, and %q in different places", names[at])
		}
	}
	return g.byPosition(l, len(names))
}

func countMatched(positions []int) (n int) {
	for _, at := range positions {
		if at >= 0 {
			n++
		}
	}
	return n
}

// namesSchema reports whether the first row has all of the schema's names, or only such names.
func (g *Guide) namesSchema(s sample) bool {
	matched := countMatched(table.MatchNames(namesOf(s.rows[0]), table.FieldNames(g.schema)))
	return matched > 0 && matched == min(s.width(), len(g.schema))
}

func (g *Guide) hasHeader(l Layout, s sample) (bool, error) {
	switch {
	case g.options.Header != "":
		return g.options.Header == "yes", nil
	case g.namesSchema(s):
		return true, nil
	case l.Kind == Delimited:
		return false, nil
	}
	names := namesOf(s.rows[0])
	hasNames, hasValues := headerSigns(s.rows)
	switch {
	case g.like != nil && g.like.header != nil:
		if shared := countMatched(table.MatchNames(g.like.header, names)); 2*shared > min(len(names), g.like.width) {
			return true, nil
		}
	case g.like != nil && !hasNames:
		return false, nil
	case g.like != nil:
		return false, refusef("it seems to have a header, and an earlier part has none: give header=yes or header=no")
	case !hasValues && g.startsLikeEarlierPart(s):
		return true, nil
	}
	if hasNames != hasValues {
		return hasNames, nil
	}
	unclear := &unclearHeader{error: refusef("its first row, %.200q, may be a header or values: give header=yes or header=no", names)}
	if s.width() == 1 && g.options.IsZero() && g.like == nil {
		unclear.error = ErrNotTable
	}
	for _, row := range s.rows[:min(len(s.rows), 2)] {
		unclear.rows = append(unclear.rows, namesOf(row))
	}
	return false, unclear
}

// startsLikeEarlierPart reports whether only the first row is the same, as it would not be in a copy.
func (g *Guide) startsLikeEarlierPart(s sample) bool {
	if g.firstRows == nil || !slices.Equal(g.firstRows[0], namesOf(s.rows[0])) {
		return false
	}
	if len(g.firstRows) == 1 || len(s.rows) == 1 {
		return len(g.firstRows) > 1 || len(s.rows) > 1
	}
	return !slices.Equal(g.firstRows[1], namesOf(s.rows[1]))
}

// headerSigns compares the first row with the others. It has names if it has a word above a
// column of numbers, and values if it has a number itself, or a word that its column repeats.
func headerSigns(rows [][]field) (hasNames, hasValues bool) {
	first := namesOf(rows[0])
	others := slices.DeleteFunc(slices.Clone(rows[1:]), func(row []field) bool { return slices.Equal(namesOf(row), first) })
	for column, name := range first {
		if name == "" {
			continue
		}
		if notAName.MatchString(name) {
			hasValues = true
			continue
		}
		var numbers, words int
		for _, row := range others {
			switch text := row[column].name(); {
			case string(text) == name:
				hasValues = true
			case len(text) == 0 || string(text) == hiveNull || isMissing(text):
			case words == 0 && notAName.Match(text):
				numbers++
			default:
				words++
			}
		}
		hasNames = hasNames || numbers > 0 && words == 0 && !isMissing([]byte(name))
	}
	return hasNames, hasValues
}

// isMissing knows the usual ways to write that a number is missing.
func isMissing(text []byte) bool {
	return slices.ContainsFunc([]string{"na", "n/a", "nan", "null", "none", "-", "?"}, func(word string) bool {
		return bytes.EqualFold(text, []byte(word))
	})
}
