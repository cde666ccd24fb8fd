package fusefs

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/catalog"
	"hcfs/index"
	"hcfs/source"
	"hcfs/source/local"
)

// A walkCounter counts the listings of the directory t.
type walkCounter struct {
	source.FS
	walks atomic.Int64
}

func (c *walkCounter) List(ctx context.Context, path string) ([]source.Entry, error) {
	if filepath.Base(path) == "t" {
		c.walks.Add(1)
	}
	return c.FS.List(ctx, path)
}

func TestAThreadThatAsksAgainAtOnceCostsNoSecondWalk(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(dir+"/t", 0o755); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		store := &walkCounter{FS: local.FS{}}
		c := catalog.New(catalog.Options{Store: new(index.Store), CacheSize: 16 << 20, Cores: 1, Log: slog.Default()})
		tree, err := c.Tree(t.Context(), &source.Place{FS: store, Freshness: time.Second}, dir)
		if err != nil {
			t.Fatal(err)
		}
		s := &fileSystem{tree: tree}
		s.nodes.init(tree.Root)
		root := s.nodes.get(fuse.FUSE_ROOT_ID)
		for i, step := range []struct {
			pid         uint32
			wait, fresh time.Duration
			walks       int64
		}{
			{7, 0, time.Second, 1},
			{7, 300 * time.Millisecond, 700 * time.Millisecond, 1},
			{7, 700 * time.Millisecond, time.Second, 2},
			{8, 0, time.Second, 3},
			{0, 0, time.Second, 4},
			{0, 0, time.Second, 5},
		} {
			time.Sleep(step.wait)
			r := s.request(nil, &fuse.InHeader{Caller: fuse.Caller{Pid: step.pid}}, root)
			_, _, fresh, err := s.find(r, childName{root, "t.txt"})
			r.end()
			if err != nil || fresh != step.fresh || store.walks.Load() != step.walks {
				t.Errorf("step %d: %d walks, fresh for %v, %v", i, store.walks.Load(), fresh, err)
			}
		}
	})
}
