package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"hcfs/catalog"
	"hcfs/integration/rig"
	"hcfs/source"
)

// A hugeDir is one directory of many files that all have the same bytes.
type hugeDir struct {
	source.FS
	data  source.Bytes
	lists int
	stall bool // reads wait until they are cancelled
}

func hugeName(i int) string { return fmt.Sprintf("%s%06d", strings.Repeat("x", 60), i) }

func (d *hugeDir) Stat(_ context.Context, path string) (source.Info, error) {
	switch {
	case path == "/":
		return source.Info{Mode: fs.ModeDir}, nil
	case strings.HasSuffix(path, ".gz"):
		return source.Info{Size: d.data.Size(), ID: path}, nil
	}
	return source.Info{}, fs.ErrNotExist
}

func (d *hugeDir) List(context.Context, string) (entries []source.Entry, _ error) {
	d.lists++
	for i := range 100_000 {
		entries = append(entries, source.Entry{Name: hugeName(i) + ".gz"})
	}
	return entries, nil
}

func (d *hugeDir) Open(context.Context, string, source.Info) (source.File, error) {
	if d.stall {
		return stalledFile{d.data}, nil
	}
	return d.data, nil
}

type stalledFile struct{ source.Bytes }

func (stalledFile) ReadAt(ctx context.Context, _ []byte, _ int64) (int, error) {
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-time.After(time.Minute):
		return 0, errors.New("the read was never cancelled")
	}
}

func (d *hugeDir) tree(t *testing.T) *catalog.Tree {
	d.data = rig.Gzip(rig.Log(1, 3000))
	tree, err := bareCatalog("").Tree(t.Context(), &source.Place{FS: d, Remote: true, Freshness: time.Hour}, "/")
	rig.Must(t, err)
	return tree
}

func TestAListingLargerThanTheCacheIsMadeOnce(t *testing.T) {
	dir := new(hugeDir)
	tree := dir.tree(t)
	for i := range 5 {
		e, _, err := tree.Lookup(t.Context(), nil, tree.Root, hugeName(i))
		rig.Must(t, err)
		f, err := tree.Open(t.Context(), nil, e)
		rig.Must(t, err)
		_, err = mounted(t.Context(), f)
		f.Close()
		rig.Must(t, err)
	}
	if dir.lists != 1 {
		t.Errorf("the directory was listed %d times", dir.lists)
	}
}

func TestAnOpenEndsWithItsCaller(t *testing.T) {
	tree := (&hugeDir{stall: true}).tree(t)
	e, _, err := tree.Lookup(t.Context(), nil, tree.Root, hugeName(0))
	rig.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := tree.Open(ctx, nil, e); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
