package table

import (
	"math"
	"strconv"
	"testing"
)

// A condition has to take a length of time as the view writes it, and no text may crash it.
func FuzzPeriod(f *testing.F) {
	for i, count := range []int64{0, 1, -1, 12, 86400, 1e9, math.MinInt64, math.MaxInt64} {
		f.Add(count, uint8(i), "-P1Y2M3W4DT5H6M7.5S")
	}
	f.Fuzz(func(t *testing.T, count int64, scale uint8, typed string) {
		for _, typ := range []*Type{{Kind: Months}, {Kind: Duration, Scale: int(scale % 10)}} {
			var w valueWriter
			text := string(w.appendText(nil, value{typ, new(ints(count)), 0}))
			if got, ok := countOfPeriod(typ, text); !ok || got != strconv.FormatInt(count, 10) {
				t.Errorf("%d is written as %s, which reads as %s", count, text, got)
			}
			countOfPeriod(typ, typed)
		}
	})
}
