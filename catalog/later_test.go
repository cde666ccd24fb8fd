package catalog_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"hcfs/format"
	"hcfs/integration/rig"
)

// Under a name that does not promise the inner stream, the text is that stream's stored bytes, as it was in
// release 0.1.0 under any name. An index survives a rename, so this one stands for that release's.
func TestAnIndexOfAnInnerStreamsBytesDoesNotServeItsText(t *testing.T) {
	packed, err := os.ReadFile(rig.Repo() + "/codec/lzw/testdata/z-events.log.Z")
	rig.Must(t, err)
	dir, indexDir := t.TempDir(), t.TempDir()
	want, err := readPath(t, "", rig.Write(t, dir, "a.Z", packed), streamed)
	rig.Must(t, err)
	path := rig.Write(t, dir, "b.gz", rig.Gzip(packed))
	rig.Settle()
	if got, err := readPath(t, indexDir, path, mounted); err != nil || !bytes.Equal(got, packed) {
		t.Fatalf("%d bytes, then %v", len(got), err)
	}
	rig.Must(t, os.Rename(path, dir+"/b.Z.gz"))
	if got, err := readPath(t, indexDir, dir+"/b.Z.gz", mounted); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%d of %d bytes, then %v", len(got), len(want), err)
	}
}

func TestAFormatThatHcfsLacksIsNotCalledDamaged(t *testing.T) {
	for name, c := range map[string]struct{ head, says string }{
		"a.lzma":    {"LZIP\x01\x0c\x00\x34\x19\x49", "lzip"},
		"a.lz4":     {"mozLz40\x00\x06\x00\x00\x00\x60hello\n", "Mozilla"},
		"a.parquet": {"ARROW1\x00\x00\xff\xff\xff\xff", "Feather"},
		"a.z":       {"\x1f\x1e\x00\x00\x00\x06\x03\x00", "pack"},
		"a.gz":      {"\x85\x02\x0c\x03\x00\x01\x10\x00", "any format"},
	} {
		_, err := readPath(t, "", rig.Write(t, t.TempDir(), name, []byte(c.head)), streamed)
		if !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
