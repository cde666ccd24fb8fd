package deflate

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
)

const testChunkSize = 96 << 10

// inParallel uses workers on small chunks from the start, and resumes without them.
type inParallel struct{ format.Stream }

func (s inParallel) Open(ctx context.Context, from format.Point) (format.Cursor[[]byte], error) {
	cur, err := s.Stream.Open(ctx, from)
	if err == nil && from.Pos == 0 {
		cur.(*cursor).startLookahead(2, testChunkSize)
	}
	return cur, err
}

// splitFile tells the workers' reads from the cursor's by their size.
type splitFile struct {
	source.Bytes
	byCursor     *atomic.Int64
	workersPanic bool
}

func (f splitFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if len(p) != testChunkSize+testChunkSize/4 {
		f.byCursor.Add(int64(len(p)))
	} else if f.workersPanic {
		panic("worker")
	}
	return f.Bytes.ReadAt(ctx, p, off)
}

// flushed has blocks that are short beside a test's chunks.
func flushed(t testing.TB, level int, text []byte) []byte {
	return gzipped(t, level, slices.Collect(slices.Chunk(text, 50_000))...)
}

func TestParallelReplaysMostOfAMember(t *testing.T) {
	text := logText(6 << 20)
	file := flushed(t, 1, text)
	src := splitFile{file, new(atomic.Int64), false}
	got, _, err := readAll(t, inParallel{openGzip(t, src)})
	if err != nil || !bytes.Equal(got, text) {
		t.Fatalf("%d bytes, error %v", len(got), err)
	}
	if n := src.byCursor.Load(); n > int64(len(file)/2) {
		t.Fatalf("the cursor read %d of %d bytes itself", n, len(file))
	}
}

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	src := splitFile{flushed(t, 1, logText(6<<20)), new(atomic.Int64), true}
	err := func() (err error) {
		defer format.Contain(&err)
		_, _, err = readAll(t, inParallel{openGzip(t, src)})
		return err
	}()
	if bug, ok := errors.AsType[*format.Bug](err); !ok || !strings.Contains(bug.Stack, "splitFile") {
		t.Errorf("got %#v", err)
	}
}

func TestParallelOffersTruePoints(t *testing.T) {
	log := logText(1 << 20)
	decoy := flushed(t, 1, log) // stored inside a member, it is full of false block starts
	for name, file := range map[string][]byte{
		"mixed":   flushed(t, 5, slices.Concat(log, noise(100_000), repeats(1<<20), skewed(200_000))),
		"decoy":   gzipped(t, 1, decoy, decoy, log, log),
		"members": slices.Concat(decoy, gzipped(t, 1), decoy, gzipped(t, 0, decoy), decoy),
	} {
		want, err := Gzip(nil, file, 1<<30)
		if err != nil || !bytes.Equal(formattest.Check(t, inParallel{open(t, file)}).Text, want) {
			t.Errorf("%s: wrong text, error %v", name, err)
		}
	}
}

func TestParallelFailsAsTheSerialPathDoes(t *testing.T) {
	file := flushed(t, 1, logText(2<<20))
	for at := 2 * testChunkSize; at < len(file); at += 37_001 {
		want, _, wantErr := readAll(t, open(t, file[:at]))
		got, _, err := readAll(t, inParallel{open(t, file[:at])})
		if !bytes.Equal(got, want) || !reflect.DeepEqual(err, wantErr) {
			t.Fatalf("cut at %d: %d bytes and %v, want %d and %v", at, len(got), err, len(want), wantErr)
		}
		if _, _, err := readAll(t, inParallel{openGzip(t, brokenFile{file, int64(at)})}); !errors.Is(err, errBroken) {
			t.Fatalf("failing at %d: error is %v", at, err)
		}

		bad := slices.Clone(file)
		clear(bad[at:min(at+500, len(bad))])
		_, _, wantErr = readAll(t, open(t, bad))
		got, _, err = readAll(t, inParallel{open(t, bad)})
		if wantErr == nil || err == nil || err.Error() != wantErr.Error() {
			t.Fatalf("damage at %d: error is %v, want %v", at, err, wantErr)
		}
		wantDamage(t, err, "", len(got))
	}
}

// stuckFile holds every read past the first chunk's start until it is cancelled.
type stuckFile struct {
	source.Bytes
	ended *atomic.Int64
}

func (f stuckFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if off < parallelChunkSize {
		return f.Bytes.ReadAt(ctx, p, off)
	}
	<-ctx.Done()
	f.ended.Add(1)
	return 0, ctx.Err()
}

func TestCloseEndsTheWorkers(t *testing.T) {
	src := stuckFile{append(flushed(t, 1, logText(1<<20)), make([]byte, minParallel)...), new(atomic.Int64)}
	cur, err := openGzip(t, src).Open(t.Context(), format.Point{})
	if err != nil {
		t.Fatal(err)
	}
	cur.(format.ParallelCursor).UseCores(2)
	for range 5 {
		if _, err := cur.Next(); err != nil {
			t.Fatal(err)
		}
	}
	if cur.Close(); src.ended.Load() != 3 {
		t.Fatalf("%d workers ended", src.ended.Load())
	}
}

// FuzzTokens shows that both ways to make and replay tokens agree with inflating.
func FuzzTokens(f *testing.F) {
	for _, sample := range samples {
		f.Add(deflated(f, 9, sample(3000)))
		f.Add(deflated(f, 9, sample(50_000)))
	}
	window, tokens := noise(windowSize), make([]token, segmentSize)
	out := append(window, make([]byte, segmentSize+2*outMargin)...)
	f.Fuzz(func(t *testing.T, src []byte) {
		in := newInflater()
		defer in.release()
		if in.src = src; in.openBlock() != nil || in.kind == storedBlock || in.buildTables() != nil {
			t.Skip("the input does not start with a coded block")
		}
		start := in.pos
		for _, tokenize := range []func([]token) (int, int){in.tokenize, in.tokenizeGo} {
			in.pos = start
			count, size := tokenize(tokens)
			end := in.pos
			in.pos, in.n, in.out = start, windowSize, slices.Clone(out[:windowSize+size])
			if _ = in.decodeRest(); in.n != len(in.out) || in.pos != end && in.kind != noBlock {
				t.Fatalf("tokens end at bit %d and byte %d, inflating at %d and %d", end, len(in.out), in.pos, in.n)
			}
			for _, replay := range []func([]byte, int, []token){replay, replayGo} {
				clear(out[windowSize:])
				if replay(out, windowSize, tokens[:count]); !bytes.HasPrefix(out, in.out) {
					t.Fatal("replay gives other bytes")
				}
			}
		}
	})
}
