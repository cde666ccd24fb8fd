package avro

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	library "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"hcfs/format"
	"hcfs/table"
)

// scanRows turns the given fields into Go values, in the form that plain gives the library's.
func scanRows(ctx context.Context, tbl table.Table, fields []int) (rows []map[string]any, err error) {
	cur, err := tbl.Scan(fields, nil).Open(ctx, format.Point{})
	if err != nil {
		return nil, err
	}
	defer cur.Close()
	for {
		batch, err := cur.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		for slot := range batch.Rows {
			row := map[string]any{}
			for i, field := range fields {
				f := tbl.Fields()[field]
				row[f.Name] = valueAt(f.Type, &batch.Columns[i], slot)
			}
			rows = append(rows, row)
		}
	}
}

func valueAt(t *table.Type, col *table.Column, slot int) any {
	if len(col.Nulls) > 0 && col.Nulls[slot] {
		return nil
	}
	child := func(i int, slot uint32) any { return valueAt(t.Fields[i].Type, &col.Children[i], int(slot)) }
	if col.Dict != nil {
		return valueAt(t, col.Dict.Values(), int(col.Codes[slot]))
	}
	switch t.Kind {
	case table.Bool:
		return col.Ints[slot] == 1
	case table.Int, table.Time:
		return col.Ints[slot]
	case table.Float32, table.Float64:
		return plain(col.Floats[slot])
	case table.Date:
		return plain(time.Unix(col.Ints[slot]*86_400, 0))
	case table.Timestamp, table.Instant:
		return plain(time.Unix(col.Ints[slot], int64(col.Nanos[slot])))
	case table.Union:
		return child(int(col.Ints[slot]), col.Codes[slot])
	case table.Struct:
		fields := map[string]any{}
		for i, f := range t.Fields {
			fields[f.Name] = child(i, uint32(slot))
		}
		return fields
	}
	from, to := col.Offsets[slot], col.Offsets[slot+1]
	switch t.Kind {
	case table.List:
		items := []any{}
		for ; from < to; from++ {
			items = append(items, child(0, from))
		}
		return items
	case table.Map:
		entries := map[string]any{}
		for ; from < to; from++ {
			entries[child(0, from).(string)] = child(1, from)
		}
		return entries
	case table.Decimal:
		unscaled := new(big.Int).SetBytes(col.Bytes[from:to])
		if from < to && col.Bytes[from] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*(to-from))))
		}
		return plain(new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Scale)), nil)))
	}
	return string(col.Bytes[from:to])
}

// plain makes the library's values comparable.
func plain(v any) any {
	switch v := v.(type) {
	case int32:
		return int64(v)
	case time.Duration:
		return int64(v)
	case float32:
		return plain(float64(v))
	case float64, *big.Rat:
		return fmt.Sprint(v)
	case time.Time:
		return fmt.Sprint(v.Unix(), v.Nanosecond())
	case []byte:
		return string(v)
	case []any:
		items := []any{}
		for _, item := range v {
			items = append(items, plain(item))
		}
		return items
	case map[string]any:
		for key, value := range v {
			v[key] = plain(value)
		}
	}
	return v
}

func allFields(tbl table.Table) []int {
	fields := make([]int, len(tbl.Fields()))
	for i := range fields {
		fields[i] = i
	}
	return fields
}

func TestAnyFieldsAgreeWithLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range []string{"avro_null.avro", "avro_logical.avro", "avro_unions_nested.avro", "avro_snappy.avro"} {
		data := fixture(t, name)
		r, err := ocf.NewReader(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		var want []map[string]any
		for row := any(nil); r.Decode(&row) == nil; row = nil {
			want = append(want, plain(row).(map[string]any))
		}
		tbl := mustOpen(t, data)
		for n := range len(tbl.Fields()) + 1 {
			got, err := scanRows(t.Context(), tbl, random.Perm(len(tbl.Fields()))[:n])
			if err != nil || len(got) != len(want) {
				t.Fatalf("%s: %d rows of %d, error %v", name, len(got), len(want), err)
			}
			for i, row := range got {
				for field, value := range row {
					if !reflect.DeepEqual(value, want[i][field]) {
						t.Fatalf("%s, row %d, %s: got %v, want %v", name, i, field, value, want[i][field])
					}
				}
			}
		}
	}
}

const mixedSchema = `{"type":"record","name":"R","fields":[
	{"name":"n","type":"long"},
	{"name":"u","type":["int","null","string","float",{"type":"enum","name":"E","symbols":["A","B"]}]},
	{"name":"s","type":[{"type":"record","name":"S","fields":[
		{"name":"e","type":["null","E"]},
		{"name":"m","type":{"type":"map","values":["boolean","double"]}},
		{"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}}]},"null"]},
	{"name":"more","type":{"type":"array","items":["null","R"]}}]}`

// The library forgives more, so it is asked only about rows that we accept.
func FuzzRows(f *testing.F) {
	f.Add(uint8(2), slices.Concat(longs(1<<40, 2), str("text"), longs(1, 0, -5, 1, 0, 1, 1, 0), str("\x85"), longs(2, 0, 1, 9, 4, 0, 1, 0, 0)))
	f.Add(uint8(1), slices.Concat(longs(0, 0, 7, 0, 0, -1, 4), str("k"), []byte{0, 1, 0}, str("\x01\x02"), longs(0)))
	oracle := library.MustParse(mixedSchema)
	f.Fuzz(func(t *testing.T, count uint8, data []byte) {
		tbl := mustOpen(t, fileOf(mixedSchema, int64(count), data))
		rows, err := scanRows(t.Context(), tbl, allFields(tbl))
		if format.IsDamage(err) {
			t.Skip(err)
		}
		if skipped, err := scanRows(t.Context(), tbl, nil); err != nil || len(skipped) != len(rows) {
			t.Fatalf("skipping gives %d rows of %d, error %v", len(skipped), len(rows), err)
		}
		for _, row := range rows {
			var want any
			if data, err = oracle.Decode(data, &want); err != nil && strings.Contains(err.Error(), "overflows 32") {
				t.Skip("the library refuses ints padded past five bytes")
			} else if err != nil || !reflect.DeepEqual(any(row), plain(want)) {
				t.Fatalf("got %v, want %v; the library's error is %v", row, want, err)
			}
		}
	})
}

// The library is given its fastest target, a struct.
func BenchmarkDecode(b *testing.B) {
	const schema = `{"type":"record","name":"Hit","fields":[{"name":"at","type":"long"},{"name":"host","type":"string"},
		{"name":"path","type":"string"},{"name":"status","type":"int"},{"name":"agent","type":["null","string"]},{"name":"took","type":"double"}]}`
	var block []byte
	for i := range int64(1000) {
		block = slices.Concat(block, longs(1_700_000_000_000+i), str(fmt.Sprint("10.0.0.", i%256)), str(fmt.Sprint("/catalog/item/", i*i)), longs(200, i%2))
		if i%2 == 1 {
			block = append(block, str("Mozilla/5.0 (X11; Linux x86_64) Firefox/115.0")...)
		}
		block = append(block, "\x00\x00\x00\x00\x00\x00\xf8\x3f"...)
	}
	data := append(headerOf(schema), bytes.Repeat(blockOf(1000, block), 50)...)
	run := func(name string, decode func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if err := decode(); !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
			}
		})
	}
	tbl := mustOpen(b, data)
	run("hcfs", func() error {
		cur, err := tbl.Scan(allFields(tbl), nil).Open(b.Context(), format.Point{})
		for err == nil {
			_, err = cur.Next()
		}
		cur.Close()
		return err
	})
	run("library", func() error {
		var hit struct {
			At     int64   `avro:"at"`
			Host   string  `avro:"host"`
			Path   string  `avro:"path"`
			Status int32   `avro:"status"`
			Agent  *string `avro:"agent"`
			Took   float64 `avro:"took"`
		}
		r, err := ocf.NewReader(bytes.NewReader(data))
		for err == nil {
			err = r.Decode(&hit)
		}
		return err
	})
}
