package sink

import (
	"path"
	"strings"
	"testing"

	"hcfs/format/formattest"
)

func FuzzBatch(f *testing.F) {
	formattest.AddFiles(f, "../lake/testdata/stream/*/_spark_metadata/*")
	f.Fuzz(func(t *testing.T, text []byte) {
		live := map[string]bool{}
		_ = parseBatch(text, live)
		for name := range live {
			if path.IsAbs(name) || strings.HasPrefix(name, "../") {
				t.Errorf("%q is outside the table", name)
			}
		}
	})
}
