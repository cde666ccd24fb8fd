package bzip2

import (
	"bytes"
	stdlib "compress/bzip2"
	"errors"
	"io"
	"testing"

	"hcfs/format"
	"hcfs/source"
)

// firstBlock decodes the block that follows a stream's header.
func firstBlock(d *decoder, dst, src []byte) ([]byte, error) {
	in := bitReader{data: src, pos: headerBits, end: 8 * len(src), err: io.EOF}
	if err := d.decode(&in, int(src[3]-'0')); err != nil {
		return nil, err
	}
	for !d.drained() {
		dst = append(dst, d.next()...)
	}
	return dst, nil
}

func TestShapes(t *testing.T) {
	for name, want := range map[string][]byte{
		"one byte":        {7},
		"ends in a run":   []byte("abbbb"),
		"all bytes":       noise(60_000, 256, 1),
		"just laned":      noise(minLaned, 256, 1),
		"just past small": noise(smallBlock+1, 256, 1),
		"short runs":      noise(50_000, 3, 7),
		"long runs":       noise(2_000_000, 256, 900),
		"one long run":    make([]byte, 3_000_000),
		"short period":    bytes.Repeat([]byte("ab"), 20_000),
		"long period":     bytes.Repeat(noise(9000, 40, 1), 4),
		"period of cuts":  bytes.Repeat(noise(300, 256, 1), maxSpacing),
	} {
		src := compress(t, 9, want)
		for _, k := range []*kernels{bestKernels(), &plainKernels} {
			if got, err := firstBlock(&decoder{kernels: k}, nil, src); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s: %d bytes, error %v", name, len(got), err)
			}
		}
	}
}

func TestDecode(t *testing.T) {
	src := append(compress(t, 9, []byte("one ")), compress(t, 1, []byte("two"))...)
	if got, err := Decode([]byte("> "), src, 7); err != nil || string(got) != "> one two" {
		t.Fatalf("got %q, error %v", got, err)
	}
	if _, err := Decode(nil, src, 6); !errors.Is(err, format.ErrCorrupt) {
		t.Fatalf("past the limit: error %v", err)
	}
}

func TestTinyBlocksStaySmall(t *testing.T) {
	d := &decoder{kernels: bestKernels()}
	if _, err := firstBlock(d, nil, compress(t, 9, noise(2000, 50, 3))); err != nil {
		t.Fatal(err)
	}
	if size := 4*cap(d.column.links) + cap(d.text) + cap(d.scratch); size > 128<<10 {
		t.Fatalf("took %d bytes", size)
	}
}

func TestFixtureIsRandomised(t *testing.T) {
	d := &decoder{kernels: bestKernels()}
	if _, err := firstBlock(d, nil, fixture(t, "bz-randomised.log.bz2")); err != nil || !d.randomised {
		t.Fatalf("randomised %v, error %v", d.randomised, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(fixture(f, "bz-empty.bz2"))
	f.Add(fixture(f, "bz-randomised.log.bz2"))
	f.Add(compress(f, 1, noise(500, 256, 2)))
	f.Add(compress(f, 1, bytes.Repeat(noise(200, 60, 6), 100)))
	best, plain := &decoder{kernels: bestKernels()}, &decoder{kernels: &plainKernels}
	f.Fuzz(func(t *testing.T, src []byte) {
		got, err := Decode(nil, src, 1<<20)
		if err == nil {
			if want, err := io.ReadAll(stdlib.NewReader(bytes.NewReader(src))); err == nil && !bytes.Equal(got, want) {
				t.Fatal("the library decodes other bytes")
			}
		} else if !format.IsDamage(err) {
			t.Fatal(err)
		}
		last := int64(0)
		for p := range newStream(source.Bytes(src)).Splits(t.Context()) {
			if p.Pos <= last {
				t.Fatalf("split %d follows %d", p.Pos, last)
			}
			last = p.Pos
		}
		if !Match(src) {
			return
		}
		// Few mutants pass their CRC, so the twins are compared on the way there too.
		best.text, plain.text = best.text[:0], plain.text[:0]
		got, err = firstBlock(best, nil, src)
		twin, twinErr := firstBlock(plain, nil, src)
		if !bytes.Equal(got, twin) || !bytes.Equal(best.text, plain.text) || (err == nil) != (twinErr == nil) {
			t.Fatalf("got %d bytes and %v, the plain twin %d and %v", len(got), err, len(twin), twinErr)
		}
	})
}

func BenchmarkBlock(b *testing.B) {
	text, err := Decode(nil, fixture(b, "bz-hadoop.log.bz2"), 1<<30)
	if err != nil {
		b.Fatal(err)
	}
	text = text[:850_000]
	src := compress(b, 9, text)
	run := func(name string, decode func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := decode(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	best, plain := &decoder{kernels: bestKernels()}, &decoder{kernels: &plainKernels}
	run("best", func() error { _, err := firstBlock(best, text[:0], src); return err })
	run("plain", func() error { _, err := firstBlock(plain, text[:0], src); return err })
	run("stdlib", func() error { _, err := io.ReadFull(stdlib.NewReader(bytes.NewReader(src)), text); return err })
}
