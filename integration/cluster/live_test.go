package cluster

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"hcfs/integration/rig"
)

func TestALiveLogIsFollowedOnHDFS(t *testing.T) {
	l, h := onHDFS(t), rig.New(t)
	var stored bytes.Buffer
	z := gzip.NewWriter(&stored)
	flush := func(line string, end func() error) {
		_, err := z.Write([]byte(line))
		rig.Must(t, errors.Join(err, end()))
		l.command("flush", "app.log.gz", stored.Next(stored.Len()))
	}
	flush("one\n", z.Flush)
	const ttl = "--remote-ttl=100ms"
	m := h.Mount(l.uri(""), ttl)
	byHandle := h.Watch("tail", "-s", "0.1", "-f", m.Path("app.log"))
	byName := h.Watch("tail", "-s", "0.1", "-F", m.Path("app.log"))
	unmounted := h.Watch(h.Path, "text", "--follow", ttl, l.uri("app.log.gz"))
	text := ""
	expect := func(more string, followers ...*rig.Watched) {
		text += more
		for _, f := range followers {
			f.Expect(text)
		}
	}
	expect("one\n", byHandle, byName, unmounted)
	flush("two\n", z.Flush)
	expect("two\n", byHandle, byName, unmounted)
	same(t, "cat", m.Read("app.log"), []byte(text))
	wantCut := func(args ...string) {
		if r := h.Run(args...); r.Status != 1 || !strings.Contains(r.Err, "cut short") {
			t.Errorf("%v: status %d and %q", args, r.Status, r.Err)
		}
	}
	wantCut("verify", l.uri("app.log.gz"))

	flush("closed\n", z.Close)
	l.command("close", "app.log.gz", nil)
	expect("closed\n", byHandle, byName, unmounted)
	z.Reset(&stored)
	flush("another member\n", z.Flush)
	expect("another member\n", byHandle, byName, unmounted)

	client, err := hdfs.New("")
	rig.Must(t, err)
	defer client.Close()
	flush("", z.Close)
	l.command("close", "app.log.gz", nil)
	rig.Must(t, client.Rename(l.path("app.log.gz"), l.path("app.log.1.gz")))
	l.put("app.log.gz", rig.Gzip([]byte("rotated\n")))
	expect("rotated\n", byName, unmounted)

	l.put("failed.gz", rig.Gzip([]byte(text))[:30])
	wantCut("text", l.uri("failed.gz"))
}

// A remote file is read by its name, so what is appended after a rotation has to be looked for.
func TestFollowingFindsARenamedFileOnHDFS(t *testing.T) {
	l, h := onHDFS(t), rig.New(t)
	l.command("flush", "app.log", []byte("one\n"))
	followed := h.Watch(h.Path, "text", "--follow", "--remote-ttl=100ms", l.uri("app.log"))
	followed.Expect("one\n")
	l.command("flush", "app.log", []byte("two\n"))
	followed.Expect("one\ntwo\n")
	client, err := hdfs.New("")
	rig.Must(t, err)
	defer client.Close()
	rig.Must(t, client.Rename(l.path("app.log"), l.path("app.log.1")))
	l.command("flush", "app.log", []byte("late\n")) // the writer still has the old file
	l.command("close", "app.log", nil)
	l.put("app.log", []byte("new\n"))
	followed.Expect("one\ntwo\nlate\nnew\n")
}
