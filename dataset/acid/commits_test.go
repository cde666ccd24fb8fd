package acid_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"hcfs/cache"
	"hcfs/dataset"
	"hcfs/dataset/acid"
	"hcfs/dataset/hive"
	"hcfs/detect"
	"hcfs/format/formattest"
	"hcfs/index"
	"hcfs/source/local"
	"hcfs/table"
)

// Writes 1 and 2 of the fixture share their files. Write 2 deletes two rows and inserts one.
func TestPartlyCommittedDelta(t *testing.T) {
	dir, _ := filepath.Abs("testdata/hive3")
	read := func(writes acid.IDs) (rows int, key index.Key, label string) {
		commits := &hive.Commits{Commits: acid.Commits{Transactions: acid.IDs{Last: 20}, Writes: writes}}
		s, err := hive.ListCommitted(t.Context(), local.Place(), local.FS{}, dir, table.Query{}, commits)
		if err != nil {
			t.Fatal(err)
		}
		part, err := s.Parts[0].Open(t.Context(), &dataset.Opener{Opener: &detect.Opener{Cache: cache.New(1 << 20)}})
		if err != nil {
			t.Fatal(err)
		}
		defer part.Close()
		if key, err = part.Key(t.Context(), "rows"); err != nil {
			t.Fatal(err)
		}
		merged, _ := part.Table(t.Context()) // Key has opened it
		return bytes.Count(formattest.Check(t, table.Text(merged, table.CSV)).Text, []byte("\n")), key, s.Parts[0].Label
	}
	all, allKey, allLabel := read(acid.IDs{Last: 2})
	for _, writes := range []acid.IDs{{Last: 1}, {Last: 2, Open: []int64{2}}, {Last: 2, Aborted: []int64{2}}} {
		if rows, key, label := read(writes); rows != all+2-1 || key.Equal(allKey) || label == allLabel {
			t.Errorf("%v: %d rows, and %d with both writes; the same key: %t; label %q", writes, rows, all, key.Equal(allKey), label)
		}
	}
}
