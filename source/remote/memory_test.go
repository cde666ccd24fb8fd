package remote

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"hcfs/source"
	"hcfs/source/sourcetest"
)

const (
	latency = 20 * time.Millisecond
	timeout = 30 * time.Second
	believe = 5 * time.Second
	budget  = 48 << 20
	mib     = 1 << 20
)

// memory is a Store that counts what it is asked, and fails on demand.
type memory struct {
	latency time.Duration

	mu       sync.Mutex
	data     map[string][]byte
	infos    map[string]source.Info
	puts     int
	requests int
	fetched  int
	fault    func(ctx context.Context, request int) error
	cutAt    int // if not zero, a read ends after this many bytes
}

func newMemory(latency time.Duration, budget int64) (*memory, *FS) {
	m := &memory{latency: latency, data: map[string][]byte{}, infos: map[string]source.Info{}}
	return m, New(m, Options{Name: "mem://", Timeout: timeout, Believe: believe, Cache: NewCache(budget)})
}

// answer counts a request, and delays it or fails it.
func (m *memory) answer(ctx context.Context) error {
	m.mu.Lock()
	m.requests++
	fault, request := m.fault, m.requests
	m.mu.Unlock()
	time.Sleep(m.latency)
	if fault != nil {
		return fault(ctx, request)
	}
	return nil
}

func (m *memory) Stat(ctx context.Context, name string) (source.Info, error) {
	if err := m.answer(ctx); err != nil {
		return source.Info{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if info, ok := m.infos[name]; ok {
		return info, nil
	}
	return source.Info{}, Final(fs.ErrNotExist)
}

func (m *memory) List(ctx context.Context, dir, after string) (page []source.Entry, next string, err error) {
	if err := m.answer(ctx); err != nil {
		return nil, "", err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.infos[dir].Mode.IsDir() {
		return nil, "", Final(fs.ErrNotExist)
	}
	for name, info := range m.infos {
		if path.Dir(name) == dir && path.Base(name) > after {
			page = append(page, source.Entry{Name: path.Base(name), Type: info.Mode.Type(), Info: &info})
		}
	}
	slices.SortFunc(page, func(a, b source.Entry) int { return strings.Compare(a.Name, b.Name) })
	if len(page) > 1000 {
		return page[:1000], page[999].Name, nil
	}
	return page, "", nil
}

func (m *memory) Read(ctx context.Context, name string, info source.Info, p []byte, off int64, arrived func(int)) error {
	if err := m.answer(ctx); err != nil {
		return err
	}
	m.mu.Lock()
	now, data := m.infos[name], m.data[name]
	if m.cutAt > 0 && len(p) > m.cutAt {
		p = p[:m.cutAt]
	}
	m.fetched += len(p)
	m.mu.Unlock()
	if !now.SameBytes(info) {
		return Final(source.ErrStale)
	}
	half := copy(p[:len(p)/2], data[off:])
	arrived(half)
	arrived(half + copy(p[half:], data[off+int64(half):]))
	return io.EOF
}

func (m *memory) Put(ctx context.Context, name string, body io.ReaderAt, size int64) error {
	data := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(body, 0, size), data); err != nil {
		return err
	} else if err := m.answer(ctx); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store(name, data)
	return nil
}

func (m *memory) store(name string, data []byte) source.Info {
	m.puts++
	m.data[name], m.infos[name] = data, source.Info{Size: int64(len(data)), ID: strconv.Itoa(m.puts)}
	for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
		m.infos[dir] = source.Info{Mode: fs.ModeDir}
	}
	return m.infos[name]
}

// A world is one file in a slow store, on a clock that only waiting moves.
type world struct {
	*testing.T
	*memory
	fs   *FS
	info source.Info
	file source.File
}

var content = sync.OnceValue(func() []byte { return sourcetest.Noise(64 * mib) })

func inWorld(t *testing.T, size int, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t}
		w.memory, w.fs = newMemory(latency, budget)
		w.info = w.store("/d/f", content()[:size])
		w.file = w.open()
		test(w)
		w.file.Close()
		time.Sleep(2 * timeout) // for the last fetches
	})
}

func (w *world) open() source.File {
	f, err := w.fs.Open(w.Context(), "/d/f", w.info)
	if err != nil {
		w.Fatal(err)
	}
	return f
}

func (w *world) failWith(fault func(ctx context.Context, request int) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fault = fault
}

func (w *world) tryRead(f source.File, off, n int) error {
	p := make([]byte, n)
	got, err := f.ReadAt(w.Context(), p, int64(off))
	if string(p[:got]) != string(content()[off:off+got]) || err == nil && got < n {
		return fmt.Errorf("wrong bytes at %d", off)
	}
	return err
}

func (w *world) read(off, n int) {
	w.Helper()
	if err := w.tryRead(w.file, off, n); err != nil {
		w.Error(err)
	}
}

// stream reads as a decoder does.
func (w *world) stream(f source.File, off, n int) {
	w.Helper()
	in := source.NewWindow(w.Context(), f, int64(off))
	defer in.Close()
	for end := off + n; off < end; {
		data, err := in.Peek(1)
		if err != nil || string(data) != string(content()[off:off+len(data)]) {
			w.Errorf("wrong bytes at %d, or %v", off, err)
			return
		}
		in.Skip(int64(len(data)))
		off += len(data)
	}
}

// cost returns the requests and bytes since it was last called, with those that were only queued.
func (w *world) cost() (requests, bytes int) {
	time.Sleep(50 * latency)
	w.mu.Lock()
	defer w.mu.Unlock()
	requests, bytes, w.requests, w.fetched = w.requests, w.fetched, 0, 0
	return requests, bytes
}

func (w *world) wantRequests(what string, want int) {
	w.Helper()
	if got, _ := w.cost(); got != want {
		w.Errorf("%s took %d requests, want %d", what, got, want)
	}
}

// wantTrips checks how many requests' worth of waiting has passed.
func (w *world) wantTrips(since time.Time, most int) {
	w.Helper()
	if trips := int(time.Since(since) / latency); trips > most {
		w.Errorf("waited for %d round trips, want at most %d", trips, most)
	}
}
