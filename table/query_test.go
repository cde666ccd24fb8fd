package table

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestParseOptions(t *testing.T) {
	got, err := ParseOptions([]string{"cols=a%2Cb,c+d", "where=x%3D<=%3D%2541", "where=a!b!=", "limit=0", "excel"})
	want := Query{Columns: []string{"a,b", "c+d"}, Limit: new(int64), Excel: true,
		Where: []Condition{{Column: "x=", Op: LessOrEqual, Value: "=%41", bare: true}, {Column: "a!b", Op: NotEqual, bare: true}}}
	want.settings = got.settings
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, bad := range []string{"", "cols", "cols=a,", "cols=%4", "cols=a@cols=b", "where=a", "where==1", "where=a=%zz",
		"limit=-1", "limit=+1", "limit=", "limit=1@limit=2", "limit=99999999999999999999", "excel=1", "order=a"} {
		if _, err := ParseOptions(strings.Split(bad, "@")); !errors.Is(err, ErrQuery) {
			t.Errorf("%q gives %v", bad, err)
		}
	}
}

func FuzzOptions(f *testing.F) {
	for _, seed := range []string{"cols=c,C@limit=3@excel", "where=c>=-1.5e3", "where=c<2024-02-29T01:02:03.5+09:00", "where=c!=%2B0000-01-01"} {
		f.Add(seed)
	}
	r := rand.New(rand.NewPCG(6, 6))
	var tables []*memoryTable
	for _, t := range flatTypes {
		tables = append(tables, oneColumn(t, 3, randomSlots(r, t, 3)))
	}
	f.Fuzz(func(t *testing.T, options string) {
		for _, m := range tables {
			if _, err := queryText(t, m, CSV, "@"+options); err != nil && !errors.Is(err, ErrQuery) {
				t.Fatal(err)
			}
		}
	})
}

func TestComparisons(t *testing.T) {
	moments := Column{Ints: []int64{-1, 0, 0, 86400}, Nanos: []int32{0, 0, 5, 0}}
	rounded := Column{Ints: []int64{1, 1004, 1005}, Scales: []int32{0, 3, 3}}
	reals := floats(math.NaN(), math.Copysign(0, -1), float64(float32(0.1)), math.Inf(1))
	mixed := Column{Ints: []int64{0, 1}, Codes: []uint32{0, 0}, Children: []Column{ints(10), texts("10")}}
	for _, c := range []struct {
		typ    *Type
		column Column
		rows   int
		cases  map[string]string // the rows that match, or "bad"
	}{
		{of(Int), withNulls(ints(math.MinInt64, 1, 2, math.MaxInt64, 0), false, false, false, false, true), 5, map[string]string{
			">1.5": "23", "=1.5": "", "!=1.5": "0123", "<=2.0": "012", "=.2e1": "2", "<1e30": "0123", "<=-1e30": "",
			">9223372036854775806": "3", "=": "bad", "=0x10": "bad", "=1/2": "bad", "=1e99999": "bad", "= 1": "1"}},
		{of(Uint), ints(0, -1), 2, map[string]string{">-0.5": "01", ">1": "1", "=18446744073709551615": "1", ">=18446744073709551616": ""}},
		{of(Bool), ints(0, 1), 2, map[string]string{"=true": "1", "<TRUE": "0", "=yes": "bad"}},
		{of(Float32), reals, 4, map[string]string{"=0.1": "2", "=0": "1", "=NaN": "0", "!=0": "023", ">0": "23", "!=NaN": "123",
			"<NaN": "", ">1e50": "3", "=1e50": "", "=Infinity": "3", "=x": "bad"}},
		{decimal(2), rounded, 3, map[string]string{"=1": "01", ">1.001": "2", "=1.010": "2"}},
		{decimal(2), wide(16, "-5", "1000000000000000000000000"), 2, map[string]string{
			"<-0.049": "0", "=1e22": "1", ">9999999999999999999999.999": "1", "<1e21": "0"}},
		{of(String), texts("", "a", "é"), 3, map[string]string{"=": "0", ">z": "2", "<=a": "01"}},
		{of(Binary), texts("text", ""), 2, map[string]string{"=dGV4dA==": "0", "=?": "bad"}},
		{of(UUID), texts("0123456789abcdef"), 1, map[string]string{"=30313233-3435-3637-3839-616263646566": "0", "=30": "bad"}},
		{of(Date), ints(-719529, 0, 1), 3, map[string]string{">=1970-01-01 00:00:01": "2", "=-0001-12-31": "0", "=1970-01-01T00:00Z": "1",
			"=1970-02-30": "bad", "=1970-1-1": "bad"}},
		{of(Time), ints(0, 60e9+5e8), 2, map[string]string{">00:01": "1", "=00:01:00.50": "1", "<24:00": "01", "=25:00": "bad"}},
		{of(Timestamp), moments, 4, map[string]string{"=1970-01-01": "1", ">1970-01-01T00:00:00.0000000049Z": "23",
			"<1970-01-02 00:00": "012", "=1970-01-01 09:00+09:00": "bad"}},
		{of(Instant), moments, 4, map[string]string{"=1970-01-01 09:00+09:00": "1", "=1970-01-01T23:30-00:30": "3"}},
		{of(Union, Field{Type: of(Int)}, Field{Type: of(String)}), mixed, 2, map[string]string{">9": "0", "<x": "1", "=10": "01"}},
		{of(Null), Column{}, 1, map[string]string{"!=1": ""}},
		{of(Struct), Column{}, 1, map[string]string{"={}": "bad"}},
	} {
		m := oneColumn(c.typ, c.rows, c.column)
		m.fields, m.batches[0].Columns = append(m.fields, Field{Name: "row", Type: of(Int)}), []Column{c.column, ints(0, 1, 2, 3, 4)}
		for condition, want := range c.cases {
			text, err := queryText(t, m, CSV, "@cols=row@where=c"+condition)
			got := strings.ReplaceAll(strings.TrimPrefix(text, "row"), "\n", "")
			if errors.Is(err, ErrQuery) {
				got = "bad"
			}
			if got != want {
				t.Errorf("%v %s: got %q, want %q (%v)", c.typ, condition, got, want, err)
			}
		}
	}
}

// The bounds are chosen by comparing the values' text as literals, so this
// also shows that whatever a view prints can be used in a query.
func TestMayMatchNeverDeniesAMatch(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	denied := 0
	for range 3000 {
		const rows, others = 4, 2
		fields := []Field{{Name: "c", Type: pick(r, flatTypes...)}}
		all := randomColumn(r, fields[0].Type, rows+others)
		against := func(row int, op Op) Predicate {
			p, err := NewPredicate(fields, 0, op, *boundText(value{fields[0].Type, &all, row}))
			if err != nil {
				t.Fatal(err)
			}
			return p
		}
		matches := func(p Predicate, rows ...int32) bool {
			kept, err := new(filter).narrowColumn(rows, &all, &p)
			return err == nil && len(kept) > 0
		}
		var bounds []uint32
		for row := range rows {
			switch {
			case !matches(against(row, Equal), int32(row)):
				t.Fatalf("%v: %s is not equal to itself", fields[0].Type, *boundText(value{fields[0].Type, &all, row}))
			case len(all.Floats) > 0 && math.IsNaN(all.Floats[row]):
			case bounds == nil:
				bounds = []uint32{uint32(row), uint32(row)}
			case matches(against(row, Greater), int32(bounds[0])):
				bounds[0] = uint32(row)
			case matches(against(row, Less), int32(bounds[1])):
				bounds[1] = uint32(row)
			}
		}
		if bounds == nil {
			continue
		}
		stats := Stats{Bounds: &Column{Dict: NewDictionary(all, rows), Codes: bounds}}
		for _, o := range operators {
			p := against(r.IntN(rows+others), o.op)
			if !p.mayMatch(stats) {
				if denied++; matches(p, 0, 1, 2, 3) {
					t.Fatalf("%v %v %+v: denied %+v", p.typ, o.op, p.literal, all)
				}
			}
			if !p.mayMatch(Stats{}) || p.mayMatch(Stats{AllNull: true}) {
				t.Fatal("no statistics must allow a match, and all NULLs deny one")
			}
		}
	}
	if denied < 1000 {
		t.Errorf("only %d runs were pruned", denied)
	}
}

func TestFilterOnDictionaries(t *testing.T) {
	m := &memoryTable{fields: []Field{{Name: "c", Type: of(String)}}, batches: []Batch{
		{Rows: 4, Keep: []int32{3, 2, 0}, Columns: []Column{{
			Dict: NewDictionary(texts("a", "b", "c"), 3), Codes: []uint32{1, 1, 9, 2}, Nulls: []bool{false, false, true, false}}}},
		{Rows: 2, Columns: []Column{{Dict: NewDictionary(texts("z", "a"), 2), Codes: []uint32{1, 0}}}},
	}}
	if got, err := queryText(t, m, CSV, "@where=c>a@where=c!=q"); got != "c\nc\nb\nz\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPlan(t *testing.T) {
	m := &memoryTable{
		fields:  []Field{{Name: "id", Type: of(Int)}, {Name: "ID", Type: of(Int)}, {Name: "=f", Type: of(String)}, {Name: "Region", Type: of(Int)}, {Name: "id", Type: of(Int)}},
		batches: []Batch{{Rows: 2, Columns: []Column{ints(1, -2), ints(3, 4), texts("@a,b", "-"), ints(0, 0), ints(5, 6)}}},
	}
	partition := []Constant{{Name: "region", Value: "+n"}, {Name: "month", Value: "10"}, {Name: "day", Null: true}}
	for _, c := range []struct {
		options, want string
		scanned       []int
	}{
		{"", "id,ID,=f,id,region,month,day\n1,3,\"@a,b\",5,+n,10,\n-2,4,-,6,+n,10,\n", []int{0, 1, 2, 4}},
		{"@cols=ID,Id,ID@where=id<0@where=month>9", "ID,id,ID\n4,-2,4\n", []int{1, 0}},
		{"@cols=day", "day\n\"\"\n\"\"\n", nil},
		{"@cols=id,=f,REGION@excel", "\ufeffid,'=f,region\n1,\"'@a,b\",'+n\n-2,'-,'+n\n", []int{0, 2}},
		{"@cols=id@where=day!=1", "id\n", nil},
	} {
		m.scanned = nil
		if got, err := queryText(t, m, CSV, c.options, partition...); got != c.want || !slices.Equal(m.scanned, c.scanned) {
			t.Errorf("%s: got %q from fields %v, %v", c.options, got, m.scanned, err)
		}
	}
	if _, err := queryText(t, m, CSV, "@where=ID=3"); err != nil || len(m.where) != 1 || m.where[0].Field != 1 {
		t.Errorf("passed down %+v, %v", m.where, err)
	}
	for _, bad := range []string{"@cols=nope", "@where=nope=1", "@excel"} {
		if _, err := queryText(t, m, JSONL, bad); !errors.Is(err, ErrQuery) {
			t.Errorf("%s gives %v", bad, err)
		}
	}
}

func TestPartsWithOtherColumns(t *testing.T) {
	var header []string
	for _, names := range [][]string{{"a", "c"}, {"B", "A"}, {"C", "c", "b", "\x82\xa0"}, {"\x82\xa2"}} {
		header = JoinNames(header, names)
	}
	if want := []string{"a", "c", "B", "C", "\x82\xa0", "\x82\xa2"}; !slices.Equal(header, want) {
		t.Fatalf("got %q", header)
	}
	keys := map[string]bool{}
	for want, q := range map[string]Query{
		`{"a":null,"c":7,"B":null,"C":null}` + "\n": {},
		`{"B":null}` + "\n":                         {Columns: []string{"b"}},
		"":                                          {Where: []Condition{{Column: "a", Op: NotEqual, Value: "1"}}},
	} {
		plan, _ := NewPlan(header[:4], q, JSONL)
		rows, _ := plan.Rows(oneColumn(of(Int), 1, ints(7)), nil)
		if got := textOf(t, rows); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		keys[plan.Key()], keys[plan.Key(Constant{Name: "a"})] = true, true
	}
	if len(keys) != 6 {
		t.Errorf("keys collide: %v", keys)
	}
}

func TestAdmits(t *testing.T) {
	partition := []Constant{{Name: "month", Value: "02"}, {Name: "dt", Value: "2024-01-09"}, {Name: "n", Null: true}}
	for text, want := range map[string]bool{
		"month<10": true, "MONTH=+2": true, "month>-99999999999999999999999": true, "month=2.0": false,
		"dt>=2024-01-10": false, "dt<2024-02": true, "n!=x": false, "other=1": true,
	} {
		c, err := ParseCondition(text)
		if got := (Query{Where: []Condition{c}}).Admits(partition); got != want || err != nil {
			t.Errorf("%s: got %t, %v", text, got, err)
		}
	}
}

func TestKeyTextIsThatOfStoredIndexes(t *testing.T) {
	plan, err := NewPlan([]string{"a", "B", "dt"}, Query{Columns: []string{"b", "a"}, Where: []Condition{{Column: "dt", Op: GreaterOrEqual, Value: "1"}}}, TSV)
	if err != nil {
		t.Fatal(err)
	}
	const want = `tsv ["a" "B" "dt"] [1 0] 2>="1" /"dt" "2" false`
	if got := plan.Key(Constant{Name: "dt", Value: "2"}); got != want {
		t.Errorf("got %s", got)
	}
}

// matchSlowly is Header.Match as its comment defines it.
func matchSlowly(header, names []string) []int {
	columns := slices.Repeat([]int{-1}, len(names))
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for i, name := range names {
			for column := range header {
				if columns[i] < 0 && equal(name, header[column]) && !slices.Contains(columns, column) {
					columns[i] = column
				}
			}
		}
	}
	return columns
}

func TestHeaderMatchesByItsDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		var h Header
		for range 4 {
			names := make([]string, r.IntN(6))
			for i := range names {
				names[i] = pick(r, "ab", "AB", "Ab", "c", "C", "d")
			}
			if got, want := h.Match(names), matchSlowly(h.Names(), names); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: got %v, want %v", names, h.Names(), got, want)
			}
			h.Add(names)
			if slices.Contains(h.Match(names), -1) {
				t.Fatalf("%q lacks one of %q", h.Names(), names)
			}
		}
	}
}

func TestPartCostsOnlyItsOwnColumns(t *testing.T) {
	var h Header
	for i := range 20_000 {
		h.Add([]string{"id", fmt.Sprint("x", i)})
	}
	plan, err := NewPlan(WithKeys(h.Names(), []string{"k"}), Query{Columns: []string{"id"}}, CSV)
	if err != nil {
		t.Fatal(err)
	}
	part := &memoryTable{fields: []Field{{Name: "id", Type: of(Int)}, {Name: "X777", Type: of(Int)}}}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	h.Add(FieldNames(part.fields))
	_, err = plan.Rows(part, []Constant{{Name: "k"}})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err != nil || used > 16<<10 {
		t.Errorf("a part of two columns took %d bytes; error %v", used, err)
	}
}
