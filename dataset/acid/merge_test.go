package acid

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/table"
)

const deleteEvent = 2

// history plays random transactions, and returns their files and the values of the rows left.
func history(r *rand.Rand, transactions int, splitUpdates bool) (*warehouse, []int64) {
	w, rows, serial := newWarehouse(), map[key]int64{}, int64(0)
	bucketOf := func(n int64) int64 {
		if splitUpdates {
			return 1<<29 | n<<16
		}
		return n
	}
	emit := func(name string, raw bool, row ...int64) {
		if w.files[name] == nil {
			w.add(name, &fakeFile{fields: []table.Field{{Name: "v", Type: intType}}, raw: raw, unnests: r.IntN(4) > 0, noStats: r.IntN(30) == 0})
		}
		w.files[name].rows = append(w.files[name].rows, row)
	}
	for bucket := range int64(2) {
		for row := range r.Int64N(30) {
			serial++
			rows[key{0, bucketOf(bucket), row}] = serial
			emit(fmt.Sprintf("%06d_0%s", bucket, []string{"", "_copy_1"}[row/16]), true, serial)
		}
	}
	for id := int64(1); id <= int64(transactions); id++ {
		event := func(prefix string, operation int64, k key) {
			serial++
			if rows[k] = serial; operation == deleteEvent {
				delete(rows, k)
			}
			emit(fmt.Sprintf("%s_%07d_%07[2]d_0000/bucket_%05d", prefix, id, k.bucket>>16&1|k.bucket&1), false,
				operation, k.write, k.bucket, k.row, id, serial)
		}
		for _, k := range slices.SortedFunc(maps.Keys(rows), key.compare) {
			switch {
			case r.IntN(len(rows)) > 4:
			case splitUpdates:
				event("delete_delta", deleteEvent, k)
			default:
				event("delta", []int64{updateEvent, updateEvent, deleteEvent}[r.IntN(3)], k)
			}
		}
		bucket := bucketOf(r.Int64N(2))
		for row := range r.Int64N(int64(3 + 60/transactions)) {
			event("delta", insertEvent, key{id, bucket, row})
		}
	}
	var values []int64
	for _, k := range slices.SortedFunc(maps.Keys(rows), key.compare) {
		values = append(values, rows[k])
	}
	return w, values
}

func lines(values []int64, from int64) string {
	var text strings.Builder
	for _, v := range values {
		if v >= from {
			fmt.Fprintln(&text, v)
		}
	}
	return text.String()
}

func (w *warehouse) table(t *testing.T) *Table {
	t.Helper()
	a, err := openTable(t.Context(), w.part(), w.open, cache.New(1<<20))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if a.Close(); w.now != 0 {
			t.Errorf("%d files are still open", w.now)
		}
	})
	return a
}

func TestRandomHistories(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	splits := 0
	for round := range 60 {
		w, values := history(r, 1+r.IntN(8), round%2 == 0)
		a := w.table(t)
		if round >= 30 { // from here on, streams are parked all the time
			a.files.borrowed.Add(sharedFiles)
		}
		for _, from := range []int64{0, r.Int64N(100)} {
			got := formattest.Check(t, Query(t, a, fmt.Sprint("@where=v>=", from)))
			if string(got.Text) != lines(values, from) || got.TrueSplits != got.Splits {
				t.Fatalf("round %d from %d: %d of %d splits are true; got %q, want %v", round, from, got.TrueSplits, got.Splits, got.Text, values)
			}
			splits += got.Splits
		}
	}
	if splits == 0 {
		t.Error("no history had a split")
	}
}

func TestHundredsOfDeltas(t *testing.T) {
	for _, splitUpdates := range []bool{false, true} {
		w, values := history(rand.New(rand.NewPCG(2, 2)), 300, splitUpdates)
		a := w.table(t)
		got, _, err := formattest.Read(t.Context(), Query(t, a, ""), format.Point{})
		if string(got) != lines(values, 0) || err != nil || w.peak > ownFiles+sharedFiles+maxIdle || a.files.borrowed.Load() != 0 {
			t.Errorf("%d of %d files were open, %d still borrowed; error %v", w.peak, len(w.files), a.files.borrowed.Load(), err)
		}
	}
}

func TestFailedOpensSurface(t *testing.T) {
	w, _ := history(rand.New(rand.NewPCG(3, 3)), 6, false)
	for w.failsAt = 1; ; w.failsAt++ {
		w.opens = 0
		a, err := openTable(t.Context(), w.part(), w.open, cache.New(1<<20))
		if err == nil {
			_, _, err = formattest.Read(t.Context(), table.Text(a, table.CSV), format.Point{})
			a.Close()
		}
		if w.opens < w.failsAt && err == nil {
			return
		} else if !errors.Is(err, errInjected) || w.now != 0 {
			t.Fatalf("failing open %d gives %v, and leaves %d files open", w.failsAt, err, w.now)
		}
	}
}

func TestAlteredColumns(t *testing.T) {
	cents := &table.Type{Kind: table.Decimal, Precision: 9, Scale: 2}
	w := newWarehouse()
	w.add("000000_0", &fakeFile{raw: true, fields: []table.Field{{Name: "_col0", Type: intType}}, rows: [][]int64{{1}}})
	w.add("delta_0000001_0000001/bucket_00000", &fakeFile{fields: []table.Field{{Name: "a", Type: intType}}, rows: [][]int64{{0, 1, 0, 0, 1, 2}}})
	w.add("delta_0000002_0000002/bucket_00000", &fakeFile{unnests: true,
		fields: []table.Field{{Name: "A", Type: cents}, {Name: "b", Type: intType}}, rows: [][]int64{{0, 2, 0, 0, 2, 150, 7}}})
	a := w.table(t)
	for options, want := range map[string]string{"": "1,\n2,\n1.50,7\n", "@where=a>1.2": "2,\n1.50,7\n", "@where=b=7@cols=a": "1.50\n"} {
		if got := formattest.Check(t, Query(t, a, options)).Text; string(got) != want {
			t.Errorf("%s: got %q", options, got)
		}
	}
}

func TestDeltaThatStraddlesABase(t *testing.T) {
	w, fields := newWarehouse(), []table.Field{{Name: "v", Type: intType}}
	w.add("base_0000002/bucket_00000", &fakeFile{fields: fields, rows: [][]int64{{0, 1, 0, 0, 1, 10}}})
	w.add("delta_0000001_0000004/bucket_00000", &fakeFile{fields: fields,
		rows: [][]int64{{0, 1, 0, 0, 1, 10}, {0, 1, 0, 1, 1, 11}, {0, 3, 0, 0, 3, 30}}})
	if got := formattest.Check(t, Query(t, w.table(t), "")).Text; string(got) != "10\n30\n" {
		t.Errorf("got %q", got)
	}
}

func TestRenamedColumnKeepsItsValues(t *testing.T) {
	named := func(a, b string) []table.Field {
		return []table.Field{{Name: a, Type: intType}, {Name: b, Type: intType}}
	}
	w := newWarehouse()
	w.add("000000_0", &fakeFile{raw: true, fields: named("a", "b"), rows: [][]int64{{1, 2}}})
	w.add("delta_9999999_9999999/bucket_00000", &fakeFile{fields: named("a", "c"), rows: [][]int64{{0, 9999999, 0, 0, 9999999, 3, 4}}})
	// The latest write is not the last by name, and it reuses a name for another column.
	w.add("delta_10000000_10000000/bucket_00000", &fakeFile{fields: named("b", "c"), rows: [][]int64{{0, 1e7, 0, 0, 1e7, 5, 6}}})
	a := w.table(t)
	if got := table.FieldNames(a.Fields()); !slices.Equal(got, []string{"b", "c"}) {
		t.Errorf("the columns are %q", got)
	}
	for options, want := range map[string]string{"": "1,2\n3,4\n5,6\n", "@where=c=2@cols=b": "1\n"} {
		if got := formattest.Check(t, Query(t, a, options)).Text; string(got) != want {
			t.Errorf("%s: got %q", options, got)
		}
	}
}

func TestRawFileWithDeletesIsPruned(t *testing.T) {
	w, fields := newWarehouse(), []table.Field{{Name: "v", Type: intType}}
	raw := &fakeFile{raw: true, fields: fields}
	for v := range int64(10 * fakeGroup) {
		raw.rows = append(raw.rows, []int64{v})
	}
	w.add("000000_0", raw)
	w.add("delete_delta_0000001_0000001/bucket_00000", &fakeFile{fields: fields,
		rows: [][]int64{{deleteEvent, 0, 0, 2, 1, 0}, {deleteEvent, 0, 0, 57, 1, 0}}})
	a := w.table(t)
	where, err := table.NewPredicate(fields, 0, table.Greater, "55")
	if err != nil {
		t.Fatal(err)
	}
	decoded := 0
	err = format.Each(t.Context(), a.Scan([]int{0}, []table.Predicate{where}), func(b *table.Batch) error {
		decoded += b.Rows
		return nil
	})
	if decoded != fakeGroup || err != nil {
		t.Errorf("%d rows were decoded; error %v", decoded, err)
	}
	rows := Query(t, a, "@where=v>55")
	if got := formattest.Check(t, rows).Text; string(got) != "56\n58\n59\n" {
		t.Errorf("got %q", got)
	}
	// A point of a scan that did not prune: stream 0 at row 12, nothing to skip, Pos 12.
	stored := format.Point{Pos: 12, State: []byte{0, 24, 0, 24, 0}}
	if got, _, err := formattest.Read(t.Context(), rows, stored); string(got) != "56\n58\n59\n" || err != nil {
		t.Errorf("from a stored point: got %q, %v", got, err)
	}
}

func TestRefusedFiles(t *testing.T) {
	plain := &fakeFile{fields: []table.Field{{Name: "id", Type: intType}}, raw: true}
	for name, want := range map[string]error{
		"part-0.orc": format.ErrUnsupported,
		"delete_delta_0000001_0000001/bucket_00000": format.ErrCorrupt,
	} {
		w := newWarehouse()
		w.add(name, plain)
		if _, err := openTable(t.Context(), w.part(), w.open, cache.New(1<<20)); !errors.Is(err, want) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func FuzzNames(f *testing.F) {
	f.Add("delete_delta_0000001_0000002_0003_v0000004")
	f.Add("000001_0_copy_2")
	f.Fuzz(func(t *testing.T, name string) {
		if w, ok := ParseWrite(name); ok && len(liveWrites([]*Write{w})) != 1 {
			t.Errorf("%q is not live on its own", name)
		}
		if bucket, _ := parseOriginalFile(name); bucket < 0 {
			t.Errorf("%q is bucket %d", name, bucket)
		}
	})
}

var errInjected = errors.New("injected")

// Query also serves the tests of real files, which need package hive and so lie outside this one.
func Query(t *testing.T, a table.Table, options string) format.Decoder[[]byte] {
	t.Helper()
	q, err := table.ParseOptions(strings.Split(options, "@")[1:])
	if err != nil {
		t.Fatal(err)
	}
	plan, err := table.NewPlan(table.FieldNames(a.Fields()), q, table.CSV)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := plan.Rows(a, nil)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}
