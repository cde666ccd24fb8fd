package avro

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/maphash"
	"regexp"
	"strings"
	"sync"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/table"
)

// A schema is immutable once compiled.
type schema struct {
	root *node // a record, whose fields are the table's
	size int
}

func (s *schema) Size() int { return s.size }

// schemaKeys returns a function that names a schema by 128 bits of secretly seeded hash.
var schemaKeys = sync.OnceValue(func() func(string) cache.Key {
	owner, a, b := cache.NewOwner(), maphash.MakeSeed(), maphash.MakeSeed()
	return func(text string) cache.Key {
		return cache.Key{Owner: owner, A: int64(maphash.String(a, text)), B: int64(maphash.String(b, text))}
	}
})

func loadSchema(ctx context.Context, c *cache.Cache, text string) (*schema, error) {
	return cache.Load(ctx, c, schemaKeys()(text), func() (*schema, error) { return compile(text) })
}

// ParseSchema returns the columns of a table that states this schema for its files.
// It refuses a type that contains itself, which Avro allows.
func ParseSchema(text string) ([]table.Field, error) {
	s, err := compile(text)
	if err != nil {
		return nil, err
	}
	return s.root.typ.Fields, checkFinite(s.root.typ.Fields, 0, new(int64))
}

// checkFinite counts fields as if each use of a named type were written out.
func checkFinite(fields []table.Field, depth int64, count *int64) error {
	*count += int64(len(fields))
	err := cmp.Or(format.SchemaDepth.Check(format.NoOffset, depth), format.Columns.Check(format.NoOffset, *count))
	for i := 0; i < len(fields) && err == nil; i++ {
		err = checkFinite(fields[i].Type.Fields, depth+1, count)
	}
	return err
}

// schemaSize is lower than the header's limit because parsed JSON takes many times its text.
var schemaSize = format.Limit{Name: "Avro schema size", Max: 16 << 20}

func compile(text string) (*schema, error) {
	if err := schemaSize.Check(format.NoOffset, int64(len(text))); err != nil {
		return nil, err
	}
	tree, err := parseJSON(text)
	if err != nil {
		if tree, err = parseJSON(quoteNonFinite(text)); err != nil {
			return nil, badSchema("is not JSON: %v", err)
		}
	}
	c := compiler{named: map[typeName]*node{}}
	top, err := c.compile(tree, "", 0)
	if err != nil {
		return nil, err
	}
	root := top.node
	if root.typ.Kind != table.Struct || top.tags > 0 {
		root = newNode(opRecord, table.Struct, "")
		root.add("value", nil, top)
	}
	const bytesPerChar = 8 // about what nodes and types take
	return &schema{root, bytesPerChar * len(text)}, nil
}

func parseJSON(text string) (tree any, err error) {
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	err = dec.Decode(&tree)
	return tree, err
}

// quoteNonFinite mends what Python writes for a default of NaN or infinity.
// Defaults play no part in reading.
func quoteNonFinite(text string) string {
	return regexp.MustCompile(`"(\\.|[^"\\])*"|NaN|-?Infinity`).ReplaceAllStringFunc(text, func(token string) string {
		return `"` + strings.TrimSuffix(strings.TrimPrefix(token, `"`), `"`) + `"`
	})
}

func badSchema(cause string, args ...any) error {
	return format.Corruptf(format.NoOffset, "the Avro schema "+cause, args...)
}
