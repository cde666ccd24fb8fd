package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

// This file builds what no writer at hand does: old layouts, and files past the limits.

// A record is a Thrift struct of ints, strings, records and lists of records.
type record map[int]any

func (r record) encode(b []byte) []byte {
	for _, id := range slices.Sorted(maps.Keys(r)) {
		head := func(typ byte) []byte { return binary.AppendVarint(append(b, typ), int64(id)) }
		switch v := r[id].(type) {
		case int:
			b = binary.AppendVarint(head(tI64), int64(v))
		case string:
			b = append(binary.AppendUvarint(head(tBinary), uint64(len(v))), v...)
		case record:
			b = v.encode(head(tStruct))
		case []record:
			b = binary.AppendUvarint(append(head(tList), 0xf0|tStruct), uint64(len(v)))
			for _, item := range v {
				b = item.encode(b)
			}
		}
	}
	return append(b, 0)
}

func (r record) with(more record) record {
	r = maps.Clone(r)
	maps.Copy(r, more)
	return r
}

// A handmade is a file of one leaf. The records replace fields of the chunk's metadata and of the footer.
type handmade struct {
	schema       []record // below the root
	rows, slots  int
	pages        []string
	chunk, extra record
	root         string
}

func (h handmade) bytes() source.Bytes {
	data := magic + strings.Join(h.pages, "")
	chunk := record{1: h.schema[len(h.schema)-1][1], 5: max(h.slots, h.rows), 7: len(data) - 4, 9: 4}.with(h.chunk)
	footer := record{
		2: append([]record{{4: h.root, 5: 1}}, h.schema...),
		4: []record{{1: []record{{3: chunk}}, 3: h.rows}},
	}.with(h.extra).encode(nil)
	return append(binary.LittleEndian.AppendUint32(append([]byte(data), footer...), uint32(len(footer))), magic...)
}

func rawPage(header record, body string) string {
	return string(record{1: pageData, 2: len(body), 3: len(body)}.with(header).encode(nil)) + body
}

func dataHeader(slots int, enc encoding) record {
	return record{1: slots, 2: int(enc), 3: int(encRLE), 4: int(encRLE)}
}

func dataPage(slots int, enc encoding, body string) string {
	return rawPage(record{5: dataHeader(slots, enc)}, body)
}

func int32s(values ...int32) string {
	b, _ := binary.Append(nil, binary.LittleEndian, values)
	return string(b)
}

// runs encodes levels for a v1 page.
func runs(levels ...byte) string {
	b := []byte(int32s(int32(2 * len(levels))))
	for _, level := range levels {
		b = append(b, 2, level)
	}
	return string(b)
}

func group(name string, repetition int) record {
	return record{3: repetition, 4: name, 5: 1}
}

func intLeaf(repetition int) record { return record{1: int(typeInt32), 3: repetition, 4: "v"} }

func oneInt(leaf record, v int32) handmade {
	return handmade{schema: []record{intLeaf(0).with(leaf)}, rows: 1, pages: []string{dataPage(1, encPlain, int32s(v))}}
}

func edit(h handmade, change func(*handmade)) handmade {
	change(&h)
	return h
}

func TestOldLayouts(t *testing.T) {
	list, mapOf := group("l", 0).with(record{6: 3}), group("l", 0).with(record{6: 1})
	nested := func(schema ...record) handmade {
		return handmade{schema: schema, rows: 2, slots: 3, pages: []string{dataPage(3, encPlain, runs(0, 1, 0)+runs(1, 1, 0)+int32s(7, 8))}}
	}
	compressed := func(codec int, body string) handmade {
		return edit(oneInt(nil, 0), func(h *handmade) {
			h.chunk, h.pages = record{4: codec}, []string{rawPage(record{2: 4, 5: dataHeader(1, encPlain)}, body)}
		})
	}
	const julian1000 = -354280 // 1000-01-01 in the Julian calendar
	hiveZone := record{1: "writer.time.zone", 2: "UTC"}
	writtenBy := func(root string, metadata ...record) handmade {
		return edit(oneInt(record{6: 6}, julian1000), func(h *handmade) {
			h.root, h.extra = root, record{5: metadata, 6: "parquet-mr version 1.10.1"}
		})
	}
	const lzo = "\x15\x07\x00\x00\x00\x11\x00\x00" // four literals and the end marker
	dictionary := rawPage(record{1: pageDictionary, 7: record{1: 2, 2: 0}}, int32s(10, 11))
	for name, c := range map[string]struct {
		file handmade
		want string
	}{
		"bare repeated":   {nested(intLeaf(repeated)), "v \"[7,8]\" []"},
		"two levels":      {nested(list, intLeaf(repeated)), "l \"[7,8]\" []"},
		"three levels":    {nested(list, group("bag", repeated), intLeaf(0)), "l \"[7,8]\" []"},
		"avro array":      {nested(list, group("array", repeated), intLeaf(0)), `l "[{""v"":7},{""v"":8}]" []`},
		"thrift tuple":    {nested(list, group("l_tuple", repeated), intLeaf(0)), `l "[{""v"":7},{""v"":8}]" []`},
		"map of keys":     {nested(mapOf, group("key_value", repeated), intLeaf(0)), `l "{""7"":null,""8"":null}" {}`},
		"framed LZO":      {compressed(codecLZO, "\x00\x00\x00\x04\x00\x00\x00\x08"+lzo), "v 7"},
		"bare LZO":        {compressed(codecLZO, lzo), "v 7"},
		"bare LZ4":        {compressed(codecLZ4, "\x40"+int32s(7)), "v 7"},
		"unknown logical": {oneInt(record{10: record{99: record{}}}, 7), "v 7"},
		"Hive":            {writtenBy("hive_schema"), "v 1000-01-01"},
		"proleptic Hive":  {writtenBy("hive_schema", record{1: "writer.date.proleptic", 2: "true"}), "v 1000-01-06"},
		"Hive 3.1":        {writtenBy("hive_schema", hiveZone), "v 1000-01-06"},
		"Hive 4":          {writtenBy("hive_schema", hiveZone, record{1: "writer.date.proleptic", 2: "false"}), "v 1000-01-01"},
		"proleptic Hive's INT96": {edit(writtenBy("hive_schema", hiveZone, record{1: "writer.date.proleptic", 2: "true"}), func(h *handmade) {
			h.schema, h.pages = []record{{1: int(typeInt96), 4: "v"}}, []string{dataPage(1, encPlain, int32s(0, 0, unixJulianDay+julian1000))}
		}), "v 1000-01-01 00:00:00Z"},
		"Spark 2":      {writtenBy("s", record{1: "org.apache.spark.version", 2: "2.4.8"}), "v 1000-01-01"},
		"older Spark":  {writtenBy("s", record{1: "org.apache.spark.sql.parquet.row.metadata"}), "v 1000-01-01"},
		"Spark 3":      {writtenBy("s", record{1: "org.apache.spark.version", 2: "3.0.0"}), "v 1000-01-06"},
		"Spark 10":     {writtenBy("s", record{1: "org.apache.spark.version", 2: "10.0.0"}), "v 1000-01-06"},
		"other writer": {writtenBy("s"), "v 1000-01-06"},
		"BIT_PACKED levels": {handmade{schema: []record{intLeaf(optional)}, rows: 3, pages: []string{
			rawPage(record{5: dataHeader(3, encPlain).with(record{3: int(encBitPacked)})}, "\xa0"+int32s(7, 8)),
		}}, `v 7 "" 8`},
		"row across pages and encodings": {handmade{schema: []record{intLeaf(repeated)}, rows: 3, slots: 3000, pages: []string{
			dictionary,
			dataPage(3, encDictionary, runs(0, 0, 1)+runs(1, 1, 1)+"\x01\x03\x05"),
			dataPage(1, encPlain, runs(1)+runs(1)+int32s(7)),
			dataPage(2, encDictionary, runs(1, 0)+runs(1, 1)+"\x01\x03\x02"),
		}}, `v [11] "[10,11,7,10]" [11]`},
	} {
		t.Run(name, func(t *testing.T) {
			text := check(t, table.Text(open(t, c.file.bytes()), table.CSV)).Text
			if got := strings.Join(strings.Fields(string(text)), " "); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestSparkINT96Overflow(t *testing.T) {
	const microsPerDay = secondsPerDay * 1_000_000
	given := int64(math.MaxInt64 - 12345)
	julian := given + unixJulianDay*microsPerDay
	b := binary.LittleEndian.AppendUint64(nil, uint64(julian%microsPerDay*1000))
	if seconds, fraction := int96(append(b, int32s(int32(julian/microsPerDay))...)); seconds*1e6+int64(fraction)/1e3 != given {
		t.Errorf("got %d.%09d", seconds, fraction)
	}
}

func TestRefusals(t *testing.T) {
	one := oneInt(nil, 7)
	pages := func(pages ...string) handmade { return edit(one, func(h *handmade) { h.pages = pages }) }
	chunk := func(r record) handmade { return edit(one, func(h *handmade) { h.chunk = r }) }
	schema := func(n int) handmade {
		return edit(one, func(h *handmade) { h.schema = append(slices.Repeat([]record{group("g", 0)}, n), intLeaf(0)) })
	}
	// One row repeats a megabyte 300 times.
	longRow := handmade{schema: []record{intLeaf(repeated).with(record{1: int(typeByteArray)})}, rows: 1, slots: 300, pages: []string{
		rawPage(record{1: pageDictionary, 7: record{1: 1}}, int32s(1<<20)+strings.Repeat("x", 1<<20)),
		dataPage(300, encDictionary, runs(append([]byte{0}, slices.Repeat([]byte{1}, 299)...)...)+
			runs(slices.Repeat([]byte{1}, 300)...)+"\x00\xd8\x04"),
	}}
	for want, c := range map[string]struct {
		file  handmade
		class error
	}{
		"nesting depth":     {schema(201), format.ErrUnsupported},
		"column count":      {schema(100_001), format.ErrUnsupported},
		"block size":        {pages(rawPage(record{2: 1 << 30, 5: dataHeader(1, encPlain)}, "")), format.ErrUnsupported},
		"dictionary size":   {pages(rawPage(record{1: pageDictionary, 7: record{1: 1 << 30}}, ""), dataPage(1, encDictionary, "")), format.ErrUnsupported},
		"record size":       {longRow, format.ErrUnsupported},
		"decimal precision": {oneInt(record{6: 5, 7: 1 << 30}, 7), format.ErrUnsupported},
		"codec 42":          {chunk(record{4: 42}), format.ErrUnsupported},
		"encoding 42":       {pages(dataPage(1, 42, "")), format.ErrUnsupported},
		"outside the data":  {chunk(record{7: 1000}), format.ErrCorrupt},
		"2 values":          {chunk(record{5: 2}), format.ErrCorrupt},
		"have the rows":     {pages(dataPage(2, encPlain, int32s(7, 8))), format.ErrCorrupt},
		"page in column":    {pages(dataPage(1, encDictionary, "\x01\x02\x00")), format.ErrCorrupt},
	} {
		if _, err := readCSV(t.Context(), c.file.bytes()); !errors.Is(err, c.class) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

// A sparse is a gigabyte that ends in the given bytes.
type sparse struct{ source.Bytes }

func (sparse) Size() int64 { return 1 << 30 }

func (s sparse) ReadAt(_ context.Context, p []byte, _ int64) (int, error) {
	copy(p[len(p)-len(s.Bytes):], s.Bytes)
	return len(p), nil
}

func TestFooterSizeLimit(t *testing.T) {
	_, err := Open(t.Context(), sparse{source.Bytes(int32s(1<<29) + magic)}, cache.New(1<<20))
	if !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), "footer size") {
		t.Errorf("got %v", err)
	}
}

func TestDistrustedStatistics(t *testing.T) {
	text, decimal := record{1: int(typeByteArray), 6: 0}, record{1: int(typeFixed), 2: 4, 6: 5, 8: 9}
	lo, hi, nan := int32s(1), int32s(2), int32s(0x7fc00000)
	current, deprecated := record{6: lo, 5: hi}, record{2: lo, 1: hi}
	const mr = "parquet-mr version 1.12.3"
	for name, c := range map[string]struct {
		leaf, stats record
		writer      string
		trusted     bool
	}{
		"deprecated ints":     {nil, deprecated, "parquet-mr", true},
		"deprecated unsigned": {record{6: 13}, deprecated, mr, false},
		"deprecated text":     {text, deprecated, mr, false},
		"text":                {text, current, mr, true},
		"old parquet-mr":      {text, current, "parquet-mr version 1.7.0", false},
		"decimal":             {decimal, current, mr, true},
		"old C++ decimal":     {decimal, current, "parquet-cpp version 1.5.1", false},
		"INT96":               {record{1: int(typeInt96)}, record{6: lo + lo + lo, 5: hi + hi + hi}, mr, false},
		"unknown logical":     {record{10: record{99: record{}}}, current, mr, false},
		"NaN":                 {record{1: int(typeFloat)}, record{6: nan, 5: hi}, mr, false},
		"floats":              {record{1: int(typeFloat)}, current, mr, true},
		"floats, old Java":    {record{1: int(typeFloat)}, deprecated, "parquet-mr version 1.9.0 (build 1)", false},
		"floats, no version":  {record{1: int(typeFloat)}, deprecated, "parquet-mr", false},
		"floats, unknown":     {record{1: int(typeFloat)}, current, "other version 9.0", false},
		"reversed":            {nil, record{6: hi, 5: lo}, mr, false},
		"hybrid, new dates":   {record{6: 6}, current, mr, true},
		"hybrid, old dates":   {record{6: 6}, record{6: int32s(-354280), 5: hi}, mr, false},
	} {
		f := open(t, edit(oneInt(c.leaf, 1), func(h *handmade) {
			h.root, h.chunk, h.extra = "hive_schema", record{12: c.stats}, record{6: c.writer, 7: []record{{1: record{}}}}
		}).bytes()).(*file)
		if got := f.fileStats(&f.leaves[0]).Bounds != nil; got != c.trusted {
			t.Errorf("%s: trusted is %v", name, got)
		}
	}
}
