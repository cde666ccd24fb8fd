package integration

import (
	"bytes"
	"math"
	"testing"

	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/integration/rig"
	"hcfs/table"
)

// floatAt gives the rows of the nan_* files. In the second thousand, pages and
// row groups start with NaN and hide the file's greatest value.
func floatAt(row int) float64 {
	switch {
	case row < 1000:
		return float64(1 + row%7)
	case row > 1500 && row < 2000 && row%50 == 25:
		return 1000
	case row < 2000:
		return math.NaN()
	case row < 2500:
		return math.Copysign(0, -1)
	case row < 3000:
		return 0
	}
	return float64(-1 - row%7)
}

func TestFloatBoundsLoseNoRow(t *testing.T) {
	conditions := map[string]func(float64) bool{
		"=1000": func(v float64) bool { return v == 1000 },
		">7":    func(v float64) bool { return v > 7 },
		"!=1":   func(v float64) bool { return v != 1 },
		"=NaN":  math.IsNaN,
		"=0":    func(v float64) bool { return v == 0 },
		"=-0.0": func(v float64) bool { return v == 0 },
		"<=-0":  func(v float64) bool { return v <= 0 },
		">=0":   func(v float64) bool { return v >= 0 },
	}
	for _, name := range []string{
		"mr_1.8.2.parquet", "mr_1.10.1.parquet", "mr_1.16.parquet", "arrow.parquet", "duck.parquet", "arrow.orc", "java.orc",
	} {
		tbl := openTableFile(t, "integration/testdata/nan_"+name, 64<<20)
		for condition, holds := range conditions {
			want := 0
			for row := range 4000 {
				if holds(floatAt(row)) {
					want++
				}
			}
			for _, column := range []string{"d", "f"} {
				if got := countMatches(t, tbl, column+condition); got != want {
					t.Errorf("%s: %s%s gives %d rows, want %d", name, column, condition, got, want)
				}
			}
		}
	}
}

func countMatches(t *testing.T, tbl table.Table, condition string) int {
	t.Helper()
	q, err := table.ParseOptions([]string{"where=" + condition})
	rig.Must(t, err)
	plan, err := table.NewPlan(table.FieldNames(tbl.Fields()), q, table.CSV)
	rig.Must(t, err)
	rows, err := plan.Rows(tbl, nil)
	rig.Must(t, err)
	text, _, err := formattest.Read(t.Context(), rows, format.Point{})
	rig.Must(t, err)
	return bytes.Count(text, []byte("\n"))
}
