package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"hcfs/source"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFIFOInAFilesPlaceDoesNotBlock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	must(t, os.WriteFile(path, nil, 0o644))
	info, err := FS{}.Stat(t.Context(), path)
	must(t, errors.Join(err, os.Remove(path), syscall.Mkfifo(path, 0o644)))
	if _, err := (FS{}).Open(t.Context(), path, info); !errors.Is(err, source.ErrStale) {
		t.Errorf("got %v", err)
	}
}

func TestTheFence(t *testing.T) {
	top := WithoutLinks(t.TempDir())
	root := top + "/root"
	must(t, errors.Join(os.MkdirAll(root+"/mnt", 0o755), os.WriteFile(root+"/file", nil, 0o644), os.WriteFile(top+"/root-2", nil, 0o644)))
	local := FS{Root: root, Confined: true, Hidden: root + "/mnt"}
	for target, want := range map[string]error{
		"file":         nil,
		"../root/file": nil,
		root + "/file": nil,
		"../root-2":    fs.ErrPermission,
		"../absent":    fs.ErrPermission,
		"..":           fs.ErrPermission,
		"mnt":          fs.ErrNotExist,
		"mnt/../file":  fs.ErrNotExist,
		"link":         syscall.ELOOP,
	} {
		must(t, os.Symlink(target, root+"/link"))
		if _, err := local.Stat(t.Context(), root+"/link"); !errors.Is(err, want) {
			t.Errorf("a link to %s gave %v, want %v", target, err, want)
		}
		must(t, os.Remove(root+"/link"))
	}
}
