package rig

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func loggedTables() fs.FS { return os.DirFS(filepath.Join(Repo(), "dataset/lake/testdata")) }

// LoggedTables names the sample Delta, Iceberg, Hudi and streaming tables.
func LoggedTables(t testing.TB) []string {
	names, _ := fs.Glob(loggedTables(), "*/*.rows")
	if len(names) == 0 {
		t.Fatal("there are no sample tables")
	}
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], ".rows")
	}
	return names
}

// CopyLoggedTable returns a copy of a table in a directory named t, and the rows that Spark reads from it.
func CopyLoggedTable(t testing.TB, name string) (dir, rows string) {
	dir = filepath.Join(TempDir(t), "t")
	files, err := fs.Sub(loggedTables(), name)
	Must(t, err)
	Must(t, os.CopyFS(dir, files))
	want, err := fs.ReadFile(loggedTables(), name+".rows")
	Must(t, err)
	return dir, string(want)
}
