package texttable

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/table"
)

// Spark 4.1 wrote the fixtures, all but its own JSON and CSV through Hive 2.3's SerDes. See testdata/make.py.
const (
	everyType = "b boolean,t tinyint,s smallint,i int,l bigint,f float,d double,m decimal(8,2),w decimal(38,10),x string,y binary,dt date," +
		"ts timestamp,a array<string>,p map<string,array<int>>,r struct<n:decimal(5,1),ts:timestamp,l:array<double>,e:string>"
	everyValue = `{"b":true,"t":-128,"s":-32768,"i":-2147483648,"l":-9223372036854775808,"f":1.5,"d":-1e+300,"m":-123456.78,"w":-1234567890123456789012345678.0123456789,"x":"say \"hi\", \\ 味噌","y":"AP8Q","dt":"1969-12-31","ts":"1960-01-02 03:04:05.000006","a":["a",null,""],"p":{"n":null,"k":[1,null,300]},"r":{"n":1.5,"ts":"2100-01-01 00:00:00.25","l":[0.1],"e":""}}
{"b":null,"t":null,"s":null,"i":null,"l":null,"f":null,"d":null,"m":null,"w":null,"x":null,"y":null,"dt":null,"ts":null,"a":null,"p":null,"r":null}
{"b":false,"t":127,"s":300,"i":70000,"l":5000000000,"f":"NaN","d":"Infinity","m":0.50,"w":0.0000000000,"x":"","y":"QQ==","dt":"2024-02-29","ts":"2024-02-29 23:59:59","a":[],"p":{},"r":{"n":null,"ts":null,"l":null,"e":"z"}}
`
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/spark-" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestFilesBySpark(t *testing.T) {
	// Spark's JSON has milliseconds, and its own order of keys.
	inJSON := strings.NewReplacer(".000006", "", `"n":null,"k":[1,null,300]`, `"k":[1,null,300],"n":null`).Replace(everyValue)
	var inCSV string
	for i, v := range []string{`"a\\b"`, `"a\\b,c"`, `"q\"x"`, `"end,\\"`, `"two\nlines"`, `""`, `null`, `"\\\""`, `"5\""`} {
		inCSV += fmt.Sprintf("{\"id\":\"%d\",\"v\":%s}\n", i+1, v)
	}
	for _, c := range []struct{ name, options, want string }{
		{"text", "schema=" + everyType, everyValue},
		{"seq", "schema=" + everyType, everyValue},
		{"rctext", "schema=" + everyType, everyValue},
		{"rcbinary", "schema=" + everyType, everyValue},
		{"rcbinary", "schema=" + everyType + ",added int", strings.ReplaceAll(everyValue, "}\n", ",\"added\":null}\n")},
		{"json", "schema=" + everyType, inJSON},
		{"csv", "", inCSV},
		{"rcbinary", "", "error: binary cells"},
		{"rctext", "schema=b boolean", "error: 16 columns"},
		{"seq", "schema=n int" + everyType[len("b boolean"):], `error: row 1: "true" in column "n" is no int`},
	} {
		src, err := sourceOf(t.Context(), fixture(t, c.name))
		if err != nil {
			t.Fatal(err)
		}
		tab, err := tell(t.Context(), guideOf(t, c.options), src)
		if got := render(t.Context(), tab, err, table.JSONL); !matches(got, c.want) {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		} else if !strings.Contains(got, "error") {
			formattest.Check(t, table.Text(tab, table.TSV))
			checkOneColumn(t, tab)
		}
	}
}

// checkOneColumn compares a scan of each column alone with a scan of all.
func checkOneColumn(t *testing.T, tab table.Table) {
	t.Helper()
	all := strings.Split(strings.TrimSuffix(render(t.Context(), tab, nil, table.TSV), "\n"), "\n")
	names := table.FieldNames(tab.Fields())
	for i, name := range names {
		plan, err := table.NewPlan(names, table.Query{Columns: []string{name}}, table.TSV)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := plan.Rows(tab, nil)
		if err != nil {
			t.Fatal(err)
		}
		var want string
		for _, row := range all[1:] {
			want += strings.Split(row, "\t")[i] + "\n"
		}
		if got := formattest.Check(t, rows).Text; string(got) != want {
			t.Errorf("column %s alone is %q, want %q", name, got, want)
		}
	}
}

func TestLayoutsOfAMetastore(t *testing.T) {
	for _, c := range []struct {
		name, ddl string
		layout    Layout
		text      string
		want      string
	}{
		{"misfits", "a int,b varchar(2),c char(3)", Layout{Kind: Delimited}, "1.9\x01abc\x01é\x01x\nx\n\n", "1,ab,é  \n,,\n,,\n"},
		{"delimiters", "m map<string,int>,s string", Layout{Kind: Delimited, Separator: ',', Collection: '|', MapKey: ':', Escape: '\\', Null: new("-")},
			"a\\|:1|b|b:2,x\\,y\\n\n-,\\-\n", "\"{\"\"a|\"\":1,\"\"b\"\":null}\",\"x,y\n\"\n,-\n"},
		{"header and footer", "a int", Layout{Kind: Delimited, HeaderLines: 2, FooterLines: 2}, "8\n9\n1\n2\n3\n8\n9", "1\n2\n3\n"},
		{"all footer", "a int", Layout{Kind: Delimited, FooterLines: 3}, "8\n9\n", ""},
		// These are the rows that Spark selects from the same lines through OpenCSVSerde.
		{"OpenCSV", "a string,b string", Layout{Kind: CSV}, "\"a\",\"b,c\"\n\"x\"\"y\",\"p\\\"q\"\n,\na\\b,\"c\\\\d\"\none\nab\"cd\"e, \"f\"\n1,\"open\n",
			"a,\"b,c\"\n\"x\"\"y\",\"p\"\"q\"\n\"\",\"\"\nab,c\\d\none,\n\"abcd\"\"e\",f\n1,\n"},
	} {
		c.layout.Fields, c.layout.AsHive = mustSchema(t, c.ddl), true
		for _, pieceSize := range []int{1, 3, 1000} {
			tab, err := Open(textOf(c.text, pieceSize), c.layout)
			if err != nil {
				t.Fatal(err)
			}
			_, got, _ := strings.Cut(string(formattest.Check(t, table.Text(tab, table.CSV)).Text), "\n")
			if got != c.want {
				t.Errorf("%s in pieces of %d: got %q, want %q", c.name, pieceSize, got, c.want)
			}
		}
	}
}

func TestSeekPointsInsideQuotedLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []string{"plain", "\"a\nb\n\nc\"", "\"1,\"\"x\"\"\n2,y\"", "", `""`}
	text := "id,note\n"
	for i := range 300 {
		text += fmt.Sprintf("%d,%s\n", i, values[random.IntN(len(values))])
	}
	tab, err := tell(t.Context(), guideOf(t, ""), textOf(text, 37))
	if err != nil {
		t.Fatal(err)
	}
	r := formattest.Check(t, table.Text(tab, table.CSV))
	if string(r.Text) != text || r.TrueSplits < r.Splits/4 || r.TrueSplits == r.Splits {
		t.Errorf("%d of %d splits are true, and the text is %.200q", r.TrueSplits, r.Splits, r.Text)
	}
}

func TestAMisfitHasItsLineFromAnySplit(t *testing.T) {
	tab, err := tell(t.Context(), guideOf(t, ""), textOf(strings.Repeat("1\x01a\n", 500)+"2\n", 64))
	if err != nil {
		t.Fatal(err)
	}
	dec, splits := table.Text(tab, table.CSV), 0
	for split := range dec.Splits(t.Context()) {
		splits++
		if _, _, err := formattest.Read(t.Context(), dec, split); !format.IsDamage(err) || !strings.Contains(err.Error(), "line 501:") {
			t.Errorf("from %d: %v", split.Pos, err)
		}
	}
	if splits == 0 {
		t.Error("no splits")
	}
}

func TestKeysTellLayoutsApart(t *testing.T) {
	seen := map[string]string{}
	for _, options := range []string{"", "header=no", "null=x", "sep=;@header=yes", "quote=none", "schema=id int,n int", "schema=n int,id int", "schema=id int,n double"} {
		l, err := guideOf(t, options).Layout(t.Context(), textOf("id,n\n1,2\n", 100))
		if other, ok := seen[l.Key()]; ok || err != nil {
			t.Errorf("%q has the key of %q, or fails: %v", options, other, err)
		}
		seen[l.Key()] = options
	}
}

// FuzzParts gives any bytes to the guide, and so to each parser. They must give the same from any seek point.
func FuzzParts(f *testing.F) {
	for _, name := range []string{"text", "seq", "rctext", "rcbinary", "json", "csv"} {
		f.Add(fixture(f, name), true)
		f.Add(fixture(f, name), false)
	}
	guides := map[bool]*Guide{true: guideOf(f, "schema="+everyType), false: guideOf(f, "")}
	f.Fuzz(func(t *testing.T, data string, withSchema bool) {
		src, err := sourceOf(t.Context(), data)
		if err != nil {
			return
		}
		tab, err := tell(t.Context(), guides[withSchema], src)
		if !strings.Contains(render(t.Context(), tab, err, table.JSONL), "error: ") {
			formattest.Check(t, table.Text(tab, table.JSONL))
		}
	})
}

// FuzzHive checks that what Hive would read never fails, and gives valid JSON.
func FuzzHive(f *testing.F) {
	f.Add(fixture(f, "text"), false)
	f.Add(fixture(f, "csv"), true)
	fields := mustSchema(f, everyType+",u uniontype<int,array<date>>")
	f.Fuzz(func(t *testing.T, text string, openCSV bool) {
		l := Layout{Kind: Delimited, Fields: fields, Escape: '\\', AsHive: true}
		if openCSV {
			l.Kind = CSV
		}
		tab, err := Open(textOf(text, 11), l)
		for line := range strings.Lines(render(t.Context(), tab, err, table.JSONL)) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("got %q", line)
			}
		}
	})
}

// FuzzBinaryCell reads a cell as each type.
func FuzzBinaryCell(f *testing.F) {
	f.Add([]byte("\x02\x03\x01a\x00"))
	f.Add([]byte("\x0f\x01\x01\x0f\x80\x00\x00\x01\x05\x00\x00\x00\x01\x00\x00"))
	tab, err := newTable(Source{}, Layout{Kind: RCBinary, Fields: mustSchema(f, everyType+",u uniontype<int,array<date>>")})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, cell []byte) {
		b := tab.newBuilder(upTo(len(tab.types)))
		defer b.release()
		b.reset()
		for i := range tab.types {
			if b.addCell(i, cell) == nil && len(b.batch.Columns[i].Nulls) != 1 {
				t.Errorf("%v has %d slots", tab.types[i].Type, len(b.batch.Columns[i].Nulls))
			}
		}
	})
}

// FuzzCSV has encoding/csv write two fields, which must read back.
func FuzzCSV(f *testing.F) {
	f.Add("a,\"b\"\n", "\\")
	f.Fuzz(func(t *testing.T, a, b string) {
		var text bytes.Buffer
		if err := csv.NewWriter(&text).WriteAll([][]string{{a, b}}); err != nil {
			t.Fatal(err)
		}
		s := newCSVSplitter(&Layout{Kind: CSV, found: found{quoting: quoting{style: doubled}}})
		end, err := s.split(text.Bytes(), 2)
		if err != nil || end != text.Len()-1 || len(s.fields) != 2 || string(s.fields[0].text) != a || string(s.fields[1].text) != b {
			t.Fatalf("%q gives %v, %v", text.Bytes(), s.fields, err)
		}
	})
}

// FuzzJSON checks that an object which encoding/json reads is the same after it has been through a table.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a": [1e5, {"b":"\ud83d\ude00\u0000\/"}], "":-0.5, "a\n":"\ud800x"}`)
	decode := func(text string) (object map[string]any, err error) {
		d := json.NewDecoder(strings.NewReader(text))
		d.UseNumber()
		err = d.Decode(&object)
		return object, err
	}
	f.Fuzz(func(t *testing.T, line string) {
		src, l := textOf(line, 16), Layout{Kind: JSONLines}
		names, keysErr := Keys(t.Context(), src, l)
		want, _ := decode(line)
		if !json.Valid([]byte(line)) || !utf8.ValidString(line) || len(want) == 0 || strings.Contains(line, "\n") || len(line) > 400 {
			return
		}
		tab, _ := Open(src, l.WithKeys(names))
		text := render(t.Context(), tab, keysErr, table.JSONL)
		if got, err := decode(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %q", line, text)
		}
	})
}

func BenchmarkThreeOfFifteenColumns(b *testing.B) {
	text := strings.Repeat("13101\x01100\x011000001\x01ﾄｳｷｮｳﾄ\x01ﾁﾖﾀﾞｸ\x01ﾁﾖﾀﾞ\x01東京都\x01千代田区\x01千代田\x010\x010\x010\x010\x010\x010\n", 100_000)
	tab, err := tell(b.Context(), guideOf(b, ""), textOf(text, 256<<10))
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if err := readThrough(b.Context(), tab.Scan([]int{2, 6, 8}, nil)); err != nil {
			b.Fatal(err)
		}
	}
}

func TestFindBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		buffer := make([]byte, random.IntN(300))
		for i := range buffer {
			buffer[i] = "\x00\x01\x81\xffa"[random.IntN(5)]
		}
		line, needed := buffer[:random.IntN(len(buffer)+1)], random.IntN(60)
		want := bytes.Split(line, []byte{1})
		bounds, count := findBounds(nil, line, 1, needed)
		if count != len(want) {
			t.Fatalf("%q has %d fields, want %d", line, count, len(want))
		}
		for i := range min(needed, count) {
			if got := line[bounds[i]+1 : bounds[i+1]]; !bytes.Equal(got, want[i]) {
				t.Fatalf("field %d of %q is %q", i, line, got)
			}
		}
	}
}
