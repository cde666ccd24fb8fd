package table

import (
	"context"
	"io"
	"iter"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"hcfs/format"
	"hcfs/format/formattest"
)

// A memoryTable resumes at any batch. It prunes nothing.
type memoryTable struct {
	fields  []Field
	batches []Batch
	scanned []int
	where   []Predicate
}

func (m *memoryTable) Describe(context.Context) (format.Report, error) { return format.Report{}, nil }
func (m *memoryTable) Summary(context.Context) (Summary, error)        { return Summary{}, nil }
func (m *memoryTable) Fields() []Field                                 { return m.fields }

func (m *memoryTable) Scan(fields []int, where []Predicate) format.Decoder[*Batch] {
	m.scanned, m.where = fields, where
	return memoryCursor{table: m, fields: fields}
}

type memoryCursor struct {
	table  *memoryTable
	fields []int
	next   *int64
	batch  *Batch
}

func (c memoryCursor) Splits(context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		for i := 1; i < len(c.table.batches) && yield(format.Point{Pos: int64(i)}); i++ {
		}
	}
}

func (c memoryCursor) Open(_ context.Context, from format.Point) (format.Cursor[*Batch], error) {
	c.next, c.batch = &from.Pos, new(Batch)
	return c, nil
}

func (c memoryCursor) Next() (*Batch, error) {
	if int(*c.next) == len(c.table.batches) {
		return nil, io.EOF
	}
	b := &c.table.batches[*c.next]
	*c.next++
	*c.batch = Batch{Rows: b.Rows, Keep: b.Keep, Columns: c.batch.Columns[:0]}
	for _, f := range c.fields {
		c.batch.Columns = append(c.batch.Columns, b.Columns[f])
	}
	return c.batch, nil
}

func (c memoryCursor) Pos() (int64, bool) { return *c.next, true }
func (memoryCursor) State() []byte        { return nil }
func (memoryCursor) Close()               {}

func of(k Kind, children ...Field) *Type { return &Type{Kind: k, Fields: children} }
func decimal(scale int) *Type            { return &Type{Kind: Decimal, Precision: 38, Scale: scale} }
func ints(values ...int64) Column        { return Column{Ints: values} }
func floats(values ...float64) Column    { return Column{Floats: values} }

func texts(values ...string) Column {
	c := Column{Offsets: []uint32{1}, Bytes: append(make([]byte, 0, 256), ',')}
	for _, v := range values {
		c.Bytes = append(c.Bytes, v...)
		c.Offsets = append(c.Offsets, uint32(len(c.Bytes)))
	}
	return c
}

// wide stores integers as big-endian two's complement of the given size.
func wide(size int, values ...string) Column {
	for i, text := range values {
		v, _ := new(big.Int).SetString(text, 10)
		v.Mod(v, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
		values[i] = string(v.FillBytes(make([]byte, size)))
	}
	return texts(values...)
}

func withNulls(c Column, nulls ...bool) Column {
	c.Nulls = nulls
	return c
}

func oneColumn(t *Type, rows int, c Column) *memoryTable {
	return &memoryTable{fields: []Field{{Name: "c", Type: t}}, batches: []Batch{{Rows: rows, Columns: []Column{c}}}}
}

func textOf(t testing.TB, dec format.Decoder[[]byte]) string {
	t.Helper()
	return string(formattest.Check(t, dec).Text)
}

func queryText(t testing.TB, m *memoryTable, f Format, options string, partition ...Constant) (string, error) {
	t.Helper()
	q, err := ParseOptions(strings.Split(options, "@")[1:])
	if err != nil {
		return "", err
	}
	plan, err := NewPlan(WithKeys(FieldNames(m.fields), ConstantNames(partition)), q, f)
	if err != nil {
		return "", err
	}
	rows, err := plan.Rows(m, partition)
	if err != nil {
		return "", err
	}
	return string(plan.Header()) + textOf(t, rows), nil
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

var flatTypes = []*Type{of(Bool), of(Int), of(Uint), of(Float32), of(Float64), decimal(0), decimal(2), decimal(25),
	decimal(OwnScale), of(String), of(String), of(Binary), of(UUID), of(Date), of(Time), of(Timestamp), of(Instant)}

// randomColumn favours the values at which a fast path begins or ends.
func randomColumn(r *rand.Rand, t *Type, rows int) (c Column) {
	shift, odd := pick(r, 0, 20, 36, 54, 61), pick(r, 0, 0, 2, 50)
	signed, hasScales, size := r.IntN(2) == 0, r.IntN(2) == 0, pick(r, 0, 0, 9, 16, 20)
	var all []string
	for range rows {
		v := int64(r.Uint64() >> shift)
		if signed {
			v = int64(r.Uint64()) >> shift
		}
		switch t.Kind {
		case Bool:
			c.Ints = append(c.Ints, v&1)
		case Float32, Float64:
			x := pick(r, float64(v), float64(v)/100, math.Float64frombits(r.Uint64()))
			if r.IntN(100) < odd {
				x = pick(r, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1))
			}
			if t.Kind == Float32 {
				x = float64(float32(x))
			}
			c.Floats = append(c.Floats, x)
		case String, Binary:
			s := strings.Repeat(pick(r, "a", "東京", "xyz "), 1+r.IntN(1+(64-shift)/2))
			for r.IntN(100) < odd {
				s = pick(r, "", s+",", `"`+s, s+"\n\r", "\t\\", "\x01", "\xe6", "\x9d\xb1", "="+s)
			}
			all = append(all, s)
		case UUID:
			all = append(all, wide(16, big.NewInt(v).String()).text(0))
		case Date:
			c.Ints = append(c.Ints, v%5e6)
		case Time:
			c.Ints = append(c.Ints, int64(uint64(v)%(secondsPerDay*1e9)))
		case Timestamp, Instant:
			c.Ints, c.Nanos = append(c.Ints, v%4e11), append(c.Nanos, pick(r, 0, 25e7, r.Int32N(1e9)))
		case Decimal:
			if size == 0 {
				c.Ints = append(c.Ints, v)
			} else {
				all = append(all, wide(size, new(big.Int).Lsh(big.NewInt(v), uint(odd*(size-8)/7)).String()).text(0))
			}
			if hasScales {
				c.Scales = append(c.Scales, pick(r, 0, 1, 2, 2, int32(odd)-1))
			}
		default:
			c.Ints = append(c.Ints, v)
		}
	}
	if all != nil {
		s := texts(all...)
		c.Offsets, c.Bytes = s.Offsets, s.Bytes
	}
	return c
}

func (c Column) text(i int) string { return string(c.bytesAt(i)) }

// randomSlots is randomColumn, perhaps with a dictionary and NULLs.
func randomSlots(r *rand.Rand, t *Type, rows int) (c Column) {
	if n := pick(r, 0, 0, 5, 20*rows); n == 0 {
		c = randomColumn(r, t, rows)
	} else {
		c.Dict = NewDictionary(randomColumn(r, t, n), n)
		for range rows {
			c.Codes = append(c.Codes, r.Uint32N(uint32(n)))
		}
	}
	if r.IntN(2) == 0 {
		for i := range rows {
			if c.Nulls = append(c.Nulls, r.IntN(4) == 0); c.Nulls[i] && c.Dict != nil {
				c.Codes[i] = math.MaxUint32
			}
		}
	}
	return c
}
