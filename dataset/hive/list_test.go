package hive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"hcfs/dataset"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/table"
)

// tree makes files. "a -> b" is a link, "a/" a directory, and "a: text" has that text.
func tree(t *testing.T, names ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, name := range names {
		name, target, isLink := strings.Cut(name, " -> ")
		name, text, hasText := strings.Cut(name, ": ")
		if !hasText {
			text = "x"
		}
		full := root + "/" + name
		err := os.MkdirAll(filepath.Dir(full), 0o755)
		if isLink {
			err = errors.Join(err, os.Symlink(target, full))
		} else if !strings.HasSuffix(name, "/") {
			err = errors.Join(err, os.WriteFile(full, []byte(text), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func list(t *testing.T, dir string) *dataset.Snapshot {
	t.Helper()
	l, err := List(t.Context(), local.Place(), local.FS{}, dir, table.Query{Committed: true})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func show(l *dataset.Snapshot, root string) string {
	var parts []string
	for _, p := range l.Parts {
		text := strings.TrimPrefix(p.URI[len(root):], "/")
		for _, f := range p.Files {
			if p.Open != nil {
				text += "+" + strings.TrimPrefix(f.Path, p.URI+"/")
			}
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "|")
}

func TestParts(t *testing.T) {
	const mapIndex = "SEQ\x06\x19org.apache.hadoop.io.Text\x21org.apache.hadoop.io.LongWritable"
	pad := strings.NewReplacer("#", "000000", "B", "bucket_00000").Replace
	for name, c := range map[string][2]string{
		"litter": {"_SUCCESS|.a.crc|_temporary/0/a|a|b.tmp|c._COPYING_|d_$folder$|e.lzo|e.lzo.index|empty: |none/", "a|e.lzo"},
		"order":  {"n/a|n e/a|n-e/a|n.x|n0|l/m=2/a|l/m=10/a", "l/m=10/a|l/m=2/a|n e/a|n-e/a|n.x|n/a|n0"},
		"links": {"a/f|b/g|a/self -> .|a/up -> ../..|a/b -> ../b|b/a -> ../a|c -> a/f|_gone -> nowhere|_a=1 -> a/f",
			"a/b/g|a/f|b/a/f|b/g|c"},
		"odd partitions": {"_dt=1/a|_dt=x.tmp/a|_dt=_$folder$/a|_dt=2 -> _dt=1|_tmp.dt=1/a|_task_tmp.dt=1/a|.hive-staging_hive_1/dt=1/a|.dt=1/a|_temporary/dt=1/a|_f=1|f=1.tmp|dt=1_$folder$",
			"_dt=1/a|_dt=2/a|_dt=_$folder$/a|_dt=x.tmp/a"},
		"MapFile": {"a/data|a/index: " + mapIndex + "|b/bloom|b/data|b/index: " + mapIndex + "|c/data|c/index", "a/data|b/data|c/data|c/index"},
		"converted": {"000000_0|base_-9223372036854775808_v#2/B|delta_#1_#1_0000/B|p=1/000000_0|p=1/base_-9223372036854775808/B",
			"+base_-9223372036854775808_v#2/B+delta_#1_#1_0000/B|p=1+base_-9223372036854775808/B"},
		"empty compaction":              {"base_#1/B|delta_#2_#2_0000/B|base_#2_v#8/|base_#2_v#9/_orc_acid_version", "+base_#1/B+delta_#2_#2_0000/B"},
		"all deleted, cleaned":          {"base_#2_v#9/_orc_acid_version", ""},
		"empty compaction of originals": {"sub/000000_0|base_-9223372036854775808_v#2/", "sub/000000_0"},
		"compaction with an open file":  {"delta_#1_#1_0000/B|base_#1_v#9/B|base_#1_v#9/bucket_00001: ", "+delta_#1_#1_0000/B"},
		"compaction still staging":      {"delta_#1_#1_0000/000000_0|base_#1_v#9/000000_0|base_#1_v#9/_tmp.000001_0", "delta_#1_#1_0000/000000_0"},
		"staging left, cleaned":         {"base_#1_v#9/B|base_#1_v#9/.hive-staging_1/", "+base_#1_v#9/B"},
		"compaction lacks a bucket":     {"000001_0|delta_#1_#1_0000/B|base_#1_v#9/B", "+000001_0+delta_#1_#1_0000/B"},
		"compaction lacks its deletes":  {"delta_#1_#1_0000/B|delete_delta_#2_#2_0000/B|delta_#1_#2_v#9/B", "+delete_delta_#2_#2_0000/B+delta_#1_#1_0000/B"},
		"finished compaction":           {"delta_#1_#1_0000/B|delete_delta_#2_#2_0000/B|base_#2_v#9/B", "+base_#2_v#9/B"},
		"finished, insert only":         {"000001_0|delta_#1_#1_0000/000002_0|base_#1_v#9/000000_0", "base_#1_v#9/000000_0"},
		"not Hive's":                    {"base_2023/a|base_2024/a|delta_1_2/a|metadata/a.json", "base_2023/a|base_2024/a|delta_1_2/a|metadata/a.json"},
		"newest base":                   {"000000_0|sub/000000_0|base_#3/B|base_#5_v#8/B|base_#5_v#9/B|delta_#5_#5_0000/B|delta_#4_#6/B", "+base_#5_v#9/B+delta_#4_#6/B"},
		"truncated":                     {"base_#2/_metadata_acid|delta_#1_#1_0000/B", ""},
		"statements": {"p=1/delta_#1_#1_0000/B|p=1/delta_#1_#1_0001/B|p=1/delete_delta_#1_#1_0001/B|p=2/000000_0",
			"p=1+delete_delta_#1_#1_0001/B+delta_#1_#1_0000/B+delta_#1_#1_0001/B|p=2/000000_0"},
		"minor compaction": {"delta_#1_#1_0000/B|delete_delta_#2_#2_0000/B|delta_#3_#3_0000/B|delta_#1_#3_v#5/B|delta_#1_#3_v#6/B|delete_delta_#1_#3_v#6/B",
			"+delete_delta_#1_#3_v#6/B+delta_#1_#3_v#6/B"},
		"originals": {"000000_0|HIVE_UNION_SUBDIR_1/000000_0|delete_delta_#1_#1_0000/B", "+000000_0+HIVE_UNION_SUBDIR_1/000000_0+delete_delta_#1_#1_0000/B"},
		"attempts":  {"delta_#1_#1_0000/B_2|delta_#1_#1_0000/B_10|delta_#1_#1_0000/bucket_00001_0", "+delta_#1_#1_0000/B_10+delta_#1_#1_0000/bucket_00001_0"},
		"unflushed": {"delta_#1_#9/B|delta_#1_#9/B_flush_length: \x00\x00\x00\x00\x00\x00\x00\x00|delta_#1_#9/bucket_00001|delta_#1_#9/bucket_00001_flush_length: ", ""},
		"insert only": {"000000_0|delta_#1_#1_0000/000000_0|base_#2/000000_0|delta_#3_#3_0000/u/000000_0.gz",
			"base_#2/000000_0|delta_#3_#3_0000/u/000000_0.gz"},
	} {
		var names []string
		for name := range strings.SplitSeq(pad(c[0]), "|") {
			names = append(names, "t/"+name)
		}
		root := tree(t, names...) + "/t"
		if err := syscall.Mkfifo(root+"/fifo", 0o644); err != nil {
			t.Fatal(err)
		}
		if got := show(list(t, root), root); got != pad(c[1]) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestDanglingLinkIsAnError(t *testing.T) {
	for _, link := range []string{"dt=1 -> nowhere", "_dt=1 -> nowhere", "dt=2/g -> g", "dt=2/g -> f/below", "delta_0000001_0000001/bucket_00000 -> nowhere"} {
		root := tree(t, "dt=2/f", link)
		name, _, _ := strings.Cut(link, " -> ")
		_, err := List(t.Context(), local.Place(), local.FS{}, root, table.Query{Committed: true})
		if !errors.Is(err, format.ErrCorrupt) || !strings.Contains(err.Error(), root+"/"+name) {
			t.Errorf("%s gives %v", link, err)
		}
	}
	root := tree(t, "dt=2/f", "dt=1 -> nowhere")
	l, err := List(t.Context(), local.Place(), local.FS{}, root, table.Query{Where: []table.Condition{{Column: "dt", Op: table.Equal, Value: "2"}}})
	if err != nil || show(l, root) != "dt=2/f" {
		t.Errorf("a link that is pruned gives %+v, %v", l, err)
	}
}

func TestPartitionValues(t *testing.T) {
	l := list(t, tree(t, "k%3D=%2541+50%/plain/n=__HIVE_DEFAULT_PARTITION__/f", "k%3D=b=c/=x/z=/f", "k%3D=b=c/=x/z=/.f.crc"))
	want := [][]table.Constant{{{Name: "k=", Value: "%41+50%"}, {Name: "n", Null: true}}, {{Name: "k=", Value: "b=c"}, {Name: "z"}}}
	for i, p := range l.Parts {
		if !slices.Equal(p.Partition, want[i]) || p.Files[0].NoCRC == (i == 1) || p.Files[0].Info.Size != 1 {
			t.Errorf("got %+v", p)
		}
	}
	if !slices.Equal(l.Keys, []string{"k=", "n", "z"}) {
		t.Errorf("got keys %q", l.Keys)
	}
}

var errInjected = errors.New("injected")

// A countingFS fails call number failAt, counting from 1.
type countingFS struct {
	source.FS
	lists, stats, calls atomic.Int32
	failAt              int32
}

func (c *countingFS) List(ctx context.Context, dir string) ([]source.Entry, error) {
	if c.lists.Add(1); c.calls.Add(1) == c.failAt {
		return nil, errInjected
	}
	return c.FS.List(ctx, dir)
}

func (c *countingFS) Stat(ctx context.Context, name string) (source.Info, error) {
	if c.calls.Add(1) == c.failAt {
		return source.Info{}, errInjected
	}
	info, err := c.FS.Stat(ctx, name)
	if err == nil {
		c.stats.Add(1)
	}
	return info, err
}

func TestPruning(t *testing.T) {
	names := []string{"day=0/hour=0/_SUCCESS"}
	for i := range 40 {
		names = append(names, fmt.Sprintf("day=%d/hour=%d/f", 1+i/2, i%2))
	}
	root := tree(t, names...)
	for day, want := range map[string]string{"7": "day=7/hour=0/f|day=7/hour=1/f lists 4 stats 2", "99": "sample day=1/hour=0/f lists 6 stats 1"} {
		fsys := &countingFS{FS: local.FS{}}
		l, err := List(t.Context(), local.Place(), fsys, root, table.Query{Where: []table.Condition{{Column: "day", Op: table.Equal, Value: day}}})
		if err != nil {
			t.Fatal(err)
		}
		got := show(l, root)
		if l.Sample != nil {
			got += "sample " + l.Sample.URI[len(root)+1:]
		}
		if got += fmt.Sprintf(" lists %d stats %d", fsys.lists.Load(), fsys.stats.Load()); got != want || !slices.Equal(l.Keys, []string{"day", "hour"}) {
			t.Errorf("got %s, keys %q", got, l.Keys)
		}
	}
}

func TestEveryFailureSurfaces(t *testing.T) {
	root := tree(t, "a=1/f", "a=2 -> a=1", "a=4/data", "a=4/index", "a=5/base_0000001_v0000002/bucket_00000", "a=5/delta_0000001_0000001/bucket_00000",
		"a=3/delta_0000001_0000002/bucket_00000", "a=3/delta_0000001_0000002/bucket_00000_flush_length")
	for n := int32(1); ; n++ {
		fsys := &countingFS{FS: local.FS{}, failAt: n}
		_, err := List(t.Context(), local.Place(), fsys, root, table.Query{Committed: true})
		if fsys.calls.Load() < n && err == nil {
			return
		} else if !errors.Is(err, errInjected) {
			t.Fatalf("failing call %d gives %v", n, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for mark, name := range map[string]string{
		"_delta_log/0.json": "Delta", ".hoodie/": "Hudi", "_spark_metadata/0": "Spark streaming", "metadata/v1.metadata.json": "Iceberg",
	} {
		root := tree(t, "lake/t/"+mark, "lake/t/data/p=1/f")
		for _, dir := range []string{"/lake", "/lake/t", "/lake/t/data/p=1"} {
			if _, err := List(t.Context(), local.Place(), local.FS{}, root+dir, table.Query{}); !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), name) {
				t.Errorf("%s in %s: got %v", name, dir, err)
			}
		}
	}
	var links []string
	for i := range 100 {
		links = append(links, fmt.Sprintf("%d/to%d -> ../%[2]d", i/10, i%10))
	}
	if _, err := List(t.Context(), local.Place(), local.FS{}, tree(t, links...), table.Query{}); !errors.Is(err, format.ErrUnsupported) {
		t.Errorf("a maze of links gives %v", err)
	}
}

func TestUnknownCommitsAreRefused(t *testing.T) {
	for files, refused := range map[string]string{
		"delta_#1_#1_0000/B":                          "delta_#1_#1_0000",
		"delta_#1_#1_0000/000000_0":                   "delta_#1_#1_0000",
		"000000_0|base_#2/":                           "base_#2",
		"base_#1_v#5/B|delete_delta_#2_#2_0000/B":     "delete_delta_#2_#2_0000",
		"delta_#1_#1_0000/B|base_#1_v#5/":             "delta_#1_#1_0000",
		"delta_#1_#1_0000/B|base_#1_v#5/B":            "",
		"base_#1_v#5/B|delta_#2_#3_v#9/B|p=1/00000_0": "",
	} {
		pad := strings.NewReplacer("#", "000000", "B", "bucket_00000").Replace
		_, err := List(t.Context(), local.Place(), local.FS{}, tree(t, strings.Split(pad(files), "|")...), table.Query{})
		switch {
		case refused == "" && err == nil:
		case refused == "", !errors.Is(err, format.ErrUnsupported):
			t.Errorf("%s gives %v", files, err)
		case !strings.Contains(err.Error(), pad(refused)+" was committed") || !strings.Contains(err.Error(), "@committed"):
			t.Errorf("%s gives %v", files, err)
		}
	}
}

func TestFileOpensWhatIsFlushed(t *testing.T) {
	const name = "delta_0000001_0000009/bucket_00000"
	f := list(t, tree(t, name+": abcdef", name+"_flush_length: \x00\x00\x00\x00\x00\x00\x00\x04\x00")).Parts[0].Files[0]
	opener := &dataset.Opener{Opener: new(detect.Opener)}
	opened, err := opener.OpenFile(t.Context(), f)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	plain, err := opened.Plain(t.Context(), detect.Default)
	if err != nil {
		t.Fatal(err)
	}
	_, src := plain.Now()
	b := make([]byte, 4)
	if n, err := src.ReadAt(t.Context(), b, 2); string(b[:n]) != "cd" || !errors.Is(err, io.EOF) || src.Size() != 4 {
		t.Errorf("read %q, %v", b[:n], err)
	}
	f.Length = 7
	if _, err := opener.OpenFile(t.Context(), f); !errors.Is(err, format.ErrCorrupt) {
		t.Errorf("a length past the end gives %v", err)
	}
}

func FuzzPartition(f *testing.F) {
	f.Add("k=%2541%4")
	f.Fuzz(func(t *testing.T, name string) {
		if c, _ := parsePartition("k=" + strings.ReplaceAll(name, "%", "%25")); !c.Null && c.Value != name {
			t.Errorf("%q came back as %q", name, c.Value)
		}
	})
}
