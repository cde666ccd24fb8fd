package rig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A Watched is a program that runs until the test ends, such as tail -f.
type Watched struct {
	t         testing.TB
	name      string
	out, said string // files
}

// Watch starts a program.
func (h *Hcfs) Watch(program string, args ...string) *Watched {
	h.T.Helper()
	dir := h.T.TempDir()
	w := &Watched{h.T, program + " " + strings.Join(args, " "), filepath.Join(dir, "out"), filepath.Join(dir, "said")}
	cmd := h.Command("bash", append([]string{"-c", `exec "${@:2}" > "$0" 2> "$1"`, w.out, w.said, program}, args...)...)
	Must(h.T, cmd.Start())
	h.T.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return w
}

// Expect waits until all that the program has printed is want.
func (w *Watched) Expect(want string) {
	w.t.Helper()
	for end := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		got, _ := os.ReadFile(w.out) // it may not be there yet
		if string(got) == want {
			return
		}
		if !strings.HasPrefix(want, string(got)) || time.Now().After(end) {
			said, _ := os.ReadFile(w.said)
			w.t.Fatalf("%s has printed %q, want %q; it said %q", w.name, got, want, said)
		}
	}
}
