package texttable

import (
	"fmt"
	"strconv"
	"strings"

	"hcfs/format"
	"hcfs/table"
)

const maxPrecision = 38

// simpleTypes are the types that take no arguments, under all of their names.
var simpleTypes = map[string]table.Type{
	"void":      {Kind: table.Null},
	"boolean":   {Kind: table.Bool},
	"tinyint":   {Kind: table.Int, Name: "tinyint"},
	"smallint":  {Kind: table.Int, Name: "smallint"},
	"int":       {Kind: table.Int, Name: "int"},
	"integer":   {Kind: table.Int, Name: "int"},
	"bigint":    {Kind: table.Int, Name: "bigint"},
	"float":     {Kind: table.Float32},
	"double":    {Kind: table.Float64},
	"string":    {Kind: table.String},
	"binary":    {Kind: table.Binary},
	"date":      {Kind: table.Date},
	"timestamp": {Kind: table.Timestamp},
}

// ParseSchema reads columns as Hive's DDL lists them: "id bigint,addr struct<city:string,zip:int>".
func ParseSchema(ddl string) ([]table.Field, error) {
	p := ddlParser{text: ddl}
	return p.fields(), p.end()
}

// ParseType reads one of Hive's types: "map<string,decimal(8,2)>".
func ParseType(ddl string) (*table.Type, error) {
	p := ddlParser{text: ddl}
	return p.typ(), p.end()
}

// A ddlParser matches nothing from its first error on.
type ddlParser struct {
	text  string
	at    int
	depth int
	err   error
}

func (p *ddlParser) fail(want string) {
	if p.err == nil {
		p.err = fmt.Errorf("expected %s at character %d of %.200q", want, p.at+1, p.text)
	}
}

func (p *ddlParser) end() error {
	if p.rest() != "" {
		p.fail("a comma or the end")
	}
	return p.err
}

// rest skips spaces, and returns what is left.
func (p *ddlParser) rest() string {
	if p.err != nil {
		return ""
	}
	rest := strings.TrimLeft(p.text[p.at:], " \t\r\n")
	p.at = len(p.text) - len(rest)
	return rest
}

// accept consumes token, in any letter case, if it comes next.
func (p *ddlParser) accept(token string) bool {
	rest := p.rest()
	found := len(rest) >= len(token) && strings.EqualFold(rest[:len(token)], token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *ddlParser) expect(token string) {
	if !p.accept(token) {
		p.fail(strconv.Quote(token))
	}
}

func (p *ddlParser) word() string {
	rest := p.rest()
	if end := strings.IndexAny(rest, " \t\r\n,:<>()`"); end >= 0 {
		rest = rest[:end]
	}
	p.at += len(rest)
	return rest
}

// name reads a word, or any text in back quotes. Two of those stand for one.
func (p *ddlParser) name() string {
	if !p.accept("`") {
		return p.word()
	}
	var name strings.Builder
	for {
		part, rest, closed := strings.Cut(p.text[p.at:], "`")
		if !closed {
			p.fail("a closing back quote")
			return ""
		}
		name.WriteString(part)
		p.at += len(part) + 1
		if !strings.HasPrefix(rest, "`") {
			return name.String()
		}
		name.WriteByte('`')
		p.at++
	}
}

func (p *ddlParser) number(least, most int) int {
	word := p.word()
	n, err := strconv.Atoi(word)
	if err != nil || n < least || n > most {
		p.at -= len(word)
		p.fail(fmt.Sprintf("a number from %d to %d", least, most))
	}
	return n
}

func (p *ddlParser) fields() (fields []table.Field) {
	for more := true; more; more = p.accept(",") {
		name := p.name()
		if name == "" {
			p.fail("a name")
		}
		p.accept(":")
		fields = append(fields, table.Field{Name: name, Type: p.typ()})
	}
	return fields
}

func (p *ddlParser) typ() *table.Type {
	word := p.word()
	name := strings.ToLower(word)
	switch name {
	case "decimal", "numeric":
		return p.decimal()
	case "char", "varchar":
		p.expect("(")
		length := p.number(1, 65535)
		p.expect(")")
		return &table.Type{Kind: table.String, Name: fmt.Sprintf("%s(%d)", name, length)}
	case "array":
		return p.nested(table.List)
	case "map":
		return p.nested(table.Map)
	case "struct":
		return p.nested(table.Struct)
	case "uniontype":
		return p.nested(table.Union)
	case "double":
		p.accept("precision")
	case "timestamp":
		if p.accept("with local time zone") {
			return &table.Type{Kind: table.Instant}
		}
	}
	t, known := simpleTypes[name]
	if !known {
		p.at -= len(word)
		p.fail("one of Hive's types")
	}
	return &t
}

func (p *ddlParser) decimal() *table.Type {
	t := &table.Type{Kind: table.Decimal, Precision: 10}
	if p.accept("(") {
		t.Precision = p.number(1, maxPrecision)
		if p.accept(",") {
			t.Scale = p.number(0, t.Precision)
		}
		p.expect(")")
	}
	return t
}

func (p *ddlParser) nested(kind table.Kind) *table.Type {
	t := &table.Type{Kind: kind}
	p.depth++
	if int64(p.depth) > format.SchemaDepth.Max {
		p.fail("a type that is less deep")
		return t
	}
	p.expect("<")
	switch kind {
	case table.Struct:
		t.Fields = p.fields()
	case table.List:
		t.Fields = []table.Field{{Name: "item", Type: p.typ()}}
	case table.Map:
		key := p.typ()
		p.expect(",")
		t.Fields = []table.Field{{Name: "key", Type: key}, {Name: "value", Type: p.typ()}}
	default:
		for more := true; more; more = p.accept(",") {
			t.Fields = append(t.Fields, table.Field{Type: p.typ()})
		}
	}
	p.expect(">")
	p.depth--
	return t
}
