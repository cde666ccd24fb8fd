package catalog_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"hcfs/catalog"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/source/sourcetest"
)

func TestIndexingATarListsItsMembersInTheSamePass(t *testing.T) {
	var all []rig.Member
	for i := range 16 {
		all = append(all, rig.Member{Name: fmt.Sprint(i, ".log"), Data: sourcetest.Noise(500<<10 + i)})
	}
	data := rig.Gzip(rig.Tar(t, all...))
	path, indexDir, size := rig.Write(t, t.TempDir(), "a.tar.gz", data), t.TempDir(), int64(len(data))

	disk := &failingFS{FS: local.FS{}}
	_, err := readFrom(t, &source.Place{FS: disk}, indexDir, path, func(ctx context.Context, f catalog.File) ([]byte, error) {
		_, err := f.Index(ctx)
		return nil, err
	})
	if read := disk.bytes.Swap(0); err != nil || read > size*3/2 {
		t.Errorf("indexing read %d bytes of %d (%v)", read, size, err)
	}
	got, err := readFrom(t, &source.Place{FS: disk}, indexDir, path+".d/15.log", streamed)
	if read := disk.bytes.Load(); err != nil || !bytes.Equal(got, all[15].Data) || read > size*2/3 {
		t.Errorf("one member then read %d bytes of %d (%v)", read, size, err)
	}
}
