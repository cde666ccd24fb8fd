package lz4

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/pierrec/lz4/v4"

	"hcfs/codec/internal/blocks/blockstest"
	"hcfs/format"
	"hcfs/format/formattest"
)

var open blockstest.Opener = Open

const skippable = "\x50\x2a\x4d\x18\x02\x00\x00\x00hi"

func pack(t testing.TB, text []byte, options ...lz4.Option) []byte {
	var out bytes.Buffer
	w := lz4.NewWriter(&out)
	if err := w.Apply(append(options, lz4.BlockSizeOption(lz4.Block64Kb))...); err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write(text)
	w.Close()
	return out.Bytes()
}

func TestFixtures(t *testing.T) {
	for _, f := range formattest.Fixtures(t, "testdata") {
		if MatchJava(f.Source(t)) {
			openJava.Fixture(t, f)
			continue
		}
		if !Match(f.Source(t)) {
			t.Errorf("%s is not matched", f.Path)
		}
		open.Fixture(t, f)
	}
}

func TestSplits(t *testing.T) {
	text := blockstest.Text(1200 << 10)
	for name, c := range map[string]struct {
		options []lz4.Option
		splits  int
	}{
		"only between frames with a checksum": {nil, 1},
		"between blocks":                      {[]lz4.Option{lz4.ChecksumOption(false)}, 2},
		"between blocks of a stated size":     {[]lz4.Option{lz4.ChecksumOption(false), lz4.SizeOption(uint64(len(text)))}, 2},
	} {
		frame := pack(t, text, c.options...)
		r := open.Good(t, slices.Concat([]byte(skippable), frame, []byte(skippable), frame))
		if !bytes.Equal(r.Text, slices.Concat(text, text)) || r.Splits != c.splits || r.TrueSplits != c.splits {
			t.Errorf("%s: %d bytes, %d of %d splits true", name, len(r.Text), r.TrueSplits, r.Splits)
		}
	}
}

func TestDamage(t *testing.T) {
	text := blockstest.Text(200_000)
	open.Damage(t, pack(t, text))
	open.Damage(t, pack(t, text, lz4.BlockChecksumOption(true), lz4.SizeOption(uint64(len(text)))))
}

func TestChecksumIsCheckedFromEveryPoint(t *testing.T) {
	text := blockstest.Text(200_001)
	data := pack(t, text)
	data[len(data)-1]++
	s := open.Stream(t, data)
	_, marks, _ := formattest.Read(t.Context(), s, format.Point{})
	if len(marks) < 4 {
		t.Fatalf("only %d points", len(marks))
	}
	want, _ := open.Refused(t, data, "checksum")
	for _, m := range marks {
		_, _, err := formattest.Read(t.Context(), s, m.Point)
		if bad, ok := errors.AsType[*format.Error](err); !ok || *bad != *want || bad.Taints != int64(len(text)) {
			t.Errorf("from %d: %#v", m.Pos, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	header := func(descriptor ...byte) []byte {
		return slices.Concat([]byte("\x04\x22\x4d\x18"), descriptor, []byte{byte(checksum(descriptor) >> 8)})
	}
	_, _ = open.Refused(t, header(version1|dictionary, 0x40, 7, 0, 0, 0), "dictionary 7")
	_, _ = open.Refused(t, append(pack(t, nil)[:7], 0, 0, 0, 0x7f), "longer than")
	_, _ = open.Refused(t, append(header(version1|contentSize, 0x40, 5, 0, 0, 0, 0, 0, 0, 0), 0, 0, 0, 0), "stated 5")
	if _, err := open.Stream(t, nil).Open(t.Context(), format.Point{Pos: 7, State: []byte{1}}); !format.IsDamage(err) {
		t.Errorf("a bad State gives %v", err)
	}
}

func TestDigestInParts(t *testing.T) {
	text := blockstest.Text(100)
	for size := 1; size < 40; size++ {
		d := newDigest()
		for part := range slices.Chunk(text, size) {
			d.write(part)
		}
		if d.sum() != checksum(text) {
			t.Errorf("parts of %d bytes give another sum", size)
		}
	}
}

func Fuzz(f *testing.F) {
	text := blockstest.Text(300)
	oracle := func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }
	open.Fuzz(f, oracle, pack(f, text), pack(f, text, lz4.ChecksumOption(false)))
}
