package dataset_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"hcfs/cache"
	"hcfs/dataset"
	"hcfs/dataset/hive"
	"hcfs/detect"
	"hcfs/index"
	"hcfs/integration/rig"
	"hcfs/source/local"
	"hcfs/table"
	"hcfs/view"
)

// sales has four parts, with the ids 1 and 2, 3 and 4, and so on.
func sales(t *testing.T) *dataset.Snapshot {
	s, err := hive.List(t.Context(), local.Place(), local.FS{}, filepath.Join(rig.Repo(), "examples/sales"), table.Query{})
	rig.Must(t, err)
	return s
}

func text(t *testing.T, s *dataset.Snapshot, options ...string) string {
	t.Helper()
	q, err := table.ParseOptions(options)
	rig.Must(t, err)
	memory, notes := cache.New(16<<20), new(index.Store)
	opener := &detect.Opener{Cache: memory, Engine: view.NewEngine(memory, notes, 2, slog.New(slog.DiscardHandler))}
	j, err := dataset.NewJoin(t.Context(), opener, notes, s, detect.Default, q)
	rig.Must(t, err)
	var out strings.Builder
	rig.Must(t, opener.Engine.Stream(t.Context(), j.Limited(nil), func(slices [][]byte) error {
		for _, slice := range slices {
			out.Write(slice)
		}
		return nil
	}))
	return out.String()
}

var id = table.Field{Name: "id", Type: &table.Type{Kind: table.Int}}

func TestAStatedSchemaMakesTheHeader(t *testing.T) {
	s := sales(t)
	s.Schema = []table.Field{{Name: "added", Type: id.Type}, id}
	if got := text(t, s, "limit=1"); got != "added,id,dt,region\n,1,2024-03-01,north\n" {
		t.Errorf("got %q", got)
	}
	s.Parts = nil
	if got := text(t, s); got != "added,id,dt,region\n" {
		t.Errorf("with no parts, got %q", got)
	}
}

func TestAPartThatIsRuledOutIsNotOpened(t *testing.T) {
	s := sales(t)
	s.Schema = []table.Field{id}
	for i := range s.Parts {
		bounds := &table.Column{Ints: []int64{int64(2*i + 1), int64(2*i + 2)}}
		s.Parts[i].Stats = []dataset.ColumnStats{{Field: id, Stats: table.Stats{Bounds: bounds}}}
		if i != 2 {
			s.Parts[i].Open = func(context.Context, *dataset.Opener) (dataset.Rows, error) { panic("a part was opened") }
		}
	}
	if got := text(t, s, "cols=id", "where=id>=6", "where=region=north"); got != "id\n6\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheIDFollowsEveryFile(t *testing.T) {
	s := sales(t)
	before, last := s.ID(), s.Parts[3].Files[0]
	if again := sales(t).ID(); again != before {
		t.Error("the same files have another ID")
	}
	last.Info.Changed = last.Info.Changed.Add(1)
	changed := s.ID()
	last.Info.Young = true
	if young := s.ID(); changed == before || young == changed || young == s.ID() {
		t.Error("a changed or a young file has kept the ID")
	}
}
