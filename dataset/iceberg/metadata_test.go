package iceberg

import (
	"strings"
	"testing"

	"hcfs/format/formattest"
	"hcfs/table"
)

func FuzzMetadata(f *testing.F) {
	formattest.AddFiles(f, "../lake/testdata/iceberg/*/metadata/v2.metadata.json")
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := parseMetadata(text)
		if err != nil {
			return
		}
		r := &reader{meta: m}
		if _, id, err := m.choose(table.Query{}); err == nil && r.setSchema(id) == nil && len(r.table.Columns) == 0 {
			t.Error("a schema with no columns was accepted")
		}
	})
}

func TestChooseMetadata(t *testing.T) {
	for _, c := range []struct {
		names, hint string
		mayGuess    bool
		want        string // empty for an error
	}{
		{"v9 v10.gz", "9", false, "v10.gz"},
		{"v1 v2", "3", false, ""},
		{"00001-a 00002-b", "", false, ""},
		{"00001-a 00002-b", "", true, "00002-b"},
		{"00001-a 00002-b", "00001-a", false, "00001-a"},
		{"00002-a 00002-b", "", true, ""},
	} {
		names := strings.Fields(strings.ReplaceAll(c.names+" ", " ", ".metadata.json "))
		got, err := chooseMetadata(names, c.hint, c.mayGuess)
		if strings.TrimSuffix(got, ".metadata.json") != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: %q, %v", c, got, err)
		}
	}
}
