package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/index"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

var errDisk = errors.New("the disk failed")

// A fake is a format whose Pos is an offset in its text. It counts what it is asked to do.
type fake struct {
	text     []byte
	block    int     // points lie at its multiples; none if it is 0
	splits   []int64 // true or false
	spans    []format.Span
	spansErr error // what Spans gives instead
	state    int   // bytes in each point's State
	key      index.Key

	// before, if set, is called ahead of each piece and of the end, and may fail or wait.
	before func(ctx context.Context, off int) error

	decoded, cursors, opens atomic.Int64
	cores                   atomic.Int64 // that a cursor was last given
}

var fakes atomic.Uint64

func newFake(size, block int) *fake {
	n := fakes.Add(1)
	f := &fake{text: noise(byte(n), size), block: block, key: index.Named(fmt.Sprint(n))}
	for off := 4 * block; block > 0 && off < size; off += 4 * block {
		f.splits = append(f.splits, int64(off))
	}
	return f
}

// noise repeats with a period that no page or block shares.
func noise(seed byte, size int) []byte {
	period := make([]byte, min(size, 100_003))
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(period)
	return bytes.Repeat(period, size/100_003+1)[:size]
}

// sized makes f state the size of each block.
func (f *fake) sized() *fake {
	block := len(f.text)
	if f.block > 0 {
		block = f.block
	}
	for off := 0; off < len(f.text); off += block {
		f.spans = append(f.spans, format.Span{Point: f.point(int64(off)), Size: int64(min(block, len(f.text)-off))})
	}
	return f
}

// failAt makes f fail with err where its text reaches off.
func (f *fake) failAt(off int, err error) *fake {
	f.before = func(_ context.Context, at int) error {
		if at == off {
			return err
		}
		return nil
	}
	return f
}

func (f *fake) point(pos int64) format.Point {
	if pos == 0 || f.state == 0 {
		return format.Point{Pos: pos}
	}
	return format.Point{Pos: pos, State: noise(byte(pos/int64(f.block)), f.state)}
}

func (f *fake) Splits(context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		for _, pos := range f.splits {
			if !yield(f.point(pos)) {
				return
			}
		}
	}
}

func (f *fake) Open(ctx context.Context, from format.Point) (format.Cursor[[]byte], error) {
	f.cursors.Add(1)
	lost := from.Pos > 0 && (f.block == 0 || from.Pos%int64(f.block) != 0 || !from.Equal(f.point(from.Pos)))
	return &fakeCursor{f, ctx, int(from.Pos), lost}, nil
}

type fakeCursor struct {
	*fake
	ctx  context.Context
	off  int
	lost bool // opened at a false point, so it gives rubbish
}

const piece = 48 * kib

func (c *fakeCursor) Next() ([]byte, error) {
	if c.before != nil {
		if err := c.before(c.ctx, c.off); err != nil {
			return nil, err
		}
	}
	n := min(piece, len(c.text)-c.off)
	if c.block > 0 {
		n = min(n, c.block-c.off%c.block)
	}
	if n <= 0 {
		return nil, io.EOF
	}
	c.off += n
	if c.decoded.Add(int64(n)); c.lost {
		return make([]byte, n), nil
	}
	return c.text[c.off-n : c.off], nil
}

func (c *fakeCursor) Pos() (int64, bool) { return int64(c.off), c.block > 0 && c.off%c.block == 0 }
func (c *fakeCursor) State() []byte      { return c.point(int64(c.off)).State }
func (c *fakeCursor) Close()             { c.cursors.Add(-1) }

type fakeSizer struct{ *fake }

func (f fakeSizer) Spans(context.Context) iter.Seq2[format.Span, error] {
	return func(yield func(format.Span, error) bool) {
		for _, span := range f.spans {
			if !yield(span, f.spansErr) {
				return
			}
		}
	}
}

func (f *fake) Key() (index.Key, error) { return f.key, nil }
func (f *fake) Progress() float64       { return float64(f.decoded.Load()) / float64(len(f.text)) }
func (f *fake) Live() bool              { return false }
func (f *fake) Close()                  { f.opens.Add(-1) }

func (f *fake) Decoder() (format.Decoder[[]byte], error) {
	if f.spans != nil {
		return fakeSizer{f}, nil
	}
	return f, nil
}

type fakeParts struct {
	all   []*fake
	lines bool
}

func (p fakeParts) Len() int    { return len(p.all) }
func (p fakeParts) Lines() bool { return p.lines }

func (p fakeParts) Part(i int) (string, int64) {
	return fmt.Sprint("part-", i), int64(len(p.all[i].text))
}

func (p fakeParts) Open(_ context.Context, i int) (Source, error) {
	p.all[i].opens.Add(1)
	return p.all[i], nil
}

// A world is an Engine in a bubble, where a lost wake-up or a leaked goroutine fails at once.
type world struct {
	*testing.T
	*Engine
	ctx       context.Context
	sources   []*fake
	readers   []*Reader
	retracted atomic.Int32
}

// inWorld runs a test, and then checks that everything has been given back.
func inWorld(t *testing.T, cacheSize int64, test func(*world)) {
	t.Helper()
	store := &index.Store{Local: t.TempDir(), Cap: index.DefaultCap}
	index.Pack(format.Point{State: make([]byte, kib)}) // shared coders must not be made inside a bubble
	warmUnpacker(t)
	synctest.Test(t, func(t *testing.T) {
		defer time.Sleep(2 * workerLinger) // a bubble may not end before its goroutines
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		w := &world{T: t, ctx: ctx, Engine: NewEngine(cache.New(cacheSize), store, 3, slog.New(slog.DiscardHandler))}
		defer w.checkIdle()
		test(w)
	})
}

func warmUnpacker(t *testing.T) {
	x := index.New(index.Key{}, new(index.Spool))
	if _, err := x.Point(t.Context(), x.Add(index.Pack(format.Point{State: make([]byte, kib)})), nil); err != nil {
		t.Fatal(err)
	}
}

func (w *world) checkIdle() {
	w.closeReaders()
	if n := len(w.tasks) + len(w.pagers) + int(w.decoding.Load()+w.sequential.Load()); n != 0 {
		w.Errorf("%d tokens were not given back", n)
	}
	if w.Flush(); w.cache.Room() != w.cache.Budget() {
		w.Errorf("%d bytes are still parked", w.cache.Budget()-w.cache.Room())
	}
	for i, f := range w.sources {
		if f.cursors.Load() != 0 || f.opens.Load() != 0 {
			w.Errorf("source %d has %d cursors and is open %d times", i, f.cursors.Load(), f.opens.Load())
		}
	}
}

func (w *world) closeReaders() {
	for _, r := range w.readers {
		r.Close()
	}
	w.readers = nil
	synctest.Wait()
}

func (w *world) view(all ...*fake) *View { return w.viewOf(fakeParts{all: all}) }

func (w *world) viewOf(parts fakeParts) *View {
	w.sources = append(w.sources, parts.all...)
	return w.New(parts, func() { w.retracted.Add(1) })
}

func (w *world) reader(v *View) *Reader {
	r := v.NewDropBehindReader()
	w.readers = append(w.readers, r)
	return r
}

// stored scans f, and returns a new View of it, with nothing cached or counted.
func (w *world) stored(f *fake) *View {
	w.Helper()
	w.wantSize(w.view(f), len(f.text))
	synctest.Wait()
	v := w.view(f)
	w.wantSize(v, len(f.text))
	f.decoded.Store(0)
	return v
}

func (w *world) wantSize(v *View, want int) {
	w.Helper()
	if size, err := v.Size(w.ctx); size != int64(want) || err != nil {
		w.Fatalf("the size is %d (%v), want %d", size, err, want)
	}
}

// read returns a read's length and error, and fails the test on a wrong byte.
func (w *world) read(r *Reader, text []byte, off, n int) (int, error) {
	w.Helper()
	got := make([]byte, n)
	n, err := r.ReadAt(w.ctx, got, int64(off))
	if !bytes.HasPrefix(text[min(off, len(text)):], got[:n]) {
		w.Errorf("%d bytes at %d are wrong (%v)", n, off, err)
	}
	return n, err
}

func (w *world) wantRange(r *Reader, text []byte, off, n int) {
	w.Helper()
	want, wantErr := n, error(nil)
	if off+n > len(text) {
		want, wantErr = max(len(text)-off, 0), io.EOF
	}
	if got, err := w.read(r, text, off, n); got != want || !errors.Is(err, wantErr) {
		w.Errorf("at %d: %d bytes and %v, want %d and %v", off, got, err, want, wantErr)
	}
}

// readOn reads in order from the start, and returns where it stopped and why.
func (w *world) readOn(r *Reader, text []byte) (int, error) {
	w.Helper()
	for off := 0; ; {
		n, err := w.read(r, text, off, 128*kib)
		if off += n; err != nil {
			return off, err
		}
	}
}

func (w *world) wantEnd(r *Reader, text []byte, end int, why error) {
	w.Helper()
	if off, err := w.readOn(r, text); off != end || !errors.Is(err, why) {
		w.Fatalf("reading stopped at %d with %v, want %d and %v", off, err, end, why)
	}
}

func (w *world) wantAll(r *Reader, text []byte) {
	w.Helper()
	w.wantEnd(r, text, len(text), io.EOF)
}

func (w *world) wantDecoded(f *fake, least, most int) {
	w.Helper()
	synctest.Wait()
	if n := int(f.decoded.Load()); n < least || n > most {
		w.Errorf("%d bytes were decoded, want %d to %d", n, least, most)
	}
}
