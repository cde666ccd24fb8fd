//go:build linux

package integration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"hcfs/integration/rig"
)

// openOnly opens a file without the fstat that os.Open may make.
func openOnly(t *testing.T, path string) int {
	t.Helper()
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	rig.Must(t, err)
	t.Cleanup(func() { unix.Close(fd) })
	return fd
}

func mapping(t *testing.T, fd, length, flags int) []byte {
	t.Helper()
	mapped, err := unix.Mmap(fd, 0, length, unix.PROT_READ, flags)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, unix.Munmap(mapped)) })
	return mapped
}

func TestParallelReadsOfANewViewEndAtItsEnd(t *testing.T) {
	t.Parallel()
	const files, chunks, chunk = 60, 16, 256 << 10
	text := rig.Log(1, 1_200_000)
	dir, _ := copiesOf(t, text, files)
	m := rig.Released(t).Mount(dir)
	for file := range files {
		fd := openOnly(t, m.Path(strconv.Itoa(file)))
		together(t, chunks, func(i int) error {
			off, buf := (chunks-1-i)*chunk, make([]byte, chunk)
			n, err := unix.Pread(fd, buf, int64(off))
			if want := text[min(off, len(text)):min(off+chunk, len(text))]; err == nil && !bytes.Equal(buf[:n], want) {
				err = fmt.Errorf("file %d at %d: %d bytes, want %d", file, off, n, len(want))
			}
			return err
		})
	}
}

func TestAMappingOfANewViewHasNoPagesPastItsEnd(t *testing.T) {
	t.Parallel()
	text := rig.Log(1, 100_000)
	dir, _ := copiesOf(t, text, 1)
	fd := openOnly(t, rig.New(t).Mount(dir).Path("0"))
	mapped := mapping(t, fd, 64<<20, unix.MAP_PRIVATE)
	rig.Must(t, unix.Madvise(mapped, unix.MADV_RANDOM))
	for _, at := range []int{32 << 20, 16 << 20} {
		if b, faulted := touch(mapped, at); !faulted {
			t.Errorf("the byte at %d is %q", at, b)
		}
	}
	var believed unix.Statx_t
	rig.Must(t, unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, unix.STATX_SIZE, &believed))
	if believed.Size > uint64(len(text)) && believed.Size < uint64(len(mapped)) {
		t.Errorf("the kernel has taken %d for the size, and would pad the view up to there", believed.Size)
	}
	if !bytes.Equal(mapped[:len(text)], text) {
		t.Error("the mapping has wrong bytes")
	}
}

// Direct I/O costs a round trip for each read, however small.
func TestAnIndexedViewUsesThePageCacheFromItsFirstOpen(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	dir, _ := copiesOf(t, rig.Log(1, 4<<20), 1)
	rig.Settle()
	h.Output("index", dir)
	fd := openOnly(t, h.Mount(dir).Path("0"))
	_, err := unix.Read(fd, make([]byte, 1))
	rig.Must(t, err)
	page, resident := mapping(t, fd, 1, unix.MAP_PRIVATE), new(byte)
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&page[0])), 1, uintptr(unsafe.Pointer(resident)))
	if errno != 0 || *resident&1 == 0 {
		t.Errorf("the page that was read is not cached (errno %d)", errno)
	}
}

func TestAMountRemembersSizes(t *testing.T) {
	t.Parallel()
	const files = 300 // more than the catalog remembers
	h := rig.New(t)
	h.IndexDir = rig.Write(t, rig.TempDir(t), "a file", nil) + "/so no index is stored"
	dir, stored := copiesOf(t, rig.Log(1, 10_000), files)
	rig.Settle()
	m := h.Mount(dir, "--quick-stat")
	// A size that had been forgotten would be guessed.
	got := h.Shell(m.Dir, "cat * > /dev/null; stat -c %s * | uniq")
	if want := fmt.Sprintln(len(m.Read("0"))); got != want {
		t.Errorf("the sizes are %q, want %q; a source has %d bytes", got, want, stored)
	}
}

func TestReopeningADescriptor(t *testing.T) {
	t.Parallel()
	h, text := rig.New(t), rig.Log(1, 2<<20)
	dir, _ := copiesOf(t, text, 2)
	rig.Write(t, dir, "plain.log", text)
	h.Output("index", dir+"/1.gz")
	m := h.Mount(dir)
	for _, name := range []string{"0", "1", "plain.log"} {
		fd := openOnly(t, m.Path(name))
		m.Read(name) // another lookup, which may take the name from fd's node
		got, err := os.ReadFile(fmt.Sprint("/proc/self/fd/", fd))
		if err != nil || !bytes.Equal(got, text) {
			t.Errorf("%s: %d bytes, %v", name, len(got), err)
		}
	}
}

func TestTheFirstReaderGetsEveryGoodByte(t *testing.T) {
	t.Parallel()
	dir, text := rig.TempDir(t), rig.Log(1, 300_001)
	rig.Write(t, dir, "a.gz", slices.Concat(rig.Gzip(text), []byte("trailing bytes")))
	got, err := io.ReadAll(openIn(t, rig.New(t).Mount(dir), "a"))
	if wantEIO(t, "the end", err); !bytes.Equal(got, text) {
		t.Errorf("%d bytes came first, want %d", len(got), len(text))
	}
}

// A write to a mapped page that is already dirty changes none of the file's times.
func TestEachOpenOfAPlainFileIsFresh(t *testing.T) {
	t.Parallel()
	dir := rig.TempDir(t)
	m := rig.New(t).Mount(dir)
	for _, name := range []string{"a.log", "syslog"} {
		f, err := os.OpenFile(rig.Write(t, dir, name, []byte("...\n")), os.O_RDWR, 0)
		rig.Must(t, err)
		mapped, err := unix.Mmap(int(f.Fd()), 0, 4, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		rig.Must(t, errors.Join(err, f.Close()))
		rig.Eventually(t, "the file shows", func() bool { return unix.Access(m.Path(name), unix.F_OK) == nil })
		for _, text := range []string{"old\n", "new\n"} {
			copy(mapped, text)
			got, err := io.ReadAll(openIn(t, m, name)) // which stays open
			rig.Must(t, err)
			expect(t, name, string(got), text)
		}
		rig.Must(t, unix.Munmap(mapped))
	}
}

func TestAReadOverThousandsOfParts(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	var want []byte
	for i := 1000; i < 4000; i++ {
		rig.Write(t, dir, fmt.Sprint("t/", i), fmt.Appendln(nil, i))
		want = fmt.Appendln(want, i)
	}
	expect(t, "the table", h.Shell(h.Mount(dir).Dir, "timeout -s KILL 100 cat t.txt"), string(want))
}

func TestDotsHaveTheirDirectoriesNumbers(t *testing.T) {
	t.Parallel()
	dir := rig.TempDir(t)
	rig.Write(t, dir, "a/b/c", nil)
	m := rig.New(t).Mount(dir)
	for name, parent := range map[string]string{".": ".", "a": ".", "a/b": "a"} {
		entries := make([]byte, 4096)
		_, err := unix.Getdents(openOnly(t, m.Path(name)), entries)
		rig.Must(t, err)
		for _, path := range []string{name, parent} {
			var st unix.Stat_t
			rig.Must(t, unix.Stat(m.Path(path), &st))
			entry := (*unix.Dirent)(unsafe.Pointer(&entries[0]))
			if entry.Ino != st.Ino {
				t.Errorf("%s lists %s as %d, and stat gives %d", name, path, entry.Ino, st.Ino)
			}
			entries = entries[entry.Reclen:]
		}
	}
}

func TestALongerRewriteIsNotCutToTheOldSize(t *testing.T) {
	t.Parallel()
	dir, old, longer := rig.TempDir(t), rig.Log(1, 10_000), rig.Log(2, 20_000)
	path := rig.Write(t, dir, "a.log", old)
	fd := openOnly(t, rig.New(t).Mount(dir).Path("a.log"))
	rig.Must(t, overwrite(path, longer))
	out, err := os.Create(dir + "/copy")
	rig.Must(t, err)
	defer out.Close()
	n, err := unix.Sendfile(int(out.Fd()), fd, nil, 1<<20)
	if !errors.Is(err, unix.ESTALE) && n != len(longer) {
		t.Errorf("sendfile gave %d bytes and %v; the file had %d and has %d", n, err, len(old), len(longer))
	}
}
