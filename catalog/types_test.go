package catalog_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/table"
)

// typedFiles returns a directory of files with variants, geometries, intervals and binary columns.
func typedFiles(t *testing.T) string {
	dir := t.TempDir()
	for name, from := range map[string]string{
		"arrow.parquet":     "../parquet/testdata/arrow_durations.parquet",
		"spark.parquet":     "../parquet/testdata/spark_intervals.parquet",
		"variant.parquet":   "../parquet/testdata/spark_variant_typed_shredded.parquet",
		"documents.parquet": "../parquet/testdata/spark_variant.parquet",
		"geometry.parquet":  "../parquet/testdata/duck_geometry_v1.parquet",
		"interval.parquet":  "../parquet/testdata/duck_interval.parquet",
		"spark.orc":         "../orc/testdata/spark_intervals.orc",
		"t.avro":            "../avro/testdata/avro_intervals.avro",
		"wrapped.orc.gz":    "testdata/spark_intervals.orc.gz",

		"both/n=9/0.orc":      "../orc/testdata/spark_intervals.orc",
		"both/n=10/0.parquet": "../parquet/testdata/arrow_durations.parquet",
	} {
		data, err := os.ReadFile(from)
		rig.Must(t, err)
		rig.Write(t, dir, name, data)
	}
	return dir
}

func resolveTimeless(t *testing.T, c *catalog.Catalog, path string) catalog.File {
	f, err := c.Resolve(t.Context(), &source.Place{FS: timelessFS{local.FS{}}}, path, detect.Default, table.Query{})
	rig.Must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func TestQueriesOnNewerTypes(t *testing.T) {
	dir := typedFiles(t)
	for name, want := range map[string]string{
		// Each row group of arrow.parquet has two rows, and statistics.
		"arrow.parquet@cols=id@where=s=PT26H1S.csv":         "3",
		"arrow.parquet@cols=id@where=s<PT0S.csv":            "0",
		"arrow.parquet@cols=id@where=s>PT0.5S.csv":          "2 3 5",
		"arrow.parquet@cols=id@where=s=PT0.5S.csv":          "",
		"arrow.parquet@cols=id@where=s>=P57W1D.csv":         "5",
		"arrow.parquet@cols=id@where=ms<=-PT5.4S.csv":       "0",
		"arrow.parquet@cols=id@where=ns=PT0.000000001S.csv": "2",
		"arrow.parquet@cols=id@where=ns<P9999999D.csv":      "0 1 2 3 5",
		"spark.parquet@cols=id@where=ym=P14M.csv":           "0",
		"spark.parquet@cols=id@where=ym<PT0S.csv":           "1 4",
		"spark.orc@cols=id@where=ds>PT1H.csv":               "0",
		"spark.orc@cols=id@where=ym=-P11M.csv":              "1",
		"spark.orc@cols=id@where=ntz>2024-01-02.csv":        "0",
		"spark.orc@cols=id@where=ntz<1970-01-01.csv":        "1 2",
		"t.avro@cols=ym@where=ds<PT0S.csv":                  "-P1Y2M",

		"arrow.parquet@cols=id@where=s IN (PT0S, PT1S, P400D, PT2S, PT0.5S).csv": "1 2 5",
		"arrow.parquet@cols=id@where=s NOT BETWEEN '-PT1H' AND P2D.csv":          "0 5",
		"arrow.parquet@cols=id@where=s LIKE 'P%25D%25'.csv":                      "3 5",
		"arrow.parquet@cols=id@where=b LIKE 'a%25'@binary=text.csv":              "0 4",
		"arrow.parquet@cols=id@where=b LIKE 'ff%25'@binary=hex.csv":              "2",
		"geometry.parquet@cols=g@where=g LIKE 'POINT Z%25'.csv":                  "POINT Z (1 2 3)",
		"interval.parquet@cols=iso,i@where=i IS NULL.csv":                        ",",
		"documents.parquet@cols=id@where=v IS NULL.csv":                          "6", // row 5 is JSON's null
		`documents.parquet@cols=id@where=v LIKE '%25"a":2%25'.csv`:               "1",
		`documents.parquet@cols=id@where=n.m LIKE '%25"text"%25'.csv`:            "7",

		"spark.orc@cols=ym,ds,ntz@limit=2.csv":       "P1Y2M,P3DT4H5M6.5S,2024-01-02 03:04:05.25 -P11M,-PT1H30M,1969-12-31 23:59:59.999999",
		"t.avro@cols=d,v.tsv":                        "P1Y2M3DT4H5M6.5S\t{\"k\":\"aGk=\"} \\N\t\\N",
		"spark.orc@cols=ds@where=id=1@excel.csv":     "'-PT1H30M",
		"arrow.parquet@cols=b@binary=base64.tsv":     `YSxi  /wA= \N YSxi PTE=`,
		"arrow.parquet@cols=id,b@binary=hex.csv":     `0,612c62 1,"" 2,ff00 3, 4,612c62 5,3d31`,
		"arrow.parquet@cols=id,b@binary=text.csv":    "0,\"a,b\" 1,\"\" 2,\xff\x00 3, 4,\"a,b\" 5,=1",
		"t.avro@cols=v,tree@binary=text@limit=1.tsv": "{\"k\":\"hi\"}\t" + `{"b":"a","next":{"b":"b","next":null}}`,

		"arrow.parquet@cols=id@where=b=YSxi.csv":                "0 4",
		"arrow.parquet@cols=id@where=b=a,b@binary=text.csv":     "0 4",
		"arrow.parquet@cols=id@where=b>fe@binary=hex.csv":       "2",
		"arrow.parquet@cols=b@where=id=5@binary=text@excel.csv": "'=1",
	} {
		text, err := readPath(t, "", filepath.Join(dir, name), streamed)
		_, rows, _ := strings.Cut(strings.TrimSuffix(string(text), "\n"), "\n")
		if got := strings.ReplaceAll(rows, "\n", " "); err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
		}
	}
	for _, name := range []string{
		"arrow.parquet@where=s>5.csv", "arrow.parquet@where=s>P1M.csv", "arrow.parquet@where=s>PT.csv", "spark.orc@where=ym>P30D.csv",
		"interval.parquet@where=i=P1Y2M.csv", "geometry.parquet@where=g=AQEA.csv", "variant.parquet@where=v=1.csv", "t.avro@where=d>PT0S.csv",
		"arrow.parquet@where=b=xyz@binary=hex.csv", "arrow.parquet@binary=raw.csv",
		"documents.parquet@where=v.a=1.csv", "documents.parquet@cols=v.metadata.csv",
	} {
		if text, err := readPath(t, "", filepath.Join(dir, name), streamed); !errors.Is(err, table.ErrQuery) {
			t.Errorf("%s: got %q and %v, want a refusal", name, text, err)
		}
	}
}

// expectSameText reads a view with the indexes in a directory, and with none.
func expectSameText(t *testing.T, indexes, path string) {
	t.Helper()
	c := bareCatalog(indexes)
	defer c.Flush()
	got, err := mounted(t.Context(), resolveTimeless(t, c, path))
	want, _ := readPath(t, "", path, streamed)
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: got %q and %v, want %q", path, got, err, want)
	}
}

func TestEachBinaryFormHasItsOwnIndex(t *testing.T) {
	dir, indexes := typedFiles(t), t.TempDir()
	for _, form := range []string{"base64", "text", "hex"} {
		expectSameText(t, indexes, filepath.Join(dir, "arrow.parquet@binary="+form+".csv"))
	}
	if stored, _ := filepath.Glob(filepath.Join(indexes, "*.idx")); len(stored) != 3 {
		t.Errorf("%d indexes for three forms", len(stored))
	}
}

// oldViews are those in testdata/indexes-v2-untyped, and whether each has kept its bytes.
var oldViews = map[string]bool{
	"arrow.parquet.csv": false, "spark.parquet.jsonl": false, "variant.parquet.csv": false, "geometry.parquet.tsv": false,
	"interval.parquet.csv": false, "spark.orc.csv": false, "t.avro.csv": false, "wrapped.orc.gz.csv": false,
	"both.csv": false, "spark.orc@cols=ntz.csv": false, "spark.orc@cols=n.csv": false,
	"spark.orc@cols=id.csv": true, "both@cols=id,b.csv": true,
}

func TestOldIndexesServeOnlyViewsThatKeptTheirBytes(t *testing.T) {
	const stored = "testdata/indexes-v2-untyped"
	dir := typedFiles(t)
	files, err := os.ReadDir(stored)
	rig.Must(t, err)
	for name, kept := range oldViews {
		indexes := t.TempDir()
		rig.Must(t, os.CopyFS(indexes, os.DirFS(stored)))
		expectSameText(t, indexes, filepath.Join(dir, name))
		replaced := slices.ContainsFunc(files, func(file os.DirEntry) bool {
			was, _ := os.ReadFile(filepath.Join(stored, file.Name()))
			now, _ := os.ReadFile(filepath.Join(indexes, file.Name()))
			return !bytes.Equal(now, was)
		})
		if replaced == kept {
			t.Errorf("%s: its old index was replaced: %t", name, replaced)
		}
	}
}

func TestDirectoryStatistics(t *testing.T) {
	dir := typedFiles(t)
	describe := func() map[string]string {
		report, err := resolveTimeless(t, bareCatalog(""), filepath.Join(dir, "both.csv")).Describe(t.Context())
		rig.Must(t, err)
		columns := map[string]string{}
		for _, c := range report.Schema {
			columns[c.Name] = c.Type
			if c.Nulls != nil {
				columns[c.Name] += fmt.Sprint(" ", *c.Nulls)
			}
			if c.Min != nil {
				columns[c.Name] += " " + *c.Min + " " + *c.Max
			}
		}
		return columns
	}
	expect := func(wanted map[string]string) {
		t.Helper()
		columns := describe()
		for name, want := range wanted {
			if columns[name] != want {
				t.Errorf("%s: got %q, want %q", name, columns[name], want)
			}
		}
	}
	expect(map[string]string{
		"id":  "int or int8 0 0 5",
		"s":   "duration(s) 6 -PT1H30M P400D", // the five rows of the part that lacks it are NULL
		"ym":  "interval year to month 7 -P178956970Y8M P1Y2M",
		"ntz": "timestamp_ntz 8 1000-01-01 00:00:00 2024-01-02 03:04:05.25",
		"n":   "string 0 9 10",
	})

	// Avro states nothing, so nothing is known of the columns that it has.
	data, err := os.ReadFile(filepath.Join(dir, "t.avro"))
	rig.Must(t, err)
	rig.Write(t, dir, "both/n=x/0.avro", data)
	expect(map[string]string{"id": "int or int8 2 0 5", "ym": "interval year to month", "n": "string 0 10 x"})
}
