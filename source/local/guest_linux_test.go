package local

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcfs/source"
)

// A table's walk asks about each directory on its way down. Allocations stand in for system calls.
func TestAGuestChecksEachDirectoryOfAWalkOnce(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	if !hasNoLinks(root) {
		t.Skip("this kernel has no openat2")
	}
	deep := root + strings.Repeat("/d", 200)
	must(t, os.MkdirAll(deep, 0o700))
	guest := FS{Root: root}.As(&source.User{UID: uint32(os.Geteuid()), GroupsUnknown: true}, root)
	cost := testing.AllocsPerRun(5, func() { // after a run that is not counted
		_, err := guest.Stat(t.Context(), deep)
		must(t, err)
	})
	if cost > 400 {
		t.Errorf("%v allocations for a path whose directories have been checked", cost)
	}
}
