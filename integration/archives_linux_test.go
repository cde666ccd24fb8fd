package integration

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"hcfs/integration/rig"
)

func TestAnotherUserReadsOnlyTheArchivesThatTheyCould(t *testing.T) {
	t.Parallel()
	root, guest, _, m := sharedMount(t, `text in/a.gz in/own.gz; echo text > in/b.log; chmod 600 in/own.gz
		for name in open secret vault/x; do mkdir -p vault; tar -C in -cf $name.tar .; done
		tar -cf outer.tar open.tar; cp open.tar nameless; chmod 600 secret.tar outer.tar nameless; chmod 700 vault
		for name in open part; do cp -r $(dirname $ORC)/../../archive/testdata/hadoop.har $name.har; chmod -R a+rX $name.har; done; chmod 600 part.har/part-0`)
	expectReaders(t, root, guest, m, "open.tar.d/a open.tar.d/b.log open.har.d/run.sh",
		`open.tar.d/own secret.tar.d/a secret.tar.d/b.log secret.tar.d/a.gz.raw vault/x.tar.d/a
		outer.tar.d/open.tar.d/a nameless.d/a part.har.d/run.sh`)
	expect(t, "folders that the guest lists", guest.Shell(m.Dir, `for d in {open,secret}.tar.d; do ! ls $d/ > /dev/null || echo $d; done`), "open.tar.d\n")
}

// writeManyMembers writes members that each hold their own name, a thousand to a directory.
func writeManyMembers(t *testing.T, path string, count int) {
	t.Helper()
	out, err := os.Create(path)
	rig.Must(t, err)
	defer out.Close()
	var add func(name string) (io.Writer, error)
	if filepath.Ext(path) == ".zip" {
		w := zip.NewWriter(out)
		defer w.Close()
		add = func(name string) (io.Writer, error) { return w.CreateHeader(&zip.FileHeader{Name: name}) }
	} else {
		packed, _ := gzip.NewWriterLevel(out, gzip.BestSpeed)
		defer packed.Close()
		w := tar.NewWriter(packed)
		defer w.Close()
		add = func(name string) (io.Writer, error) {
			return w, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(name))})
		}
	}
	for i := range count {
		name := fmt.Sprintf("%04d/event-%07d.json", i/1000, i)
		w, err := add(name)
		rig.Must(t, err)
		fmt.Fprint(w, name)
	}
}

func TestAnArchiveOfManyMembersFitsInMemory(t *testing.T) {
	count := scaled(10_000, 1_000_000)
	for _, name := range []string{"many.tar.gz", "many.zip"} {
		h, dir := rig.Released(t), rig.TempDir(t)
		writeManyMembers(t, filepath.Join(dir, name), count)
		withinMemory(t, h, dir, name, func(m *rig.Mount) {
			expect(t, "the members", h.Shell(m.Dir, "find "+name+".d -type f -size +0 | wc -l"), fmt.Sprintln(count))
		})
		m := h.Mount(dir)
		const member = "0007/event-0007007.json"
		expect(t, "one member", string(m.Read(name+".d/"+member)), member)
		t.Logf("%s: one member on a second mount: peak %d MiB", name, m.PeakMiB())
		if peak := m.PeakMiB(); peak > 48 {
			t.Errorf("%s: one member took %d MiB", name, peak)
		}
	}
}
