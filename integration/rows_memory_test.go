package integration

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"testing"

	"hcfs/avro"
	"hcfs/cache"
	"hcfs/format"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/table"
)

// bigPiece is the plain size of each page, dictionary and block of the big_cells files.
const bigPiece = 20_000_000

func TestCursorsShareBigPagesAndDictionaries(t *testing.T) {
	for _, name := range []string{"dictionary.parquet", "plain.parquet", "one_stripe.orc"} {
		dec := openTableFile(t, "integration/testdata/big_cells_"+name, 256<<20).Scan([]int{0}, nil)
		readFirstBatch := func() {
			cur, err := dec.Open(t.Context(), format.Point{})
			rig.Must(t, err)
			t.Cleanup(cur.Close)
			_, err = cur.Next()
			rig.Must(t, err)
		}
		readFirstBatch()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 3 {
			readFirstBatch()
		}
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > bigPiece {
			t.Errorf("%s: three more cursors took %d bytes", name, used)
		}
	}
}

func TestNoSplitsWherePiecesWouldNotFit(t *testing.T) {
	for _, name := range []string{"dictionary.parquet", "plain.parquet", "stripes.orc"} {
		for budget, wantSplits := range map[int64]bool{bigPiece: false, 1 << 40: true} {
			tbl := openTableFile(t, "integration/testdata/big_cells_"+name, budget)
			splits := slices.Collect(table.Text(tbl, table.CSV).Splits(t.Context()))
			if len(splits) > 0 != wantSplits {
				t.Errorf("%s: %d splits under a budget of %d", name, len(splits), budget)
			}
		}
	}
}

func TestNoSplitsBetweenBigAvroBlocks(t *testing.T) {
	data, err := os.ReadFile("testdata/big_cells_block.avro")
	rig.Must(t, err)
	marker := data[len(data)-16:]
	_, block, _ := bytes.Cut(data, marker)
	data = append(data, bytes.Repeat(block, 30)...)
	for budget, wantSplits := range map[int64]bool{bigPiece: false, 1 << 40: true} {
		tbl, err := avro.Open(t.Context(), source.Bytes(data), cache.New(budget))
		rig.Must(t, err)
		if splits := slices.Collect(tbl.Scan([]int{0}, nil).Splits(t.Context())); len(splits) > 0 != wantSplits {
			t.Errorf("%d splits under a budget of %d", len(splits), budget)
		}
	}
}
