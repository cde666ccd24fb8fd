package table

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzIndex(f *testing.F) {
	for size := range 100 {
		f.Add(append(bytes.Repeat([]byte("\xac\x8a a\x7f"), 20)[:size], ",\t\x00\"\\\n\r"[size%7]))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for i := range special {
			for _, text := range [][]byte{text, text[:max(len(text)-1, 0)]} {
				if got, want := special[i].index(text), special[i].indexPlain(text); got != want {
					t.Fatalf("set %d: got %d, want %d", i, got, want)
				}
			}
		}
	})
}

func randomStrands(r *rand.Rand, rows, longest, longestLiteral int) []joinColumn {
	noise := func(n int) []byte {
		b := make([]byte, n, n+slack)
		for i := range b {
			b[i] = byte(r.Uint32())
		}
		return b
	}
	columns := make([]joinColumn, 1+r.IntN(15))
	for i := range columns {
		s := &columns[i]
		s.text, s.after = noise(longest+100), noise(1+r.IntN(longestLiteral))
		for range rows {
			s.spans = append(s.spans, span{r.Uint32N(101), r.Uint32N(uint32(longest + 1))})
		}
	}
	return columns
}

func FuzzJoin(f *testing.F) {
	for seed := range uint16(50) {
		f.Add(seed, uint8(5*seed), 400*seed)
	}
	f.Fuzz(func(t *testing.T, seed uint16, longest uint8, room uint16) {
		const rows = 12
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		columns, first := randomStrands(r, rows, int(longest), 1+int(seed%100)), r.IntN(rows)
		memory, want := make([]byte, int(room)+2*slack), make([]byte, room)
		row, size := join(memory[:room:int(room)+slack], columns, first, rows)
		wantRow, wantSize := joinPlain(want, columns, first, rows)
		if row != wantRow || !bytes.Equal(memory[:size], want[:wantSize]) || slices.Max(memory[int(room)+slack:]) != 0 {
			t.Fatalf("stopped at row %d, byte %d; want row %d, byte %d, and nothing past the slack", row, size, wantRow, wantSize)
		}
	})
}

func BenchmarkJoin(b *testing.B) {
	const rows = 1024
	columns, dst := randomStrands(rand.New(rand.NewPCG(1, 2)), rows, 20, 1), make([]byte, maxPiece, maxPiece+slack)
	for name, join := range map[string]func([]byte, []joinColumn, int, int) (int, int){"fast": join, "plain": joinPlain} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, size := join(dst, columns, 0, rows)
				b.SetBytes(int64(size))
			}
		})
	}
}

func BenchmarkIndex(b *testing.B) {
	text := bytes.Repeat([]byte("a"), 16<<10)
	for name, index := range map[string]func([]byte) int{"fast": special[CSV].index, "plain": special[CSV].indexPlain} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.SetBytes(int64(index(text)))
			}
		})
	}
}
