package delta

import (
	"testing"

	"hcfs/dataset/lake"
	"hcfs/format/formattest"
	"hcfs/source"
)

func FuzzCommit(f *testing.F) {
	formattest.AddFiles(f, "../lake/testdata/delta/*/_delta_log/*.json")
	f.Fuzz(func(t *testing.T, text []byte) {
		actions, _ := parseActions(text)
		l, s := &lake.Log{Place: new(source.Place), Root: "/t"}, new(schema)
		for _, a := range actions {
			if a.Metadata != nil {
				if parsed, err := parseSchema(a.Metadata); err == nil {
					s = parsed
				}
			}
			if a.Add != nil && s.add(l, a.Add) == nil {
				s.parseStats(a.Add.Stats)
				if at := s.Files[len(s.Files)-1].Path; at[0] != '/' {
					t.Errorf("the path %q is not absolute", at)
				}
			}
		}
	})
}
