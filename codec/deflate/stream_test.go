package deflate

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
)

func readAll(t testing.TB, dec format.Decoder[[]byte]) ([]byte, []formattest.Mark, error) {
	return formattest.Read(t.Context(), dec, format.Point{})
}

func wantDamage(t *testing.T, err error, cause string, taints int) {
	t.Helper()
	if e, ok := errors.AsType[*format.Error](err); !ok || !strings.Contains(e.Cause, cause) || e.Taints != int64(taints) {
		t.Fatalf("error is %#v, want %q tainting %d bytes", err, cause, taints)
	}
}

func decodeWhole(file []byte, limit int) ([]byte, error) {
	if MatchZlib(file[:min(len(file), 512)]) {
		return Zlib(nil, file, limit)
	}
	return Gzip(nil, file, limit)
}

func TestFixtures(t *testing.T) {
	for _, fx := range formattest.Fixtures(t, "testdata") {
		t.Run(fx.View, func(t *testing.T) {
			file := fx.Source(t)
			whole, wholeErr := decodeWhole(file, 1<<30)
			if fx.Damaged {
				if _, _, err := readAll(t, open(t, file)); !errors.Is(err, format.ErrCorrupt) || !errors.Is(wholeErr, format.ErrCorrupt) {
					t.Fatalf("errors are %v and %v", err, wholeErr)
				}
				return
			}
			fx.Expect(t, whole)
			r := formattest.Check(t, open(t, file))
			fx.Expect(t, r.Text)
			if r.Sized != strings.HasSuffix(fx.Path, ".bgz") {
				t.Fatalf("sized is %v", r.Sized)
			}
			if MatchGzip(file) {
				piped, _, _ := readAll(t, openGzip(t, source.NewPipe(bytes.NewReader(file))))
				fx.Expect(t, piped)
			}
		})
	}
}

func TestResumesInsideEveryKindOfBlock(t *testing.T) {
	seen := map[blockKind]bool{}
	// A writer picks the fixed code for a block as short as the one across the first piece's end.
	short := logText(firstPieceSize + 10)
	files := [][]byte{gzipped(t, 9, short[:firstPieceSize-10], short[firstPieceSize-10:])}
	for _, sample := range samples {
		for _, level := range levels {
			files = append(files, gzipped(t, level, sample(300_000)))
		}
	}
	for _, file := range files {
		for _, m := range formattest.Check(t, open(t, file)).Marks {
			if len(m.State) > 0 {
				seen[blockKind(m.State[12])] = true
			}
		}
	}
	if !seen[storedBlock] || !seen[fixedBlock] || !seen[dynamicBlock] {
		t.Fatalf("points lay only in blocks of the kinds %v", seen)
	}
}

func TestCutGivesAllThatCanBeDecoded(t *testing.T) {
	text := slices.Concat(logText(3000), noise(300), []byte("the end"))
	file := gzipped(t, 9, text[:3000], text[3000:3300], text[3300:])
	for n := 1; n < len(file); n++ {
		got, _, err := readAll(t, open(t, file[:n]))
		wantDamage(t, err, "cut short", 0)
		var oracle []byte
		if r, err := gzip.NewReader(bytes.NewReader(file[:n])); err == nil {
			oracle, _ = io.ReadAll(r)
		}
		if !bytes.HasPrefix(text, got) || len(got) < len(oracle) {
			t.Fatalf("cut at %d: %d bytes, and the library gives %d", n, len(got), len(oracle))
		}
	}
}

func TestBadTrailerTaintsItsMember(t *testing.T) {
	const good, bad = 10_000, 200_000
	for fromEnd, cause := range map[int]string{8: "CRC-32", 4: "length"} {
		file := slices.Concat(gzipped(t, 1, logText(good)), gzipped(t, 1, logText(bad)))
		file[len(file)-fromEnd] ^= 1
		got, marks, err := readAll(t, open(t, file))
		if len(got) <= good || len(got) >= good+bad {
			t.Fatalf("%d bytes came before the error", len(got))
		}
		wantDamage(t, err, cause, len(got)-good)
		_, _, err = formattest.Read(t.Context(), open(t, file), marks[len(marks)-1].Point)
		wantDamage(t, err, cause, len(got)-good)
	}
}

func TestMemberLongerThanItsTrailerCanSay(t *testing.T) {
	file := gzipped(t, 1, logText(200_000))
	_, marks, _ := readAll(t, open(t, file))
	from := marks[1].Point
	from.State[8]++ // as if 4 GiB more had gone before
	if _, _, err := formattest.Read(t.Context(), open(t, file), from); err != nil {
		t.Fatal(err)
	}
	file[len(file)-8] ^= 1
	got, _, err := formattest.Read(t.Context(), open(t, file), from)
	wantDamage(t, err, "CRC-32", 1<<32+marks[1].ViewOff+len(got))
}

func TestDamageAfterAGoodMember(t *testing.T) {
	member := gzipped(t, 1, []byte("good"))
	header := string(member[:gzipHeaderSize])
	for _, c := range []struct{ tail, cause string }{
		{"x", "stray bytes"},
		{strings.Repeat("\x00", 100_000) + "x", "stray bytes"},
		{"\x1f", "cut short"},
		{header[:2] + "\x07" + header[3:], "method 7"},
		{header[:3] + "\x80" + header[4:], "flags"},
		{header[:3] + "\x02" + header[4:] + "xx", "header fails"},
		{header[:3] + "\x18" + header[4:] + "name", "cut short"},
		{header + "\x07", "block type"},
		{header + "\x01\x01\x00\x00\x00x", "lengths differ"},
		{string(member[:len(member)-1]) + "\x01", "length differs"},
	} {
		file := slices.Concat(member, []byte(c.tail))
		got, _, err := readAll(t, open(t, file))
		wantDamage(t, err, c.cause, 0)
		if _, err := Gzip(nil, file, 100); string(got) != "good" || !format.IsDamage(err) {
			t.Errorf("%s: text is %q, and the block's error %v", c.cause, got, err)
		}
	}
}

func TestHeaderLimit(t *testing.T) {
	defer func(old format.Limit) { format.FooterSize = old }(format.FooterSize)
	format.FooterSize.Max = 100_000
	file := gzipped(t, 1)[:gzipHeaderSize]
	file[3] = flagName
	_, _, err := readAll(t, open(t, append(file, bytes.Repeat([]byte("n"), 1<<20)...)))
	wantDamage(t, err, "past the limit", 0)
}

var errBroken = errors.New("broken disk")

// brokenFile cannot be read past a point.
type brokenFile struct {
	source.Bytes
	from int64
}

func (f brokenFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := f.Bytes[:f.from].ReadAt(ctx, p, off)
	if err != nil {
		err = errBroken
	}
	return n, err
}

func TestReadErrorsPassUp(t *testing.T) {
	file := slices.Concat(gzipped(t, 9, logText(1000)), gzipped(t, 0, noise(20)), make([]byte, 5))
	for n := range file {
		if _, _, err := readAll(t, openGzip(t, brokenFile{file, int64(n)})); !errors.Is(err, errBroken) {
			t.Fatalf("failing at %d: error is %v", n, err)
		}
	}
}

func TestSplits(t *testing.T) {
	member := gzipped(t, 1, noise(60_000))
	bgzf := slices.Concat(member[:gzipHeaderSize], []byte("\x06\x00BC\x02\x00.."), member[gzipHeaderSize:])
	bgzf[3] = flagExtra
	binary.LittleEndian.PutUint16(bgzf[16:], uint16(len(bgzf)-1))
	for name, c := range map[string]struct {
		file         []byte
		splits, true int
	}{
		"joined":  {bytes.Repeat(member, 10), 2, 2},
		"BGZF":    {bytes.Repeat(bgzf, 40), 2, 2},
		"nested":  {gzipped(t, 0, bytes.Repeat(member, 5)), 1, 0},
		"too far": {append(gzipped(t, 0, noise(searchLimit+3*splitStored)), member...), 0, 0},
	} {
		if r := formattest.Check(t, open(t, c.file)); r.Splits != c.splits || r.TrueSplits != c.true {
			t.Errorf("%s: %d splits, %d of them true", name, r.Splits, r.TrueSplits)
		}
	}
}

func TestWordsAreNotZlib(t *testing.T) {
	for _, text := range []string{"", "x", "x^", "x^2 + y^2\n", "HK,Hong Kong\n", "(S) 1\n", "8O\n", "x = 1\n", "hCard\n", "XG\x82\xa0\n"} {
		if MatchZlib([]byte(text)) {
			t.Errorf("%q matches", text)
		}
	}
	if file := append([]byte("x^"), deflated(t, 5, logText(50_000))...); !MatchZlib(file[:512]) {
		t.Error("zlib at level 5 does not match")
	}
}

func TestDescribe(t *testing.T) {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	w.Name, w.Comment = "app.log", "rotated"
	w.Close()
	r, err := open(t, file.Bytes()).Describe(t.Context())
	if err != nil || r.Format != "gzip" || r.StoredBytes != int64(file.Len()) || r.Metadata["name"] != w.Name || r.Metadata["comment"] != w.Comment {
		t.Fatalf("report is %+v, error %v", r, err)
	}
}

func FuzzStream(f *testing.F) {
	for _, fx := range formattest.Fixtures(f, "testdata") {
		file := fx.Source(f)
		f.Add(file[:min(len(file), 12_000)])
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if len(file) == 0 {
			t.Skip("the input is empty")
		}
		s := open(t, file)
		got, _, err := readAll(t, s)
		whole, wholeErr := decodeWhole(file, 1<<30)
		if (err == nil) != (wholeErr == nil) || err == nil && !bytes.Equal(got, whole) || err != nil && !format.IsDamage(err) {
			t.Fatalf("the stream gives %d bytes and %v, the block %d and %v", len(got), err, len(whole), wholeErr)
		}
		for range s.Splits(t.Context()) {
		}
	})
}

func FuzzState(f *testing.F) {
	text := logText(6000)
	file := gzipped(f, 9, text)
	_, marks, _ := readAll(f, open(f, file))
	for _, m := range marks {
		f.Add(m.Pos, m.State)
		f.Add(-m.Pos, m.State)
		f.Add(m.Pos+1, m.State[:len(m.State)/2])
	}
	f.Fuzz(func(t *testing.T, pos int64, state []byte) {
		if _, _, err := formattest.Read(t.Context(), open(t, file), format.Point{Pos: pos, State: state}); err != nil && !format.IsDamage(err) {
			t.Fatal(err)
		}
	})
}
