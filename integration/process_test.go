//go:build linux

package integration

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"hcfs/integration/rig"
)

func TestTheNextMountClearsADeadOne(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	rig.Write(t, dir, "a.gz", rig.Gzip([]byte("text\n")))
	for _, point := range []string{filepath.Join(rig.TempDir(t), "with space"), filepath.Join(dir, "inside")} {
		dead := h.MountOn(dir, point)
		openIn(t, dead, "a") // so that a plain unmount would be refused
		if again := h.Run("mount", dir, point); again.Status != 1 || !strings.Contains(again.Err, "already") {
			t.Errorf("mounting over a live mount: %+v", again)
		}
		rig.Must(t, dead.Server.Kill())
		<-dead.Exited()
		if _, err := os.ReadDir(point); !errors.Is(err, syscall.ENOTCONN) {
			t.Fatalf("the dead mount gave %v", err)
		}
		m := h.MountOn(dir, point)
		expect(t, "text", string(m.Read("a")), "text\n")
		if m.Stop(); rig.Mounted(point) {
			t.Error("the dead mount is still underneath")
		}
	}
}

func TestATerminatedMountLetsItsWaitersGo(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	m := h.Mount(endless(t))
	stat := h.Command("stat", m.Path("endless.log"))
	rig.Must(t, stat.Start())
	rig.Eventually(t, "stat waits", func() bool { return len(m.Status().Scans) == 1 })
	rig.Must(t, m.Server.Signal(syscall.SIGTERM))
	<-m.Exited()
	if stat.Wait() == nil || rig.Mounted(m.Dir) {
		t.Errorf("stat ended with %v; mounted: %t", stat.ProcessState, rig.Mounted(m.Dir))
	}
}

func TestAKilledReaderTakesItsScanAlong(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	m := h.Mount(endless(t))
	// The seek points that a scan has found stay in a temporary file, for the next one.
	held := func() int {
		return len(slices.DeleteFunc(m.Descriptors(), func(path string) bool { return strings.Contains(path, "/.hcfs-tmp-") }))
	}
	idle := held()
	for _, script := range []string{`exec tail "$0"`, `exec dd if="$0" skip=1T iflag=skip_bytes`, `exec grep -c x "$0"`} {
		reader := h.Command("bash", "-c", script, m.Path("endless.log"))
		rig.Must(t, reader.Start())
		rig.Eventually(t, script+" reads", func() bool { return held() > idle && len(m.Status().Waiting) > 0 })
		rig.Must(t, reader.Process.Kill())
		_ = reader.Wait()
		rig.Eventually(t, "nothing is left of "+script, func() bool {
			st := m.Status()
			return len(st.Scans)+len(st.Waiting)+st.OpenFiles == 0 && held() <= idle
		})
	}
}

func TestHarmlessSignalsFailNothing(t *testing.T) {
	t.Parallel()
	text := rig.Log(1, 2<<20)
	dir, _ := copiesOf(t, text, 4)
	m := rig.New(t).Mount(dir)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	thread := unix.Gettid()
	defer meanwhile(t, func() error {
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 200_000}, nil)
		return unix.Tgkill(os.Getpid(), thread, unix.SIGWINCH)
	})()
	// Package unix, unlike os, does not try again after EINTR.
	var st unix.Stat_t
	rig.Must(t, unix.Stat(m.Path("0"), &st))
	expect(t, "size", fmt.Sprint(st.Size), strconv.Itoa(len(text)))
	for i, advice := range []int{unix.MADV_NORMAL, unix.MADV_RANDOM} {
		fd, err := unix.Open(m.Path(strconv.Itoa(1+i)), unix.O_RDONLY|unix.O_CLOEXEC, 0)
		rig.Must(t, err)
		mapped, err := unix.Mmap(fd, 0, len(text), unix.PROT_READ, unix.MAP_SHARED)
		rig.Must(t, errors.Join(err, unix.Close(fd), unix.Madvise(mapped, advice)))
		if end := len(text) - 1; mapped[end] != text[end] || !bytes.Equal(mapped, text) {
			t.Error("a mapping has wrong bytes")
		}
		rig.Must(t, unix.Munmap(mapped))
	}
	// A direct read is one that the kernel can interrupt.
	fd, err := unix.Open(m.Path("3"), unix.O_RDONLY|unix.O_CLOEXEC|unix.O_DIRECT, 0)
	rig.Must(t, err)
	defer unix.Close(fd)
	for buf, off := make([]byte, 64<<10), len(text)-64<<10; off > 0; off -= len(buf) {
		if n, err := unix.Pread(fd, buf, int64(off)); err != nil || !bytes.Equal(buf[:n], text[off:off+len(buf)]) {
			t.Fatalf("at %d: %d bytes, %v", off, n, err)
		}
	}
}

func TestAMountInsideItsOwnSource(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	h.Shell(dir, `mkdir -p logs; echo text | gzip > logs/a.gz; ln -s logs/mnt back; ln -s $PWD/logs/mnt/logs/a through.gz`)
	m := h.MountOn(dir, dir+"/logs/mnt")
	got := h.Shell(m.Dir, `find . | sort; grep -r text; cat _table.txt logs.txt; ! ls logs/mnt; ! cat logs/mnt.txt; ! cat back.txt; ! cat through.gz.txt`)
	expect(t, "what the mount shows", got, ".\n./back\n./logs\n./logs/a\n./through.gz\nlogs/a:text\ntext\ntext\n")
}

func TestOddFilesAreHarmless(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	long := strings.Repeat("n", 252)
	for _, name := range []string{"caf\xe9.gz", "\xff\xfe/\x80.GZ", "line\nbreak.gz", long + ".gz"} {
		rig.Write(t, dir, name, rig.Gzip([]byte("text\n")))
	}
	h.Shell(dir, `mkfifo fifo.gz $'.caf\xe9.gz.crc'; ln -s fifo.gz to-fifo; ln -s /dev/zero zero.gz; ln -s . self; ln -s a b; ln -s b a`)
	rig.Must(t, unix.Mknod(dir+"/socket.orc", unix.S_IFSOCK|0o644, 0))
	if os.Geteuid() == 0 {
		rig.Must(t, unix.Mknod(dir+"/device.gz", unix.S_IFCHR|0o644, int(unix.Mkdev(1, 5))))
	}
	m := h.Mount(dir)
	for _, name := range []string{"caf\xe9", "caf\xe9.gz.txt", "\xff\xfe/\x80", "\xff\xfe.txt", "line\nbreak", long, "self/self/caf\xe9"} {
		expect(t, strconv.Quote(name), string(m.Read(name)), "text\n")
	}
	for _, name := range []string{"fifo.gz.txt", "fifo.gz.raw", "to-fifo.txt", "zero.gz.txt", "device.gz", "device.gz.raw", "socket.orc.csv", "a", "a.txt"} {
		if _, err := os.ReadFile(m.Path(name)); err == nil {
			t.Errorf("%s can be read", name)
		}
	}
	expect(t, "types", h.Shell(m.Dir, `stat -c %F fifo.gz socket.orc zero.gz a`), "fifo\nsocket\nsymbolic link\nsymbolic link\n")
	expect(t, "matches", h.Shell(m.Dir, `ls -lR > /dev/null; grep -rh text`), strings.Repeat("text\n", 4))
}

func TestMountingAsAnOrdinaryUser(t *testing.T) {
	rig.NeedFUSE(t)
	rig.NeedTool(t, "fusermount3")
	h, dir := rig.New(t), rig.TempDir(t)
	rig.Write(t, dir, "source/a.gz", rig.Gzip([]byte("text\n")))
	rig.Write(t, dir, "session", []byte(`export HCFS_INDEX_DIR=$PWD/home/indexes XDG_CACHE_HOME=$PWD/home
		trap 'fusermount3 -quz home/mnt || true' EXIT
		hcfs mount source home/mnt
		cat home/mnt/a; (cd home/mnt; wc -c a); ! touch home/mnt/new
		findmnt -no OPTIONS home/mnt | cut -d, -f1-3
		kill -9 $(hcfs status --json home/mnt | tr -d ' \n' | sed 's/^[^[]*"pid":\([0-9]*\).*/\1/')
		while ls home/mnt > /dev/null; do sleep 0.01; done
		hcfs mount source home/mnt
		cat home/mnt/a
		hcfs unmount home/mnt
		ls home/mnt`))
	cmd := h.Command("bash", "-ec", `cd "$0"; mkdir home; bash -e session`, dir)
	if os.Geteuid() == 0 {
		// fusermount wants an account, and a device that it may open. Only this mount namespace gets one.
		nobody, err := user.Lookup("nobody")
		rig.Need(t, err == nil, "the user nobody")
		rig.NeedTool(t, "setpriv")
		cmd = h.Command("bash", "-ec", `cd "$0"; install -d -o $1 home dev
			mount -t tmpfs none dev; mknod -m 666 dev/fuse c 10 229; mount --bind dev/fuse /dev/fuse
			setpriv --reuid $1 --regid $2 --clear-groups bash -e session`, dir, nobody.Uid, nobody.Gid)
		cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWNS
	}
	if r := h.Wait(cmd); r.Status != 0 || r.Out != "text\n5 a\nro,nosuid,nodev\ntext\n" {
		t.Errorf("%+v", r)
	}
}
