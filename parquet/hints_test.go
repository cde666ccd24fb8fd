package parquet

import (
	"encoding/base64"
	"testing"

	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/table"
)

// Whatever the metadata says, a file's columns have to be readable as the types that they are given.
func FuzzHints(f *testing.F) {
	src := testdata(f, "arrow_durations.parquet")
	arrowSchema, _ := open(f, src).(*file).lookup("ARROW:schema")
	raw, err := base64.StdEncoding.DecodeString(arrowSchema)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(raw)
	f.Add([]byte(`{"fields":[{"name":"id","type":"interval year"},{"name":"n","type":{"fields":[{"name":"plain","type":"interval day"}]}}]}`))
	f.Add([]byte(`{"columns":{"b":{"encoding":"WKB","edges":"spherical"}}}`))
	f.Fuzz(func(t *testing.T, hint []byte) {
		tbl := open(t, src).(*file)
		tbl.metadata = []keyValue{
			{[]byte("ARROW:schema"), base64.StdEncoding.AppendEncode(nil, hint)}, {[]byte(sparkSchemaKey), hint}, {[]byte("geo"), hint},
		}
		for i := range tbl.root.children {
			if n := &tbl.root.children[i]; n.typ.Kind == table.Duration {
				n.typ = table.Type{Kind: table.Int} // as it is without the file's own hint
			}
		}
		tbl.applyHints()
		if _, _, err := formattest.Read(t.Context(), table.Text(tbl, table.JSONL), format.Point{}); err != nil && !format.IsDamage(err) {
			t.Fatal(err)
		}
	})
}
