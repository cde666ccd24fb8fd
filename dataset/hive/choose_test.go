package hive

import (
	"strings"
	"testing"

	"hcfs/source/local"
	"hcfs/table"
)

func TestChoosingParts(t *testing.T) {
	const delta, deletes = "delta_0000001_0000001_0000/bucket_00000", "delete_delta_0000002_0000002_0000/bucket_00000"
	for name, c := range map[string]struct{ files, options, parts, refusal string }{
		"notes":                  {files: "a.orc|README|README.txt|readme.txt|LICENSE-2.0|NOTES.MD|manifest|x.csv.manifest", parts: "a.orc"},
		"notes by text parts":    {files: "0000_part_00.gz|manifest", parts: "0000_part_00.gz"},
		"notes above the parts":  {files: "README.md|data/a.parquet", parts: "data/a.parquet"},
		"notes under a where":    {files: "README.md|dt=1/a", options: "where=dt=2"},
		"data named like notes":  {files: "LICENSES.orc|license_plates.csv|k=README.md/a", parts: "LICENSES.orc|k=README.md/a|license_plates.csv"},
		"a folder of text":       {files: "README.md|a.md|b.txt", parts: "README.md|a.md|b.txt"},
		"a copy":                 {files: "dt=1/a|old/a", refusal: "/old lies beside the partition ROOT/dt=1"},
		"a copy of partitions":   {files: "dt=1/a|backup/dt=1/a", refusal: "/backup lies beside"},
		"a deeper copy":          {files: "dt=1/hr=1/a|dt=1/old/a", refusal: "/dt=1/old lies beside the partition ROOT/dt=1/hr=1"},
		"another key":            {files: "day=1/a|dt=1/a", refusal: "/dt=1 lies beside the partition ROOT/day=1"},
		"a copy under a where":   {files: "dt=1/a|old/a", options: "where=dt=2", refusal: "/old lies beside"},
		"no parts in the misfit": {files: "dt=1/a|old/|docs/README.md|none/empty: ", parts: "dt=1/a"},
		"below a partition":      {files: "dt=1/1/a|DT=2/a|dt=3/hr=1/a|loose", parts: "DT=2/a|dt=1/1/a|dt=3/hr=1/a|loose"},
		"skewed":                 {files: "k=1/a|" + skewedRest + "/a", parts: skewedRest + "/a|k=1/a"},
		"exclude":                {files: "dt=1/a|dt=1/a.bak|old/_delta_log/0|older/a", options: "exclude=old*@exclude=*.bak", parts: "dt=1/a"},
		"include a file":         {files: "dt=1/a.orc|dt=1/b.csv|old/b.csv", options: "include=*.orc", parts: "dt=1/a.orc"},
		"include a directory":    {files: "dt=1/x/a|dt=1/x/b|dt=2/a|dt=3/a", options: "include=dt=[!23]@include=dt=3%2F@exclude=b", parts: "dt=1/x/a|dt=3/a"},
		"include nothing":        {files: "dt=1/a", options: "include=dt", refusal: "no part is left"},
		"ACID stays whole":       {files: "p=1/" + delta + "|p=1/" + deletes + "|p=2/" + delta, options: "committed@include=p=1@exclude=delete*", parts: "p=1+" + deletes + "+" + delta},
	} {
		root := tree(t, strings.Split(c.files, "|")...)
		q, err := table.ParseOptions(strings.FieldsFunc(c.options, func(r rune) bool { return r == '@' }))
		if err != nil {
			t.Fatal(err)
		}
		s, err := List(t.Context(), local.Place(), local.FS{}, root, q)
		switch {
		case err != nil && (c.refusal == "" || !strings.Contains(strings.ReplaceAll(err.Error(), root, "ROOT"), c.refusal)):
			t.Errorf("%s: %v", name, err)
		case err == nil && (c.refusal != "" || show(s, root) != c.parts):
			t.Errorf("%s: got %s", name, show(s, root))
		}
	}
	for _, bad := range []string{"include=", "exclude=a%2Fb", "exclude=[a"} {
		if _, err := table.ParseOptions([]string{bad}); err == nil {
			t.Errorf("%s is accepted", bad)
		}
	}
}
