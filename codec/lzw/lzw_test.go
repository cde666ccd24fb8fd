package lzw

import (
	"bytes"
	"os"
	"testing"

	"hcfs/codec/internal/blocks/blockstest"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
)

var open blockstest.Opener = Open

// The shared check of fixtures is no use here: padding, like any other bytes, is more codes.
func TestFixtures(t *testing.T) {
	points := 0
	for _, f := range formattest.Fixtures(t, "testdata") {
		data := f.Source(t)
		if f.Damaged {
			_, _ = open.Refused(t, data, "undefined")
			continue
		}
		r := formattest.Check(t, open.Stream(t, data))
		f.Expect(t, r.Text)
		points += len(r.Marks)
		piped, err := open.Read(t.Context(), source.NewPipe(bytes.NewReader(data)), 1)
		if err != nil || !bytes.Equal(piped, r.Text) {
			t.Errorf("%s from a pipe: %d bytes, error %v", f.Path, len(piped), err)
		}
	}
	if points == 0 {
		t.Error("no fixture clears its table")
	}
}

func TestACutGivesAGoodStart(t *testing.T) {
	data, err := os.ReadFile("testdata/z-clears.Z")
	if err != nil {
		t.Fatal(err)
	}
	whole, seen := formattest.Check(t, open.Stream(t, data)).Text, 0
	for at := 1; at < len(data); at += 97 {
		text, err := open.Read(t.Context(), source.Bytes(data[:at]), 1)
		if !bytes.HasPrefix(whole, text) || format.UnlessDamage(err) != nil {
			t.Fatalf("cut at %d: %d bytes, error %v", at, len(text), err)
		}
		if err != nil && at > 3 {
			seen++
		}
	}
	if seen == 0 {
		t.Error("no cut inside a code was noticed")
	}
}

// Before compress 3.0 there was no clear code, so 256 is the first to be defined.
func TestWithoutAClearCode(t *testing.T) {
	const aThen256 = "\x61\x00\x02"
	if text, err := open.Read(t.Context(), source.Bytes(magic+"\x10"+aThen256), 1); err != nil || string(text) != "aaa" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestRefusals(t *testing.T) {
	_, _ = open.Refused(t, []byte(magic+"\x91abc"), "unsupported")
	if _, err := open.Stream(t, nil).Open(t.Context(), format.Point{Pos: 7, State: []byte{0x9f}}); !format.IsDamage(err) {
		t.Errorf("a bad State gives %v", err)
	}
}

func Fuzz(f *testing.F) { open.Fuzz(f, nil) }
