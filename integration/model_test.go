//go:build linux

package integration

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"hcfs/integration/rig"
)

// errFault is the SIGBUS that a mapping gets where a read would get an error.
var errFault = errors.New("a fault in a mapping")

// A modelCall is one thing that a reader does with an open view. It may give a sight and then an error.
type modelCall func(r *rand.Rand, fd int) (sight, error)

// modelCalls returns the sets of calls that may share a handle. io_uring is kept
// from lseek and sendfile, since it makes the kernel drop the size that they wait for.
func modelCalls(t *testing.T) [][]modelCall {
	pread := readCall("pread", unix.Pread)
	blocking := []modelCall{pread, pread, pread, sendfileCall, mmapCall, fstatCall, lseekCall}
	if _, err := uringRead(openOnly(t, "/dev/zero"), make([]byte, 1), 0); err != nil {
		t.Logf("running without io_uring: %v", err)
		return [][]modelCall{blocking}
	}
	uring := readCall("io_uring", uringRead)
	return [][]modelCall{blocking, blocking, {uring, uring, uring, pread, mmapCall, fstatCall}}
}

// someRange is often all of a view, and often lies past its end.
func someRange(r *rand.Rand) (off, n int) {
	if r.IntN(4) == 0 {
		return 0, 2 << 20
	}
	return r.IntN(4096 << r.IntN(10)), 1 + r.IntN(1024<<r.IntN(10))
}

func readCall(name string, pread func(fd int, buf []byte, off int64) (int, error)) modelCall {
	return func(r *rand.Rand, fd int) (sight, error) {
		off, n := someRange(r)
		s, step := sight{call: name, off: off}, 4096<<r.IntN(8)
		for len(s.data) < n && !s.atEnd {
			buf := make([]byte, min(step, n-len(s.data)))
			got, err := pread(fd, buf, int64(off+len(s.data)))
			if err != nil {
				return s, err
			}
			s.data, s.atEnd = append(s.data, buf[:got]...), got == 0
		}
		return s, nil
	}
}

func sendfileCall(r *rand.Rand, fd int) (sight, error) {
	off, n := someRange(r)
	s := sight{call: "sendfile", off: off}
	out, err := unix.MemfdCreate("copy", unix.MFD_CLOEXEC)
	if err != nil {
		return s, err
	}
	defer unix.Close(out)
	sent := 0
	for sent < n && !s.atEnd && err == nil {
		var got int
		got, err = unix.Sendfile(out, fd, new(int64(off+sent)), n-sent)
		sent, s.atEnd = sent+max(got, 0), got == 0
		if errors.Is(err, syscall.EINTR) { // as from any filesystem
			err = nil
		}
	}
	// sendfile reads through the page cache, where a view of unknown size refuses pages past its end.
	if errors.Is(err, syscall.EIO) && sent == 0 {
		s.atEnd, err = true, nil
	}
	s.data = make([]byte, sent)
	if _, failed := unix.Pread(out, s.data, 0); failed != nil {
		return s, failed
	}
	return s, err
}

func mmapCall(r *rand.Rand, fd int) (s sight, err error) {
	stat, err := fstatCall(r, fd)
	if err != nil {
		return s, err
	}
	mapped, err := unix.Mmap(fd, 0, stat.off, unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, unix.Munmap(mapped)) }()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errFault
		}
	}()
	off, n := someRange(r)
	off %= len(mapped)
	return sight{call: "mmap", off: off, data: slices.Clone(mapped[off:min(off+n, len(mapped))])}, nil
}

func fstatCall(_ *rand.Rand, fd int) (sight, error) {
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return sight{call: "fstat"}, err
	}
	return sizeSight("fstat", st.Size), nil
}

func lseekCall(_ *rand.Rand, fd int) (sight, error) {
	end, err := unix.Seek(fd, 0, unix.SEEK_END)
	if err != nil {
		return sight{call: "lseek"}, err
	}
	return sizeSight("lseek", end), nil
}

type modelRun struct {
	mount *rig.Mount
	views []*modelView
	calls [][]modelCall

	handles, sights, bytes, stale, changes atomic.Int64
}

// stat checks the size of a view that is not open.
func (m *modelRun) stat(v *modelView) error {
	var st unix.Stat_t
	versions, err := v.whileWhole(func() error {
		// A coloured ls comes first, and takes the placeholder size.
		if err := unix.Statx(unix.AT_FDCWD, m.mount.Path(v.name), 0, unix.STATX_MODE, new(unix.Statx_t)); err != nil {
			return err
		}
		return unix.Stat(m.mount.Path(v.name), &st)
	})
	if err != nil {
		return m.excuse(err, v.mayFailToOpen())
	}
	return v.check(versions, []sight{sizeSight("stat", st.Size)})
}

// visit opens a view, and has a few threads make calls on that one handle.
func (m *modelRun) visit(r *rand.Rand, v *modelView) error {
	var fd int
	versions, err := v.whileWhole(func() (err error) {
		fd, err = unix.Open(m.mount.Path(v.name), unix.O_RDONLY|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return m.excuse(err, v.mayFailToOpen())
	}
	defer unix.Close(fd)
	m.handles.Add(1)
	choices := m.calls[r.IntN(len(m.calls))]
	threads, calls := 1+r.IntN(4), 1+r.IntN(5)
	sights, errs := make([]sight, threads*calls), make([]error, threads*calls)
	var running sync.WaitGroup
	for thread := range threads {
		r := rand.New(rand.NewPCG(r.Uint64(), 0))
		running.Go(func() {
			for i := thread * calls; i < (thread+1)*calls; i++ {
				if r.IntN(10) == 0 { // so that a change finds the view open
					time.Sleep(time.Duration(r.IntN(30)) * time.Millisecond)
				}
				sights[i], errs[i] = choices[r.IntN(len(choices))](r, fd)
			}
		})
	}
	running.Wait()
	for i, s := range sights {
		m.sights.Add(1)
		m.bytes.Add(int64(len(s.data)))
		if err := m.excuse(errs[i], v.mayFailWhileOpen()); err != nil {
			return fmt.Errorf("%v: %w", s, err)
		}
	}
	return v.check(versions, sights)
}

// excuse passes the errors that say that a source has changed, if it may have.
func (m *modelRun) excuse(err error, changed bool) error {
	if changed && (errors.Is(err, syscall.ESTALE) || errors.Is(err, errFault)) {
		m.stale.Add(1)
		return nil
	}
	return err
}

// round runs readers beside a writer, and then lets the sources rest.
func (m *modelRun) round(t *testing.T, seed uint64) {
	const readers, length = 6, 700 * time.Millisecond
	r := rand.New(rand.NewPCG(seed, 0))
	for i, v := range m.views {
		v.begin(modelPlans[(int(seed)+i)%len(modelPlans)])
	}
	end := time.Now().Add(length)
	together(t, 1+readers, func(i int) (err error) {
		r := rand.New(rand.NewPCG(seed, uint64(1+i)))
		for err == nil && time.Now().Before(end) {
			v := m.views[r.IntN(len(m.views))]
			switch {
			case i == 0 && len(v.plan) == 0:
			case i == 0:
				m.changes.Add(1)
				err = v.change(r)
			case r.IntN(5) == 0:
				err = m.stat(v)
			default:
				err = m.visit(r, v)
			}
			if err != nil {
				err = fmt.Errorf("seed %d, %s after %v: %w", seed, v.name, v.history(), err)
			}
		}
		return err
	})
	aSecond()
	for _, v := range m.views {
		v.begin(nil)
		whole, err := os.ReadFile(m.mount.Path(v.name))
		if err = errors.Join(err, v.check(span{0, 1}, []sight{{call: "read", data: whole, atEnd: true}}), m.stat(v), m.visit(r, v)); err != nil {
			t.Errorf("seed %d, %s at rest: %v", seed, v.name, err)
		}
	}
}

// Whatever the readers and the writer do, all that one handle gives is of one version of its view.
func TestModel(t *testing.T) {
	t.Parallel()
	dir, r := rig.TempDir(t), rand.New(rand.NewPCG(0, 0))
	m := &modelRun{views: modelViews(t, r, dir), calls: modelCalls(t)}
	m.mount = scaled(rig.New, rig.Released)(t).Mount(dir)
	end := time.Now().Add(scaled(0, 10*time.Minute))
	for seed := uint64(0); !t.Failed() && (seed < uint64(len(modelPlans)) || time.Now().Before(end)); seed++ {
		m.round(t, seed)
	}
	t.Logf("%d changes; %d handles made %d calls for %d MB; %d calls met a change",
		m.changes.Load(), m.handles.Load(), m.sights.Load(), m.bytes.Load()/1e6, m.stale.Load())
	if m.changes.Load() == 0 || m.bytes.Load() == 0 {
		t.Error("the run did nothing")
	}
	if t.Failed() {
		t.Log(m.mount.Log())
	}
}
