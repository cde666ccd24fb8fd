package parquet

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/table"
)

// rowsOf returns a fixture's rows, header first.
func rowsOf(t *testing.T, name string) [][]string {
	t.Helper()
	text, _, err := formattest.Read(t.Context(), table.Text(open(t, testdata(t, name)), table.CSV), format.Point{})
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("%d rows, then %v", len(rows), err)
	}
	return rows
}

// In these files DuckDB made the second column from the text in the first.
func TestTypesReadAsTheTextThatTheyWereMadeFrom(t *testing.T) {
	for _, name := range []string{"duck_variant", "duck_geometry_v1", "duck_geometry_v2", "duck_interval"} {
		for _, row := range rowsOf(t, name+".parquet")[1:] {
			if row[0] != row[1] {
				t.Errorf("%s: got %s, want %s", name, row[1], row[0])
			}
		}
	}
}

func TestSparkVariants(t *testing.T) {
	documents := []string{
		`{"a":1,"b":[1,"x",null,{"z":1.50}],"é":"q\"\n"}`, `{"a":2,"b":[],"m":{"x":1e+300,"y":true}}`, `{"a":null}`, `{}`,
		`{"0":12345678901234567890.12,"a":"s","b":7}`, `null`, ``, `"text"`, `[1,[2,{"k":-3}]]`, `{"a":3,"～":2,"😀":1}`,
	}
	for _, name := range []string{"spark_variant", "spark_variant_unannotated"} {
		rows := rowsOf(t, name+".parquet")[1:]
		for i, document := range documents {
			inner := document
			if inner == "" {
				inner = "null"
			}
			want := []string{document, `{"in":[` + inner + `],"m":{"k":` + inner + `}}`, `{"value":"AA==","metadata":"AQAA"}`}
			if !slices.Equal(rows[i][1:], want) {
				t.Errorf("%s: got %q, want %q", name, rows[i][1:], want)
			}
		}
	}
}

func TestColumnsOfNewerTypes(t *testing.T) {
	typed := `{"bin":"aGk=","date":"2024-02-29","dec":-0.05,"f":0.1,"long":"` + strings.Repeat("x", 70) +
		`","nan":"NaN","ntz":"2024-01-02 03:04:05","ts":"1969-12-31 23:59:59.25Z"}`
	for _, test := range []struct{ file, column, typ, want string }{
		{"spark_variant_typed", "v", "variant", typed},
		{"spark_variant_typed_shredded", "v", "variant", typed},
		{"spark_variant_shredded", "v", "variant", `{"a":24,"b":[true,"x",null]}|{"a":"text","c":{"d":63}}|[1,2]|{"a":7}`},
		{"spark_intervals", "id", "int32", "0|1|2|3|4"},
		{"spark_intervals", "ym", "interval year to month", "P1Y2M|-P11M|PT0S||-P178956970Y8M"},
		{"spark_intervals", "ds", "interval day to second", "P3DT4H5M6.5S|-PT1H30M|PT0S||-P106751991DT4H54.775808S"},
		{"spark_intervals", "n", "struct<l:list<interval day to second>,m:map<int32,interval year to month>>", `{"l":["P3DT4H5M6.5S"],"m":{"0":"P1Y2M"}}`},
		{"arrow_durations", "id", "int8", "0|1|2|3|4|5"},
		{"arrow_durations", "u16", "uint16", "0|1|2|3|4|5"},
		{"arrow_durations", "s", "duration(s)", "-PT1H30M|PT0S|PT1S|P1DT2H1S||P400D"},
		{"arrow_durations", "ms", "duration(ms)", "-PT5.4S|PT0S|PT0.001S|PT1M33.601S||PT9H36M"},
		{"arrow_durations", "us", "duration(us)", "-PT5.4S|PT0S|PT0.001S|PT1M33.601S||PT9H36M"},
		{"arrow_durations", "ns", "duration(ns)", "-PT0.0000054S|PT0S|PT0.000000001S|PT0.000093601S||PT0.03456S"},
		{"arrow_durations", "n", "struct<l:list<duration(s)>,m:map<string,duration(ms)>,plain:int64>", `{"l":["-PT1H30M"],"m":{"k":"-PT5.4S"},"plain":-5400}`},
	} {
		name := test.file + ".parquet"
		rows := rowsOf(t, name)
		column := slices.Index(rows[0], test.column)
		if got := open(t, testdata(t, name)).Fields()[column].Type.String(); got != test.typ {
			t.Errorf("%s.%s has the type %s, want %s", test.file, test.column, got, test.typ)
		}
		for i, want := range strings.Split(test.want, "|") {
			if got := rows[1+i][column]; got != want {
				t.Errorf("%s.%s in row %d: got %s, want %s", test.file, test.column, i, got, want)
			}
		}
	}
}

func TestHintsThatDoNotFitAreIgnored(t *testing.T) {
	f := open(t, testdata(t, "spark_variant.parquet")).(*file)
	before := f.root.typ.String()
	f.applySparkSchema([]byte(`{"fields":[{"name":"id","type":"interval day"},{"name":"n","type":"variant"},{"name":"v","type":"interval year"}]}`))
	f.applyGeoParquet([]byte(`{"columns":{"id":{"encoding":"WKB"},"lookalike":{"encoding":"WKB"}}}`))
	arrowSchema, _ := open(t, testdata(t, "arrow_durations.parquet")).(*file).lookup("ARROW:schema")
	f.applyArrowSchema([]byte(arrowSchema))
	if after := f.root.typ.String(); after != before {
		t.Errorf("%s became %s", before, after)
	}
}
