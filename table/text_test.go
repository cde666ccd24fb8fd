package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcfs/format"
	"hcfs/format/formattest"
)

func TestCells(t *testing.T) {
	pair := func(c Column, offsets []uint32, children ...Column) Column {
		c.Offsets, c.Children = offsets, children
		return c
	}
	one := []uint32{0, 2}
	for _, c := range []struct {
		typ            *Type
		column         Column
		csv, tsv, json string // the last two are left out where they are like the first
	}{
		{of(Null), Column{}, `""`, `\N`, "null"},
		{of(Bool), ints(1), "true", "", ""},
		{of(Int), ints(math.MinInt64), "-9223372036854775808", "", ""},
		{of(Uint), ints(-1), "18446744073709551615", "", ""},
		{of(Float64), floats(math.Copysign(0, -1)), "-0.0", "", ""},
		{of(Float64), floats(1e21), "1e+21", "", ""},
		{of(Float64), floats(1e-7), "1e-7", "", ""},
		{of(Float32), floats(float64(float32(0.1))), "0.1", "", ""},
		{of(Float32), floats(math.Inf(-1)), "-Infinity", "", `"-Infinity"`},
		{decimal(2), ints(-50), "-0.50", "", ""},
		{decimal(2), Column{Ints: []int64{-4}, Scales: []int32{3}}, "0.00", "", ""},
		{decimal(OwnScale), Column{Ints: []int64{120}, Scales: []int32{2}}, "1.20", "", ""},
		{decimal(1), wide(17, "-170141183460469231731687303715884105729"), "-17014118346046923173168730371588410572.9", "", ""},
		{of(String), texts("a,\"b\"\t\\\r\n\x1f\xff\xfe"), "\"a,\"\"b\"\"\t\\\r\n\x1f\xff\xfe\"",
			"a,\"b\"\\t\\\\\\r\\n\x1f\xff\xfe", `"a,\"b\"\t\\\r\n\u001f��"`},
		{of(Binary), texts("text"), "dGV4dA==", "", `"dGV4dA=="`},
		{of(UUID), texts("0123456789abcdef"), "30313233-3435-3637-3839-616263646566", "", `"30313233-3435-3637-3839-616263646566"`},
		{of(Date), ints(-719163), "+0000-12-31", "", `"+0000-12-31"`},
		{of(Date), ints(-719529), "-0001-12-31", "", `"-0001-12-31"`},
		{of(Date), ints(2932897), "+10000-01-01", "", `"+10000-01-01"`},
		{of(Time), ints(47109_250_000_000), "13:05:09.25", "", `"13:05:09.25"`},
		{of(Time), ints(-360_001e9), "-100:00:01", "", `"-100:00:01"`},
		{of(Instant), Column{Ints: []int64{-1}, Nanos: []int32{1}}, "1969-12-31 23:59:59.000000001Z", "", `"1969-12-31 23:59:59.000000001Z"`},
		{of(List, Field{Type: of(Int)}), pair(Column{}, one, withNulls(ints(1, 0), false, true)), `"[1,null]"`, "[1,null]", "[1,null]"},
		{of(Map, Field{Type: of(Int)}, Field{Type: of(String)}), pair(Column{}, one, ints(1, 2), texts("\n", "")),
			`"{""1"":""\n"",""2"":""""}"`, `{"1":"\\n","2":""}`, `{"1":"\n","2":""}`},
		{of(Struct, Field{Name: "n", Type: of(Null)}), Column{}, `"{""n"":null}"`, `{"n":null}`, `{"n":null}`},
		{of(Union, Field{Type: of(Int)}, Field{Type: of(String)}),
			pair(Column{Ints: []int64{1}, Codes: []uint32{1}}, nil, Column{}, texts("", "x")), "x", "", `"x"`},
	} {
		for f, cell := range []string{CSV: c.csv, TSV: c.tsv, JSONL: c.json} {
			if cell == "" {
				cell = c.csv
			}
			want := "c\n" + cell + "\n"
			if Format(f) == JSONL {
				want = `{"c":` + cell + "}\n"
			}
			if got := textOf(t, Text(oneColumn(c.typ, 1, c.column), Format(f))); got != want {
				t.Errorf("%v as %v: got %q, want %q", c.typ, Format(f), got, want)
			}
		}
	}
}

func TestNullAndEmptyDiffer(t *testing.T) {
	c := withNulls(texts("", ""), true, false)
	m := &memoryTable{fields: []Field{{Name: "a,b", Type: of(String)}, {Name: "", Type: of(String)}}, batches: []Batch{{Rows: 2, Columns: []Column{c, c}}, {Columns: []Column{{}, {}}}}}
	for f, want := range []string{
		CSV:   "\"a,b\",\"\"\n,\n\"\",\"\"\n",
		TSV:   "a,b\t\n\\N\t\\N\n\t\n",
		JSONL: `{"a,b":null,"":null}` + "\n" + `{"a,b":"","":""}` + "\n",
	} {
		if got := textOf(t, Text(m, Format(f))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// slowText writes rows a value at a time, sharing none of the column loops or the join.
func slowText(m *memoryTable, f Format) string {
	text := slices.Clone(headerRow(FieldNames(m.fields), f))
	var w valueWriter
	for _, b := range m.batches {
		rows := b.Keep
		if rows == nil {
			rows = new(filter).all(b.Rows)
		}
		for _, row := range rows {
			l := newLayout(f, len(m.fields))
			for i, field := range m.fields {
				if v, ok := (value{field.Type, &b.Columns[i], int(row)}).resolve(); ok {
					l.startCell(field.Name)
					*l.last() = w.appendCell(*l.last(), f, v)
				} else {
					l.addConstant(Constant{Name: field.Name, Null: true})
				}
			}
			l.endRow()
			text = append(text, *l.last()...)
		}
	}
	return string(text)
}

func randomType(r *rand.Rand, depth int) *Type {
	if depth == 0 {
		return pick(r, flatTypes...)
	}
	child := func(name string) Field { return Field{Name: name, Type: randomType(r, r.IntN(depth))} }
	key := Field{Type: pick(r, of(String), of(String), of(Int))}
	return pick(r, of(List, child("")), of(Map, key, child("")), of(Struct, child("a")), of(Struct, child(`"b"`), child("c"), child("")))
}

// randomTree is randomSlots for nested types too.
func randomTree(r *rand.Rand, t *Type, rows int) (c Column) {
	if !t.Kind.isNested() {
		return randomSlots(r, t, rows)
	}
	for hasNulls := r.IntN(2) == 0; hasNulls && len(c.Nulls) < rows; {
		c.Nulls = append(c.Nulls, r.IntN(4) == 0)
	}
	slots := rows
	if t.Kind != Struct {
		c.Offsets = []uint32{pick[uint32](r, 0, 0, 0, 2)}
		for i := range rows {
			c.Offsets = append(c.Offsets, c.Offsets[i]+r.Uint32N(4))
		}
		slots = int(c.Offsets[rows])
	}
	for _, f := range t.Fields {
		c.Children = append(c.Children, randomTree(r, f.Type, max(slots, 1)))
	}
	return c
}

func TestColumnsAgreeWithValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for round := range 300 {
		m := new(memoryTable)
		for i := range 1 + r.IntN(4) {
			m.fields = append(m.fields, Field{Name: strings.Repeat("name", i*i*i), Type: randomType(r, round%3)})
		}
		for round%50 == 0 && len(m.fields) < Wide+5 {
			m.fields = append(m.fields, Field{Name: "c", Type: randomType(r, r.IntN(2))})
		}
		for range 2 {
			b := Batch{Rows: pick(r, 1, 7, 140)}
			for _, f := range m.fields {
				b.Columns = append(b.Columns, randomTree(r, f.Type, b.Rows))
			}
			if r.IntN(3) == 0 {
				b.Keep = []int32{}
				for _, row := range r.Perm(b.Rows)[:r.IntN(b.Rows)] {
					b.Keep = append(b.Keep, int32(row))
				}
			}
			m.batches = append(m.batches, b)
		}
		for f := range formats {
			got := formattest.Check(t, Text(m, f))
			if want := slowText(m, f); string(got.Text) != want || got.TrueSplits != 1 {
				t.Fatalf("round %d as %v: %d true splits, got\n%q, want\n%q", round, f, got.TrueSplits, got.Text, want)
			}
		}
	}
}

func TestRepeatedEntryComesInPieces(t *testing.T) {
	const rows, size = 40, 200 << 10
	codes := Column{Dict: NewDictionary(texts(strings.Repeat("x", size)), 1), Codes: make([]uint32, rows)}
	numbers, list := Column{}, Column{Offsets: []uint32{0}, Children: []Column{codes}}
	for i := range uint32(rows) {
		numbers.Ints, list.Offsets = append(numbers.Ints, int64(i)), append(list.Offsets, i+1)
	}
	m := &memoryTable{
		fields:  []Field{{Name: "n", Type: of(Int)}, {Name: "s", Type: of(String)}, {Name: "l", Type: of(List, Field{Type: of(String)})}, {Name: "m", Type: of(Int)}},
		batches: []Batch{{Rows: rows, Columns: []Column{numbers, codes, list, numbers}}},
	}
	cur, _ := Text(m, JSONL).Open(t.Context(), format.Point{})
	defer cur.Close()
	var text []byte
	for want := slowText(m, JSONL); len(text) < len(want); {
		piece, err := cur.Next()
		text = append(text, piece...)
		_, resumable := cur.Pos()
		if err != nil || len(piece) > 2*maxPiece || resumable != (len(text) == len(want)) || !strings.HasPrefix(want, string(text)) {
			t.Fatalf("at %d: a piece of %d bytes, resumable %t, error %v", len(text), len(piece), resumable, err)
		}
	}
}

func TestAWideTableOfLongCellsComesInPieces(t *testing.T) {
	const rows = 30
	long := Column{Dict: NewDictionary(texts(strings.Repeat("x", 100<<10)), 1), Codes: make([]uint32, rows)}
	m := &memoryTable{batches: []Batch{{Rows: rows}}}
	for i := range Wide {
		m.fields = append(m.fields, Field{Name: "c", Type: of(String)})
		m.batches[0].Columns = append(m.batches[0].Columns, texts(slices.Repeat([]string{"y"}, rows)...))
		if i%100 == 99 {
			m.batches[0].Columns[i] = long
		}
	}
	if got, want := textOf(t, Text(m, CSV)), slowText(m, CSV); got != want {
		t.Errorf("%d bytes differ from the %d wanted", len(got), len(want))
	}
}

func TestRowLongerThanAPiece(t *testing.T) {
	long := strings.Repeat("y", 3*maxPiece)
	if got := textOf(t, Text(oneColumn(of(String), 3, texts("a", long, "b")), CSV)); got != "c\na\n"+long+"\nb\n" {
		t.Errorf("got %d other bytes", len(got))
	}
}

func TestLimits(t *testing.T) {
	defer func(l format.Limit) { format.RecordSize = l }(format.RecordSize)
	format.RecordSize.Max = 1000
	for name, m := range map[string]*memoryTable{
		"record size":           oneColumn(of(List, Field{Type: of(Null)}), 1, Column{Offsets: []uint32{0, math.MaxUint32}}),
		"decimal size or scale": oneColumn(decimal(OwnScale), 1, Column{Ints: []int64{1}, Scales: []int32{math.MinInt32}}),
	} {
		_, _, err := formattest.Read(t.Context(), Text(m, CSV), format.Point{})
		if !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestHugeDictionaryWaitsForUse(t *testing.T) {
	const n = 8000
	d := NewDictionary(ints(make([]int64, n)...), n)
	if d.rendered(of(Int), CSV, 3*n) != nil || d.rendered(of(Int), CSV, n) == nil {
		t.Error("the entries should be rendered at four uses each, and no sooner")
	}
}

func benchmarkTable(columns string) *memoryTable {
	const rows = 1024
	r, m := rand.New(rand.NewPCG(2, 2)), &memoryTable{batches: []Batch{{Rows: rows}}}
	for i, letter := range columns {
		var c Column
		var all []string
		t := map[rune]*Type{'i': of(Int), 'b': of(Int), 't': of(Instant), 'f': of(Float64), 'p': of(Float64), 'd': decimal(2)}[letter]
		for row := range int64(rows) {
			c.Ints = append(c.Ints, map[rune]int64{'b': r.Int64N(2), 't': 1.7e9 + row, 'i': r.Int64N(1e7), 'd': r.Int64N(1e7)}[letter])
			c.Floats = append(c.Floats, map[rune]float64{'f': r.Float64(), 'p': float64(r.IntN(1e6)) / 100}[letter])
			all = append(all, strings.Repeat("東", 2+r.IntN(6)))
		}
		if t == nil {
			t, c = of(String), texts(all...)
		}
		m.fields, m.batches[0].Columns = append(m.fields, Field{Name: fmt.Sprint("c", i), Type: t}), append(m.batches[0].Columns, c)
	}
	return m
}

func drain(tb testing.TB, dec format.Decoder[[]byte]) (size int64) {
	cur, _ := dec.Open(tb.Context(), format.Point{})
	defer cur.Close()
	for {
		piece, err := cur.Next()
		if errors.Is(err, io.EOF) {
			return size
		} else if err != nil {
			tb.Fatal(err)
		}
		size += int64(len(piece))
	}
}

func TestNoAllocationPerBatch(t *testing.T) {
	m := benchmarkTable("isbtfpd")
	m.batches = slices.Repeat(m.batches, 100)
	cur, _ := Text(m, CSV).Open(t.Context(), format.Point{})
	defer cur.Close()
	next := func() {
		if _, err := cur.Next(); err != nil {
			t.Fatal(err)
		}
	}
	next()
	if n := testing.AllocsPerRun(20, next); n > 0 {
		t.Errorf("%v allocations a batch", n)
	}
}

func BenchmarkText(b *testing.B) {
	for _, c := range [][2]string{{"postal", "iiissssssbbbbbb"}, {"log", "stssbiss"}, {"prices", "pppp"}, {"doubles", "ffff"}, {"decimals", "dddd"}} {
		for f := range excel {
			b.Run(c[0]+"/"+f.String(), func(b *testing.B) {
				dec := Text(benchmarkTable(c[1]), f)
				for b.Loop() {
					b.SetBytes(drain(b, dec))
				}
			})
		}
	}
}

func TestRowCounter(t *testing.T) {
	for f, rows := range [][]string{
		CSV: {"a,b\n", "\"x\n\"\"\ny\",\n", "\"\"\n", "\n", "\"\n\"\n"},
		TSV: {"\"\n", "\n", "a\t\"\n"},
	} {
		text := []byte(strings.Join(rows, ""))
		for limit := range len(rows) + 2 {
			for size := 1; size <= len(text); size++ {
				var got []byte
				state := (&RowCounter{Left: int64(limit)}).AppendState(nil)
				for piece := range slices.Chunk(text, size) {
					c := RowCounter{Format: Format(f)}
					if rest, err := c.Resume(state); err != nil || len(rest) > 0 {
						t.Fatal(rest, err)
					}
					got = append(got, piece[:c.Take(piece)]...)
					state = c.AppendState(nil)
				}
				if want := strings.Join(rows[:min(limit, len(rows))], ""); !bytes.Equal(got, []byte(want)) {
					t.Fatalf("%d rows in pieces of %d: got %q", limit, size, got)
				}
			}
		}
	}
	if _, err := new(RowCounter).Resume(nil); !format.IsDamage(err) {
		t.Errorf("an empty state gives %v", err)
	}
}
