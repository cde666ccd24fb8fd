package table

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"
)

func expectAsStrconv(t *testing.T, x float64, kind Kind) {
	var got, want [maxPut]byte
	width := 64
	if kind == Float32 {
		x, width = float64(float32(x)), 32
	}
	wanted := want[:putRareFloat(want[:], x, width)]
	if n := putFloat(got[:], x, kind); string(got[:n]) != string(wanted) {
		t.Fatalf("%b at %d bits is %q, want %q", x, width, got[:n], wanted)
	}
	clear(got[:])
	var spans [1]span
	if putFloats(got[:], 0, []float64{x}, spans[:], kind) == 1 && string(got[spans[0].off:][:spans[0].len]) != string(wanted) {
		t.Fatalf("in a column, %b at %d bits is %v of %q, want %q", x, width, spans, got, wanted)
	}
}

func TestShortestDigitsAreThoseOfStrconv(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	around := func(x float64) {
		for _, near := range []float64{x, -x, math.Nextafter(x, 0), math.Nextafter(x, math.Inf(1))} {
			expectAsStrconv(t, near, Float64)
		}
		for _, near := range []float32{float32(x), math.Nextafter32(float32(x), 0), math.Nextafter32(float32(x), math.MaxFloat32)} {
			expectAsStrconv(t, float64(near), Float32)
		}
	}
	for power := -1075; power <= 1024; power++ {
		around(math.Ldexp(1, power))
		around(math.Pow10(power / 3))
	}
	for range 30_000 {
		around(math.Float64frombits(rng.Uint64()))
		around(float64(math.Float32frombits(rng.Uint32())))
		around(float64(rng.Uint64()>>rng.IntN(64)) / math.Pow10(rng.IntN(24)))
		around(math.Ldexp(float64(rng.Uint64()>>rng.IntN(64)), rng.IntN(80)-60))
	}
}

func TestEveryFloat32(t *testing.T) {
	if os.Getenv("HCFS_LONG") == "" {
		t.Skip("it takes minutes; set HCFS_LONG")
	}
	for word := range uint32(1 << 31) {
		expectAsStrconv(t, float64(math.Float32frombits(word)), Float32)
	}
}

func FuzzShortestDigits(f *testing.F) {
	f.Add(math.Pi)
	f.Fuzz(func(t *testing.T, x float64) {
		expectAsStrconv(t, x, Float64)
		expectAsStrconv(t, x, Float32)
	})
}
