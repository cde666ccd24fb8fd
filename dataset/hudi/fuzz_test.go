package hudi

import (
	"testing"

	"hcfs/cache"
	"hcfs/format/formattest"
	"hcfs/source"
)

func FuzzLog(f *testing.F) {
	formattest.AddFiles(f, "../lake/testdata/hudi/*/*/.*.log.*")
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := readBlock(t.Context(), source.Bytes(data), 0)
		if err != nil {
			return
		}
		if b.end <= 0 || b.end > int64(len(data)) {
			t.Fatalf("a block ends at %d of %d", b.end, len(data))
		}
		_ = eachDelete(data[b.content.Off:][:b.content.Len], func(string, ordering) {})
	})
}

func FuzzCommit(f *testing.F) {
	formattest.AddFiles(f, "../lake/testdata/hudi/*/.hoodie/*commit")
	formattest.AddFiles(f, "../lake/testdata/hudi/*/.hoodie/timeline/*commit")
	f.Fuzz(func(t *testing.T, data []byte) {
		var c commit
		line := parseTimeline("", nil)
		if c.parse(t.Context(), cache.New(1<<20), data) == nil && line.apply(c) == nil && len(line.written) > len(data) {
			t.Errorf("%d bytes name %d files", len(data), len(line.written))
		}
	})
}

func TestMergeRules(t *testing.T) {
	const refused = "refused"
	for text, want := range map[string]string{
		"hoodie.compaction.payload.class=" + payloadPackage + "OverwriteWithLatestAvroPayload": "",
		"hoodie.compaction.payload.class=" + payloadPackage + "DefaultHoodieRecordPayload":     "ts",
		"hoodie.compaction.payload.class=" + payloadPackage + "PartialUpdateAvroPayload":       refused,
		"hoodie.record.merge.mode=EVENT_TIME_ORDERING":                                         "ts",
		"hoodie.record.merge.mode=CUSTOM":                                                      refused,
	} {
		got, err := parseProperties("hoodie.table.precombine.field=ts\n" + text).orderingColumn()
		if err != nil {
			got = refused
		}
		if got != want {
			t.Errorf("%s: %q, %v", text, got, err)
		}
	}
}
