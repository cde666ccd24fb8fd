package sourcetest

import (
	"testing"

	"hcfs/source/local"
)

func TestLocal(t *testing.T) {
	Run(t, local.FS{}, t.TempDir())
	RunMany(t, local.FS{}, t.TempDir())
}

func TestLocalFenced(t *testing.T) {
	root := local.WithoutLinks(t.TempDir())
	Run(t, local.FS{Root: root, Confined: true}, root)
}
