//go:build linux

package integration

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"hcfs/integration/rig"
)

// holdOpen makes this process a writer of a file.
func holdOpen(t *testing.T, path string) *os.File {
	w, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	rig.Must(t, err)
	t.Cleanup(func() { w.Close() })
	return w
}

func TestALiveFileReadsUpToItsLastFlush(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	m := h.Mount(dir)
	pieces := [][]byte{[]byte("one\n1\n"), []byte("two\n2\n"), []byte("three\n3\n")}
	for _, f := range liveFormats() {
		t.Run(f.source, func(t *testing.T) {
			t.Parallel()
			h := rig.New(t)
			path := rig.Write(t, dir, f.source, nil)
			w := holdOpen(t, path)
			rig.Eventually(t, "the file shows", func() bool { return h.Shell(m.Dir, "stat -c %s "+f.view+" || true") == "0\n" })
			tail := h.Watch("tail", "-s", "0.05", "-n", "+1", "-f", m.Path(f.view))
			written, text := 0, f.header
			for i, piece := range pieces {
				stored := f.encode(pieces[:i+1])
				_, err := w.Write(stored[written:])
				rig.Must(t, err)
				written, text = len(stored), text+string(piece)
				tail.Expect(text)
			}
			want := fmt.Sprintf("%s%d\n1\n3\n", text, len(text))
			expect(t, "with a writer", h.Shell(m.Dir, fmt.Sprintf("f=%s; cat $f; wc -c < $f; grep -c three $f; tail -n 1 $f", f.view)), want)
			expect(t, "hcfs text", h.Output("text", filepath.Join(dir, f.view)), text)
			if r := h.Run("verify", path); r.Status != 1 {
				t.Errorf("verify ends with status %d", r.Status)
			}
			w.Close()
			if r := h.Wait(h.Command("cat", m.Path(f.view))); r.Status != 1 || r.Out != text {
				t.Errorf("with no writer, cat gives %q and status %d", r.Out, r.Status)
			}
		})
	}
}

func TestATableHasALivePartsFlushedLines(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	for i, name := range []string{"app.log.10.gz", "app.log.2.gz", "app.log.1.gz", "app.log.gz"} {
		stored := rig.Gzip([]byte(name + "\n"))
		if name == "app.log.gz" {
			stored = append(stored[:10], flushedDeflate([]byte("live\n"))...)
		}
		path := rig.Write(t, dir, "logs/"+name, stored)
		rig.Must(t, os.Chtimes(path, time.Time{}, time.Unix(1e9+int64(i), 0)))
	}
	holdOpen(t, dir+"/logs/app.log.gz")
	m := h.Mount(dir)
	expect(t, "by name", string(m.Read("logs.txt")), "app.log.1.gz\napp.log.10.gz\napp.log.2.gz\nlive\n")
	const byTime = "app.log.10.gz\napp.log.2.gz\napp.log.1.gz\nlive\n"
	expect(t, "order=time", string(m.Read("logs@order=time.txt")), byTime)
	expect(t, "--order time", h.Output("text", "--order", "time", dir+"/logs"), byTime)
}

func TestFollowersGoThroughAppendsAndRotations(t *testing.T) {
	t.Parallel()
	for name, pack := range map[string]string{"app.log.gz": "gzip", "app.log": "cat"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, dir := rig.New(t), rig.TempDir(t)
			run := func(script string) { h.Shell(dir, strings.NewReplacer("LOG", name, "PACK", pack).Replace(script)) }
			run("echo the first line | PACK > LOG")
			m := h.Mount(dir)
			rig.Eventually(t, "its size is known", func() bool { return h.Shell(m.Dir, "sleep 0.1; stat -c %s app.log") == "15\n" })
			byName := h.Watch("tail", "-F", "-s", "0.02", m.Path("app.log"))
			byHandle := h.Watch("tail", "-f", "-s", "0.02", m.Path("app.log"))
			unmounted := h.Watch(h.Path, "text", "--follow", filepath.Join(dir, name))
			text := ""
			step := func(script, adds string, followers ...*rig.Watched) {
				run(script)
				text += adds
				for _, f := range followers {
					f.Expect(text)
				}
			}
			step("true", "the first line\n", byName, byHandle, unmounted)
			step("echo appended | PACK >> LOG", "appended\n", byName, byHandle, unmounted)
			before := text
			step("mv LOG old; echo renamed to | PACK > new; mv new LOG", "renamed to\n", byName, unmounted)
			run("echo late | PACK >> old")
			byHandle.Expect(before + "late\n")
			step("echo cut | PACK > LOG", "cut\n", byName, unmounted)
			step("mv LOG old; : > LOG; sleep 0.3; echo late | PACK >> old; echo last | PACK >> LOG", "late\nlast\n", unmounted)
		})
	}
}

func TestTailAfterAnAppendReadsLittle(t *testing.T) {
	t.Parallel()
	piece := rig.Log(1, 1<<20)
	piece[len(piece)-1] = '\n'
	for name, live := range map[string]bool{"flushed": true, "members": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			encode, header := rig.Gzip, []byte(nil)
			if live {
				encode, header = flushedDeflate, rig.Gzip(nil)[:10]
			}
			one := encode(piece)
			// An append costs the text since the last seek point, up to 2 MB of this source whatever its size.
			stored := slices.Concat(header, bytes.Repeat(one, 128<<20/len(one)))
			h, dir := rig.New(t), rig.TempDir(t)
			path := rig.Write(t, dir, "a.log.gz", stored)
			if live {
				holdOpen(t, path)
			}
			h.Output("index", path)
			m := h.Mount(dir)
			var tail *rig.Watched
			for i, line := range []string{"one\n", "two\n", "three\n"} {
				before := rig.BytesRead(t, m.Server.Pid)
				rig.Must(t, appendTo(path, encode([]byte(line))))
				switch i {
				case 0:
					expect(t, "tail", h.Shell(m.Dir, "tail -n 1 a.log"), line)
				case 1:
					tail = h.Watch("tail", "-n", "1", "-s", "0.1", "-f", m.Path("a.log"))
					tail.Expect(line)
				default:
					tail.Expect("two\n" + line)
				}
				read := rig.BytesRead(t, m.Server.Pid) - before
				t.Logf("append %d: %d bytes read of %d", i, read, len(stored))
				if read > len(stored)/20 {
					t.Error("that is over 5%")
				}
			}
		})
	}
}

func TestTheFirstCatOfACutFileGetsEveryGoodByte(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	pieces := [][]byte{append(rig.Log(1, 150_001)[:150_000], ".\n"...), append(rig.Log(2, 150_001)[:150_000], ".\n"...)}
	formats := liveFormats()
	for _, f := range formats {
		rig.Write(t, dir, f.source, f.encode(pieces))
	}
	m := h.Mount(dir)
	for _, f := range formats {
		for _, turn := range []string{"first", "second"} {
			r := h.Wait(h.Command("cat", m.Path(f.view)))
			if want := f.header + string(bytes.Join(pieces, nil)); r.Status != 1 || r.Out != want {
				t.Errorf("%s, %s cat: %d bytes of %d, status %d", f.source, turn, len(r.Out), len(want), r.Status)
			}
		}
	}
}

func TestAFlushingWriterIsNeverAnError(t *testing.T) {
	t.Parallel()
	dir, text := rig.TempDir(t), rig.Log(1, 50_000)
	w := holdOpen(t, rig.Write(t, dir, "a.log.gz", nil))
	m := rig.New(t).Mount(dir)
	followed := openIn(t, m, "a.log")
	stop := meanwhile(t, func() error {
		got, err := os.ReadFile(m.Path("a.log"))
		if err == nil && !bytes.HasPrefix(text, got) {
			err = fmt.Errorf("%d wrong bytes", len(got))
		}
		return err
	})
	defer stop()
	together(t, 2, func(i int) error {
		if i == 0 {
			return follow(followed, text)
		}
		z := gzip.NewWriter(w)
		for line := range bytes.Lines(text) {
			_, err := z.Write(line)
			if err := errors.Join(err, z.Flush()); err != nil {
				return err
			}
			time.Sleep(time.Millisecond)
		}
		return errors.Join(z.Close(), w.Close())
	})
}

func TestASignalLeavesAnIndexToResume(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	member := rig.Gzip(bytes.Repeat([]byte("the same line\n"), 10_000))
	path := rig.Write(t, rig.TempDir(t), "endless.gz", bytes.Repeat(member, 100_000))
	cmd := h.Command(h.Path, "index", path)
	rig.Must(t, cmd.Start())
	rig.Eventually(t, "the scan is under way", func() bool { return rig.BytesRead(t, cmd.Process.Pid) > 3<<20 })
	rig.Must(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGTERM {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
	if stored, _ := filepath.Glob(h.IndexDir + "/*.idx"); len(stored) != 2 {
		t.Errorf("want an unfinished index and its note: %v", stored)
	}
}
