package fusefs

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// FUSE says little about a caller, so the rest is read from /proc.

// procIsOurs reports whether /proc numbers processes as FUSE does, by our own pid
// namespace. NSpid lists our id in /proc's namespace and in each one below that.
var procIsOurs = sync.OnceValue(func() bool {
	status, _ := os.ReadFile("/proc/self/status")
	return len(statusField(string(status), "NSpid")) == 1
})

// procFile is empty for a caller that we cannot see. One from outside our namespace has the id 0.
func procFile(pid uint32, name string) string {
	if !procIsOurs() {
		return ""
	}
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(data)
}

func statusField(status, name string) []string {
	_, rest, _ := strings.Cut(status, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

// syscallOf returns the number and arguments of the call that a thread waits in, if we may know.
func syscallOf(pid uint32) []string {
	call := procFile(pid, "syscall")
	for tries := 0; strings.HasPrefix(call, "running") && tries < 10_000; tries++ {
		runtime.Gosched() // the caller has not gone to sleep yet
		call = procFile(pid, "syscall")
	}
	return strings.Fields(call)
}

// wantsSize is false only for a statx that asks for neither size nor blocks, as a coloured ls does.
func wantsSize(pid uint32) bool {
	args := syscallOf(pid)
	if len(args) < 5 || args[0] != strconv.Itoa(unix.SYS_STATX) {
		return true
	}
	mask, err := strconv.ParseUint(args[4], 0, 64)
	return err != nil || mask&(unix.STATX_SIZE|unix.STATX_BLOCKS) != 0
}

// isStopping reports whether a signal that asks a program to end is pending. The
// kernel turns every fatal one into SIGKILL; the others are caught, as Ctrl-C is by Python.
func isStopping(pid uint32) (stopping, known bool) {
	const stops = 1<<(syscall.SIGKILL-1) | 1<<(syscall.SIGINT-1) | 1<<(syscall.SIGTERM-1) | 1<<(syscall.SIGQUIT-1)
	status := procFile(pid, "status")
	signals := func(name string) uint64 {
		set, _ := strconv.ParseUint(strings.Join(statusField(status, name), ""), 16, 64)
		return set
	}
	return (signals("SigPnd")|signals("ShdPnd"))&^signals("SigBlk")&stops != 0, status != ""
}

// groupsOf returns a process's other groups, unless it cannot be seen or is not acting as uid.
func groupsOf(pid, uid uint32) (groups []int, known bool) {
	status := procFile(pid, "status")
	if uids := statusField(status, "Uid"); len(uids) != 4 || uids[3] != strconv.Itoa(int(uid)) {
		return nil, false
	}
	for _, field := range statusField(status, "Groups") {
		if gid, err := strconv.Atoi(field); err == nil {
			groups = append(groups, gid)
		}
	}
	return groups, true
}

func commandOf(pid uint32) string { return strings.TrimSuffix(procFile(pid, "comm"), "\n") }

// programOf returns the path of the file that a process runs, or "" if we may not know.
func programOf(pid uint32) string {
	if !procIsOurs() {
		return ""
	}
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return path
}

// programLinks returns how many names a process's program has, and whether it is
// the file that we have at path. In a container, that path is another file.
func programLinks(pid uint32, path string) (links uint64, ours bool) {
	var running, here unix.Stat_t
	if unix.Stat(fmt.Sprintf("/proc/%d/exe", pid), &running) != nil || unix.Stat(path, &here) != nil {
		return 0, false
	}
	return uint64(here.Nlink), running.Dev == here.Dev && running.Ino == here.Ino //nolint:unconvert // narrower on arm64
}

// wordsOf returns a process's arguments, and the entries of its environment.
func wordsOf(pid uint32) (words []string, seen bool) {
	arguments := procFile(pid, "cmdline")
	return strings.Split(arguments+procFile(pid, "environ"), "\x00"), arguments != ""
}
