package acid_test

import (
	"path/filepath"
	"testing"

	"hcfs/cache"
	"hcfs/dataset"
	"hcfs/dataset/acid"
	"hcfs/dataset/hive"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source/local"
	"hcfs/table"
)

func openFixture(t testing.TB, dir string) table.Table {
	t.Helper()
	dir, _ = filepath.Abs(dir)
	s, err := hive.List(t.Context(), local.Place(), local.FS{}, dir, table.Query{Committed: true})
	if err != nil || len(s.Parts) != 1 {
		t.Fatalf("listed %+v, %v", s, err)
	}
	rows, err := s.Parts[0].Open(t.Context(), &dataset.Opener{Opener: &detect.Opener{Cache: cache.New(1 << 20)}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(rows.Close)
	merged, err := rows.Table(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return merged
}

func TestFixtures(t *testing.T) {
	for _, f := range formattest.Fixtures(t, "testdata") {
		a := openFixture(t, f.Path)
		f.Expect(t, formattest.Check(t, table.Text(a, table.CSV)).Text)
		if r, err := a.Describe(t.Context()); err != nil || r.Rows != nil || r.Schema[1].Name != "name" {
			t.Errorf("%s is described as %+v, %v", f.Path, r, err)
		}
	}
}

func TestQueriesSeeOnlyLiveRows(t *testing.T) {
	for _, c := range [][3]string{
		{"hive2", "@where=id>=3999", "4000,new,2.0\n"},
		{"hive2", "@where=id>2498@where=id<2502@cols=id", "2499\n2501\n"},
		{"hive2", "@where=extra<2@cols=name", "second\n"},
		{"hive3", "@where=id>1508@where=id<1512@cols=id", "1509\n1511\n"},
		{"hive3", "@where=id<10@cols=id", "0\n1\n3\n5\n6\n8\n9\n"},
	} {
		if got := formattest.Check(t, acid.Query(t, openFixture(t, "testdata/"+c[0]), c[1])).Text; string(got) != c[2] {
			t.Errorf("%s%s: got %q", c[0], c[1], got)
		}
	}
}

func FuzzStoredPoint(f *testing.F) {
	dec := table.Text(openFixture(f, "testdata/hive2"), table.CSV)
	for _, m := range formattest.Check(f, dec).Marks {
		f.Add(m.Pos, m.State)
	}
	f.Fuzz(func(t *testing.T, pos int64, state []byte) {
		if _, _, err := formattest.Read(t.Context(), dec, format.Point{Pos: pos, State: state}); err != nil && !format.IsDamage(err) {
			t.Fatal(err)
		}
	})
}
