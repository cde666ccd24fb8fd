package lzf

import (
	"bytes"
	"strings"
	"testing"

	"hcfs/codec/internal/blocks/blockstest"
	"hcfs/format/formattest"
)

var open blockstest.Opener = Open

func TestFixtures(t *testing.T) {
	for _, f := range formattest.Fixtures(t, "testdata") {
		data := f.Source(t)
		if !Match(data[:512]) {
			t.Errorf("%s is not matched", f.Path)
		}
		open.Fixture(t, f)
		if !f.Damaged {
			open.Damage(t, data)
		}
	}
}

func TestHiveTextIsNotMatched(t *testing.T) {
	for _, row := range []string{"ZV\x01a\n", "ZV\x01Zurich\x01a town\n", "ZV\x011\x012\x013\x014\n", "ZV\x01\x01\x01\x01\x01\x01\n"} {
		for _, rows := range []int{1, 3, 200} {
			head := []byte(strings.Repeat(row, rows))
			if Match(head[:min(len(head), 512)]) {
				t.Errorf("%d rows of %q are matched", rows, row)
			}
		}
	}
}

// decodePlainly is decode a byte at a time, for tokens that it has accepted.
func decodePlainly(src []byte) (text []byte) {
	for len(src) > 0 {
		token := int(src[0])
		if token < maxLiterals {
			text, src = append(text, src[1:token+2]...), src[token+2:]
			continue
		}
		n := token >> 5
		if n == 7 {
			src = src[1:]
			n += int(src[0])
		}
		for range n + 2 {
			text = append(text, text[len(text)-1-(token&0x1f)<<8-int(src[1])])
		}
		src = src[2:]
	}
	return text
}

func FuzzTokens(f *testing.F) {
	f.Add([]byte("\x02abc\xe0\x40\x02\x20\x20\x00z\xe0\xff\x10"))
	f.Fuzz(func(t *testing.T, src []byte) {
		Match(append([]byte(compressedMagic), src...))
		dst := make([]byte, 4096+slack)
		size, used := decode(dst, src)
		if want := decodePlainly(src[:used]); !bytes.Equal(dst[:size], want) {
			t.Fatalf("got %q, want %q", dst[:size], want)
		}
	})
}

func Fuzz(f *testing.F) { open.Fuzz(f, nil) }
