package rig

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"

	"hcfs/fusefs"
)

// A Mount is a foreground `hcfs mount`, which ends with its test.
type Mount struct {
	Dir    string
	Server *os.Process

	hcfs   *Hcfs
	log    string
	exited chan struct{}
	stop   sync.Once
}

// NeedFUSE is Need for a machine on which this user can mount.
func NeedFUSE(t testing.TB) {
	t.Helper()
	dev, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	Need(t, err == nil, "FUSE")
	dev.Close()
}

// Mount mounts source on a new directory.
func (h *Hcfs) Mount(source string, flags ...string) *Mount {
	h.T.Helper()
	return h.MountOn(source, filepath.Join(TempDir(h.T), "mnt"), flags...)
}

// MountOn mounts source on point.
func (h *Hcfs) MountOn(source, point string, flags ...string) *Mount {
	t := h.T
	t.Helper()
	NeedFUSE(t)
	m := &Mount{Dir: point, hcfs: h, log: filepath.Join(TempDir(t), "log"), exited: make(chan struct{})}
	log, err := os.Create(m.log)
	Must(t, err)
	defer log.Close()
	cmd := h.Command(h.Path, append(append([]string{"mount", "--foreground"}, flags...), source, point)...)
	cmd.Stderr = log
	Must(t, cmd.Start())
	m.Server = cmd.Process
	go func() {
		_ = cmd.Wait()
		close(m.exited)
	}()
	t.Cleanup(m.Stop)
	for !strings.Contains(m.Log(), "msg=mounted") {
		select {
		case <-m.exited:
			t.Fatalf("no mount: %s", m.Log())
		case <-time.After(2 * time.Millisecond):
		}
	}
	return m
}

// Path is the path of a name in the mount.
func (m *Mount) Path(name string) string { return filepath.Join(m.Dir, name) }

// Read returns a view, which has to be readable.
func (m *Mount) Read(name string) []byte {
	m.hcfs.T.Helper()
	data, err := os.ReadFile(m.Path(name))
	if err != nil {
		m.hcfs.T.Fatalf("%v\n%s", err, m.Log())
	}
	return data
}

// Log is what the server has logged.
func (m *Mount) Log() string {
	data, _ := os.ReadFile(m.log)
	return string(data)
}

// Status is what `hcfs status --json` says.
func (m *Mount) Status() (st fusefs.Status) {
	m.hcfs.T.Helper()
	Must(m.hcfs.T, json.Unmarshal([]byte(m.hcfs.Output("status", "--json", m.Dir)), &st))
	return st
}

// Exited is closed when the server has ended.
func (m *Mount) Exited() <-chan struct{} { return m.exited }

// Stop ends the server, and fails the test if it crashed or raced.
func (m *Mount) Stop() {
	m.stop.Do(func() {
		_ = m.Server.Signal(syscall.SIGTERM)
		select {
		case <-m.exited:
		case <-time.After(30 * time.Second):
			_ = m.Server.Signal(syscall.SIGQUIT)
			<-m.exited
		}
		Detach(m.Dir)
		checkLog(m.hcfs.T, m.Log())
	})
}

// Mounted reports whether anything is mounted on point, dead or alive.
func Mounted(point string) bool {
	mounts, _ := mountinfo.GetMounts(mountinfo.SingleEntryFilter(point))
	return len(mounts) > 0
}

// Detach clears whatever a test has left on point.
func Detach(point string) {
	if Mounted(point) {
		_ = exec.Command("fusermount3", "-uz", point).Run()
	}
}

func checkLog(t testing.TB, log string) {
	t.Helper()
	for _, sign := range []string{"DATA RACE", "goroutine ", "the decoder failed", "a bug in hcfs", "Writev failed, err: 22"} {
		if strings.Contains(log, sign) {
			t.Errorf("hcfs crashed or raced:\n%s", log)
			return
		}
	}
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
