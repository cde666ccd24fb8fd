//go:build linux

package integration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"golang.org/x/sys/unix"

	"hcfs/integration/rig"
)

// states is an uncompressed Avro file whose size and ends are the same whichever row has failed.
func states(t *testing.T, rows, failed int) []byte {
	type row struct {
		ID    int64  `avro:"id"`
		State string `avro:"state"`
	}
	var file bytes.Buffer
	schema := avro.MustParse(`{"type":"record","name":"r","fields":[{"name":"id","type":"long"},{"name":"state","type":"string"}]}`)
	w, err := ocf.NewWriter(&file, schema, ocf.WithSyncMarker([16]byte{1, 2, 3}))
	rig.Must(t, err)
	for i := range rows {
		r := row{int64(i), "GOOD"}
		if i == failed {
			r.State = "FAIL"
		}
		rig.Must(t, w.Encode(&r))
	}
	rig.Must(t, w.Close())
	return file.Bytes()
}

// copyOver is cp -p of a file that has the same time.
func copyOver(t *testing.T, path string, data []byte) {
	t.Helper()
	was, err := os.Stat(path)
	rig.Must(t, err)
	rig.Must(t, errors.Join(os.WriteFile(path, data, 0), os.Chtimes(path, time.Time{}, was.ModTime())))
}

func TestARewriteThatKeepsSizeAndTimeShows(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	path, m := rig.Write(t, dir, "t/a.avro", states(t, 20_000, -1)), h.Mount(dir)
	views := []string{"t/a.avro@where=state=FAIL.csv", "t@where=state=FAIL.csv", "t/a.csv"}
	aSecond()
	for _, name := range views {
		m.Read(name)
	}
	copyOver(t, path, states(t, 20_000, 10_000))
	aSecond()
	for _, m := range []*rig.Mount{m, h.Mount(dir)} {
		for _, name := range views {
			if !bytes.Contains(m.Read(name), []byte("\n10000,FAIL\n")) {
				t.Errorf("%s lacks the new row", name)
			}
		}
	}
}

func TestALongerRewriteIsNoAppend(t *testing.T) {
	t.Parallel()
	dir, old := rig.TempDir(t), rig.Log(1, 16<<20)
	path := rig.Write(t, dir, "a.log", old)
	f := openIn(t, rig.New(t).Mount(dir), "a.log")
	_, err := io.ReadFull(f, make([]byte, 100_000))
	rewritten := append(rig.Flip(rig.Flip(old, 50_000, 0), 12<<20, 0), "more\n"...)
	rig.Must(t, errors.Join(err, os.WriteFile(path, rewritten, 0)))
	if rest, err := io.ReadAll(f); !errors.Is(err, syscall.ESTALE) || !bytes.HasPrefix(old[100_000:], rest) {
		t.Errorf("read %d more bytes, then %v", len(rest), err)
	}
}

func TestARewriteWithinOneTickShows(t *testing.T) {
	t.Parallel()
	rig.Need(t, os.Geteuid() == 0, "root, to mount a filesystem with coarse times")
	rig.NeedTool(t, "mkfs.ext4")
	h, dir := rig.New(t), rig.TempDir(t)
	t.Cleanup(func() { _ = unix.Unmount(dir+"/coarse", unix.MNT_DETACH) })
	h.Shell(dir, "truncate -s 16M image; mkfs.ext4 -q -I 128 image; mkdir coarse; mount -o loop image coarse")
	m := h.Mount(dir + "/coarse")
	put := func(text string) {
		rig.Write(t, dir, "coarse/p.log", []byte(text))
		rig.Write(t, dir, "coarse/t/z.gz", rig.Gzip([]byte(text)))
	}
	show := func() string { return string(m.Read("p.log")) + string(m.Read("t/z")) + string(m.Read("t.txt")) }
	put("---\n")
	aSecond()
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1050 * time.Millisecond)))
	put("OLD\n")
	show()
	put("NEW\n")
	aSecond()
	expect(t, "the views", show(), "NEW\nNEW\nNEW\n")
}

func TestAWriteThroughAMappingShowsAtTheNextOpen(t *testing.T) {
	t.Parallel()
	dir := rig.TempDir(t)
	f, err := os.OpenFile(rig.Write(t, dir, "a.log", []byte("---")), os.O_RDWR, 0)
	rig.Must(t, err)
	defer f.Close()
	mapped, err := unix.Mmap(int(f.Fd()), 0, 3, unix.PROT_WRITE, unix.MAP_SHARED)
	rig.Must(t, err)
	defer func() { _ = unix.Munmap(mapped) }()
	m := rig.New(t).Mount(dir)
	for _, text := range []string{"OLD", "NEW"} { // only the first write sets the file's times
		copy(mapped, text)
		time.Sleep(100 * time.Millisecond)
		expect(t, "a.log", string(m.Read("a.log")), text)
	}
}

func TestATableWithALivePartReads(t *testing.T) {
	t.Parallel()
	h, dir, text := rig.New(t), rig.TempDir(t), rig.Log(1, 1<<20)
	for i := range 20 {
		rig.Write(t, dir, fmt.Sprintf("logs/app-%d.log.gz", i), rig.Gzip(text))
	}
	live, m := rig.Write(t, dir, "logs/app.log", []byte("y\n")), h.Mount(dir)
	meanwhile(t, func() error {
		time.Sleep(time.Millisecond)
		return appendTo(live, []byte("y\n"))
	})
	rotated := strings.Repeat(strings.TrimSuffix(string(text), "\n")+"\n", 20)
	for range 3 {
		for _, got := range []string{string(m.Read("logs.txt")), h.Output("text", dir+"/logs")} {
			if rest, ok := strings.CutPrefix(got, rotated); !ok || rest == "" || strings.ReplaceAll(rest, "y\n", "") != "" {
				t.Fatalf("the table ends in %q", got[max(len(got)-40, 0):])
			}
		}
	}
}

func TestMountsInsideASourceAreNotData(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	rig.Write(t, dir, "a.gz", rig.Gzip([]byte("hi\n")))
	first := h.MountOn(dir, dir+"/first")
	h.MountOn(dir, dir+"/second")
	aSecond()
	expect(t, "the source as a table", h.Output("text", dir), "hi\n")
	expect(t, "the first mount", h.Shell(first.Dir, "timeout 20 find . -maxdepth 4; cat _table.txt; [ ! -e second.txt ]"), ".\n./a\nhi\n")
	expect(t, "a mount that is asked for by name", h.Output("text", first.Dir), "hi\n")
}

func TestALinkIntoALoggedTableIsInIt(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	rig.Write(t, dir, "delta/_delta_log/0.json", []byte("{}"))
	rig.Write(t, dir, "delta/k=1/a.orc", sample(t, "examples/orders.orc"))
	h.Shell(dir, "ln -s delta/k=1 latest; mkdir t; ln -s ../delta/k=1 t/k=1")
	for _, name := range []string{"latest", "t"} {
		if r := h.Run("text", filepath.Join(dir, name)); r.Status != 1 || r.Out != "" || !strings.Contains(r.Err, "Delta") {
			t.Errorf("%s: %+v", name, r)
		}
	}
	rig.Need(t, os.Geteuid() == 0, "root, for --allow-other")
	if _, err := os.ReadFile(h.Mount(dir+"/delta/k=1", "--allow-other").Path("_table.csv")); !errors.Is(err, syscall.EIO) {
		t.Errorf("a shared mount of one partition gave %v", err)
	}
}

func TestAListingHasTheInodeNumbersOfStat(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	h.Shell(dir, `mkdir a b; for name in a/part.gz b/part.gz a/plain.log a/000000_0; do echo $name | gzip > $name; done
		ln -s part.gz a/link; ln -s ../b a/door; ln -s nowhere a/dangling; mkfifo a/fifo`)
	m := h.Mount(dir)
	// find -inum passes over a name whose number in the listing is another.
	got := h.Shell(m.Dir, `for name in a a/* b/*; do find . -inum $(stat -c %i $name) | grep -Fx ./$name || echo "not $name"; done`)
	expect(t, "found", got, "./a\n./a/000000_0\n./a/dangling\n./a/door\n./a/fifo\n./a/link\n./a/part\n./a/plain.log\n./b/part\n")
}
