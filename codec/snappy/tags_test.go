package snappy

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	oracle "github.com/golang/snappy"
)

// sourceText is real text: this module's own code.
func sourceText(t testing.TB) (text []byte) {
	t.Helper()
	names, _ := filepath.Glob("../../*/*.go")
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		text = append(text, data...)
	}
	return text
}

// decodePlain is Decode with the assembly's twin.
func decodePlain(dst, block []byte) (ok bool) {
	_, in := binary.Uvarint(block)
	out := 0
	for in, out = fastLoopPlain(dst, block, in, out); in < len(block); in, out = fastLoopPlain(dst, block, in, out) {
		if in, out, ok = step(dst, block, in, out); !ok {
			return false
		}
	}
	return out == len(dst)
}

func FuzzBlock(f *testing.F) {
	text := sourceText(f)
	f.Add(oracle.Encode(nil, text[:3000]))
	for period := 1; period < 70; period += 3 {
		f.Add(oracle.Encode(nil, bytes.Join([][]byte{text[:300], bytes.Repeat(text[500:500+period], 200), text[900:1500]}, nil)))
	}
	f.Fuzz(func(t *testing.T, block []byte) {
		size, err := PlainSize(block, len(block))
		if err != nil {
			t.Skip(err)
		}
		const guard = "untouched"
		room := append(make([]byte, size, size+len(guard)), guard...)
		got, err := Decode(room[:0:size], block, size)
		want, wantErr := oracle.Decode(nil, block)
		plain := make([]byte, size)
		if (err == nil) != (wantErr == nil) || decodePlain(plain, block) != (err == nil) || string(room[size:]) != guard {
			t.Fatalf("error %v, the library's %v; after the output lies %q", err, wantErr, room[size:])
		} else if err == nil && (!bytes.Equal(got, want) || !bytes.Equal(plain, want)) {
			t.Fatal("the bytes differ from the library's")
		}
	})
}

func BenchmarkBlock(b *testing.B) {
	text := sourceText(b)
	block, dst := oracle.Encode(nil, text), make([]byte, len(text))
	for name, decode := range map[string]func(){
		"hcfs":    func() { _, _ = Decode(dst[:0], block, len(dst)) },
		"plain":   func() { decodePlain(dst, block) },
		"library": func() { _, _ = oracle.Decode(dst, block) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				decode()
			}
		})
	}
}
