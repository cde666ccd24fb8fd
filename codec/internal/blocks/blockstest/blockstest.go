// Package blockstest holds the checks that the formats built on package blocks share.
package blockstest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
)

// An Opener is a format's Open.
type Opener func(context.Context, source.File) (format.Stream, error)

// Text returns n bytes of seeded log lines.
func Text(n int) []byte {
	rng := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < n {
		text = fmt.Appendf(text, "10.0.%d.%d GET /item/%d HTTP/1.1 200 \"a browser with a long name\"\n", rng.IntN(4), rng.IntN(256), rng.IntN(1e6))
	}
	return text[:n]
}

// Stream opens data.
func (open Opener) Stream(t testing.TB, data []byte) format.Stream {
	t.Helper()
	s, err := open(t.Context(), source.Bytes(data))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Read returns what src gives before its end or an error, with that many cores to use.
func (open Opener) Read(ctx context.Context, src source.File, cores int) ([]byte, error) {
	s, err := open(ctx, src)
	if err != nil {
		return nil, err
	}
	cur, err := s.Open(ctx, format.Point{})
	if err != nil {
		return nil, err
	}
	defer cur.Close()
	cur.(format.ParallelCursor).UseCores(cores)
	var text []byte
	for len(text) < 64<<20 {
		piece, err := cur.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return text, err
		}
		text = append(text, piece...)
	}
	return text, nil
}

// Good checks an undamaged file: from each point, padded, from a pipe, and under failing reads.
func (open Opener) Good(t *testing.T, data []byte) formattest.Result {
	t.Helper()
	r := formattest.Check(t, open.Stream(t, data))
	padded := source.Bytes(slices.Concat(data, make([]byte, 13)))
	for i, src := range []source.File{padded, source.NewPipe(bytes.NewReader(data))} {
		if text, err := open.Read(t.Context(), src, 1+i); err != nil || !bytes.Equal(text, r.Text) {
			t.Fatalf("%T: %d of %d bytes, error %v", src, len(text), len(r.Text), err)
		}
	}
	for good := int64(0); ; good += 1 + good/4 {
		src := &failing{File: source.Bytes(data)}
		src.good.Store(good)
		text, err := open.Read(t.Context(), src, 2)
		if !bytes.HasPrefix(r.Text, text) || err == nil && len(text) < len(r.Text) {
			t.Fatalf("wrong bytes when read %d fails", good)
		} else if err == nil {
			return r
		} else if !errors.Is(err, errRead) || format.IsDamage(err) {
			t.Fatalf("read %d failed, and became: %v", good, err)
		}
	}
}

var errRead = errors.New("failed read")

type failing struct {
	source.File
	good atomic.Int64
}

func (f *failing) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if f.good.Add(-1) < 0 {
		return 0, errRead
	}
	return f.File.ReadAt(ctx, p, off)
}

// Refused returns the error that data gives, whose text has to hold cause, and the bytes before it.
func (open Opener) Refused(t *testing.T, data []byte, cause string) (*format.Error, []byte) {
	t.Helper()
	text, err := open.Read(t.Context(), source.Bytes(data), 1)
	bad, ok := errors.AsType[*format.Error](err)
	if !ok || bad.SrcOff < 0 || !strings.Contains(bad.Error(), cause) {
		t.Fatalf("got error %v, want one with an offset and %q", err, cause)
	}
	return bad, text
}

// Fixture checks one line of a manifest.
func (open Opener) Fixture(t *testing.T, f formattest.Fixture) {
	t.Run(f.View, func(t *testing.T) {
		data := f.Source(t)
		if f.Damaged {
			_, _ = open.Refused(t, data, "")
			return
		}
		f.Expect(t, open.Good(t, data).Text)
		_, _ = open.Refused(t, append(data, "trailing bytes"...), "")
	})
}

// Damage cuts and flips a good file. A cut may go unseen only at a point; a flip
// that changes the text, only if the file has no checksum.
func (open Opener) Damage(t *testing.T, data []byte) {
	t.Helper()
	s := open.Stream(t, data)
	good := formattest.Check(t, s)
	rng := rand.New(rand.NewPCG(3, 4))
	for i := range 60 {
		at := []int{1 + i/3, len(data) - 1 - i/3, 1 + rng.IntN(len(data)-1)}[i%3]
		text, err := open.Read(t.Context(), source.Bytes(data[:at]), 1+i%2)
		atPoint := slices.ContainsFunc(good.Marks, func(m formattest.Mark) bool {
			return m.Pos <= int64(at) && len(bytes.Trim(data[m.Pos:at], "\x00")) == 0
		})
		bad, isDamage := errors.AsType[*format.Error](err)
		if !bytes.HasPrefix(good.Text, text) || isDamage && bad.Taints != 0 || !isDamage && !atPoint && len(bytes.Trim(data[:at], "\x00")) > 0 {
			t.Fatalf("cut at %d: %d bytes, error %v", at, len(text), err)
		}
		flipped := bytes.Clone(data)
		flipped[at] ^= 1 << rng.IntN(8)
		text, err = open.Read(t.Context(), source.Bytes(flipped), 1+i%2)
		if bad, ok := errors.AsType[*format.Error](err); ok {
			text = text[:len(text)-int(bad.Taints)]
		} else if err != nil || s.Checksummed() && !bytes.Equal(text, good.Text) {
			t.Fatalf("flip at %d: %d bytes, error %v", at, len(text), err)
		}
		if s.Checksummed() && !bytes.HasPrefix(good.Text, text) && !strings.Contains(err.Error(), "ends inside") {
			t.Fatalf("flip at %d: wrong bytes are not tainted by %v", at, err)
		}
	}
}

// Fuzz seeds f from testdata and fuzzes the cursor, the walk and the State. Whatever
// both this format and the oracle accept, if there is one, they have to agree on.
func (open Opener) Fuzz(f *testing.F, oracle func(io.Reader) (io.Reader, error), seeds ...[]byte) {
	for _, fixture := range formattest.Fixtures(f, "testdata") {
		data := fixture.Source(f)
		seeds = append(seeds, data[:min(len(data), 4<<10)])
	}
	for _, seed := range seeds {
		f.Add(seed, []byte(nil))
		if _, marks, _ := formattest.Read(f.Context(), open.Stream(f, seed), format.Point{}); len(marks) > 0 {
			f.Add(seed[marks[0].Pos:], marks[0].State)
		}
	}
	f.Fuzz(func(t *testing.T, data, state []byte) {
		s := open.Stream(t, data)
		for range s.Splits(t.Context()) {
		}
		report, describeErr := s.Describe(t.Context())
		text, err := open.Read(t.Context(), source.Bytes(data), 2)
		var resumeErr error
		if len(state) > 0 {
			_, _, resumeErr = formattest.Read(t.Context(), s, format.Point{State: state})
		}
		for _, err := range []error{describeErr, err, resumeErr} {
			if err != nil && !format.IsDamage(err) {
				t.Fatalf("not reported as damage: %v", err)
			}
		}
		if err != nil || len(text) >= 64<<20 {
			return
		}
		if describeErr != nil || report.PlainBytes != nil && *report.PlainBytes != int64(len(text)) {
			t.Fatalf("the walk disagrees with a read of %d bytes: %+v, %v", len(text), report, describeErr)
		}
		if oracle == nil {
			return
		}
		if r, err := oracle(bytes.NewReader(data)); err == nil {
			if want, err := io.ReadAll(r); err == nil && !bytes.Equal(text, want) {
				t.Fatalf("%d bytes differ from the library's %d", len(text), len(want))
			}
		}
	})
}
