package avro

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
	"hcfs/table"
)

const testSync = "0123456789abcdef"

func longs(values ...int64) (out []byte) {
	for _, v := range values {
		out = binary.AppendVarint(out, v)
	}
	return out
}

func str(s string) []byte { return append(longs(int64(len(s))), s...) }

func headerOf(schema string, metadata ...string) []byte {
	out := append([]byte("Obj\x01"), longs(int64(1+len(metadata)/2))...)
	for _, s := range append(metadata, schemaKey, schema) {
		out = append(out, str(s)...)
	}
	return append(append(out, 0), testSync...)
}

func blockOf(rows int64, data ...[]byte) []byte {
	return slices.Concat(longs(rows), str(string(slices.Concat(data...))), []byte(testSync))
}

func fileOf(schema string, rows int64, data ...[]byte) []byte {
	return append(headerOf(schema), blockOf(rows, data...)...)
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustOpen(t testing.TB, data []byte) table.Table {
	t.Helper()
	tbl, err := Open(t.Context(), source.Bytes(data), cache.New(1<<20))
	if err != nil {
		t.Fatal(err)
	}
	return tbl
}

func render(ctx context.Context, src source.File, as table.Format) (string, error) {
	tbl, err := Open(ctx, src, cache.New(1<<20))
	if err != nil {
		return "", err
	}
	text, _, err := formattest.Read(ctx, table.Text(tbl, as), format.Point{})
	return string(text), err
}

func TestFixtures(t *testing.T) {
	formats := map[string]table.Format{".csv": table.CSV, ".tsv": table.TSV, ".jsonl": table.JSONL}
	for _, fx := range formattest.Fixtures(t, "testdata") {
		t.Run(fx.View, func(t *testing.T) {
			data, as := fx.Source(t), formats[filepath.Ext(fx.View)]
			if !Match(data[:min(512, len(data))]) {
				t.Error("not matched")
			}
			piped, err := render(t.Context(), source.NewPipe(bytes.NewReader(data)), as)
			if fx.Damaged != (err != nil) || err != nil && !errors.Is(err, format.ErrCorrupt) {
				t.Fatalf("error %v", err)
			}
			if !fx.Damaged {
				fx.Expect(t, []byte(piped))
				fx.Expect(t, formattest.Check(t, table.Text(mustOpen(t, data), as)).Text)
			}
		})
	}
}

func TestMatch(t *testing.T) {
	for head, want := range map[string]bool{
		"Obj": false, "Object": false, "Obj\tavro.schema": false, "Obj\x01name\x01": false,
		"Obj\x01": true, "Obj\x01\x04\x14av": true, "Obj\x02\x04": true, "Obj\x01\x0a\x16avro.schema": true,
	} {
		if Match([]byte(head)) != want {
			t.Errorf("Match(%q) is not %v", head, want)
		}
	}
}

const (
	linkedList = `{"type":"record","name":"a.Link","fields":[{"name":"v","type":"int"},{"name":"next","type":["null","Link"]}]}`
	nulls      = `{"type":"array","items":"null"}`
	bigDecimal = `{"type":"bytes","logicalType":"big-decimal"}`
)

func TestValues(t *testing.T) {
	for _, c := range []struct {
		schema string
		rows   [][]byte
		want   string // the values, as JSON
	}{
		{`"long"`, [][]byte{longs(math.MinInt64), longs(1 << 54), longs(-1 << 55), longs(math.MaxInt64)}, "-9223372036854775808 18014398509481984 -36028797018963968 9223372036854775807"},
		{`["string","null"]`, [][]byte{longs(1), append(longs(0), str("a")...)}, `null "a"`},
		{`["int"]`, [][]byte{longs(0, 4)}, "4"},
		{`["null"]`, [][]byte{longs(0)}, "null"},
		{nulls, [][]byte{longs(2, -1, 0, 0), longs(0)}, "[null,null,null] []"},
		{`{"type":"map","values":"int"}`, [][]byte{slices.Concat(longs(-1, 3), str("k"), longs(5, 0))}, `{"k":5}`},
		{`["null",` + linkedList + `]`, [][]byte{longs(0), longs(1, 7, 1, 8, 0), longs(1, 9, 0)}, `null {"v":7,"next":{"v":8,"next":null}} {"v":9,"next":null}`},
		{`["null",{"type":"record","name":"R","fields":[{"name":"u","type":["int","string"]},{"name":"e","type":{"type":"record","name":"E","fields":[]}}]}]`,
			[][]byte{longs(0), longs(1, 0, 3), longs(0), longs(1, 0, 4)}, `null {"u":3,"e":{}} null {"u":4,"e":{}}`},
		{`["null",` + bigDecimal + `]`, [][]byte{slices.Concat(longs(1, 3), str("\xff"), longs(2)), longs(0), slices.Concat(longs(1, 3), str("\x0c"), longs(-3))}, "-0.01 null 12000"},
		{`["null",{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}]`, [][]byte{longs(0), append(longs(1), testSync...)}, `null "30313233-3435-3637-3839-616263646566"`},
		{`{"type":"string","logicalType":"uuid"}`, [][]byte{str("8BAAA42F-33C7-FABF-47C7-81961D625AB2"), str("N/A")}, `"8baaa42f-33c7-fabf-47c7-81961d625ab2" "N/A"`},
		{`{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`, [][]byte{make([]byte, 12)}, `"PT0S"`},
		{`{"type":"fixed","name":"D","size":1,"logicalType":"decimal","precision":3}`, [][]byte{{1}}, `"AQ=="`},
		{`{"type":"fixed","name":"D","size":1,"logicalType":"decimal","precision":2}`, [][]byte{{0xff}}, "-1"},
		{`{"type":"bytes","logicalType":"decimal","precision":2,"scale":3}`, [][]byte{str("\x01")}, `"AQ=="`},
		{`{"type":"long","logicalType":"date"}`, [][]byte{longs(3)}, "3"},
		{`{"type":{"type":"long","logicalType":"timestamp-millis"},"default":NaN,"doc":"\"NaN\""}`, [][]byte{longs(-1)}, `"1969-12-31 23:59:59.999Z"`},
	} {
		data := fileOf(c.schema, int64(len(c.rows)), c.rows...)
		text, err := render(t.Context(), source.Bytes(data), table.JSONL)
		got := strings.TrimSpace(strings.NewReplacer(`{"value":`, "", "}\n", " ").Replace(text))
		if err != nil || got != c.want {
			t.Errorf("%s: got %s, want %s; error %v", c.schema, got, c.want, err)
		}
		if rows, err := scanRows(t.Context(), mustOpen(t, data), nil); err != nil || len(rows) != len(c.rows) {
			t.Errorf("%s: skipping gives %d rows, error %v", c.schema, len(rows), err)
		}
	}
}

const (
	sparkVersionKey = "org.apache.spark.version"
	sparkLegacyKey  = "org.apache.spark.legacyDateTime"
	sparkZoneKey    = "org.apache.spark.timeZone"
	hiveZoneKey     = "writer.time.zone"
)

func TestCalendars(t *testing.T) {
	const (
		schema = `{"type":"record","name":"R","fields":[{"name":"d","type":{"type":"int","logicalType":"date"}},
			{"name":"t","type":{"type":"long","logicalType":"timestamp-millis"}}]}`
		day               = -141428
		hybrid, proleptic = "1582-10-04", "1582-10-14"
	)
	for metadata, date := range map[string]string{
		"":                          proleptic,
		sparkVersionKey + " 2.4.6":  hybrid,
		sparkVersionKey + " 10.0.0": proleptic,
		sparkVersionKey + " 3.5.0 " + sparkLegacyKey + " x": hybrid,
		hiveProlepticKey + " false":                         hybrid,
		hiveProlepticKey + " true " + hiveZoneKey + " UTC":  proleptic,
		hiveProlepticKey + " false " + hiveZoneKey + " UTC": hybrid,
		hiveZoneKey + " UTC":                                proleptic, // Hive 3.1.3
	} {
		data := append(headerOf(schema, strings.Fields(metadata)...), blockOf(1, longs(day, day*86_400_000+1500))...)
		got, err := render(t.Context(), source.Bytes(data), table.CSV)
		if want := fmt.Sprintf("d,t\n%s,%[1]s 00:00:01.5Z\n", date); err != nil || got != want {
			t.Errorf("%q: got %q, want %q; error %v", metadata, got, want, err)
		}
	}
}

// The stored values are what Spark 4.1's RebaseDateTime makes of these instants.
func TestSparkZones(t *testing.T) {
	const want = "value\n1001-01-01 01:02:03Z\n1880-07-01 12:00:00Z\n1890-07-01 12:00:00Z\n"
	for zone, stored := range map[string][]byte{
		"America/Los_Angeles": longs(-30578165455e6, -2824372378e6, -2508840000e6),
		"PST":                 longs(-30578165455e6, -2824372378e6, -2508840000e6),
		"Africa/Casablanca":   longs(-30578167697e6, -2824374620e6, -2508841820e6),
		"Asia/Tokyo":          longs(-30578164738e6, -2824371661e6, -2508840000e6),
	} {
		data := headerOf(`{"type":"long","logicalType":"timestamp-micros"}`, sparkVersionKey, "4.1.2", sparkLegacyKey, "", sparkZoneKey, zone)
		if got, err := render(t.Context(), source.Bytes(append(data, blockOf(3, stored)...)), table.CSV); err != nil || got != want {
			t.Errorf("%s: got %q, error %v", zone, got, err)
		}
	}
}

func TestBinaryMetadataIsReported(t *testing.T) {
	f, err := Open(t.Context(), source.Bytes(headerOf(`"int"`, "k", "\xff")), cache.New(1<<20))
	if err != nil {
		t.Fatal(err)
	}
	if r, err := f.Describe(t.Context()); err != nil || r.Metadata["k"] != "/w==" {
		t.Errorf("got %q, error %v", r.Metadata, err)
	}
}

func TestRefusals(t *testing.T) {
	doubling := `"int"`
	for i := range 30 {
		doubling = fmt.Sprintf(`{"type":"record","name":"R%d","fields":[{"name":"a","type":%s},{"name":"b","type":"R%d"}]}`, i+1, doubling, i)
	}
	doubling = strings.Replace(doubling, `"R0"`, `"int"`, 1)
	wide := `{"type":"array","items":["null",{"type":"record","name":"W","fields":[` + strings.Repeat(`{"name":"f","type":"null"},`, 999) + `{"name":"f","type":"null"}]}]}`
	badCRC := fixture(t, "avro_snappy.avro")
	badCRC[len(badCRC)-17] ^= 1
	for cause, data := range map[string][]byte{
		"container version 2":     []byte("Obj\x02"),
		"ends inside its header":  headerOf(`"int"`)[:12],
		"header or footer size":   append([]byte("Obj\x01"), longs(1, 1<<40)...),
		"metadata pair count":     append([]byte("Obj\x01"), longs(1<<40)...),
		`codec "lz4"`:             headerOf(`"int"`, codecKey, "lz4"),
		"schema size":             headerOf(strings.Repeat(" ", 16<<20+1)),
		"is not JSON":             headerOf(`{`),
		`undefined type "X"`:      headerOf(`"X"`),
		"directly inside a union": headerOf(`[["int"]]`),
		"column count":            headerOf(doubling),
		"unsupported: nesting":    headerOf(strings.Repeat(`{"type":"array","items":`, 300) + `"int"` + strings.Repeat("}", 300)),
		"nesting depth 201":       fileOf(linkedList, 1, bytes.Repeat(longs(0, 1), 300)),
		"block size":              append(headerOf(`"int"`), longs(1, 1<<40)...),
		"claims -1 rows":          fileOf(`"int"`, -1),
		"sync marker differs":     append(fileOf(`"int"`, 0)[:len(headerOf(`"int"`))+17], '!'),
		"fails its CRC-32":        badCRC,
		"after its last row":      fileOf(`"int"`, 1, longs(1, 2)),
		"runs past its block":     fileOf(`"int"`, 2, longs(1)),
		"more than 32 bits":       fileOf(`"int"`, 1, longs(1<<31)),
		"does not fit its block":  fileOf(`"string"`, 1, longs(-1)),
		"has no member 2":         fileOf(`["null","int"]`, 1, longs(2)),
		"neither 0 nor 1":         fileOf(`"boolean"`, 1, []byte{2}),
		"out of range":            fileOf(`{"type":"long","logicalType":"time-micros"}`, 1, longs(1<<60)),
		"size or scale":           fileOf(bigDecimal, 1, str(string(append(str("\x01"), longs(1<<30)...)))),
		"decimal size":            fileOf(`{"type":"bytes","logicalType":"decimal","precision":5}`, 1, str(strings.Repeat("9", 1<<17+1))),
		"empty values in a block": fileOf(nulls, 1, longs(1<<60, 0)),
		"values in a row":         fileOf(wide, 1, longs(40_000), make([]byte, 40_001)),
	} {
		if _, err := render(t.Context(), source.Bytes(data), table.CSV); !format.IsDamage(err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
	for _, data := range [][]byte{fileOf(nulls, 1, longs(1<<60, 0)), fileOf(linkedList, 1, bytes.Repeat(longs(0, 1), 300))} {
		if _, err := scanRows(t.Context(), mustOpen(t, data), nil); !errors.Is(err, format.ErrUnsupported) {
			t.Errorf("skipping gives %v", err)
		}
	}
	for _, p := range []format.Point{{Pos: -1}, {Pos: 3}, {Pos: 1 << 40}, {State: []byte{1}}} {
		if _, err := mustOpen(t, headerOf(`"int"`)).Scan(nil, nil).Open(t.Context(), p); !format.IsDamage(err) {
			t.Errorf("point %v gives %v", p, err)
		}
	}
}

// A failing source fails its nth read.
type failing struct {
	source.Bytes
	n int
}

var errRead = errors.New("read failed")

func (f *failing) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if f.n--; f.n == 0 {
		return 0, errRead
	}
	return f.Bytes.ReadAt(ctx, p, off)
}

func TestLargeFile(t *testing.T) {
	line := strings.Repeat("x", 90)
	data := append(headerOf(`"string"`), bytes.Repeat(append(blockOf(2500, bytes.Repeat(str(line), 2500)), blockOf(0)...), 12)...)
	tbl := mustOpen(t, data)
	r := formattest.Check(t, table.Text(tbl, table.CSV))
	if string(r.Text) != "value\n"+strings.Repeat(line+"\n", 30_000) || r.Splits < 2 || r.TrueSplits != r.Splits {
		t.Errorf("%d bytes, %d of %d splits true", len(r.Text), r.TrueSplits, r.Splits)
	}
	if report, err := tbl.Describe(t.Context()); err != nil || *report.Rows != 30_000 || *report.Blocks != 24 || report.Codec != "null" {
		t.Errorf("report %+v, error %v", report, err)
	}
	for n := 1; ; n++ {
		src := &failing{data, n}
		if _, err := render(t.Context(), src, table.CSV); src.n > 0 {
			break
		} else if !errors.Is(err, errRead) {
			t.Fatalf("failing read %d gives %v", n, err)
		}
	}
}

func TestOnlyCutsBetweenBlocksGoUnseen(t *testing.T) {
	parts := [][]byte{headerOf(`"long"`), blockOf(100, make([]byte, 100)), blockOf(1, longs(1<<40))}
	data := slices.Concat(parts...)
	for n := range data {
		_, err := render(t.Context(), source.Bytes(data[:n]), table.CSV)
		if between := n == len(parts[0]) || n == len(parts[0])+len(parts[1]); between != (err == nil) || !between && !errors.Is(err, format.ErrCorrupt) {
			t.Errorf("a cut at %d gives %v", n, err)
		}
	}
}

func TestFilesShareTheirSchema(t *testing.T) {
	c := cache.New(1 << 20)
	var types []*table.Type
	for _, schema := range []string{`"int"`, `"long"`, `"int"`} {
		tbl, err := Open(t.Context(), source.Bytes(headerOf(schema)), c)
		if err != nil {
			t.Fatal(err)
		}
		types = append(types, tbl.Fields()[0].Type)
	}
	if types[0] != types[2] || types[0] == types[1] {
		t.Error("schemas are not shared by their content")
	}
}

func FuzzFile(f *testing.F) {
	for _, fx := range formattest.Fixtures(f, "testdata") {
		data := fx.Source(f)
		f.Add(data[:min(len(data), 6000)])
	}
	f.Add(fileOf(linkedList, 1, longs(7, 1, 8, 0)))
	f.Add(fileOf(bigDecimal, 1, longs(3, 1, 6, 2)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := render(t.Context(), source.Bytes(data), table.JSONL); err != nil && !format.IsDamage(err) {
			t.Fatal(err)
		}
	})
}
