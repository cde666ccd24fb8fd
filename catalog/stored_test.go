package catalog_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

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
	return source.Info{Size: info.Size, Mode: info.Mode, ModTime: time.Unix(1481202309, 0), ID: "1"}, err
}

func (timelessFS) Open(_ context.Context, path string, _ source.Info) (source.File, error) {
	data, err := os.ReadFile(path)
	return source.Bytes(data), err
}

// A format's points and its text are part of the index format. The test works
// on a copy of the indexes, since one that was not accepted would be written again.
func TestIndexesOfVersion1StillRead(t *testing.T) {
	samples := []string{
		"gz-pigz.log.gz.txt", "deflate-concat.csv.deflate.txt", "bz-fast.log.bz2.txt", "lzo-best.log.lzo.txt", "lz4-linked.log.lz4.txt",
		"snappy-framed.log.sz.txt", "snappy-xerial.csv.snappy.txt", "hadoop-snappy-bigwrite.log.snappy.txt", "zst-frames.log.zst.txt",
		"xz-blocks.csv.xz.txt", "block-bzip2.seq.txt", "rc-default.rc.txt", "avro_null.avro.jsonl", "orc_row_groups.orc.csv",
		"sorted_java_offset_noindex.orc.csv", "arrow_pq_page_index.parquet.jsonl", "sorted_duck.parquet.csv",
	}
	c := bareCatalog("")
	dir := t.TempDir()
	rig.Must(t, os.CopyFS(dir, os.DirFS("testdata/indexes-v1")))
	c.Store.Shared = &index.Dir{FS: local.FS{}, Path: dir}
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
	c.Flush()
	stored, err := os.ReadDir(dir)
	rig.Must(t, err)
	for _, file := range stored {
		was, _ := os.ReadFile(filepath.Join("testdata/indexes-v1", file.Name()))
		if now, _ := os.ReadFile(filepath.Join(dir, file.Name())); !bytes.Equal(now, was) {
			t.Errorf("%s was made again", file.Name())
		}
	}
	if len(samples) > 0 {
		t.Errorf("these samples have gone: %q", samples)
	}
}
