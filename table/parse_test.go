package table

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
)

// orders has a row for each way in which a value can be mistaken for syntax.
func orders() *memoryTable {
	address := of(Struct, Field{Name: "city", Type: of(String)}, Field{Name: "geo", Type: of(Struct, Field{Name: "z.ip", Type: of(Int)})})
	addresses := Column{Nulls: []bool{false, false, true, false, false, false}, Children: []Column{
		withNulls(texts("Porto", "Oslo", "Porto", "Porto", "", ""), false, false, false, true, false, false),
		{Nulls: []bool{false, true, false, false, false, false}, Children: []Column{ints(1, 1, 1, 4, 5, 6)}},
	}}
	m := &memoryTable{batches: []Batch{{Rows: 6}}}
	add := func(name string, t *Type, c Column) {
		m.fields, m.batches[0].Columns = append(m.fields, Field{Name: name, Type: t}), append(m.batches[0].Columns, c)
	}
	add("id", of(Int), ints(0, 1, 2, 3, 4, 5))
	add("item", of(String), withNulls(texts("salt, fine", "O'Brien", "", "a AND b", "", "50%"), false, false, false, false, true, false))
	add("state", of(String), Column{Dict: NewDictionary(texts("OR", "IN", "=é", "f(x)"), 4), Codes: []uint32{0, 1, 2, 3, 0, 1}})
	add("logged in", of(Bool), ints(1, 0, 0, 0, 0, 1))
	add("not sure", of(Int), ints(1, 0, 0, 0, 0, 0))
	add("count(1)", of(Float64), floats(1, 2, 3, math.NaN(), 5, 6))
	add("like", of(Date), ints(0, 1, 2, 31, 32, 33))
	add("addr", address, addresses)
	add("cell", &Type{Kind: String, Untyped: true}, texts("9", "010", "1e1", "n/a", "12345678901234567891", "-.5"))
	return m
}

// matching returns the ids of the orders that a condition selects.
func matching(t testing.TB, condition string) (string, error) {
	c, err := ParseCondition(condition)
	if err != nil {
		return "", err
	}
	m, partition := orders(), []Constant{{Name: "month", Value: "02"}, {Name: "day", Null: true}}
	q := Query{Columns: []string{"id"}, Where: []Condition{c}}
	plan, err := NewPlan(WithKeys(FieldNames(m.fields), ConstantNames(partition)), q, CSV)
	if err != nil {
		return "", err
	}
	rows, err := plan.Rows(m, plan.Constants(partition, "/a/b.orc"))
	if err != nil {
		return "", err
	}
	ids := strings.ReplaceAll(textOf(t, rows), "\n", "")
	if ids != "" && !q.Admits(partition) {
		t.Errorf("%s rules out a partition that has rows for it", condition)
	}
	return ids, nil
}

var conditionCases = map[string]string{
	"id=1 OR id=2 AND id>1": "12", "(id=1 or id=2)and id>1": "2", "NOT id<4": "45", "not(not (id<>0)) AND id==1": "1",
	"  id  >=  4  ": "45", "id>4 ": "5", "id\nIN\t(1,2)": "12", "id NOT IN (0, 1, 2, 3.5, 4)": "35", "id in(1.5,2,3,9,10)": "23",
	"id IN (1, NULL)": "1", "id NOT IN (1, NULL)": "", "id BETWEEN 1 AND 3 AND id!=2": "13", "id NOT BETWEEN 1 AND 4": "05",
	"item=salt, fine": "0", "item = salt, fine OR id=1": "01", "item=O'Brien": "1", "item='O''Brien'": "1", `item="a AND b"`: "3",
	"item=": "2", "item!=": "0135", "item!= AND id>1": "35", "(item=) OR id=0": "02", "NOT item=": "0135", "item = ": "2",
	"item IS NULL": "4", "NOT item IS NOT NULL": "4", "NOT (item='' OR id=0)": "135", "item NOT IN ('', a, b, '50%')": "013",
	"item LIKE '%a%e'": "0", "item like s%": "0", "item NOT LIKE '%'": "", "item LIKE '%!%' ESCAPE '!'": "5", "item LIKE ''": "2",
	"item LIKE '50%0%'": "", "state LIKE '=_'": "2", "state LIKE 'f(_)'": "3", "like LIKE '1970-02%'": "345",
	"state=OR": "04", "state = OR": "04", "state = OR AND id>0": "4", "state = OR OR state = IN": "0145", "state IN (OR, IN, a, b)": "0145",
	"(state=f(x))": "3", "state='=é'": "2", "logged in=true": "05", "`not sure`=1": "0", `"not sure" = 1`: "0",
	"count(1)>3": "45", "NOT count(1)>3": "0123", "like >= DATE '1970-02-02'": "45", "like IS NULL": "",
	"addr.city=Porto": "0", "ADDR.City IS NULL": "23", "addr IS NULL": "2", "addr.geo.`z.ip`=1": "0", "addr.geo IS NULL": "12",
	"month=2 AND id=1": "1", "month IN (1,3) OR id=1": "1", "day IS NULL AND id=0": "0", "NOT day=1": "", "month LIKE '0_' AND id=0": "0",
	"cell=10": "12", "cell='010'": "1", "cell<9.5": "05", "cell=12345678901234567890": "", "cell IN (1,2,9,-0.5)": "05", "cell=n/a": "3",
	"_row>4": "45", "_file LIKE '%/b.orc' AND id=0": "0",
}

func TestConditions(t *testing.T) {
	for condition, want := range conditionCases {
		if got, err := matching(t, condition); got != want || err != nil {
			t.Errorf("%s: got %q, want %q (%v)", condition, got, want, err)
		}
	}
}

var refusedConditions = map[string]string{
	"item=salt and pepper": "'salt and pepper'", "state=OR OR IN": "'OR OR IN'", "item=null": "IS NULL", "item=state": "'state'",
	"item=a && id>3": "AND or OR", "item=a,id=3": "'a,id=3'", "item=a id = 3": "AND or OR", "item=>a": "'>a'", "item===a": "'=a'",
	"item=a ": "'a '", "item= ": "' '", "item=‘a’": "plain quotes", "item=lower('A')": "no functions", "item='a": "'''a'",
	`item LIKE '5\%'`: "ESCAPE", "item LIKE 'a!' ESCAPE '!'": "ends in its escape", "not sure=1": "`not sure`", "item='a'b": "expected AND",
	"": "a column", "=1": "a column", "id": "one of =", "(id=1": "or )", "id=1 AND": "a column", "id IN ()": "a value", "id IN (1": "or )",
	"id BETWEEN 1": "AND", "id IS NOT 1": "NULL", "id=1 OR nope=2": `"nope"`, "id=0 AND id=x": "not a value", "addr=1": "cannot be compared",
	"month=9 AND id=x": "not a value",
	strings.Repeat("(", 101) + "id=1" + strings.Repeat(")", 101): "limit of 100",
	strings.Repeat("NOT ", 101) + "id=1":                         "limit of 100",
	"item=" + strings.Repeat("x", maxConditionSize):              "limit of 65536",
}

func TestRefusedConditionsSayWhatToWrite(t *testing.T) {
	for condition, want := range refusedConditions {
		if _, err := matching(t, condition); !errors.Is(err, ErrQuery) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %s", condition, err, want)
		}
	}
	if got, err := matching(t, strings.Repeat("(", 100)+"id=1"+strings.Repeat(")", 100)); got != "1" {
		t.Errorf("at the limit of nesting: %q, %v", got, err)
	}
}

func TestEscapesInNames(t *testing.T) {
	for options, want := range map[string]string{
		"state=%3Dé": "2", "state%3D%27IN%27": "15", "item%20LIKE%20%27s%25%27": "0", "id=1%20OR%20id=2": "12",
	} {
		text, err := queryText(t, orders(), CSV, "@cols=id@where="+options)
		if got := strings.ReplaceAll(strings.TrimPrefix(text, "id"), "\n", ""); got != want {
			t.Errorf("%s: got %q, %v", options, got, err)
		}
	}
}

func TestKeysDifferWhereRowsDo(t *testing.T) {
	keyOf := func(options ...string) string {
		q, err := ParseOptions(options)
		if err != nil {
			t.Fatal(err)
		}
		plan, err := NewPlan(append(FieldNames(orders().fields), "month", "day"), q, CSV)
		if err != nil {
			t.Fatal(err)
		}
		return plan.Key()
	}
	const released = ` 1="salt, fine" 0!="1" 0<="2" 2=""`
	if key := keyOf("where=item=salt, fine", "where=id!=1", "where=id<=2", "where=state="); !strings.HasSuffix(key, "10]"+released) {
		t.Errorf("the key of stored indexes has become %s", key)
	}
	rowsOf := map[string]string{}
	for condition, rows := range conditionCases {
		key := keyOf("where=" + strings.ReplaceAll(condition, "%", "%25"))
		if other, ok := rowsOf[key]; ok && other != rows {
			t.Errorf("%s has the key of a condition with other rows", condition)
		}
		rowsOf[key] = rows
	}
	if keyOf("cols=_row") == keyOf("cols=addr.city") || keyOf("where=cell=010") == keyOf("where=cell='010'") {
		t.Error("keys collide")
	}
}

func TestDerivedColumns(t *testing.T) {
	m := orders()
	m.batches = append(m.batches, Batch{Rows: 2, Keep: []int32{1}, Columns: make([]Column, len(m.fields))})
	m.batches[1].Columns[0], m.batches[1].Columns[7] = ints(6, 7), Column{Nulls: []bool{true, true}} // a struct with no children
	got, err := queryText(t, m, JSONL, "@cols=_row,addr.city,addr.geo@where=id IN (0,2,3,7)")
	const want = `{"_row":1,"addr.city":"Porto","addr.geo":{"z.ip":1}}
{"_row":3,"addr.city":null,"addr.geo":null}
{"_row":4,"addr.city":null,"addr.geo":{"z.ip":4}}
{"_row":7,"addr.city":null,"addr.geo":null}
`
	if got != want {
		t.Errorf("got %s%v", got, err)
	}
}

func TestPruningUnderGroups(t *testing.T) {
	stats := []Stats{{Bounds: new(ints(10, 20)), Nulls: new(int64)}, {Bounds: new(texts("bar", "cat"))}, {AllNull: true}}
	for condition, want := range map[string]bool{
		"id=1 OR id=30": false, "id=1 OR id=15": true, "id IN (1,2,3,4,30)": false, "id IN (1,2,3,4,20)": true,
		"NOT id BETWEEN 10 AND 20": false, "id IS NULL": false, "item IS NULL": true, "state IS NULL": true, "state IS NOT NULL": false,
		"id=1 OR item=dog": false, "id=1 OR item=bat": true, "item LIKE 'ba%'": true, "item LIKE 'b_'": true, "item LIKE 'cb%'": false,
		"item LIKE 'a%'": false, "item NOT LIKE 'a%'": true, "id=1 OR addr.city=x": true, "id=1 AND _row=1": false,
	} {
		m := orders()
		if _, err := queryText(t, m, CSV, "@where="+strings.ReplaceAll(condition, "%", "%25")); err != nil {
			t.Fatal(err)
		}
		c, _ := ParseCondition(condition)
		ofPart := Query{Where: []Condition{c}}.MayHold(nil, func(name string) (*Type, Stats) {
			if i := findName(len(stats), func(i int) string { return m.fields[i].Name }, name); i >= 0 {
				return m.fields[i].Type, stats[i]
			}
			return nil, Stats{}
		})
		ofRun := MayMatch(m.where, func(field int) Stats { return stats[field] })
		if counted := strings.Contains(condition, "_row"); ofPart != want || ofRun != (want || counted) {
			t.Errorf("%s: a part may match: %t; a run: %t", condition, ofPart, ofRun)
		}
	}
}

// FuzzCondition also checks that no row passes both a condition and its negation.
func FuzzCondition(f *testing.F) {
	for _, cases := range []map[string]string{conditionCases, refusedConditions} {
		for condition := range cases {
			f.Add(abbreviate(condition))
		}
	}
	f.Fuzz(func(t *testing.T, condition string) {
		rows, err := matching(t, condition)
		if err != nil {
			if !errors.Is(err, ErrQuery) {
				t.Fatal(err)
			}
			return
		}
		if others, err := matching(t, fmt.Sprintf("NOT (%s)", condition)); err == nil && !strings.ContainsAny(condition, "()") && strings.ContainsAny(others, rows) {
			t.Fatalf("rows %s pass, and %s pass its negation", rows, others)
		}
	})
}
