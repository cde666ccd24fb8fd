package rig

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// PeakMiB is the most memory that the server has had.
func (m *Mount) PeakMiB() int { return m.memory("VmHWM") }

// ResidentMiB is the memory that the server has now.
func (m *Mount) ResidentMiB() int { return m.memory("VmRSS") }

func (m *Mount) memory(field string) int {
	t := m.hcfs.T
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.Server.Pid))
	Need(t, err == nil, "/proc")
	_, value, _ := strings.Cut(string(status), field+":")
	var kiB int
	_, err = fmt.Sscan(value, &kiB)
	Must(t, err)
	return kiB >> 10
}

// Descriptors returns what the server has open.
func (m *Mount) Descriptors() (paths []string) {
	t := m.hcfs.T
	t.Helper()
	dir := fmt.Sprintf("/proc/%d/fd/", m.Server.Pid)
	open, err := os.ReadDir(dir)
	Need(t, err == nil, "/proc")
	for _, fd := range open {
		if path, err := os.Readlink(dir + fd.Name()); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// BytesRead is all that a process has read, from files and from the network.
func BytesRead(t testing.TB, pid int) (n int) {
	t.Helper()
	counts, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid))
	Need(t, err == nil, "/proc")
	_, err = fmt.Sscanf(string(counts), "rchar: %d", &n)
	Must(t, err)
	return n
}
