// Package rig runs the built hcfs binary, and mounts with it, for tests that
// look at the product from outside.
package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience ends a command that hangs. It is no measure of speed.
const patience = 3 * time.Minute

var scratch string

// Main is a package's TestMain. It keeps indexes and logs out of the user's cache.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "hcfs-test-"); err == nil {
		err = os.Chmod(scratch, 0o755) // other users run the binary too
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	os.RemoveAll(scratch)
	os.Exit(status)
}

// Repo is the top of the source tree.
func Repo() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

func build(dir, cgo string, flags ...string) (string, error) {
	out := filepath.Join(scratch, dir, "hcfs")
	cmd := exec.Command("go", append(append([]string{"build", "-o", out}, flags...), "./cmd/hcfs")...)
	cmd.Dir, cmd.Env = Repo(), append(os.Environ(), "CGO_ENABLED="+cgo)
	if said, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building hcfs: %w\n%s", err, said)
	}
	return out, nil
}

var (
	released = sync.OnceValues(func() (string, error) { return build("released", "0") })
	racing   = sync.OnceValues(func() (string, error) { return build("racing", "1", "-race") })
)

// An Hcfs is the binary with an index directory of its own.
type Hcfs struct {
	T        testing.TB
	Path     string
	IndexDir string
	Env      []string            // added to the environment
	User     *syscall.Credential // who runs it, if not this process's user

	Configure func(*syscall.SysProcAttr) // if set, changes how each command is started
}

// New returns hcfs, built with the race detector if the test is.
func New(t testing.TB) *Hcfs {
	if Race {
		return newHcfs(t, racing)
	}
	return Released(t)
}

// Released returns hcfs as users get it, for tests of memory and of much data.
func Released(t testing.TB) *Hcfs { return newHcfs(t, released) }

func newHcfs(t testing.TB, binary func() (string, error)) *Hcfs {
	t.Helper()
	path, err := binary()
	Must(t, err)
	return &Hcfs{T: t, Path: path, IndexDir: filepath.Join(TempDir(t), "indexes")}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TempDir is t.TempDir, but other users may enter it.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp(scratch, "") //nolint:usetesting // t.TempDir lies in a private directory
	Must(t, err)
	Must(t, os.Chmod(dir, 0o755))
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// Write makes a file, and the directories above it, and returns its path.
func Write(t testing.TB, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, data, 0o644))
	return path
}

// Settle waits until the files written so far are old enough for hcfs to trust their times.
func Settle() { time.Sleep(2100 * time.Millisecond) }

// Need skips a test that lacks something. Under CI it fails instead, so that nothing goes untested.
func Need(t testing.TB, have bool, what string) {
	t.Helper()
	if !have && os.Getenv("CI") != "" {
		t.Fatalf("this test needs %s", what)
	} else if !have {
		t.Skipf("this test needs %s", what)
	}
}

// NeedTool is Need for a program.
func NeedTool(t testing.TB, name string) {
	t.Helper()
	_, err := exec.LookPath(name)
	Need(t, err == nil, name)
}

// Command returns a program, not yet started, in whose environment `hcfs` is this one.
func (h *Hcfs) Command(program string, args ...string) *exec.Cmd {
	// Not the test's context: a mount has to outlive that, to be unmounted in Cleanup.
	ctx, cancel := context.WithTimeout(context.Background(), h.patience())
	h.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "HCFS_INDEX_DIR="+h.IndexDir, "XDG_CACHE_HOME="+h.IndexDir+".cache", "LC_ALL=C.UTF-8",
		"GORACE=atexit_sleep_ms=0", "AWS_EC2_METADATA_DISABLED=true", "PATH="+filepath.Dir(h.Path)+":"+os.Getenv("PATH"))
	cmd.Env, cmd.WaitDelay = append(cmd.Env, h.Env...), time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.User}
	if h.Configure != nil {
		h.Configure(cmd.SysProcAttr)
	}
	return cmd
}

// Long reports whether the long runs were asked for, with HCFS_LONG=1.
func Long() bool { return os.Getenv("HCFS_LONG") != "" }

func (h *Hcfs) patience() time.Duration {
	if Long() {
		return time.Hour
	}
	return patience
}

// A Result is how a command ended.
type Result struct {
	Out, Err string
	Status   int
}

// Wait runs a Command to its end.
func (h *Hcfs) Wait(cmd *exec.Cmd) Result {
	h.T.Helper()
	var out, said bytes.Buffer
	if cmd.Stderr = &said; cmd.Stdout == nil {
		cmd.Stdout = &out
	}
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		h.T.Fatalf("%v: %v", cmd.Args, err)
	}
	checkLog(h.T, said.String())
	return Result{out.String(), said.String(), cmd.ProcessState.ExitCode()}
}

// Run runs hcfs.
func (h *Hcfs) Run(args ...string) Result {
	h.T.Helper()
	return h.Wait(h.Command(h.Path, args...))
}

// Output runs hcfs, which has to succeed, and returns what it printed.
func (h *Hcfs) Output(args ...string) string {
	h.T.Helper()
	return h.succeed(h.Command(h.Path, args...))
}

// Shell runs a bash script in dir, which has to succeed, and returns what it printed.
func (h *Hcfs) Shell(dir, script string) string {
	h.T.Helper()
	// The child changes directory itself: Go would hold up this process while a mount answered.
	return h.succeed(h.Command("bash", "-e", "-c", `cd "$0"; `+script, dir))
}

func (h *Hcfs) succeed(cmd *exec.Cmd) string {
	h.T.Helper()
	r := h.Wait(cmd)
	if r.Status != 0 {
		h.T.Fatalf("%q: status %d: %s", cmd.Args[1:], r.Status, r.Err)
	}
	return r.Out
}
