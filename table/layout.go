package table

// A layout is the fixed text of a row, around the cells that vary.
type layout struct {
	format   Format
	null     span
	literals [][]byte // one before each varying cell, and one after the last
	cells    int
}

func newLayout(f Format, columns int) layout {
	l := layout{format: f, literals: [][]byte{nil}}
	switch {
	case f == JSONL:
		l.null = jsonNull
		l.literals[0] = []byte{'{'}
	case f == TSV:
		l.null = tsvNull
	case columns == 1:
		l.null = emptyString // readers drop blank lines
	}
	return l
}

func (l *layout) last() *[]byte { return &l.literals[len(l.literals)-1] }

func (l *layout) startCell(name string) {
	text := l.last()
	l.cells++
	if l.cells > 1 && l.format == TSV {
		*text = append(*text, '\t')
	} else if l.cells > 1 {
		*text = append(*text, ',')
	}
	if l.format == JSONL {
		*text = appendName(*text, name)
	}
}

func (l *layout) addVarying(name string) {
	l.startCell(name)
	l.literals = append(l.literals, nil)
}

func (l *layout) addConstant(c Constant) {
	l.startCell(c.Name)
	if text := l.last(); c.Null {
		*text = append(*text, preamble[l.null.off:][:l.null.len]...)
	} else {
		*text = l.format.appendString(*text, []byte(c.Value))
	}
}

func (l *layout) endRow() {
	text := l.last()
	if l.format == JSONL {
		*text = append(*text, '}')
	}
	*text = append(*text, '\n')
}
