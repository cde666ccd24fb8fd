package local

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"hcfs/source"
)

var longAgo = time.Unix(1e9, 0)

// rewrite changes a file in place and puts its modification time back, as cp -p does.
func rewrite(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, errors.Join(os.WriteFile(path, data, 0o644), os.Chtimes(path, time.Time{}, longAgo)))
}

// settled makes a file and returns its version, once that is no longer young.
func settled(t *testing.T, data []byte) (path string, v source.Version) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "log")
	rewrite(t, path, data)
	return path, latest(t, path)
}

func latest(t *testing.T, path string) source.Version {
	t.Helper()
	for {
		info, err := FS{}.Stat(t.Context(), path)
		must(t, err)
		if !info.Young {
			return FS{}.Track(path, info)
		}
		time.Sleep(fineTick / 3)
	}
}

func open(t *testing.T, v source.Version) source.File {
	t.Helper()
	f, err := v.Open(t.Context())
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func read(t *testing.T, f source.File, off, n int) ([]byte, error) {
	p := make([]byte, n)
	n, err := f.ReadAt(t.Context(), p, int64(off))
	return p[:n], err
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func flipped(data []byte, off int) []byte {
	data = bytes.Clone(data)
	data[off]++
	return data
}

func appendTo(t *testing.T, path string, data []byte) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = f.Write(data)
	must(t, errors.Join(err, f.Close()))
}

func TestAnOpenFileIsOneVersion(t *testing.T) {
	const half = 50_000
	old := noise(2 * half)
	longer := append(bytes.Clone(old), "more\n"...)
	for name, c := range map[string]struct {
		now      []byte
		survives bool
	}{
		"appended":                     {longer, true},
		"touched by chmod":             {old, true},
		"cut":                          {old[:half+500], false},
		"same size and time":           {flipped(old, half/2), false},
		"longer, with the same edges":  {flipped(longer, half/2), false},
		"longer, in the last old page": {flipped(longer, half-1), false},
	} {
		t.Run(name, func(t *testing.T) {
			path, v := settled(t, old)
			f := open(t, v)
			_, err := read(t, f, 0, half)
			must(t, err)
			rewrite(t, path, c.now)
			got, err := read(t, f, half, 2*half)
			if c.survives != (errors.Is(err, io.EOF) && bytes.Equal(got, old[half:])) || !c.survives && !errors.Is(err, source.ErrStale) {
				t.Errorf("read %d bytes, then %v", len(got), err)
			}
			if again, err := v.Open(t.Context()); c.survives == errors.Is(err, source.ErrStale) {
				t.Errorf("opening it again gave %v", err)
			} else if err == nil {
				again.Close()
			}
			if _, err := f.(source.Growing).Grow(t.Context()); c.survives != (err == nil) || err == nil && f.Size() != int64(len(c.now)) {
				t.Errorf("grew to %d with %v", f.Size(), err)
			}
		})
	}
}

func TestAVersionThatWasNeverReadDoesNotSurviveAChange(t *testing.T) {
	path, v := settled(t, []byte("old"))
	rewrite(t, path, []byte("longer"))
	if _, err := v.Open(t.Context()); !errors.Is(err, source.ErrStale) {
		t.Errorf("got %v", err)
	}
}

// The rewrite has to keep all times here, as it does within one tick of a coarse filesystem.
func TestYoungTimesAreNotBelieved(t *testing.T) {
	old := noise(3 * blockSize)
	path, v := settled(t, old)
	young := v.(*version)
	f := open(t, v)
	_, err := read(t, f, 0, 10)
	must(t, err)
	rewrite(t, path, flipped(old, 0))
	young.verified = latest(t, path).(*version).info
	young.verified.Young, young.seen = true, young.verified
	if _, err := read(t, f, 2*blockSize, 10); !errors.Is(err, source.ErrStale) {
		t.Errorf("got %v", err)
	}
}

func TestAFingerprintTellsARenameFromARewrite(t *testing.T) {
	old := noise(100_000)
	path, v := settled(t, old)
	_, err := read(t, open(t, v), 40_000, 20_000)
	must(t, err)
	fingerprint := v.Fingerprint()
	check := func(what string, want source.Match) source.Version {
		t.Helper()
		now := latest(t, path)
		if got, err := now.Check(t.Context(), fingerprint); got != want || err != nil {
			t.Errorf("%s: the match is %d (%v), want %d", what, got, err, want)
		}
		return now
	}
	check("no change", source.Untouched)
	must(t, os.Rename(path, path+".1"))
	path += ".1"
	fingerprint = check("a rename", source.Reread).Fingerprint()
	trusting := open(t, check("the new fingerprint", source.Untouched))
	rewrite(t, path, flipped(old, 90_000))
	check("a change in what was never read", source.Reread)
	rewrite(t, path, flipped(old, 50_000))
	check("a change in what was read", source.Differs)
	if _, err := read(t, trusting, 0, 10); !errors.Is(err, source.ErrStale) {
		t.Errorf("a reader who relied on the fingerprint got %v", err)
	}
}

// Each read follows an append. Verifying all that was read each time would be quadratic.
func TestABusyLogIsVerifiedAFewTimes(t *testing.T) {
	const step = 2 * blockSize
	old := noise(500 * step)
	for name, offset := range map[string]func(int) int{
		"forwards":  func(i int) int { return i * step },
		"backwards": func(i int) int { return len(old) - (i+1)*step },
	} {
		path, v := settled(t, old)
		f, verifications := open(t, v), 0
		for i := range len(old) / step {
			before := v.(*version).verified
			got, err := read(t, f, offset(i), step)
			if err != nil || !bytes.Equal(got, old[offset(i):][:step]) {
				t.Fatalf("%s, read %d: %v", name, i, err)
			}
			if v.(*version).verified != before {
				verifications++
			}
			appendTo(t, path, []byte("line\n"))
		}
		if verifications == 0 || verifications > 8 {
			t.Errorf("%s: %d verifications", name, verifications)
		}
	}
}

func TestAGrowingFileIsReadToItsEnd(t *testing.T) {
	text, random := noise(200_000), rand.New(rand.NewPCG(1, 2))
	path, v := settled(t, nil)
	f := open(t, v)
	for have := 0; have < len(text); {
		more := text[have:min(have+random.IntN(3*blockSize)+1, len(text))]
		appendTo(t, path, more)
		_, err := f.(source.Growing).Grow(t.Context())
		must(t, err)
		if got, err := read(t, f, have, len(more)); err != nil || !bytes.Equal(got, more) {
			t.Fatalf("at %d: %v", have, err)
		}
		have += len(more)
	}
}

func TestBlockSetsAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var set blockSet
		var want []int64
		for range 12 {
			first := random.Int64N(60)
			blocks := span{first, first + random.Int64N(6)}
			set, want = set.with(blocks), slices.AppendSeq(want, blockSet{blocks}.all())
		}
		slices.Sort(want)
		if got := slices.Collect(set.all()); !slices.Equal(got, slices.Compact(want)) {
			t.Fatalf("%v has %v, want %v", set, got, want)
		}
		for i := 1; i < len(set); i++ {
			if set[i].first <= set[i-1].end {
				t.Fatalf("spans touch in %v", set)
			}
		}
	}
}

// FuzzFingerprint is what a reader of the source could seal in an index.
func FuzzFingerprint(f *testing.F) {
	const size = 100 * blockSize
	f.Add(fingerprint{7, []digest{{blockSet{{0, 2}, {50, 100}}, 9}, {}}}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, ok := parseFingerprint(data, size)
		if all := unionOf(parsed.digests); ok && len(all) > 0 && all[len(all)-1].end > size/blockSize {
			t.Fatalf("accepted %v", parsed)
		}
	})
}

// A table's parts are opened only when a reader reaches them, which may be after a cp -al or a chmod -R.
func TestAnUnreadVersionOutlivesANewLinkOrMode(t *testing.T) {
	old := noise(10_000)
	for name, c := range map[string]struct {
		change   func(path string) error
		survives bool
	}{
		"linked": {func(path string) error { return os.Link(path, path+".1") }, true},
		"chmod":  {func(path string) error { return os.Chmod(path, 0o400) }, true},
		"rewritten with its old time": {func(path string) error {
			return errors.Join(os.WriteFile(path, flipped(old, 5), 0), os.Chtimes(path, time.Time{}, longAgo))
		}, false},
		"rewritten and linked": {func(path string) error {
			return errors.Join(os.WriteFile(path, flipped(old, 5), 0), os.Link(path, path+".1"))
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			path, v := settled(t, old)
			must(t, c.change(path))
			var got []byte
			f, err := v.Open(t.Context())
			if err == nil {
				defer f.Close()
				got, err = read(t, f, 0, len(old))
			}
			if c.survives != bytes.Equal(got, old) || c.survives == errors.Is(err, source.ErrStale) {
				t.Errorf("read %d bytes, then %v", len(got), err)
			}
		})
	}
}

func TestAFingerprintIsCheckedAgainstWhatWouldBeReadNow(t *testing.T) {
	old := noise(100_000)
	path, indexed := settled(t, old)
	_, err := read(t, open(t, indexed), 0, len(old))
	must(t, err)

	// This version has read too little to notice the rewrite.
	v := latest(t, path)
	_, err = read(t, open(t, v), 0, 100)
	must(t, err)
	rewrite(t, path, flipped(old, 50_000))
	latest(t, path)
	open(t, v)
	if match, err := v.Check(t.Context(), indexed.Fingerprint()); match != source.Differs {
		t.Errorf("the old bytes' fingerprint gives %v, %v", match, err)
	}
}
