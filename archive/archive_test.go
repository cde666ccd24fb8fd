package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hcfs/archive"
	"hcfs/archive/members"
	"hcfs/cache"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/index"
	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/local"
	"hcfs/view"
)

// A process is what one run of hcfs has, on a disk that counts the bytes read.
type process struct {
	t      testing.TB
	opener *archive.Opener
	files  *detect.Opener
	disk   *countingFS
}

func newProcess(t testing.TB, indexDir string) process {
	store, memory, log := &index.Store{Local: indexDir, Cap: index.DefaultCap}, cache.New(32<<20), slog.New(slog.DiscardHandler)
	files := &detect.Opener{Cache: memory, Engine: view.NewEngine(memory, store, 2, log)}
	t.Cleanup(files.Engine.Flush)
	return process{t, archive.NewOpener(files, store, log), files, &countingFS{FS: local.FS{}}}
}

type countingFS struct {
	source.FS
	read atomic.Int64
}

func (c *countingFS) Open(ctx context.Context, path string, info source.Info) (source.File, error) {
	f, err := c.FS.Open(ctx, path, info)
	return countedFile{f, &c.read}, err
}

type countedFile struct {
	source.File
	read *atomic.Int64
}

func (f countedFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := f.File.ReadAt(ctx, p, off)
	f.read.Add(int64(n))
	return n, err
}

type folder struct {
	process
	*source.Place
}

func (p process) enter(outer *source.Place, at string) folder {
	p.t.Helper()
	place, err := p.opener.Place(p.t.Context(), outer, source.As(outer.FS, nil, ""), at)
	rig.Must(p.t, err)
	return folder{p, place}
}

func (p process) open(at string) folder { return p.enter(&source.Place{FS: p.disk}, at) }

func folderOf(t testing.TB, name string, data []byte) folder {
	return newProcess(t, "").open(rig.Write(t, t.TempDir(), name, data))
}

func (f folder) read(name string) ([]byte, error) {
	file, _, err := source.OpenLatest(f.t.Context(), f.FS, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(source.ReaderAt(f.t.Context(), file), 0, file.Size()))
}

func (f folder) expect(name string, want []byte) {
	f.t.Helper()
	if got, err := f.read(name); err != nil || !bytes.Equal(got, want) {
		f.t.Errorf("%s has %d bytes %.40q, then %v; want %d, %.40q", name, len(got), got, err, len(want), want)
	}
}

// walk returns the paths of all but directories, and the error of the top's listing.
func (f folder) walk(dir string) (paths []string, _ error) {
	entries, err := f.FS.List(f.t.Context(), dir)
	for _, e := range entries {
		below := []string{path.Join(dir, e.Name)}
		if e.Type.IsDir() {
			below, _ = f.walk(below[0])
		}
		paths = append(paths, below...)
	}
	return paths, err
}

func (f folder) expectNames(want string) {
	f.t.Helper()
	if got, err := f.walk("/"); err != nil || strings.Join(got, " ") != want {
		f.t.Errorf("the names are %q, then %v; want %s", got, err, want)
	}
}

func file(name, text string) rig.Member { return rig.Member{Name: name, Data: []byte(text)} }

func isIncomplete(err error) bool {
	return errors.Is(err, source.ErrIncomplete) && format.IsDamage(err)
}

func TestNoNameLeadsOut(t *testing.T) {
	odd := []rig.Member{file("../../up", "1"), file("/etc/rooted", "2"), file("a/../../b//./c", "3")}
	for name, data := range map[string][]byte{"a.tar": rig.Tar(t, odd...), "a.zip": rig.Zip(t, "stored", odd...)} {
		f := folderOf(t, name, data)
		f.expectNames("/b/c /etc/rooted /up")
		f.expect("/up", []byte("1"))
	}
}

func TestNoLinkLeadsOut(t *testing.T) {
	targets := map[string][2]string{ // as stored, and as shown
		"d/kept":     {"../d/./file", "../d/./file"},
		"d/absolute": {"/etc/passwd", "../etc/passwd"},
		"d/up":       {"../../../x", "../x"},
		"d/top":      {"..", ".."},
		"d/through":  {"top/../x", "../x"},
		"d/virtual":  {"x.zip.d/link/../../../..", ".."},
		"d/loop":     {"loop", "loop"},
	}
	all := []rig.Member{file("d/file", "text")}
	for name, target := range targets {
		all = append(all, rig.Member{Name: name, Link: target[0]})
	}
	f := folderOf(t, "a.tar", rig.Tar(t, all...))
	for name, target := range targets {
		if link, err := f.FS.(source.Linker).Link("/" + name); err != nil || link.Target != target[1] {
			t.Errorf("%s leads to %q (%v), want %q", name, link.Target, err, target[1])
		}
	}
	f.expect("/d/top/d/kept", []byte("text"))
	if _, err := f.read("/d/absolute"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a link to /etc/passwd gave %v", err)
	}
}

func TestANameIsItsLastVersion(t *testing.T) {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range [][3]string{ // name, text, the target of a hard link
		{"a", "old"}, {"hard", "", "a"}, {"chained", "", "./hard"}, {"a", "new"}, {"lost", "", "nowhere"},
		{"was-dir/x", "1"}, {"was-dir", "file"}, {"was-file", "1"}, {"was-file/x", "2"},
	} {
		h := &tar.Header{Name: m[0], Size: int64(len(m[1])), Linkname: m[2], Mode: 0o644}
		if m[2] != "" {
			h.Typeflag = tar.TypeLink
		}
		rig.Must(t, w.WriteHeader(h))
		fmt.Fprint(w, m[1])
	}
	rig.Must(t, w.Close())
	f := folderOf(t, "a.tar", append(out.Bytes(), rig.Tar(t, file("joined", "on"))...))
	f.expectNames("/a /chained /hard /joined /lost /was-dir /was-file/x")
	for name, want := range map[string]string{"/a": "new", "/hard": "old", "/chained": "old", "/was-dir": "file", "/joined": "on"} {
		f.expect(name, []byte(want))
	}
	if _, err := f.read("/lost"); !format.IsDamage(err) {
		t.Errorf("a hard link to nothing gave %v", err)
	}
}

func TestAMemberIsNoMoreReadableThanItsArchive(t *testing.T) {
	at := rig.Write(t, t.TempDir(), "a.tar", rig.Tar(t, file("d/x", "")))
	f := newProcess(t, "").open(at)
	for mode, want := range map[fs.FileMode][2]fs.FileMode{0o644: {0o644, 0o755}, 0o640: {0o640, 0o750}, 0o400: {0o600, 0o700}} {
		rig.Must(t, os.Chmod(at, mode))
		for name, want := range map[string]fs.FileMode{"/d/x": want[0], "/d": want[1], "/": want[1]} {
			if info, err := f.FS.Stat(t.Context(), name); err != nil || info.Mode.Perm() != want {
				t.Errorf("%s in an archive of mode %v has %v (%v)", name, mode, info.Mode, err)
			}
		}
	}
}

func TestZipNamesInOtherEncodings(t *testing.T) {
	const unix, cyrillic = 3 << 8, "\x8f\xe0\xa8"
	field := binary.LittleEndian.AppendUint32([]byte("\x75\x70\x0b\x00\x01"), crc32.ChecksumIEEE([]byte(cyrillic)))
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, h := range []*zip.FileHeader{
		{Name: "dos\\gr\x81\xe1e"}, {Name: "unmarked-ü"}, {Name: "unix\\\xfc", CreatorVersion: unix}, {Name: cyrillic, Extra: append(field, "При"...)},
	} {
		h.NonUTF8 = true
		_, err := w.CreateHeader(h)
		rig.Must(t, err)
	}
	rig.Must(t, w.Close())
	folderOf(t, "a.zip", out.Bytes()).expectNames("/dos/grüße /unix\\\xfc /unmarked-ü /При")
}

func TestWhatAZipHidesIsRefusedByName(t *testing.T) {
	for name, why := range map[string]string{"aes": "encrypted", "zipcrypto": "encrypted", "deflate64": "Deflate64"} {
		at, _ := filepath.Abs("testdata/refused-" + name + ".zip")
		got, err := newProcess(t, "").open(at).read("/logs/app.log")
		if len(got) > 0 || !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: %d bytes, then %v", name, len(got), err)
		}
	}
}

func TestContentDecides(t *testing.T) {
	zipped := rig.Zip(t, "deflate", file("x", "text"))
	for name, data := range map[string][]byte{
		"backup": rig.Gzip(rig.Tar(t, file("x", "text"))), "wrong.tar": zipped, "a.zip.gz": rig.Gzip(zipped),
		"installer": append([]byte("#!/bin/sh\nexit\n"), zipped...), "magic.tar": rig.Tar(t, file("BZh91AY&SY/../x", "text")),
	} {
		f := folderOf(t, name, data)
		f.expectNames("/x")
		f.expect("/x", []byte("text"))
	}
	p, disk := newProcess(t, ""), local.Place()
	for name, data := range map[string][]byte{"conf": []byte("text\n"), "log.gz": rig.Gzip(rig.Log(1, 2000)), "web.har": []byte("{}"), "empty": nil} {
		_, err := p.opener.Place(t.Context(), disk, source.As(disk.FS, nil, ""), rig.Write(t, t.TempDir(), name, data))
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func logs(n, size int) (all []rig.Member) {
	for i := range n {
		all = append(all, rig.Member{Name: fmt.Sprintf("d%d/%05d.log", i%3, i), Data: rig.Log(uint64(i), size)})
	}
	return all
}

func TestACutArchiveNeverLooksComplete(t *testing.T) {
	all := logs(6, 700)
	tarred := rig.Tar(t, all...)
	for name, data := range map[string][]byte{
		"a.tar": tarred[:len(tarred)-1024+511], "a.tar.gz": rig.Gzip(tarred), "a.zip": rig.Zip(t, "deflate", all...), "stored.zip": rig.Zip(t, "stored", all...),
	} {
		dir, p, whole := t.TempDir(), newProcess(t, ""), 0
		for cut := range len(data) {
			if cut%97 != 0 && cut%512 != 0 && cut != len(data)-1 {
				continue
			}
			f := p.open(rig.Write(t, dir, fmt.Sprint(cut, name), data[:cut]))
			if _, err := f.walk("/"); !isIncomplete(err) {
				t.Fatalf("%s cut at %d is listed with %v", name, cut, err)
			}
			good := 0
			for _, m := range all {
				got, err := f.read("/" + m.Name)
				if !bytes.HasPrefix(m.Data, got) || err == nil && len(got) < len(m.Data) {
					t.Fatalf("%s cut at %d: %s has %d bytes that may be wrong, then %v", name, cut, m.Name, len(got), err)
				}
				if err == nil {
					good++
				}
			}
			if good < whole {
				t.Errorf("%s cut at %d has %d good members, and a shorter one had %d", name, cut, good, whole)
			}
			whole = good
		}
		if whole != len(all) {
			t.Errorf("%s without its last byte has only %d good members", name, whole)
		}
	}
}

func TestTheMembersAroundABadHeaderRead(t *testing.T) {
	all := logs(3, 700)
	tarred, zipped := rig.Tar(t, all...), rig.Zip(t, "deflate", all...)
	second := []byte(all[1].Name)
	for name, data := range map[string][]byte{
		"a.tar": rig.Flip(tarred, bytes.Index(tarred, second), 0),
		"a.zip": rig.Flip(zipped, bytes.LastIndex(zipped, second)-46, 0),
	} {
		indexDir, at := t.TempDir(), rig.Write(t, t.TempDir(), name, data)
		for range 2 { // a stored list must not pass for complete
			f := newProcess(t, indexDir).open(at)
			if _, err := f.walk("/"); !isIncomplete(err) {
				t.Errorf("%s is listed with %v", name, err)
			}
			f.expect("/"+all[0].Name, all[0].Data)
			f.expect("/"+all[2].Name, all[2].Data)
		}
	}
}

func TestAZipCutAfterAZipInsideItIsNotThatOne(t *testing.T) {
	inner := rig.Zip(t, "stored", file("inner", "1"))
	outer := rig.Zip(t, "stored", file("first", "2"), rig.Member{Name: "in.zip", Data: inner})
	names, err := folderOf(t, "a.zip", outer[:bytes.Index(outer, inner)+len(inner)]).walk("/")
	if !isIncomplete(err) || !slices.Equal(names, []string{"/first"}) {
		t.Errorf("the names are %q, then %v", names, err)
	}
}

func TestALargeZipMemberIsChecked(t *testing.T) {
	text := bytes.Repeat(rig.Log(1, 8<<10), 150)
	sum := binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(text))
	for method := range rig.ZipMethods {
		data := rig.Zip(t, method, rig.Member{Name: "x", Data: text})
		folderOf(t, "good.zip", data).expect("/x", text)
		for what, off := range map[string]int{"checksum": bytes.LastIndex(data, sum), "size": bytes.LastIndex(data, sum) + 8} {
			f := folderOf(t, "bad.zip", rig.Flip(data, off, 0))
			for range 2 {
				if got, err := f.read("/x"); !format.IsDamage(err) {
					t.Errorf("%s with a wrong %s: %d bytes, then %v", method, what, len(got), err)
				}
			}
		}
	}
}

func TestADamagedHadoopArchive(t *testing.T) {
	for what, spoil := range map[string]func(dir string) error{
		"a cut index": func(dir string) error {
			return errors.Join(os.Remove(dir+"/._index.crc"), os.Truncate(dir+"/_index", 600))
		},
		"no master index": func(dir string) error { return os.Remove(dir + "/_masterindex") },
		"no part":         func(dir string) error { return os.Remove(dir + "/part-0") },
		"a rotten part": func(dir string) error {
			data, err := os.ReadFile(dir + "/part-0")
			return errors.Join(err, os.WriteFile(dir+"/part-0", rig.Flip(data, 5000, 0), 0))
		},
	} {
		dir := t.TempDir() + "/a.har"
		rig.Must(t, os.CopyFS(dir, os.DirFS("testdata/hadoop.har")))
		rig.Must(t, spoil(dir))
		f := newProcess(t, "").open(dir)
		_, listed := f.walk("/")
		_, read := f.read("/logs/app.log")
		if inIndex := strings.Contains(what, "index"); inIndex != isIncomplete(listed) || !inIndex && !format.IsDamage(read) {
			t.Errorf("with %s, listing gives %v and reading %v", what, listed, read)
		}
	}
}

func TestTheLimits(t *testing.T) {
	data := rig.Tar(t, file("x", "text"))
	for range archive.Depth.Max {
		data = rig.Zip(t, "deflate", rig.Member{Name: "in.zip", Data: data})
	}
	f := folderOf(t, "a.zip", data)
	for range archive.Depth.Max {
		f.expectNames("/in.zip")
		f = f.enter(f.Place, "/in.zip")
	}
	if _, err := f.walk("/"); !isIncomplete(err) || !strings.Contains(err.Error(), archive.Depth.Name) {
		t.Errorf("too deep an archive is listed with %v", err)
	}

	defer func(was format.Limit) { members.Count = was }(members.Count)
	members.Count.Max = 10
	for name, data := range map[string][]byte{"a.tar": rig.Tar(t, logs(11, 0)...), "a.zip": rig.Zip(t, "stored", logs(11, 0)...)} {
		if names, err := folderOf(t, name, data).walk("/"); len(names) > 0 || !isIncomplete(err) || !strings.Contains(err.Error(), members.Count.Name) {
			t.Errorf("%s has %d names, then %v", name, len(names), err)
		}
	}
}

func TestASecondProcessReadsOneMemberAndLittleElse(t *testing.T) {
	all := slices.Concat(logs(12, 1<<20), logs(9000, 0)[12:])
	wanted := all[7]
	for name, data := range map[string][]byte{"a.tar.gz": rig.Gzip(rig.Tar(t, all...)), "a.zip": rig.Zip(t, "stored", all...)} {
		indexDir, at := t.TempDir(), rig.Write(t, t.TempDir(), name, data)
		first := newProcess(t, indexDir)
		names, err := first.open(at).walk("/")
		const searched = 5 << 19 // for a second gzip member, beside the one pass that decodes
		if read := first.disk.read.Load(); err != nil || len(names) != len(all) || read > int64(len(data))+searched {
			t.Errorf("%s: %d names, then %v, after reading %d bytes of %d", name, len(names), err, read, len(data))
		}
		first.files.Engine.Flush()

		second := newProcess(t, indexDir)
		f := second.open(at)
		_, err = f.FS.Stat(t.Context(), "/d0/08997.log")
		if held := second.files.Cache.Used(); err != nil || held > 200<<10 {
			t.Errorf("%s: one name took %d bytes of memory (%v)", name, held, err)
		}
		f.expect("/"+wanted.Name, wanted.Data)
		if read := second.disk.read.Load(); read > int64(len(data))*2/3 {
			t.Errorf("%s: one member took %d bytes of %d", name, read, len(data))
		}
		rig.Must(t, os.RemoveAll(indexDir))
		if names, err := f.walk("/"); err != nil || len(names) != len(all) {
			t.Errorf("%s: once its list is removed, %d names, then %v", name, len(names), err)
		}
	}
}

func TestARewrittenArchiveIsAnother(t *testing.T) {
	indexDir, dir := t.TempDir(), t.TempDir()
	padding := rig.Member{Name: "padding", Data: rig.Log(1, 40<<10)} // keeps the change out of the index's key
	write := func(name string) string {
		return rig.Write(t, dir, "a.tar", rig.Tar(t, padding, file(name, name), padding))
	}
	at := write("old")
	was, err := os.Stat(at)
	rig.Must(t, err)
	f := newProcess(t, indexDir).enter(local.Place(), at)
	old, err := f.FS.Stat(t.Context(), "/old")
	rig.Must(t, err)
	rig.Eventually(t, "the change shows", func() bool {
		rig.Must(t, os.Chtimes(write("new"), was.ModTime(), was.ModTime()))
		_, err := f.FS.Stat(t.Context(), "/new")
		return err == nil
	})
	if _, err := f.FS.Open(t.Context(), "/old", old); !errors.Is(err, source.ErrStale) {
		t.Errorf("a member of the old archive opens with %v", err)
	}
	newProcess(t, indexDir).enter(local.Place(), at).expectNames("/new /padding")
}

// FuzzArchive lists and reads any bytes as an archive.
func FuzzArchive(f *testing.F) {
	for _, pattern := range []string{"*.zip", "*.jar", "*.gz"} {
		paths, _ := filepath.Glob("testdata/" + pattern)
		for _, at := range paths {
			data, err := os.ReadFile(at)
			rig.Must(f, err)
			f.Add(data, pattern == "*.gz")
		}
	}
	f.Add(rig.Tar(f, file("a/b", "text"), rig.Member{Name: "l", Link: "a/b"}), true)
	f.Add(rig.Zip(f, "deflate", file("a/b", "text")), false)
	f.Fuzz(func(t *testing.T, data []byte, isTar bool) {
		folder := folderOf(t, map[bool]string{true: "a.tar", false: "a.zip"}[isTar], data)
		names, err := folder.walk("/")
		if err != nil && !isIncomplete(err) || err != nil && strings.Contains(err.Error(), "the decoder failed") {
			t.Fatal(err)
		}
		for _, name := range names {
			if member, _, err := source.OpenLatest(t.Context(), folder.FS, name); err == nil {
				_, err = member.ReadAt(t.Context(), make([]byte, 64<<10), 0)
				member.Close()
				if !format.IsEnd(err) && format.UnlessDamage(err) != nil {
					t.Fatalf("%s: %v", name, err)
				}
			}
		}
	})
}
