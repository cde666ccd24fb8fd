package catalog_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/index"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/table"
)

// timelessFS gives files the same identity in every checkout, and so the same index key.
type timelessFS struct{ source.FS }

func (s timelessFS) Stat(ctx context.Context, path string) (source.Info, error) {
	info, err := s.FS.Stat(ctx, path)
	if info.Mode.IsDir() {
		return info, err
	}
	return source.Info{Size: info.Size, Mode: info.Mode, ModTime: time.Unix(1481202309, 0), ID: "1"}, err
}

func (timelessFS) Open(_ context.Context, path string, _ source.Info) (source.File, error) {
	data, err := os.ReadFile(path)
	return source.Bytes(data), err
}

// withIndexes returns a Catalog that has a copy of some stored indexes. One that it does
// not find or accept is written anew, which fails the test when it ends.
func withIndexes(t *testing.T, stored string) *catalog.Catalog {
	c, dir := bareCatalog(""), t.TempDir()
	rig.Must(t, os.CopyFS(dir, os.DirFS(stored)))
	c.Store.Shared = &index.Dir{FS: local.FS{}, Path: dir}
	t.Cleanup(func() {
		c.Flush()
		files, err := os.ReadDir(dir)
		rig.Must(t, err)
		for _, file := range files {
			was, _ := os.ReadFile(filepath.Join(stored, file.Name()))
			if now, _ := os.ReadFile(filepath.Join(dir, file.Name())); !bytes.Equal(now, was) {
				t.Errorf("%s was made anew", file.Name())
			}
		}
	})
	return c
}

// A format's points and its text are part of the index format.
func TestIndexesOfVersion1StillRead(t *testing.T) {
	samples := []string{
		"gz-pigz.log.gz.txt", "deflate-concat.csv.deflate.txt", "bz-fast.log.bz2.txt", "lzo-best.log.lzo.txt", "lz4-linked.log.lz4.txt",
		"snappy-framed.log.sz.txt", "snappy-xerial.csv.snappy.txt", "hadoop-snappy-bigwrite.log.snappy.txt", "zst-frames.log.zst.txt",
		"xz-blocks.csv.xz.txt", "block-bzip2.seq.txt", "rc-default.rc.txt", "avro_null.avro.jsonl", "orc_row_groups.orc.csv",
		"sorted_java_offset_noindex.orc.csv", "arrow_pq_page_index.parquet.jsonl", "sorted_duck.parquet.csv",
	}
	c := withIndexes(t, "testdata/indexes-v1")
	for _, sample := range rig.Fixtures(t) {
		if at := slices.Index(samples, sample.View); at >= 0 {
			samples = slices.Delete(samples, at, at+1)
			f, err := c.Resolve(t.Context(), &source.Place{FS: timelessFS{local.FS{}}}, sample.Path+filepath.Ext(sample.View), detect.Default, table.Query{})
			rig.Must(t, err)
			if !f.Indexed(t.Context()) {
				t.Errorf("the index of %s was not found", sample.View)
			}
			text, err := mounted(t.Context(), f)
			f.Close()
			rig.Must(t, err)
			sample.Expect(t, text)
		}
	}
	if len(samples) > 0 {
		t.Errorf("these samples have gone: %q", samples)
	}
}

// So are the labels of queries, of a table's parts and of wrapped streams, and the
// way that an ACID part's key is made from those of its files.
func TestIndexesOfVersion1StillServeQueriesAndTables(t *testing.T) {
	dir := t.TempDir()
	rig.Must(t, os.CopyFS(filepath.Join(dir, "acid"), os.DirFS("../dataset/acid/testdata/hive3")))
	for name, from := range map[string]string{
		"t.orc":                "../orc/testdata/orc_row_groups.orc",
		"sales/dt=1/0.orc":     "../orc/testdata/orc_row_groups.orc",
		"sales/dt=2/0.parquet": "../parquet/testdata/arrow_pq_page_index.parquet",
		"logs/0.gz":            "../codec/deflate/testdata/gz-pigz.log.gz",
		"wrapped.orc.gz":       "testdata/orc_in_gzip.orc.gz",
	} {
		data, err := os.ReadFile(from)
		rig.Must(t, err)
		rig.Write(t, dir, name, data)
	}
	c := withIndexes(t, "testdata/indexes-v1-tables")
	for _, name := range []string{
		"t.orc@cols=word,id@where=id>1500.csv", "t.orc@where=id<0.jsonl", "t.orc@excel.csv",
		"sales.csv", "sales@cols=dt,id@where=dt=2.tsv", "logs.txt", "acid@committed.csv", "acid@committed@where=id>3.jsonl", "wrapped.orc.gz.csv",
	} {
		path := filepath.Join(dir, name)
		f, err := c.Resolve(t.Context(), &source.Place{FS: timelessFS{local.FS{}}}, path, detect.Default, table.Query{})
		rig.Must(t, err)
		got, err := mounted(t.Context(), f)
		f.Close()
		rig.Must(t, err)
		want, err := readPath(t, "", path, streamed)
		rig.Must(t, err)
		if !bytes.Equal(got, want) {
			t.Errorf("%s has other bytes through its index than without", name)
		}
	}
}
