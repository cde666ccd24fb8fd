package integration

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"hcfs/integration/rig"
	"hcfs/iofs"
)

func TestTextAsTables(t *testing.T) {
	var csv, hive, jsonl, want strings.Builder
	for i := range 70_000 { // enough for splits, and for a note of the JSON keys
		note := []string{"plain words here", "\"two\n1,lines\""}[i%2]
		fmt.Fprintf(&csv, "%d,%s\n", i, note)
		fmt.Fprintf(&hive, "%d\x01x\n", i)
		fmt.Fprintf(&jsonl, "{\"id\":%d}\n", i)
		fmt.Fprintf(&want, "%d\n", i)
	}
	long := strings.Repeat("x", 600_000)
	dir, indexDir := rig.TempDir(t), rig.TempDir(t)
	for name, data := range map[string][]byte{
		"big.csv":      []byte("id,note\n" + strings.Repeat(csv.String(), 2)),
		"hive/0.gz":    rig.Gzip([]byte(hive.String())),
		"json/0.gz":    rig.Gzip([]byte(jsonl.String() + `{"late":[1]}`)),
		"long/0":       []byte("1\x01" + long + "\n2\x01y\n"),
		"small/k=1/a":  []byte("id,n\n1,NA\n"),
		"small/k=2/a":  []byte("n;id\n10;2\n"),
		"bad/a":        []byte("id,n\n1,2\n3\n"),
		"hiveseq/a":    sample(t, "texttable/testdata/spark-seq"),
		"events/a.seq": sample(t, "examples/events.seq"),
		"t.orc":        sample(t, "examples/orders.orc"),
	} {
		rig.Write(t, dir, name, data)
	}
	// The second round finds the indexes and notes of the first, for each set of options.
	for range 2 {
		lake, err := iofs.Dir(t.Context(), dir, indexDir)
		rig.Must(t, err)
		for name, want := range map[string]string{
			"big.csv.csv":       "id,note\n" + strings.Repeat(csv.String(), 2),
			"hive@cols=_c0.csv": "_c0\n" + want.String(),
			"hive@schema=a double,b string@limit=1.csv": "a,b\n0.0,x\n",
			"hive@schema=a int,b string@limit=1.csv":    "a,b\n0,x\n",
			"json@where=late IS NOT NULL.jsonl":         `{"id":null,"late":[1]}` + "\n",
			"long@cols=_c0.csv":                         "_c0\n1\n2\n",
			"small@header=yes.csv":                      "id,n,k\n1,NA,1\n2,10,2\n",
			"small@header=yes@null=NA.csv":              "id,n,k\n1,,1\n2,10,2\n",
			"small@header=no.csv":                       "_c0,_c1,k\nid,n,1\n1,NA,1\nn,id,2\n10,2,2\n",
			"small@where=id<10@cols=id.csv":             "id\n1\n2\n",
			"small/k=1/a.tsv":                           "id\tn\n1\tNA\n",
			"small/k=1/a@cols=n.tsv":                    "n\nNA\n",
			"small/k=1/a@cols=n@null=NA.tsv":            "n\n\\N\n",
			"small.txt":                                 "id,n\n1,NA\nn;id\n10;2\n",
			"hiveseq@cols=_c1.tsv":                      "_c1\n-128\n\\N\n127\n",
			"hiveseq/a@limit=0.csv":                     "key,value\n",
			"events@limit=0.csv":                        "key,value\n",
		} {
			got, err := fs.ReadFile(lake, name)
			if err != nil || string(got) != want {
				t.Errorf("%s: got %.100q, %v; want %.100q", name, got, err, want)
			}
		}
		for name, said := range map[string]string{
			"bad.csv": "bad/a: damaged: line 3", "t.orc@sep=;.csv": "apply only", "small@sep=;.txt": "apply only", "small@schema=id.csv": "Hive's types",
		} {
			if _, err := fs.ReadFile(lake, name); err == nil || !strings.Contains(err.Error(), said) {
				t.Errorf("%s: got %v, want %q", name, err, said)
			}
		}
		lake.Flush()
	}
	got := rig.New(t).Shell(dir, `cat big.csv | hcfs text --cols id - | wc -l; cat json/0.gz | hcfs text --format csv - | tail -n 1
		cat hiveseq/a | hcfs text --null x --cols _c1 --limit 1 -; cat long/0 | hcfs text --cols _c0 -`)
	expect(t, "pipes", got, "140001\n,[1]\n_c1\n-128\n_c0\n1\n2\n")
}
