package seqfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
	"hcfs/table"
)

var logLayouts = map[string]builder{
	"none":   {key: "LongWritable", value: "Text", sync: 1, perMarker: 15},
	"record": {key: "LongWritable", value: "Text", sync: 2, perMarker: 15, compressed: true},
	"block":  {key: "LongWritable", value: "Text", sync: 3, perMarker: 3000, compressed: true, block: true},
}

func mustOpen(t testing.TB, data []byte) *File {
	t.Helper()
	f, err := Open(t.Context(), source.Bytes(data))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readText(ctx context.Context, src source.File) ([]byte, error) {
	f, err := Open(ctx, src)
	if err != nil {
		return nil, err
	}
	text, _, err := formattest.Read(ctx, f.Text(), format.Point{})
	return text, err
}

func TestFixtures(t *testing.T) {
	for _, fx := range formattest.Fixtures(t, "testdata") {
		t.Run(fx.View, func(t *testing.T) {
			data := fx.Source(t)
			if !Match(data) {
				t.Error("not matched")
			}
			if fx.Damaged {
				if _, err := readText(t.Context(), source.Bytes(data)); !format.IsDamage(err) {
					t.Fatalf("got %v, want damage", err)
				}
				return
			}
			f := mustOpen(t, data)
			fx.Expect(t, formattest.Check(t, f.Text()).Text)
			formattest.Check(t, f.Values())
		})
	}
}

func TestMatch(t *testing.T) {
	for head, want := range map[string]bool{
		"SEQ": false, "SEQUENCE": false, "SEQ\tid\n": false, "SEQ\n": false, "SEQ\x01name": false, "RCF\x01name": false, "RCF 1": false,
		"SEQ\x06": true, "SEQ\x06\x19org": true, "SEQ\x07\x19org": true, "SEQ\x03\x00\x19org": true, "RCF\x01": true, "RCF\x01\x01": true, "RCF\x02\x00": true,
	} {
		if Match([]byte(head)) != want {
			t.Errorf("Match(%q) is not %v", head, want)
		}
	}
}

// A meter counts the bytes read. It fails one read on request.
type meter struct {
	source.Bytes
	bytes         int64
	reads, failAt int
}

var errRead = errors.New("read failed")

func (m *meter) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if m.reads++; m.reads == m.failAt {
		return 0, errRead
	}
	n, err := m.Bytes.ReadAt(ctx, p, off)
	m.bytes += int64(n)
	return n, err
}

func TestLargeFiles(t *testing.T) {
	records, want := logRecords(18_000)
	for name, b := range logLayouts {
		t.Run(name, func(t *testing.T) {
			data := b.file(records...)
			r := formattest.Check(t, mustOpen(t, data).Text())
			if !bytes.Equal(r.Text, want) || r.Splits < 2 || r.TrueSplits != r.Splits || len(r.Marks) > 100 {
				t.Errorf("%d bytes of %d, %d of %d splits true, %d points", len(r.Text), len(want), r.TrueSplits, r.Splits, len(r.Marks))
			}

			src := &meter{Bytes: data}
			f, _ := Open(t.Context(), src)
			if splits := slices.Collect(f.Text().Splits(t.Context())); src.bytes > src.Size()/3 {
				t.Errorf("%d splits cost %d bytes of %d", len(splits), src.bytes, src.Size())
			}
			if got, err := readText(t.Context(), source.NewPipe(bytes.NewReader(data))); err != nil || !bytes.Equal(got, want) {
				t.Errorf("a pipe gives %d bytes of %d, error %v", len(got), len(want), err)
			}
		})
	}
}

func TestReadErrorsPassUp(t *testing.T) {
	records, _ := logRecords(2000)
	files := [][]byte{fixture(t, "rc-default.rc")}
	for _, b := range logLayouts {
		files = append(files, b.file(records...))
	}
	for _, data := range files {
		for n := 1; ; n++ {
			src := &meter{Bytes: data, failAt: n}
			if _, err := readText(t.Context(), src); src.reads < n {
				break
			} else if !errors.Is(err, errRead) {
				t.Fatalf("failing read %d gives %v", n, err)
			}
		}
	}
}

// A cut is damage unless it falls between units, and what comes before it is right.
func TestCuts(t *testing.T) {
	for name, units := range map[string]int{"metadata.seq": 1, "null-boolean.seq": 30, "rc-small.rc": 3} {
		data := fixture(t, name)
		want, _ := readText(t.Context(), source.Bytes(data))
		unseen := 0
		for n := range data {
			got, err := readText(t.Context(), source.Bytes(data[:n]))
			if !bytes.HasPrefix(want, got) || err != nil && !errors.Is(err, format.ErrCorrupt) {
				t.Fatalf("%s cut at %d: %d bytes, error %v", name, n, len(got), err)
			} else if err == nil {
				unseen++
			}
		}
		if unseen != units {
			t.Errorf("%s: %d cuts read without error, want %d", name, unseen, units)
		}
	}
}

func TestOldVersions(t *testing.T) {
	records, want := logRecords(40)
	for name, b := range logLayouts {
		for _, b.version = range []byte{4, 5} {
			if got, err := readText(t.Context(), source.Bytes(b.file(records...))); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s, version %d: error %v", name, b.version, err)
			}
		}
	}
}

func TestJoinedFiles(t *testing.T) {
	records, text := logRecords(100)
	for name, b := range logLayouts {
		other := b
		other.sync = 9
		data := slices.Concat(b.file(records...), other.file(), other.file(records...), b.file(records...))
		if got := formattest.Check(t, mustOpen(t, data).Text()).Text; !bytes.Equal(got, bytes.Repeat(text, 3)) {
			t.Errorf("%s: wrong text", name)
		}
	}
	rc := fixture(t, "rc-small.rc")
	once, _ := readText(t.Context(), source.Bytes(rc))
	if got := formattest.Check(t, mustOpen(t, slices.Concat(rc, rc)).Text()).Text; !bytes.Equal(got, slices.Concat(once, once)) {
		t.Error("RCFile: wrong text")
	}
}

func TestRefusals(t *testing.T) {
	none, block := logLayouts["none"], logLayouts["block"]
	good := record{i64(1), textOf("a")}
	rc := func(columns string) []byte {
		return slices.Concat([]byte("RCF\x01\x00"), i32(1), textOf(rcColumnsKey), textOf(columns), make([]byte, 16))
	}
	for cause, data := range map[string][]byte{
		"SequenceFile version 7":    []byte("SEQ\x07"),
		"SequenceFile version 3":    []byte("SEQ\x03"),
		"RCFile version 2":          []byte("RCF\x02"),
		"header or footer size":     append([]byte("SEQ\x06"), vintOf(1<<30)...),
		"metadata pair count":       append([]byte("RCF\x01\x00"), i32(1<<20)...),
		"column count 200000":       rc("200000"),
		"key does not fit":          slices.Concat(rc("2"), i32(1), i32(1), i32(1), vintOf(5)),
		"column 0 does not fit":     slices.Concat(rc("1"), i32(6), i32(5), i32(5), []byte{2, 1, 1, 1, 1, 'x'}),
		"record size":               slices.Concat(none.header(), i32(1<<30), i32(0)),
		"has a key of 9":            slices.Concat(none.header(), i32(1), i32(9)),
		"block size":                slices.Concat(block.header(), block.marker(), vintOf(1), vintOf(1<<30)),
		"do not fit its 2 records":  slices.Concat(block.header(), block.marker(), blockOf(2, []record{good})),
		"lacks its sync marker":     slices.Concat(block.header(), blockOf(1, []record{good})),
		"differs from the header's": slices.Concat(none.file(good), block.marker()),
		"a joined file has other":   slices.Concat(none.file(good), block.file(good)),
		"key is not a valid":        none.file(good, record{i32(1), textOf("a")}),
		"value is not a valid":      block.file(good, record{i64(1), []byte{5, 'a'}}),
	} {
		text, err := readText(t.Context(), source.Bytes(data))
		if !format.IsDamage(err) || !strings.Contains(err.Error(), cause) || len(text) > 0 && string(text) != "1\ta\n" {
			t.Errorf("want %q, got %v after %q", cause, err, text)
		}
	}
	f := mustOpen(t, none.file(good))
	for _, p := range []format.Point{{Pos: -1}, {Pos: 3}, {Pos: 1 << 40}, {Pos: f.start, State: []byte{1}}} {
		if _, err := f.Text().Open(t.Context(), p); !format.IsDamage(err) {
			t.Errorf("point %v gives %v", p, err)
		}
	}
	if _, err := mustOpen(t, rc("1")).Table(); !errors.Is(err, format.ErrUnsupported) {
		t.Errorf("an RCFile's table gives %v", err)
	}
}

func TestThreeOutputs(t *testing.T) {
	opaque := slices.Concat([]byte{1, 1, 0, 1, 'X'}, i32(1), []byte{1, 7})
	for _, c := range []struct {
		key, value          string
		record              record
		text, values, jsonl string
	}{
		{"LongWritable", "Text", record{i64(-7), textOf("a\tb")}, "-7\ta\tb", "a\tb", `{"key":-7,"value":"a\tb"}`},
		{"NullWritable", "BytesWritable", record{nil, append(i32(2), "hi"...)}, "(null)\t68 69", "hi", `{"key":null,"value":"aGk="}`},
		{"BooleanWritable", "FloatWritable", record{[]byte{2}, i32(0x4b189680)}, "true\t1.0E7", "1.0E7", `{"key":true,"value":10000000.0}`},
		{"Custom", "MapWritable", record{[]byte{0xab, 1}, append([]byte{0}, i32(0)...)}, "ab 01\t{}", "{}", `{"key":"ab 01","value":"{}"}`},
		{"VLongWritable", "MapWritable", record{vintOf(-300), opaque}, "-300\t01 01 00 01 58 00 00 00 01 01 07", "01 01 00 01 58 00 00 00 01 01 07", `{"key":-300,"value":"01 01 00 01 58 00 00 00 01 01 07"}`},
	} {
		for name, b := range logLayouts {
			b.key, b.value = c.key, c.value
			f := mustOpen(t, b.file(c.record, c.record))
			pairs, _ := f.Table()
			wants := []string{c.text, c.values, c.jsonl}
			for i, dec := range []format.Decoder[[]byte]{f.Text(), f.Values(), table.Text(pairs, table.JSONL)} {
				if got := string(formattest.Check(t, dec).Text); got != strings.Repeat(wants[i]+"\n", 2) {
					t.Errorf("%s: got %q, want %q twice", name, got, wants[i])
				}
			}
		}
	}
}

func TestScanOfSomeFields(t *testing.T) {
	records, _ := logRecords(5000)
	for name, b := range logLayouts {
		pairs, _ := mustOpen(t, b.file(records...)).Table()
		for _, fields := range [][]int{{}, {keySide}, {valueSide, keySide}} {
			cur, _ := pairs.Scan(fields, nil).Open(t.Context(), format.Point{})
			rows := 0
			batch, err := cur.Next()
			for ; err == nil; batch, err = cur.Next() {
				if n := len(fields); n > 0 && batch.Rows > 0 && batch.Columns[n-1].Ints[0] != int64(rows)*131 {
					t.Fatalf("%s, fields %v: wrong key in row %d", name, fields, rows)
				}
				rows += batch.Rows
			}
			cur.Close()
			if !errors.Is(err, io.EOF) || rows != len(records) {
				t.Errorf("%s, fields %v: %d rows, then %v", name, fields, rows, err)
			}
		}
	}
}

func TestDescribe(t *testing.T) {
	for name, want := range map[string]string{"metadata.seq": "sequencefile block 3 60 1", "rc-small.rc": "rcfile  2 25 3"} {
		r, err := mustOpen(t, fixture(t, name)).Describe(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		units := r.Blocks
		if units == nil {
			units = r.RowGroups
		}
		if got := fmt.Sprintln(r.Format, r.Compression, len(r.Metadata), *r.Rows, *units); got != want+"\n" {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	if _, err := mustOpen(t, fixture(t, "damaged/block-cut.seq")).Describe(t.Context()); !format.IsDamage(err) {
		t.Errorf("a cut file gives %v", err)
	}
}

func FuzzFile(f *testing.F) {
	for _, fx := range formattest.Fixtures(f, "testdata") {
		if data := fx.Source(f); len(data) < 7000 {
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Open(t.Context(), source.Bytes(data))
		if err != nil {
			t.Skip(err)
		}
		if r, err := file.Describe(t.Context()); err != nil && !format.IsDamage(err) {
			t.Fatal(err)
		} else if r.Rows != nil && *r.Rows > 1e5 {
			t.Skip("a few bytes of RCFile can hold billions of empty rows")
		}
		outputs := []format.Decoder[[]byte]{file.Text(), file.Values()}
		if pairs, err := file.Table(); err == nil {
			outputs = append(outputs, table.Text(pairs, table.CSV))
		}
		for _, dec := range outputs {
			if _, _, err := formattest.Read(t.Context(), dec, format.Point{}); err == nil {
				formattest.Check(t, dec)
			} else if !format.IsDamage(err) {
				t.Fatal(err)
			}
		}
	})
}

func BenchmarkText(b *testing.B) {
	records, text := logRecords(50_000)
	for name, layout := range logLayouts {
		dec := mustOpen(b, layout.file(records...)).Text()
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				cur, err := dec.Open(b.Context(), format.Point{})
				for err == nil {
					_, err = cur.Next()
				}
				cur.Close()
			}
		})
	}
}
