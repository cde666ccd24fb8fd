package blockstest

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/format/formattest"
)

// FarRepeat returns text that repeats itself from further back than a short window reaches.
func FarRepeat() []byte {
	noise := make([]byte, 300<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return slices.Concat(noise, make([]byte, blocks.LongWindow+1<<20), noise)
}

// Reserved reads s, which has to give want, and returns the most that it took from
// budget. It must take nothing for its first piece, and give everything back.
func Reserved(t *testing.T, s format.Stream, budget *cache.Cache, cores int, want []byte) (most int64) {
	t.Helper()
	cur, err := s.Open(t.Context(), format.Point{})
	if err != nil {
		t.Fatal(err)
	}
	cur.(format.ParallelCursor).UseCores(cores)
	var text []byte
	for err == nil {
		var piece []byte
		piece, err = cur.Next()
		most = max(most, budget.Budget()-budget.Room())
		if len(text) == 0 && most > 0 {
			t.Errorf("the first piece took %d bytes", most)
		}
		text = append(text, piece...)
	}
	cur.Close()
	if !format.IsEnd(err) || !bytes.Equal(text, want) {
		t.Errorf("%d of %d bytes, error %v", len(text), len(want), err)
	}
	if budget.Room() != budget.Budget() {
		t.Errorf("%d bytes were not given back", budget.Budget()-budget.Room())
	}
	return most
}

// Mixed returns log lines, with stretches of noise, of one byte and of earlier text, so that a writer uses every kind of block.
func Mixed(size int) []byte {
	rng := rand.New(rand.NewPCG(5, 6))
	text := Text(size)
	for i := range 12 {
		stretch := text[rng.IntN(size):]
		stretch = stretch[:min(len(stretch), rng.IntN(size/8))]
		switch i % 3 {
		case 0:
			_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(stretch)
		case 1:
			clear(stretch)
		default:
			copy(stretch, text[rng.IntN(size/2):])
		}
	}
	return text
}

// Written packs text with a real tool, and checks seeks and damage in that. It wants a point with a window.
func (open Opener) Written(t *testing.T, text []byte, command string) {
	t.Run(command, func(t *testing.T) {
		t.Parallel()
		words := strings.Fields(command)
		if _, err := exec.LookPath(words[0]); err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		}
		pack := func(text []byte) []byte {
			cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
			cmd.Stdin = bytes.NewReader(text)
			data, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			return data
		}
		r := formattest.Check(t, open.Stream(t, pack(text)))
		if !bytes.Equal(r.Text, text) {
			t.Fatalf("%d bytes differ from the %d that were packed", len(r.Text), len(text))
		}
		if !slices.ContainsFunc(r.Marks, func(m formattest.Mark) bool { return m.ViewOff < len(text) && len(m.State) > 64 }) {
			t.Error("there is no point with a window")
		}
		open.Damage(t, pack(text[:len(text)/64]))
	})
}
