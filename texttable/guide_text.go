package texttable

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
)

const (
	separators = ",\t;|"
	sampleRows = 200
)

var (
	excelSeparator = regexp.MustCompile(`^"?sep=([\x01\t -/:-~])"?\r?(\n|\r)`)
	jsonArray      = regexp.MustCompile(`^\s*\[\s*\{\s*"`)
)

// A sample is the first rows of a text, cut in one way.
type sample struct {
	separator byte
	quoting   quoting
	rows      [][]field // up to the first that does not fit
	firstEnd  int       // where the first row ends
	allFit    bool
}

func (s sample) width() int {
	if len(s.rows) == 0 {
		return 0
	}
	return len(s.rows[0])
}

// isSpaced reports whether a space follows every separator, as in a file that was typed.
func (s sample) isSpaced() bool {
	spaces := 0
	for _, row := range s.rows {
		for _, f := range row[1:] {
			if bytes.HasPrefix(f.text, []byte(" ")) && !f.quoted {
				spaces++
			} else if len(f.text) > 0 && !f.quoted {
				return false
			}
		}
	}
	return spaces > 0
}

// textLayout is that of a text which starts with head.
func (g *Guide) textLayout(head []byte, isWhole bool) (Layout, error) {
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		return Layout{}, refusef("it is UTF-16 or UTF-32, and columns are found only in UTF-8 and other encodings that extend ASCII")
	}
	head = bytes.TrimPrefix(head, []byte(bom))
	l := g.start(CSV)
	l.oldMac = bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0
	switch {
	case isWhole && len(bytes.TrimSpace(head)) == 0:
		return g.empty(CSV), nil
	case g.isJSON(head):
		l.Kind = JSONLines
		return l, nil
	case jsonArray.Match(head) && l.Separator == 0:
		return l, refusef("it is one JSON array, and a table needs an object on each line")
	}
	if found := excelSeparator.FindSubmatch(head); found != nil {
		l.Separator, l.HeaderLines, head = cmp.Or(l.Separator, found[1][0]), 1, head[len(found[0]):]
	}
	if !isWhole {
		head = head[:bytes.LastIndexByte(head, l.lineEnd())+1]
	}
	s, err := g.chooseSeparator(l, head, isWhole)
	switch {
	case err != nil:
		return l, err
	case len(s.rows) == 0 && !isWhole:
		return l, refusef("its first row is too long to tell its layout from, or a quote is never closed")
	case len(s.rows) == 0:
		return l, refusef("its first row has a quote that is out of place; if quotes are plain text here, give quote=none")
	}
	l.Separator, l.quoting = s.separator, s.quoting
	if s.separator == ctrlA && g.options.Quote == "" {
		l.Kind = Delimited
	}
	l, err = g.withColumns(l, s)
	l.spaced = l.Kind == CSV && l.header != nil && s.isSpaced()
	if l.header == nil && s.width() == 1 && g.schema != nil && g.options.Separator == 0 && g.like == nil {
		l.Kind, l.Separator = Delimited, ctrlA // Hive's text, with one column
	}
	if l.skipsFirst {
		l.HeaderLines += 1 + bytes.Count(head[:s.firstEnd], []byte{l.lineEnd()})
	}
	// Hive and MySQL write these kinds of file, and a spreadsheet does not.
	l.hiveNull = !l.skipsFirst || l.Separator == '\t'
	return l, err
}

func (g *Guide) chooseSeparator(l Layout, head []byte, isWhole bool) (sample, error) {
	cut := func(separator byte) sample {
		l.Separator = separator
		return g.chooseQuoting(l, head, isWhole)
	}
	firstLine, _, _ := bytes.Cut(bytes.TrimLeft(head, "\r\n"), []byte{l.lineEnd()})
	switch {
	case l.Separator != 0:
		return cut(l.Separator), nil
	case bytes.IndexByte(firstLine, ctrlA) >= 0, g.like != nil && g.like.Kind == Delimited:
		return cut(ctrlA), nil
	}
	var found []sample
	for _, separator := range []byte(separators) {
		if bytes.IndexByte(head, separator) < 0 {
			continue
		}
		if s := cut(separator); s.width() > 1 {
			found = append(found, s)
		}
	}
	found = prefer(found, func(s sample) bool { return s.allFit })
	found = prefer(found, func(s sample) bool { return g.like != nil && s.separator == g.like.Separator })
	found = prefer(found, func(s sample) bool { return s.width() == len(g.schema) })
	switch {
	case len(g.schema) == 1 && !slices.ContainsFunc(found, g.namesSchema):
		return cut(ctrlA), nil // the commas of a table's one column are its text
	case len(found) > 1:
		return sample{}, refusef("its separator may be %q or %q: give sep=", found[0].separator, found[1].separator)
	case len(found) == 1:
		return found[0], nil
	}
	// There is one column, or else a title lies above the table.
	for _, separator := range []byte(separators) {
		if s := cut(separator); !s.allFit && len(s.rows) > 0 && (len(s.rows) < 5 || separator == ',') {
			if g.options.IsZero() && g.like == nil {
				return sample{}, ErrNotTable
			}
			return sample{}, refusef("%q is not in its first line but is in a later one: if that line is a title, take it out; if there is one column, give another sep=", separator)
		}
	}
	return cut(','), nil
}

// prefer returns the samples that are good, or all of them if none is.
func prefer(samples []sample, isGood func(sample) bool) []sample {
	good := slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !isGood(s) })
	if len(good) == 0 {
		return samples
	}
	return good
}

var styles = map[string]style{"double": doubled, "backslash": backslashed, "none": noQuotes}

func (g *Guide) chooseQuoting(l Layout, head []byte, isWhole bool) sample {
	cut := func(q quoting) sample {
		l.quoting = q
		return cutSample(&l, head, isWhole)
	}
	switch {
	case g.options.Quote != "":
		return cut(quoting{styles[g.options.Quote], true})
	case l.Separator == ctrlA:
		return cut(quoting{noQuotes, true})
	case bytes.IndexByte(head, '"') < 0:
		s := cut(quoting{doubled, true})
		s.quoting = g.usualQuoting()
		return s
	}
	rfc, spark := cut(quoting{doubled, true}), cut(quoting{backslashed, true})
	rfc.quoting.stated, spark.quoting.stated = false, false
	switch {
	case len(spark.rows) > len(rfc.rows):
		return spark
	case len(rfc.rows) > len(spark.rows):
		return rfc
	case !rfc.allFit && l.Separator == '\t':
		// TSV seldom has quoting. With commas, this would hide a quote that was lost.
		if plain := cut(quoting{noQuotes, true}); plain.allFit {
			return plain
		}
	}
	rfc.quoting = g.usualQuoting()
	return rfc
}

func (g *Guide) usualQuoting() quoting {
	if g.like == nil || g.like.quoting.style == noQuotes {
		return quoting{}
	}
	return g.like.quoting
}

func cutSample(l *Layout, head []byte, isWhole bool) sample {
	s := sample{separator: l.Separator, quoting: l.quoting}
	for at := 0; at < len(head) && len(s.rows) < sampleRows; at++ {
		splitter := newCSVSplitter(l) // one for each row, whose fields are kept
		size, err := splitter.splitAs(l.quoting.style, head[at:])
		if errors.Is(err, errShort) && !isWhole {
			break
		}
		blank := err == nil && isBlank(head[at:at+size], l.Separator)
		at += size
		switch {
		case blank:
			continue
		case err != nil || len(s.rows) > 0 && len(splitter.fields) != s.width():
			return s
		case len(s.rows) == 0:
			s.firstEnd = at
		}
		s.rows = append(s.rows, splitter.fields)
	}
	s.allFit = true
	return s
}
