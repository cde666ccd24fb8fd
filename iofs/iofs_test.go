package iofs_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"hcfs/format"
	"hcfs/integration/rig"
	"hcfs/iofs"
)

func Example() {
	lake, err := iofs.Dir(context.Background(), "../examples", "")
	if err != nil {
		log.Fatal(err)
	}
	rows, err := fs.ReadFile(lake, "sales@cols=id,amount@where=region=north.csv")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", rows)
	// Output:
	// id,amount
	// 1,15.61
	// 2,11.02
	// 5,21.26
	// 6,19.28
}

func TestTheExamples(t *testing.T) {
	lake, err := iofs.Dir(t.Context(), "../examples", t.TempDir())
	rig.Must(t, err)
	defer lake.Flush()
	rig.Must(t, fstest.TestFS(lake, "README.md", "access.log", "events.txt", "users.csv", "sales/dt=2024-03-01/region=north/part-0.csv"))
}

func TestErrors(t *testing.T) {
	dir := t.TempDir()
	rig.Must(t, os.WriteFile(filepath.Join(dir, "cut.gz"), rig.Gzip(rig.Log(1, 5000))[:300], 0o644))
	lake, err := iofs.Dir(t.Context(), dir, "")
	rig.Must(t, err)
	for name, want := range map[string]error{"cut": format.ErrCorrupt, "cut.gz": fs.ErrNotExist, "cut/below": fs.ErrNotExist, "../cut": fs.ErrInvalid} {
		if _, err := fs.ReadFile(lake, name); !errors.Is(err, want) {
			t.Errorf("reading %s gave %v, want %v", name, err, want)
		}
	}
}
