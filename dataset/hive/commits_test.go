package hive

import (
	"strings"
	"testing"

	"hcfs/dataset/acid"
	"hcfs/source/local"
	"hcfs/table"
)

func TestOnlyCommittedWritesAreListed(t *testing.T) {
	pad := strings.NewReplacer("#", "000000", "B", "bucket_00000").Replace
	const mark = `/_metadata_acid: {"thisFileVersion":"0","dataFormat":"compacted"}`
	now := acid.Commits{
		Transactions: acid.IDs{Last: 8, Open: []int64{7}, Aborted: []int64{6}},
		Writes:       acid.IDs{Last: 6, Open: []int64{4}, Aborted: []int64{2}},
	}
	for name, c := range map[string]struct {
		files, want     string
		hive2, withheld bool
	}{
		"deltas":                 {files: "delta_#1_#1/B|delta_#2_#2/B|delete_delta_#4_#4/B|delta_#5_#5/B|delta_#7_#7/B", want: "+delta_#1_#1/B+delta_#5_#5/B"},
		"aborted overwrite":      {files: "0_0|base_#2/B", want: "0_0", withheld: true},
		"overwrite past an open": {files: "delta_#1_#1/B|base_#5/B", want: "+base_#5/B"},
		"Hive 3's compaction":    {files: "delta_#1_#1/B|base_#2/B|base_#2" + mark, want: "+base_#2/B"},
		"Hive 2's compaction":    {files: "delta_#1_#1/B|base_#2/B", want: "+base_#2/B", hive2: true},
		"compacted past an open": {files: "delta_#1_#1/B|base_#5/B|base_#5" + mark, want: "+delta_#1_#1/B", withheld: true},
		"aborted compaction":     {files: "delta_#1_#1/B|base_#1_v#6/B", want: "+delta_#1_#1/B", withheld: true},
		"running compaction":     {files: "delta_#1_#1/B|delta_#3_#3/B|delta_#1_#3_v#7/B", want: "+delta_#1_#1/B+delta_#3_#3/B", withheld: true},
		"all rows deleted":       {files: "delta_#1_#1/B|base_#3_v#8/", want: ""},
		"converted":              {files: "0_0|base_-9223372036854775808_v#8/B", want: "+base_-9223372036854775808_v#8/B"},
	} {
		root := tree(t, strings.Split(pad(c.files), "|")...)
		commits := &Commits{Commits: now}
		commits.Hive2 = c.hive2
		s, err := ListCommitted(t.Context(), local.Place(), local.FS{}, root, table.Query{}, commits)
		if err != nil {
			t.Fatal(err)
		}
		if got := show(s, root); got != pad(c.want) {
			t.Errorf("%s: got %s", name, got)
		}
		later := acid.Commits{Transactions: acid.IDs{Last: 9}, Writes: acid.IDs{Last: 9}}
		if commits.Overtaken(commits.Withheld) || later.Overtaken(commits.Withheld) != c.withheld {
			t.Errorf("%s: %v are withheld", name, commits.Withheld)
		}
	}
}
