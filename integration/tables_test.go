package integration

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/index"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/table"
)

// countingFS is the local disk, with a count of what is read from it.
type countingFS struct {
	source.FS           // of the local disk, without its optional interfaces
	bytes, lists, opens atomic.Int64
}

func (c *countingFS) List(ctx context.Context, path string) ([]source.Entry, error) {
	c.lists.Add(1)
	return c.FS.List(ctx, path)
}

func (c *countingFS) Open(ctx context.Context, path string, info source.Info) (source.File, error) {
	c.opens.Add(1)
	f, err := c.FS.Open(ctx, path, info)
	return countedFile{f, &c.bytes}, err
}

type countedFile struct {
	source.File
	bytes *atomic.Int64
}

func (f countedFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := f.File.ReadAt(ctx, p, off)
	f.bytes.Add(int64(n))
	return n, err
}

// cost is what a fresh process reads to print a view, or else to find its size.
func cost(t *testing.T, indexDir, path string, size bool) *countingFS {
	t.Helper()
	counted := &countingFS{FS: local.FS{}}
	c := catalog.New(catalog.Options{
		Store: &index.Store{Local: indexDir, Cap: index.DefaultCap}, CacheSize: 64 << 20, Cores: 2, Log: slog.New(slog.DiscardHandler),
	})
	defer c.Flush()
	f, err := c.Resolve(t.Context(), &source.Place{FS: counted}, path, detect.Default, table.Query{})
	rig.Must(t, err)
	defer f.Close()
	if size {
		_, err = f.Index(t.Context())
		rig.Must(t, err)
	} else if len(straightRead(t, f)) == 0 {
		t.Fatalf("%s is empty", path)
	}
	return counted
}

func TestOneColumnOfFifteenReadsAboutItsShare(t *testing.T) {
	for _, name := range []string{"wide.orc", "wide.parquet"} {
		path := filepath.Join(rig.Repo(), "integration/testdata", name)
		all := cost(t, t.TempDir(), path+".csv", false).bytes.Load()
		one := cost(t, t.TempDir(), path+"@cols=c7.csv", false).bytes.Load()
		// Beside the column there is the footer, which is fetched with a guess at its size.
		if t.Logf("%s: %d of %d bytes", name, one, all); one > all/15+66<<10 || one > all/4 {
			t.Errorf("%s: one column reads %d bytes, and all fifteen %d", name, one, all)
		}
	}
}

func hundredPartitions(t *testing.T) (dir string, part []byte) {
	t.Helper()
	dir, part = rig.TempDir(t), sample(t, "integration/testdata/wide.orc")
	first := rig.Write(t, dir, "t/day=0/part-0.orc", part)
	for day := 1; day < 100; day++ {
		rig.Must(t, os.Mkdir(fmt.Sprintf("%s/t/day=%d", dir, day), 0o755))
		rig.Must(t, os.Link(first, fmt.Sprintf("%s/t/day=%d/part-0.orc", dir, day)))
	}
	return dir, part
}

func TestOnePartitionOfAHundredReadsAboutItsShare(t *testing.T) {
	dir, part := hundredPartitions(t)
	c := cost(t, t.TempDir(), dir+"/t@where=day=42.csv", false)
	if c.bytes.Load() > 2*int64(len(part)) || c.lists.Load() > 12 {
		t.Errorf("read %d bytes in %d listings; a partition has %d", c.bytes.Load(), c.lists.Load(), len(part))
	}
}

func TestALimitStopsSizingEarly(t *testing.T) {
	dir, part := hundredPartitions(t)
	indexDir := t.TempDir()
	cost(t, indexDir, dir+"/t@limit=1.csv", true) // stores the joined schema
	if c := cost(t, indexDir, dir+"/t@limit=10.csv", true); c.bytes.Load() > 12*int64(len(part)) {
		t.Errorf("read %d bytes; a partition has %d", c.bytes.Load(), len(part))
	}
}

func TestANewPartitionCostsOnlyItsOwnIndexing(t *testing.T) {
	dir, part, indexDir := rig.TempDir(t), sample(t, "integration/testdata/wide.orc"), t.TempDir()
	for day := range 4 {
		rig.Write(t, dir, fmt.Sprintf("t/day=%d/part-0.orc", day), part)
	}
	cost(t, indexDir, dir+"/t.csv", true)
	again := cost(t, indexDir, dir+"/t.csv", true).bytes.Load()
	rig.Write(t, dir, "t/day=10/part-0.orc", part)
	more := cost(t, indexDir, dir+"/t.csv", true).bytes.Load() - again
	if size := int64(len(part)); again > size/2 || more < size/2 || more > size*3/2 {
		t.Errorf("the indexed table reads %d bytes, and a new part of %d adds %d", again, size, more)
	}
}

func TestTableDirectories(t *testing.T) {
	h, dir := rig.New(t), rig.TempDir(t)
	orders, gz := sample(t, "examples/orders.orc"), rig.Gzip([]byte("line"))
	for name, data := range map[string][]byte{
		"formats/a.orc": orders, "formats/b.parquet": sample(t, "examples/users.parquet"), "formats/c.avro": sample(t, "examples/visits.avro"),
		"formats/d.orc.tmp": gz, "formats/_SUCCESS": gz, "formats/.hidden/x.gz": gz, "formats/e.orc._COPYING_": gz, "formats/empty": nil,
		"logs/dt=1/a.gz": gz, "logs/dt=2/a": []byte("plain\n"), "logs/dt=10/a.gz": gz, "logs/stray": []byte("stray\n"),
		"mixed/a.orc": orders, "mixed/b.gz": gz, "hidden/000000_0": gz, "hidden/000001_0": orders, "unnamed/000000_0": orders, "unnamed/000001_0": gz,
		"delta/_delta_log/0.json": gz, "delta/k=1/a.orc": orders, "none/_SUCCESS": nil,
	} {
		rig.Write(t, dir, name, data)
	}
	m := h.Mount(dir)
	for name, want := range map[string]string{
		"formats@cols=user,city@where=user=u1042.jsonl": `{"user":"u1042","city":null}` + "\n" + h.Output("text", "--format=jsonl", "--cols=user,city", "--where=user=u1042", dir+"/formats/b.parquet") + `{"user":"u1042","city":null}` + "\n",
		"formats@limit=0.csv":                           "id,user,amount,day,city,tags,at,seconds\n",
		"logs.txt":                                      "line\nline\nplain\nstray\n",
		"logs/_table.values":                            "line\nline\nplain\nstray\n",
		"logs@where=dt>=2.txt":                          "line\nplain\n",
		"logs@where=dt>99.txt":                          "",
		"logs@limit=1.txt":                              "line\n",
		"delta/k=1/a.orc@cols=id@limit=1.csv":           "id\n1\n",
		"none.csv":                                      "",
	} {
		expect(t, name, string(m.Read(name)), want)
		expect(t, "text "+name, h.Output("text", filepath.Join(dir, name)), want)
	}
	for _, c := range []struct {
		name  string
		errno error
		said  []string
	}{
		{"mixed.csv", syscall.EIO, []string{"mixed/a.orc", "mixed/b.gz"}},
		{"hidden.txt", syscall.EIO, []string{"hidden/000000_0", "hidden/000001_0"}},
		{"unnamed.csv", syscall.EIO, []string{"unnamed/000000_0", "unnamed/000001_0"}},
		{"delta.csv", syscall.EIO, []string{"_delta_log holds no commit"}},
		{"delta/k=1.csv", syscall.EIO, []string{"Delta"}},
		{"logs.csv", fs.ErrNotExist, []string{"are text"}},
		{"formats.txt", fs.ErrNotExist, []string{"are tables"}},
		{"logs@where=host=a.txt", syscall.EINVAL, []string{"host"}},
	} {
		_, err := os.ReadFile(m.Path(c.name))
		r := h.Run("text", filepath.Join(dir, c.name))
		for _, word := range c.said {
			if !errors.Is(err, c.errno) || r.Status != 1 || !strings.Contains(r.Err, word) || !strings.Contains(m.Log(), word) {
				t.Errorf("%s: the mount says %v, and text %q with status %d; want %v and %q", c.name, err, r.Err, r.Status, c.errno, word)
			}
		}
	}
}

func TestManyPartsNeedFewDescriptors(t *testing.T) {
	h, dir, part := rig.Released(t), rig.TempDir(t), sample(t, "examples/sales/dt=2024-03-01/region=north/part-0.orc")
	for i := range 1000 {
		rig.Write(t, dir, fmt.Sprintf("t/k=%d/%d.orc", i%10, i), part)
	}
	rig.NeedFUSE(t)
	t.Cleanup(func() { rig.Detach(dir + "/mnt") })
	got := h.Shell(dir, "ulimit -n 256; hcfs text t | wc -l; hcfs mount t mnt; tac mnt/_table.csv | wc -l; hcfs unmount mnt")
	expect(t, "rows", got, "2001\n2001\n")
}
