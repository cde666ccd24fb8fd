package integration

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"hcfs/avro"
	"hcfs/cache"
	"hcfs/format"
	"hcfs/integration/rig"
	"hcfs/orc"
	"hcfs/parquet"
	"hcfs/seqfile"
	"hcfs/source"
	"hcfs/table"
)

func openSequenceTable(ctx context.Context, src source.File, _ *cache.Cache) (table.Table, error) {
	f, err := seqfile.Open(ctx, src)
	if err != nil {
		return nil, err
	}
	return f.Table()
}

// openTableFile opens a file of the repository in the format that its suffix names.
func openTableFile(t *testing.T, name string, budget int64) table.Table {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(rig.Repo(), name))
	rig.Must(t, err)
	open := map[string]func(context.Context, source.File, *cache.Cache) (table.Table, error){
		".orc": orc.Open, ".parquet": parquet.Open, ".avro": avro.Open, ".seq": openSequenceTable,
	}[filepath.Ext(name)]
	tbl, err := open(t.Context(), source.Bytes(data), cache.New(budget))
	rig.Must(t, err)
	return tbl
}

// visitBatches returns the points that follow from.
func visitBatches(t *testing.T, dec format.Decoder[*table.Batch], from format.Point, visit func(*table.Batch)) (points []format.Point) {
	t.Helper()
	cur, err := dec.Open(t.Context(), from)
	rig.Must(t, err)
	defer cur.Close()
	for {
		b, err := cur.Next()
		if errors.Is(err, io.EOF) {
			return points
		}
		rig.Must(t, err)
		visit(b)
		if pos, ok := cur.Pos(); ok {
			points = append(points, format.Point{Pos: pos, State: cur.State()})
		}
	}
}

func firstColumn(b *table.Batch) (values []int64) {
	c := b.Columns[0]
	if c.Dict == nil {
		return c.Ints[:b.Rows]
	}
	for _, code := range c.Codes[:b.Rows] {
		values = append(values, c.Dict.Values().Ints[code])
	}
	return values
}

func TestFieldIDs(t *testing.T) {
	for _, suffix := range []string{"orc", "parquet", "avro"} {
		fields := openTableFile(t, "integration/testdata/field_ids."+suffix, 64<<20).Fields()
		var got string
		for _, f := range slices.Concat(fields, fields[1].Type.Fields) {
			if f.ID != nil {
				got += fmt.Sprintf("%s=%d ", f.Name, *f.ID)
			}
		}
		if got != "a=0 s=5 b=7 " {
			t.Errorf("%s: got %s", suffix, got)
		}
	}
}

func TestSummaryAndPositionsUnderPruning(t *testing.T) {
	for _, name := range []string{"orc/testdata/sorted_java_utc_lz4.orc", "parquet/testdata/sorted_spark.parquet"} {
		tbl := openTableFile(t, name, 64<<20)
		var all []int64
		visitBatches(t, tbl.Scan([]int{0}, nil), format.Point{}, func(b *table.Batch) { all = append(all, firstColumn(b)...) })
		summary, err := tbl.Summary(t.Context())
		rig.Must(t, err)
		if bounds := summary.Field(0).Bounds.Ints; *summary.Rows != int64(len(all)) || bounds[0] != slices.Min(all) || bounds[1] != slices.Max(all) {
			t.Errorf("%s: %d rows within %v", name, *summary.Rows, bounds)
		}
		where, err := table.NewPredicate(tbl.Fields(), 0, table.Greater, strconv.FormatInt(all[len(all)/2], 10))
		rig.Must(t, err)
		dec, decoded := tbl.Scan([]int{0}, []table.Predicate{where}), 0
		check := func(b *table.Batch) {
			decoded += b.Rows
			if !b.Position.Known || !slices.Equal(firstColumn(b), all[b.Position.Row:][:b.Rows]) {
				t.Fatalf("%s: a batch is not at %+v", name, b.Position)
			}
		}
		points := visitBatches(t, dec, format.Point{}, check)
		if decoded == 0 || decoded == len(all) || len(points) < 2 {
			t.Errorf("%s: %d of %d rows were decoded, with %d points", name, decoded, len(all), len(points))
		}
		for _, from := range points {
			visitBatches(t, dec, from, check)
		}
	}
}

func TestPositionsWithoutARowIndex(t *testing.T) {
	for _, name := range []string{"avro/testdata/avro_null.avro", "seqfile/testdata/appended-block.seq"} {
		dec, rows := openTableFile(t, name, 64<<20).Scan(nil, nil), int64(0)
		points := visitBatches(t, dec, format.Point{}, func(b *table.Batch) {
			if b.Position != (table.Position{Row: rows, Known: true}) {
				t.Errorf("%s: row %d is at %+v", name, rows, b.Position)
			}
			rows += int64(b.Rows)
		})
		var known []bool
		visitBatches(t, dec, points[0], func(b *table.Batch) { known = append(known, b.Position.Known) })
		if len(known) == 0 || slices.Contains(known, true) {
			t.Errorf("%s: after resuming, positions are known: %v", name, known)
		}
	}
}

func TestMapFileDirectoryIsItsData(t *testing.T) {
	h, dir := rig.New(t), filepath.Join(rig.Repo(), "seqfile/testdata/stock.map")
	if got, want := h.Output("text", dir), h.Output("text", dir+"/data"); got != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
}
