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
	const depth = 200
	must(t, os.MkdirAll(root+strings.Repeat("/d", depth), 0o700))
	cost := testing.AllocsPerRun(1, func() {
		guest := FS{Root: root}.As(&source.User{UID: uint32(os.Geteuid()), GroupsUnknown: true}, root)
		for level := range depth {
			_, err := guest.List(t.Context(), root+strings.Repeat("/d", level))
			must(t, err)
		}
	})
	if cost > 150*depth {
		t.Errorf("%v allocations for %d directories", cost, depth)
	}
}
