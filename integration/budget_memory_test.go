//go:build linux

package integration

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"

	"hcfs/integration/rig"
)

// writeZstdCopies writes n files of one frame each, which declares a window of 1<<windowLog bytes.
func writeZstdCopies(t *testing.T, text []byte, n int, windowLog byte) (dir string) {
	t.Helper()
	var out bytes.Buffer
	w, err := zstd.NewWriter(&out, zstd.WithWindowSize(1<<20), zstd.WithEncoderLevel(zstd.SpeedFastest))
	rig.Must(t, err)
	_, err = w.Write(text)
	rig.Must(t, err)
	rig.Must(t, w.Close())
	out.Bytes()[5] = (windowLog - 10) << 3
	dir = rig.TempDir(t)
	for i := range n {
		rig.Write(t, dir, fmt.Sprint(i, ".zst"), out.Bytes())
	}
	return dir
}

func TestMemoryOfManyOpenViews(t *testing.T) {
	const views = 100
	text := bytes.Repeat(rig.Log(1, 100_000), 80)
	m := rig.Released(t).Mount(writeZstdCopies(t, text, views, 21), "--cache-size=16MiB")
	for i := range views {
		fd, err := unix.Open(m.Path(fmt.Sprint(i)), unix.O_RDONLY|unix.O_CLOEXEC, 0)
		rig.Must(t, err)
		defer unix.Close(fd)
		head := make([]byte, 100)
		if _, err := unix.Read(fd, head); err != nil || !bytes.HasPrefix(text, head) {
			t.Fatalf("view %d starts with %q: %v", i, head, err)
		}
	}
	// Each paused scan holds 4 MiB.
	if peak := m.PeakMiB(); peak > 250 {
		t.Errorf("%d open views take %d MiB", views, peak)
	}
}

func TestMemoryOfDeclaredWindows(t *testing.T) {
	const views = 4
	text := bytes.Repeat(rig.Log(1, 100_000), 500)
	h := rig.Released(t)
	withinMemory(t, h, writeZstdCopies(t, text, views, 31), "frames that declare 2 GiB windows", func(m *rig.Mount) {
		sizes := h.Shell(m.Dir, "for f in *; do cat $f | wc -c & done; wait")
		if sizes != strings.Repeat(fmt.Sprintln(len(text)), views) {
			t.Errorf("the sizes are %q", sizes)
		}
	})
}

func TestOneReadOverThousandsOfParts(t *testing.T) {
	dir := rig.TempDir(t)
	var want strings.Builder
	for i := 1000; i < 2500; i++ {
		rig.Write(t, dir, fmt.Sprint("t/", i), fmt.Appendln(nil, i))
		fmt.Fprintln(&want, i)
	}
	h := rig.New(t)
	if got := h.Output("text", "--offset", "5", dir+"/t"); got != want.String()[5:] {
		t.Errorf("text gave %d bytes", len(got))
	}
	if got := h.Shell(h.Mount(dir).Dir, "timeout -s KILL 60 cat t.txt"); got != want.String() {
		t.Errorf("the mount gave %d bytes", len(got))
	}
}
