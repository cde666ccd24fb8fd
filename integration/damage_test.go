package integration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/gzip"

	"hcfs/integration/rig"
)

func wantEIO(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, syscall.EIO) {
		t.Errorf("%s: %v, want EIO", what, err)
	}
}

func TestDamagedSamplesFailAlone(t *testing.T) {
	h, dir := rig.New(t), rig.TempDir(t)
	rig.Write(t, dir, "good.log.gz", rig.Gzip([]byte("good\n")))
	bad := map[string]string{}
	for _, f := range rig.Fixtures(t) {
		if f.Damaged {
			bad[rig.Write(t, dir, filepath.Base(f.Path), f.Source(t))] = filepath.Base(f.View)
		}
	}
	m := h.Mount(dir)
	for path, view := range bad {
		_, err := os.Stat(m.Path(view))
		rig.Must(t, err)
		_, err = os.ReadFile(m.Path(view))
		if wantEIO(t, view, err); !strings.Contains(m.Log(), path) {
			t.Errorf("the log does not name %s", path)
		}
	}
	expect(t, "a good neighbour", string(m.Read("good.log")), "good\n")

	text := h.Run("text", dir+"/*")
	if text.Status != 1 || !strings.Contains(text.Out, "good\n") || strings.Count(text.Err, "\n") != len(bad) {
		t.Errorf("text: status %d, and for %d bad files:\n%s", text.Status, len(bad), text.Err)
	}
	verify := h.Run("verify", dir)
	listed := strings.Fields(verify.Out)
	if verify.Status != 1 || len(listed) != len(bad) || slices.ContainsFunc(listed, func(path string) bool { return bad[path] == "" }) {
		t.Errorf("verify: status %d, and for %d bad files:\n%s", verify.Status, len(bad), verify.Out)
	}
	expect(t, "verify of a good file", h.Output("verify", dir+"/good.log.gz"), "")
}

func TestAReaderGetsWhatIsGoodAndThenEIO(t *testing.T) {
	h, dir, text := rig.New(t), rig.TempDir(t), rig.Log(1, 300_001)
	member := rig.Gzip(text)
	path := rig.Write(t, dir, "a.log.gz", slices.Concat(member, []byte("trailing bytes")))
	m := h.Mount(dir)
	_, err := os.Stat(m.Path("a.log"))
	rig.Must(t, err)
	got, err := os.ReadFile(m.Path("a.log"))
	if wantEIO(t, "the end", err); !bytes.Equal(got, text) {
		t.Errorf("%d bytes came first, want %d", len(got), len(text))
	}
	r := h.Run("text", path)
	if r.Status != 1 || r.Out != string(text) {
		t.Errorf("text: status %d after %d bytes", r.Status, len(r.Out))
	}
	for _, said := range []string{m.Log(), r.Err} {
		if !strings.Contains(said, fmt.Sprintf("%s: damaged at byte %d: ", path, len(member))) {
			t.Errorf("no source, offset and cause in %q", said)
		}
	}
}

func TestAFailedGzipCheckRetractsProvisionalBytes(t *testing.T) {
	dir, text := rig.TempDir(t), bytes.Repeat(rig.Log(1, 20<<10), 800)
	data := rig.Gzip(text)
	rig.Write(t, dir, "a.log.gz", rig.Flip(data, len(data)-8, 0))
	rig.Settle() // so that the open and the stat share one version, and one scan
	m := rig.New(t).Mount(dir)
	// Not os.Open, which may ask for the size.
	fd, err := syscall.Open(m.Path("a.log"), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	rig.Must(t, err)
	defer syscall.Close(fd)
	head := make([]byte, 64<<10)
	if n, err := syscall.Read(fd, head); err != nil || !bytes.Equal(head[:n], text[:len(head)]) {
		t.Fatalf("%d provisional bytes: %v", n, err)
	}

	_, err = os.Stat(m.Path("a.log"))
	rig.Must(t, err)
	rig.Eventually(t, "the kernel's pages are taken back", func() bool {
		_, err := syscall.Pread(fd, head, 0)
		return errors.Is(err, syscall.EIO)
	})
	_, err = os.Stat(m.Path("a.log")) // the kernel drops a size that arrives beside a retraction
	rig.Must(t, err)
	_, err = syscall.Read(fd, head)
	wantEIO(t, "reading on, which must not look like the end", err)
	got, err := os.ReadFile(m.Path("a.log"))
	if wantEIO(t, "a new reader", err); len(got) > 0 {
		t.Errorf("%d bytes of the member are still served", len(got))
	}
}

func TestHadoopChecksumFiles(t *testing.T) {
	h, dir, text := rig.New(t), rig.TempDir(t), rig.Log(1, 100<<10)
	records, err := os.ReadFile(filepath.Join(rig.Repo(), "seqfile/testdata/appended-none.seq"))
	rig.Must(t, err)
	// Nothing but the .crc file can tell that a value's last letter has changed.
	sources := map[string][]byte{"part-0": text, "a.seq": records}
	for name, data := range sources {
		rig.Write(t, dir, "."+name+".crc", rig.HadoopCRC(data))
		rig.Write(t, dir, name, rig.Flip(data, len(data)-2, 0))
	}
	rig.Write(t, dir, ".grown.crc", rig.HadoopCRC(text[:1000]))
	rig.Write(t, dir, "grown", text)

	// The lax mount goes first: the index that it stores must not excuse the strict one.
	lax, strict := h.Mount(dir, "--ignore-crc"), h.Mount(dir)
	for name := range sources {
		path := filepath.Join(dir, name)
		expect(t, "text -ignoreCrc", h.Output("text", "-ignoreCrc", path), string(lax.Read(name+".txt")))
		_, err := os.ReadFile(strict.Path(name + ".txt"))
		wantEIO(t, name, err)
		for _, command := range []string{"text", "verify"} {
			if r := h.Run(command, path); r.Status != 1 || !strings.Contains(r.Err, ".crc") {
				t.Errorf("%s %s: status %d: %s", command, name, r.Status, r.Err)
			}
		}
	}
	if !bytes.Equal(strict.Read("grown"), text) {
		t.Error("a .crc file of another length was believed")
	}
	data := rig.Gzip(text)
	if r := h.Run("text", "--ignore-crc", rig.Write(t, dir, "a.gz", rig.Flip(data, len(data)-8, 0))); r.Status != 1 {
		t.Error("--ignore-crc turns a format's own checksum off")
	}
}

// storedGzip's size depends only on the text's.
func storedGzip(t *testing.T, text []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.NoCompression)
	_, err := w.Write(text)
	rig.Must(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

func TestASourceThatChangesUnderItsIndex(t *testing.T) {
	// The outer members keep the source's ends, and so its index key, the same.
	edge, old := rig.Log(1, 40<<10), rig.Log(2, 600<<10)
	source := func(middle []byte) []byte {
		return slices.Concat(storedGzip(t, edge), storedGzip(t, middle), storedGzip(t, edge))
	}
	changed, data := rig.Flip(old, len(old)/2, 0), source(old)
	h, dir := rig.New(t), rig.TempDir(t)
	now := map[string][]byte{"rotten.gz": rig.Flip(data, len(data)/2, 0), "rewritten.gz": source(changed)}
	for name := range now {
		path := rig.InMemory(t, name, data)
		rig.Must(t, os.Symlink(path, dir+"/"+name))
		h.Output("index", path)
		mapped, unmap := rig.Map(t, path)
		copy(mapped, now[name])
		unmap()
	}
	rotten := dir + "/rotten.gz"
	expect(t, "verify, which trusts no index", h.Run("verify", dir).Out, rotten+"\n")

	m := h.Mount(dir)
	for _, name := range []string{"rotten", "rewritten"} {
		f, err := os.Open(m.Path(name))
		rig.Must(t, err)
		got, err := io.ReadAll(f)
		if wantEIO(t, name, err); !bytes.HasPrefix(slices.Concat(edge, old), got) {
			t.Errorf("%s: bytes of two versions were mixed", name)
		}
		f.Close()
	}
	got, err := os.ReadFile(m.Path("rotten"))
	// Through the page cache, a page that ends in damage fails whole.
	if wantEIO(t, "rotten, scanned afresh", err); !bytes.HasPrefix(edge, got) || len(edge)-len(got) >= os.Getpagesize() {
		t.Errorf("%d bytes came first, want the first member's %d", len(got), len(edge))
	}
	if !bytes.Equal(m.Read("rewritten"), slices.Concat(edge, changed, edge)) {
		t.Error("the rewritten source has not recovered")
	}
}

func TestAWritersMappingIsNoRot(t *testing.T) {
	t.Parallel()
	edge, old := rig.Log(1, 40<<10), rig.Log(2, 200<<10)
	source := func(middle []byte) []byte {
		return slices.Concat(storedGzip(t, edge), storedGzip(t, middle), storedGzip(t, edge))
	}
	path := rig.InMemory(t, "a.gz", source(old))
	mapped, unmap := rig.Map(t, path)
	defer unmap()
	m := rig.New(t).Mount(filepath.Dir(path))
	for _, middle := range [][]byte{old, bytes.ToUpper(old), old} {
		copy(mapped, source(middle))
		if !bytes.Equal(m.Read("a"), slices.Concat(edge, middle, edge)) {
			t.Fatal("the view is not that of the source as it is now")
		}
	}
}
