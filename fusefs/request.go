package fusefs

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/source"
)

const (
	signalPoll = 20 * time.Millisecond

	// If we cannot see a caller's signals, any interrupt has to end its wait. It
	// does so only after this long, so that a harmless one fails no ordinary read.
	unseenGrace = time.Second
)

// A request is the context of one FUSE call. The kernel interrupts a call for
// any signal, even a timer's, and would hand our EINTR to a program that does not
// expect it, or turn it into SIGBUS. So a request is cancelled only if its caller
// is being told to stop. Most never wait, and cost no goroutine.
type request struct {
	context.Context // nil until it first waits
	fs              *fileSystem
	node            *node
	caller          fuse.Caller
	interrupt       <-chan struct{}

	once   sync.Once
	cancel context.CancelFunc
	since  time.Time
}

func (s *fileSystem) request(interrupt <-chan struct{}, in *fuse.InHeader, n *node) *request {
	return &request{fs: s, node: n, caller: in.Caller, interrupt: interrupt}
}

func (r *request) Deadline() (time.Time, bool) { return time.Time{}, false }
func (r *request) Value(any) any               { return nil }

func (r *request) Err() error {
	r.once.Do(r.watch)
	return r.Context.Err()
}

func (r *request) Done() <-chan struct{} {
	r.once.Do(r.watch)
	return r.Context.Done()
}

func (r *request) watch() {
	r.Context, r.cancel = context.WithCancel(context.Background())
	r.since = time.Now()
	r.fs.activity.wait(r, true)
	go func() {
		select {
		case <-r.interrupt:
		case <-r.Context.Done():
			return
		}
		// Only the first signal is announced.
		for interrupted := time.Now(); !r.shouldStop(interrupted); {
			select {
			case <-time.After(signalPoll):
			case <-r.Context.Done():
				return
			}
		}
		r.cancel()
	}()
}

func (r *request) shouldStop(interrupted time.Time) bool {
	if stopping, known := isStopping(r.caller.Pid); known {
		return stopping
	}
	return time.Since(interrupted) >= unseenGrace
}

func (r *request) end() {
	r.once.Do(func() { r.Context = ended })
	if r.cancel != nil {
		r.cancel()
		r.fs.activity.wait(r, false)
	}
}

var ended = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// user is nil where the kernel lets only the mount's owner in.
func (r *request) user() *source.User {
	if !r.fs.AllowOther || int(r.caller.Uid) == os.Geteuid() {
		return nil
	}
	groups, known := groupsOf(r.caller.Pid, r.caller.Uid)
	return &source.User{UID: r.caller.Uid, GID: r.caller.Gid, Groups: groups, GroupsUnknown: !known}
}
