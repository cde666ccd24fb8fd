package project_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hcfs/avro"
	"hcfs/cache"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/orc"
	"hcfs/parquet"
	"hcfs/source"
	"hcfs/table"
	"hcfs/table/project"
)

func example(t *testing.T, name string, open func(context.Context, source.File, *cache.Cache) (table.Table, error)) table.Table {
	t.Helper()
	data, err := os.ReadFile("../../examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	file, err := open(t.Context(), source.Bytes(data), cache.New(1<<20))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func column(name, stored string, typ table.Type) project.Column {
	return project.Column{Field: table.Field{Name: name, Type: &typ}, Stored: []string{stored}}
}

func TestColumnsAreFoundAndWidened(t *testing.T) {
	file := example(t, "sales/dt=2024-03-01/region=north/part-0.orc", orc.Open)
	added := column("added", "added", table.Type{Kind: table.Decimal, Scale: 1})
	added.Default, _ = table.ParseColumn(added.Type, "-2.5")
	fixed := column("item", "item", table.Type{Kind: table.String})
	fixed.Constant = true
	shown, err := project.Table(file, []project.Column{
		column("price", "AMOUNT", table.Type{Kind: table.Decimal, Scale: 4}), column("id", "id", table.Type{Kind: table.Float64}),
		column("bytes", "item", table.Type{Kind: table.Binary}), column("gone", "gone", table.Type{Kind: table.Date}), added, fixed,
	})
	if err != nil {
		t.Fatal(err)
	}
	const want = "price,id,bytes,gone,added,item\n15.6100,1.0,dGVh,,-2.5,\n11.0200,2.0,dGVh,,-2.5,\n"
	if got := formattest.Check(t, table.Text(shown, table.CSV)).Text; string(got) != want {
		t.Errorf("got %q", got)
	}
	if _, err := project.Table(file, []project.Column{column("n", "item", table.Type{Kind: table.Int})}); !errors.Is(err, format.ErrUnsupported) {
		t.Errorf("a string as an integer gives %v", err)
	}
}

func TestDeletedRowsAreLeftOut(t *testing.T) {
	for name, file := range map[string]table.Table{"ORC": example(t, "orders.orc", orc.Open), "Avro": example(t, "visits.avro", avro.Open)} {
		var keys []string
		all := func(table.Field) bool { return true }
		first := func(t table.Table, use func(table.Value)) error {
			return table.EachRow(context.Background(), t, all, func(row table.Value, _ int64) error {
				use(row.Field(file.Fields()[0].Name))
				return nil
			})
		}
		if err := first(file, func(v table.Value) { keys = append(keys, string(project.AppendKey(nil, v))) }); err != nil {
			t.Fatal(err)
		}
		deletes := &project.Deletes{Positions: roaring64.BitmapOf(0, 3), Keys: []project.KeySet{{Fields: []int{0}, Keys: map[string]bool{keys[1]: true}}}}
		left, err := project.Without(t.Context(), file, 1, func(context.Context) (*project.Deletes, error) { return deletes, nil })
		if err != nil {
			t.Fatal(err)
		}
		formattest.Check(t, table.Text(left, table.CSV))
		want := append(keys[2:3:3], keys[4:]...)
		err = first(left, func(v table.Value) {
			if len(want) == 0 || string(project.AppendKey(nil, v)) != want[0] {
				t.Fatalf("%s: %v is not the next row", name, v)
			}
			want = want[1:]
		})
		if err != nil || len(want) > 0 {
			t.Errorf("%s: %d rows are missing (%v)", name, len(want), err)
		}
	}
}

func TestAStatedTypeMarksWhatTheFileDoesNot(t *testing.T) {
	file := example(t, "../parquet/testdata/spark_variant.parquet", parquet.Open)
	columns := []project.Column{column("v", "lookalike", table.Type{Name: "variant"}), column("age", "id", table.Type{Name: "interval year"})}
	columns[0].AsStored, columns[1].AsStored = true, true
	shown, err := project.Table(file, columns)
	if err != nil {
		t.Fatal(err)
	}
	got := string(formattest.Check(t, table.Text(shown, table.CSV)).Text)
	if !strings.HasPrefix(got, "v,age\nnull,PT0S\nnull,P1M\n") {
		t.Errorf("got %q", got)
	}
}
