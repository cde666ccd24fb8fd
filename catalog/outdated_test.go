package catalog_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"hcfs/detect"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/table"
)

// Release 0.1.0 believed this file's statistics, and stored the index of a view with no rows.
func TestAnIndexThatLacksRowsIsNotUsed(t *testing.T) {
	dir := t.TempDir()
	rig.Must(t, os.CopyFS(dir, os.DirFS("testdata/indexes-v1-wrong")))
	c := bareCatalog(dir)
	defer c.Flush()
	q, err := table.ParseOptions([]string{"where=f>7"})
	rig.Must(t, err)
	path := filepath.Join(rig.Repo(), "integration/testdata/nan_mr_1.8.2.parquet")
	f, err := c.Resolve(t.Context(), &source.Place{FS: timelessFS{local.FS{}}}, path, detect.Default, q)
	rig.Must(t, err)
	defer f.Close()
	text, err := mounted(t.Context(), f)
	if rows := bytes.Count(text, []byte("\n")) - 1; err != nil || rows != 10 {
		t.Errorf("%d rows, then %v", rows, err)
	}
}

// Version 3 had no seek points inside an xz block.
func TestACoarseIndexGivesTheSizeUntilAReadReplacesIt(t *testing.T) {
	const stored, size = "testdata/indexes-v3-coarse", 12_580_000
	path := filepath.Join(rig.Repo(), "catalog/testdata/one-block.xz")
	if got, _, err := resolveTimeless(t, withIndexes(t, stored), path).Size(t.Context()); got != size || err != nil {
		t.Errorf("the size is %d (%v)", got, err)
	}
	dir := t.TempDir()
	rig.Must(t, os.CopyFS(dir, os.DirFS(stored)))
	expectSameText(t, dir, path)
	names, _ := filepath.Glob(filepath.Join(stored, "*.idx"))
	was, _ := os.ReadFile(names[0])
	if now, _ := os.ReadFile(filepath.Join(dir, filepath.Base(names[0]))); len(now) < 2*len(was) {
		t.Errorf("an index of %d bytes became one of %d", len(was), len(now))
	}
}
