package fusefs

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// A mount gives its Status as an extended attribute of its root, which needs no
// socket and takes no name. These bounds keep it within the kernel's 64 KiB.
const (
	statusAttr = "user.hcfs.status"
	statusSize = 64 << 10
	maxListed  = 20
	maxCause   = 500
)

// Status is what a mount is doing.
type Status struct {
	Source      string    `json:"source"`
	PID         int       `json:"pid"`
	Started     time.Time `json:"started"`
	Log         string    `json:"log,omitempty"`
	CacheBytes  int64     `json:"cache_bytes"`
	CacheBudget int64     `json:"cache_budget"`
	OpenFiles   int       `json:"open_files"`
	Goroutines  int       `json:"goroutines"`
	Scans       []Scan    `json:"scans"`
	Waiting     []Waiter  `json:"waiting"`
	Errors      []Failure `json:"errors"`
}

// A Scan is a view whose index is being built.
type Scan struct {
	Source      string  `json:"source"`
	Percent     float64 `json:"percent"`
	TextBytes   int64   `json:"text_bytes"`
	SecondsLeft float64 `json:"seconds_left"`
}

// A Waiter is a process that a view is keeping waiting.
type Waiter struct {
	View    string  `json:"view"`
	PID     uint32  `json:"pid"`
	Command string  `json:"command"`
	Seconds float64 `json:"seconds"`
}

// A Failure is a recent error and its cause.
type Failure struct {
	Time  time.Time `json:"time"`
	View  string    `json:"view"`
	Cause string    `json:"cause"`
}

type activity struct {
	mu       sync.Mutex
	waiting  map[*request]bool
	failures []Failure
}

func (a *activity) wait(r *request, waiting bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waiting == nil {
		a.waiting = map[*request]bool{}
	}
	if waiting {
		a.waiting[r] = true
	} else {
		delete(a.waiting, r)
	}
}

// fail records an error, and reports whether it is news: the kernel retries a failed read page by page.
func (a *activity) fail(view string, err error) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	f := Failure{time.Now(), view, err.Error()}
	f.Cause = f.Cause[:min(len(f.Cause), maxCause)]
	if slices.ContainsFunc(a.failures, func(old Failure) bool {
		return old.View == f.View && old.Cause == f.Cause && time.Since(old.Time) < time.Minute
	}) {
		return false
	}
	a.failures = append(a.failures[max(len(a.failures)+1-maxListed, 0):], f)
	return true
}

func (s *fileSystem) status() Status {
	st := Status{
		Source: s.Source, PID: os.Getpid(), Started: s.started, Log: s.LogPath,
		OpenFiles: s.files.len(), Goroutines: runtime.NumGoroutine(), Scans: []Scan{}, Waiting: []Waiter{},
	}
	st.CacheBytes, st.CacheBudget = s.tree.CacheUse()
	for name, p := range s.tree.Scans() {
		st.Scans = append(st.Scans, Scan{name, 100 * p.Done, p.Text, p.Left.Seconds()})
	}
	s.activity.mu.Lock()
	st.Errors = append([]Failure{}, s.activity.failures...)
	for r := range s.activity.waiting {
		if !slices.ContainsFunc(st.Waiting, func(w Waiter) bool { return w.PID == r.caller.Pid }) {
			st.Waiting = append(st.Waiting, Waiter{View: r.node.path(), PID: r.caller.Pid, Seconds: time.Since(r.since).Seconds()})
		}
	}
	s.activity.mu.Unlock()
	slices.SortFunc(st.Scans, func(a, b Scan) int { return strings.Compare(a.Source, b.Source) })
	slices.SortFunc(st.Waiting, func(a, b Waiter) int { return int(a.PID) - int(b.PID) })
	st.Scans, st.Waiting = st.Scans[:min(len(st.Scans), maxListed)], st.Waiting[:min(len(st.Waiting), maxListed)]
	for i := range st.Waiting {
		st.Waiting[i].Command = commandOf(st.Waiting[i].PID)
	}
	return st
}

func (s *fileSystem) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, attr string, dest []byte) (uint32, fuse.Status) {
	switch {
	case in.NodeId != fuse.FUSE_ROOT_ID || attr != statusAttr:
		return 0, fuse.ENOATTR
	case in.Uid != 0 && int(in.Uid) != os.Geteuid():
		return 0, fuse.EACCES // it names other people's files
	}
	st := s.status()
	data, _ := json.Marshal(st)
	for len(data) > statusSize && len(st.Errors)+len(st.Scans)+len(st.Waiting) > 0 { // very long names
		st.Errors, st.Scans, st.Waiting = st.Errors[(len(st.Errors)+1)/2:], st.Scans[:len(st.Scans)/2], st.Waiting[:len(st.Waiting)/2]
		data, _ = json.Marshal(st)
	}
	if len(data) > len(dest) {
		return uint32(len(data)), fuse.ERANGE
	}
	return uint32(copy(dest, data)), fuse.OK
}

// StatusOf asks the mount on point.
func StatusOf(point string) (st Status, err error) {
	if point, err = ourMount(point); err != nil {
		return st, err
	}
	data := make([]byte, statusSize)
	n, err := unix.Getxattr(point, statusAttr, data)
	switch {
	case errors.Is(err, syscall.ENOTCONN):
		return st, fmt.Errorf("the hcfs that served %s has died; mount it again", point)
	case err != nil:
		return st, fmt.Errorf("asking %s, which answers only the user who mounted it: %w", point, err)
	}
	return st, json.Unmarshal(data[:n], &st)
}
