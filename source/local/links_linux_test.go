package local

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcfs/source"
)

// Resolving each name of a path by itself made a walk down 1,000 directories take ten seconds.
func TestADeepPathIsNotResolvedNameByName(t *testing.T) {
	root := WithoutLinks(t.TempDir())
	if !hasNoLinks(root) {
		t.Skip("this kernel lacks openat2")
	}
	dir := root + strings.Repeat("/d", 100)
	must(t, os.MkdirAll(dir, 0o755))
	must(t, os.Symlink("d", root+"/link"))
	owner := FS{Root: root, Confined: true}
	guest := owner.As(&source.User{UID: 1, GroupsUnknown: true}, filepath.Dir(dir)).(FS)
	if start := owner.knownStart(dir + "/file"); start != dir {
		t.Errorf("the owner starts at %s", start)
	}
	if start := guest.knownStart(dir + "/file"); start != filepath.Dir(dir) {
		t.Errorf("a guest starts at %s", start)
	}
	if start := owner.knownStart(root + "/link/d/file"); start != "/" {
		t.Errorf("a path through a link starts at %s", start)
	}
}
