package table

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

func plain(t *Type, c Column) string { return *boundText(value{t, &c, 0}) }

func checkFloat(t *testing.T, x float64) {
	for kind, v := range map[Kind]any{Float64: x, Float32: float32(x)} {
		want, err := json.Marshal(v)
		if err != nil {
			continue // not finite
		} else if !strings.ContainsAny(string(want), ".e") {
			want = append(want, ".0"...)
		}
		stored := x
		if kind == Float32 {
			stored = float64(float32(x))
		}
		if got := plain(of(kind), floats(stored)); got != string(want) {
			t.Fatalf("%v: got %s, want %s", kind, got, want)
		}
	}
}

func TestNumbersAgreeWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 30_000 {
		v := int64(r.Uint64()) >> r.IntN(64)
		if r.IntN(4) == 0 {
			v = int64(pow10[r.IntN(19)]) - r.Int64N(2)
		}
		if got := plain(of(Int), ints(v)); got != strconv.FormatInt(v, 10) {
			t.Fatalf("got %s, want %d", got, v)
		}
		x := float64(v) / math.Pow10(r.IntN(24))
		checkFloat(t, pick(r, x, x, math.Nextafter(x, 0), math.Float64frombits(r.Uint64())))
	}
}

func FuzzFloat(f *testing.F) {
	f.Add(int64(999999), uint8(6), int8(0))
	f.Fuzz(func(t *testing.T, digits int64, places uint8, ulps int8) {
		x := float64(digits) / math.Pow10(int(places%32))
		checkFloat(t, math.Float64frombits(math.Float64bits(x)+uint64(ulps)))
	})
}

func TestDecimalsAgreeWithRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 10_000 {
		size := pick(r, 1, 8, 12, 16, 24)
		v := big.NewInt(pick(r, int64(r.Uint64()), 0, math.MinInt64, 9995))
		v.Rsh(v.Lsh(v, uint(8*size)), uint(64+r.IntN(8*size)))
		stored, shown := r.IntN(45)-4, r.IntN(40)
		c := wide(size, v.String())
		c.Scales = []int32{int32(stored)}
		exact, _ := new(big.Rat).SetString(v.String() + "e" + strconv.Itoa(-stored))
		want := exact.FloatString(shown)
		if strings.Trim(want, "-0.") == "" {
			want = strings.TrimPrefix(want, "-")
		}
		if got := plain(decimal(shown), c); got != want {
			t.Fatalf("%v at scale %d: got %s, want %s", v, stored, got, want)
		}
	}
}

func TestTimestampsAgreeWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for days := int64(-719162); days < 2932897; days += 1 + r.Int64N(200) {
		seconds, nanos := days*secondsPerDay+r.Int64N(secondsPerDay), r.Int32N(1e9)
		nanos -= nanos % int32(pow10[r.IntN(10)])
		want := time.Unix(seconds, int64(nanos)).UTC().Format("2006-01-02 15:04:05.999999999")
		if got := plain(of(Timestamp), Column{Ints: []int64{seconds}, Nanos: []int32{nanos}}); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	for _, extreme := range []int64{math.MinInt64, math.MaxInt64} {
		for _, kind := range []Kind{Date, Time, Instant} {
			if got := plain(of(kind), ints(extreme)); (got[0] == '-') != (extreme < 0) {
				t.Errorf("%v %d is %s", kind, extreme, got)
			}
		}
	}
}

func TestJulianToProleptic(t *testing.T) {
	for hybrid, want := range map[int64]string{
		0: "1970-01-01", -141427: "1582-10-15", -141428: "1582-10-04", -719164: "0001-01-01", -719165: "+0000-12-31",
		-354280: "1000-01-01", -171597: "1500-02-28", -171596: "1500-03-01", -171595: "1500-03-01",
	} {
		if got := plain(of(Date), ints(JulianToProleptic(hybrid))); got != want {
			t.Errorf("day %d is %s, want %s", hybrid, got, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	node := of(Struct, Field{Name: "amount", Type: decimal(2)}, Field{Name: "name", Type: &Type{Kind: String, Name: "char(3)"}})
	node.Fields = append(node.Fields, Field{Name: "next", Type: of(List, Field{Type: node})})
	if got := Describe(Field{Name: "n", Type: node}, Stats{}); got.Type != "struct<amount:decimal(38,2),name:char(3),next:list<struct<...>>>" || got.Min != nil {
		t.Errorf("got %+v", got)
	}
	bounds := ints(-5, 1234)
	if got := Describe(Field{Name: "d", Type: decimal(2)}, Stats{Bounds: &bounds}); *got.Min != "-0.05" || *got.Max != "12.34" {
		t.Errorf("got %s to %s", *got.Min, *got.Max)
	}
}
