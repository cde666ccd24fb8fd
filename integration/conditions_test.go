package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/index"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/table"
)

// A querier answers queries in this process, and counts what they read.
type querier struct {
	t       *testing.T
	catalog *catalog.Catalog
	disk    *countingFS
}

func newQuerier(t *testing.T) querier {
	c := catalog.New(catalog.Options{
		Store: &index.Store{Local: t.TempDir(), Cap: index.DefaultCap}, CacheSize: 64 << 20, Cores: 2, Log: slog.New(slog.DiscardHandler),
	})
	t.Cleanup(c.Flush)
	return querier{t, c, &countingFS{FS: local.FS{}}}
}

func (q querier) open(path string, options ...string) (catalog.File, error) {
	query, err := table.ParseOptions(options)
	if err != nil {
		return nil, err
	}
	return q.catalog.Resolve(q.t.Context(), &source.Place{FS: q.disk}, path, detect.Default, query)
}

// answer returns the text of a view, and its count.
func (q querier) answer(path string, options ...string) (text string, count int64) {
	q.t.Helper()
	f, err := q.open(path, options...)
	rig.Must(q.t, err)
	defer f.Close()
	count, err = catalog.Count(q.t.Context(), f)
	rig.Must(q.t, err)
	return string(straightRead(q.t, f)), count
}

func whereOption(condition string) string {
	return "where=" + strings.ReplaceAll(condition, "%", "%25")
}

func TestRandomConditionsAgreeWithDuckDB(t *testing.T) {
	python := os.Getenv("HCFS_TOOLS") + "/readers/bin/python"
	rig.Need(t, unix.Access(python, unix.X_OK) == nil, "DuckDB in $HCFS_TOOLS/readers")
	dir := rig.TempDir(t)
	rig.New(t).Shell(dir, fmt.Sprintf("%q %q .", python, filepath.Join(rig.Repo(), "integration/testdata/conditions.py")))
	var cases []struct {
		Where string
		IDs   []int
	}
	data, err := os.ReadFile(dir + "/cases.json")
	rig.Must(t, errors.Join(err, json.Unmarshal(data, &cases)))
	q := newQuerier(t)
	for _, name := range []string{"t.orc", "t.parquet", "parts"} {
		pruned := 0
		for _, c := range cases {
			// Nothing is known of _row before a row is read, so beside it no test can rule anything out.
			pruning, noPruning := c.Where, "("+c.Where+") OR _row<0"
			for _, condition := range []string{pruning, noPruning} {
				text, count := q.answer(dir+"/"+name, "cols=id", whereOption(condition))
				if got := sortedIDs(t, text); !slices.Equal(got, c.IDs) || count != int64(len(c.IDs)) {
					t.Fatalf("%s: %s gives %d rows and a count of %d; DuckDB has %d", name, condition, len(got), count, len(c.IDs))
				}
			}
			if prunes(t, dir+"/"+name, noPruning) {
				t.Fatalf("%s: %s prunes", name, noPruning)
			}
			if prunes(t, dir+"/"+name, pruning) {
				pruned++
			}
		}
		if t.Logf("%s: %d of %d conditions pruned", name, pruned, len(cases)); pruned < len(cases)/20+1 {
			t.Errorf("%s: too few conditions pruned", name)
		}
	}
}

func sortedIDs(t *testing.T, csv string) (ids []int) {
	for _, line := range strings.Fields(csv)[1:] {
		id, err := strconv.Atoi(line)
		rig.Must(t, err)
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return ids
}

// watchedTable keeps the predicates that its scans are given.
type watchedTable struct {
	table.Table
	where *[]table.Predicate
}

func (w watchedTable) Scan(fields []int, where []table.Predicate) format.Decoder[*table.Batch] {
	*w.where = append(*w.where, where...)
	return w.Table.Scan(fields, where)
}

// prunes reports whether a condition skips rows of a file, or partitions of a directory.
func prunes(t *testing.T, path, condition string) bool {
	q, err := table.ParseOptions([]string{whereOption(condition)})
	rig.Must(t, err)
	if filepath.Ext(path) == "" {
		partitions, _ := filepath.Glob(path + "/dt=*/region=*")
		return slices.ContainsFunc(partitions, func(dir string) bool {
			dt, region := strings.TrimPrefix(filepath.Base(filepath.Dir(dir)), "dt="), strings.TrimPrefix(filepath.Base(dir), "region=")
			return !q.Admits([]table.Constant{{Name: "dt", Value: dt}, {Name: "region", Value: region, Null: region[0] == '_'}})
		})
	}
	name, err := filepath.Rel(rig.Repo(), path)
	rig.Must(t, err)
	tbl := watchedTable{openTableFile(t, name, 64<<20), new([]table.Predicate)}
	plan, err := table.NewPlan(table.FieldNames(tbl.Fields()), q, table.CSV)
	rig.Must(t, err)
	_, err = plan.Rows(tbl, nil)
	rig.Must(t, err)
	summary, err := tbl.Summary(t.Context())
	rig.Must(t, err)
	var decoded int64
	visitBatches(t, tbl.Table.Scan([]int{0}, *tbl.where), format.Point{}, func(b *table.Batch) { decoded += int64(b.Rows) })
	return decoded < *summary.Rows
}

func TestRowNumbersHoldFromEveryPoint(t *testing.T) {
	for _, name := range []string{
		"orc/testdata/sorted_java_utc_lz4.orc", "parquet/testdata/sorted_spark.parquet", "avro/testdata/avro_bzip2.avro", "seqfile/testdata/appended-block.seq",
	} {
		tbl := openTableFile(t, name, 64<<20)
		first := tbl.Fields()[0].Name
		linesOf := func(options ...string) []string {
			q, err := table.ParseOptions(options)
			rig.Must(t, err)
			plan, err := table.NewPlan(table.FieldNames(tbl.Fields()), q, table.TSV)
			rig.Must(t, err)
			rows, err := plan.Rows(tbl, nil)
			rig.Must(t, err)
			return strings.Split(strings.TrimSuffix(string(formattest.Check(t, rows).Text), "\n"), "\n")
		}
		values := linesOf("cols=" + first)
		late := values[len(values)*3/4]
		var want []string
		for i, value := range values {
			if value == late {
				want = append(want, fmt.Sprintf("%d\t%s", i+1, value))
			}
		}
		if got := linesOf("cols=_row,"+first, "where="+first+"="+url.PathEscape(late)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		if got := linesOf("cols=_row"); got[len(got)-1] != strconv.Itoa(len(values)) {
			t.Errorf("%s: the last of %d rows is number %s", name, len(values), got[len(got)-1])
		}
	}
}

func TestAColumnOfOtherPartitionsIsNull(t *testing.T) {
	dir := rig.TempDir(t)
	old := rig.Write(t, dir, "t/k=1/a.orc", sample(t, "examples/sales/dt=2024-03-01/region=north/part-0.orc"))
	rig.Write(t, dir, "t/k=2/deep=x/a.orc", sample(t, "examples/orders.orc"))
	q := newQuerier(t)
	for options, want := range map[string]string{
		"cols=id,USER,deep@where=k=1":               "id,user,deep\n1,,\n2,,\n",
		"cols=id@where=k=1 AND user IS NULL":        "id\n1\n2\n",
		"cols=id@where=k=1 AND user='u1'":           "id\n",
		"cols=user,item@where=k=3":                  "user,item\n",
		"cols=_file,_row@where=k=1@where=id=2":      "_file,_row\n" + old + ",2\n",
		"cols=id@where=_file LIKE '%25k=1%2Fa.orc'": "id\n1\n2\n",
	} {
		if got, _ := q.answer(dir+"/t", strings.Split(options, "@")...); got != want {
			t.Errorf("%s: got %q", options, got)
		}
	}
	for _, column := range []string{"nope", "user.name", "id.x"} {
		if _, err := q.open(dir+"/t", "cols="+column, "where=k=1"); !errors.Is(err, table.ErrQuery) {
			t.Errorf("%s gives %v", column, err)
		}
	}
}

func TestFileColumnIsNotServedFromAnotherNamesIndex(t *testing.T) {
	dir, q := rig.TempDir(t), newQuerier(t)
	short := rig.Write(t, dir, "a.orc", sample(t, "examples/orders.orc"))
	long := dir + "/a-longer-name.orc"
	rig.Must(t, os.Link(short, long))
	rig.Settle()
	for _, path := range []string{short, long} {
		f, err := q.open(path, "cols=_file", "where=id=1")
		rig.Must(t, err)
		size, err := f.Index(t.Context())
		f.Close()
		if want := len("_file\n" + path + "\n"); size != int64(want) || err != nil {
			t.Errorf("%s: %d bytes, want %d (%v)", path, size, want, err)
		}
	}
}

func TestCountReadsOnlyFootersWhereItCan(t *testing.T) {
	dir, part := hundredPartitions(t)
	text, rows := newQuerier(t).answer(dir+"/t/day=0/part-0.orc", "cols=c1")
	if want := int64(strings.Count(text, "\n") - 1); rows != want {
		t.Fatalf("a part counts %d rows, and has %d", rows, want)
	}
	q := newQuerier(t)
	f, err := q.open(dir+"/t", "where=day IN (3, 4) OR day>98")
	rig.Must(t, err)
	defer f.Close()
	before := q.disk.bytes.Load()
	got, err := catalog.Count(t.Context(), f)
	if read := q.disk.bytes.Load() - before; got != 3*rows || err != nil || read > 3*int64(len(part))/4 {
		t.Errorf("counted %d rows from %d bytes (%v); a part has %d in %d", got, read, err, rows, len(part))
	}
	if lists := q.disk.lists.Load(); lists > 20 {
		t.Errorf("three partitions of a hundred took %d listings", lists)
	}
}

func TestLimitAndCountTakeAnyView(t *testing.T) {
	h, dir := rig.New(t), rig.TempDir(t)
	const text = "a \"b\nc\nlast"
	rig.Write(t, dir, "plain.log", []byte(text))
	rig.Write(t, dir, "logs/a.gz", rig.Gzip([]byte(text)))
	rig.Write(t, dir, "t.orc", sample(t, "examples/sales/dt=2024-03-01/region=north/part-0.orc"))
	m := h.Mount(dir)
	for name, want := range map[string]string{
		"plain.log@limit=1.txt": "a \"b\n", "plain.log@limit=2.raw": "a \"b\nc\n", "logs/a.gz@limit=9.txt": text,
		"logs/a.gz@limit=0.txt": "", "t.orc@limit=1.meta.json": "{\n",
	} {
		if got := string(m.Read(name)); got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
	for script, want := range map[string]string{
		"$H --limit 1 plain.log logs/a.gz":           "a \"b\na \"b\n",
		"yes | $H --limit 2 -":                       "y\ny\n",
		"$H --count plain.log logs t.orc":            "8\n",
		"$H --count --limit 1 logs/a.gz t.orc":       "2\n",
		"cat t.orc | $H --count --where 'id>1' -":    "1\n",
		"$H --count t.orc nope || echo failed":       "failed\n",
		"$H --cols a --limit 1 logs/a.gz || echo $?": "1\n",
	} {
		if got := h.Shell(dir, fmt.Sprintf("H='%s text'; %s", h.Path, script)); got != want {
			t.Errorf("%s: got %q", script, got)
		}
	}
}
