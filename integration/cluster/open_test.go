package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"hcfs/integration/rig"
	"hcfs/source"
	ourhdfs "hcfs/source/hdfs"
)

const blockSize = 4 << 20 // as Cluster.java sets it

func TestAnOpenFileHasItsVisibleLength(t *testing.T) {
	onEach(t, "hdfs kerberos", func(t *testing.T, l lake) {
		text := rig.Log(3, blockSize+1000)[:blockSize+790]
		want := map[string][]byte{}
		flush := func(name string, data []byte) {
			l.command("flush", name, data)
			want[name] = slices.Concat(want[name], data)
		}
		for _, dir := range []string{"flat/", "nested/"} { // with and without a subdirectory
			for _, name := range []string{dir + "appended", dir + "closed"} {
				l.put(name, text[:100])
				want[name] = text[:100]
			}
			flush(dir+"appended", text[100:790])
			flush(dir+"empty", nil)
			flush(dir+"flushed", text[:7])
			flush(dir+"flushed", text[7:790])
		}
		l.put("nested/dir/f", nil)
		flush("long/full-block", text[:blockSize])
		flush("long/second-block", text[:blockSize])
		flush("long/second-block", text[blockSize:blockSize+7])
		flush("long/second-block", text[blockSize+7:])

		h := rig.New(t)
		m := h.Mount(l.uri(""))
		for name, data := range want {
			same(t, name, l.get(name), data)
			same(t, name+" in a mount", m.Read(name), data)
		}
		same(t, "ls -l", []byte(h.Shell(m.Dir, "stat -c %s flat/*")), []byte("790\n100\n0\n790\n"))
		same(t, "a glob", []byte(h.Output("text", l.uri("*/f*ed"))), slices.Concat(text[:790], text[:790]))
		for _, dir := range []string{"flat/", "nested/", "long/"} {
			for _, e := range l.list(dir) {
				if e.Name == "closed" && e.Info == nil || e.Info != nil && e.Info.Size != int64(len(want[dir+e.Name])) {
					t.Errorf("%s%s is listed as %+v", dir, e.Name, e.Info)
				}
			}
		}
		for name := range want {
			if path.Base(name) != "closed" {
				l.command("close", name, nil)
			}
		}
	})
}

func TestAnOpenFileThatIsNotOursToRead(t *testing.T) {
	l := onHDFS(t)
	l.put("log", nil)
	client, err := hdfs.New("")
	rig.Must(t, err)
	defer client.Close()
	rig.Must(t, client.Chmod(l.path("log"), 0o600))
	l.command("flush", "log", []byte("private\n"))
	defer l.command("close", "log", nil)

	t.Setenv("HADOOP_USER_NAME", "bob")
	info, err := ourhdfs.New("lake", ourhdfs.Options{}).Stat(t.Context(), l.path("log"))
	if err != nil || info.Mode.Perm() != 0o600 {
		t.Errorf("Stat gave %+v, %v", info, err)
	}
	refused(t, rig.New(t).Run("text", l.uri("log")), "permission denied")
}

// piece is more than one request fetches, so each read of one reaches the cluster.
const piece = 3 << 19

func TestAVersionOutlivesAppends(t *testing.T) {
	onEach(t, "hdfs kerberos", func(t *testing.T, l lake) {
		text := rig.Log(4, 6*piece)[:5*piece+123]
		l.command("flush", "log", text[:7])
		l.command("flush", "log", text[7:])
		begun, unread := l.open("log"), l.open("log")
		for i, change := range []string{"", "flush", "close", "flush", "close"} {
			if change != "" {
				l.command(change, "log", []byte("more\n"))
				time.Sleep(time.Second) // after which the reader looks at the file again
			}
			p, off := make([]byte, 100), (4-i)*piece
			_, err := begun.ReadAt(t.Context(), p, int64(off))
			rig.Must(t, err)
			same(t, fmt.Sprint("step ", i), p, text[off:off+100])
		}
		got, err := io.ReadAll(io.NewSectionReader(source.ReaderAt(t.Context(), unread), 0, 1<<40))
		rig.Must(t, err)
		same(t, "the old version", got, text)
		same(t, "the new version", l.get("log"), slices.Concat(text, []byte("more\nmore\n")))
	})
}

func TestATruncationIsNoAppend(t *testing.T) {
	l := onHDFS(t)
	text := rig.Log(5, 4*piece)
	l.put("log", text)
	f, p := l.open("log"), make([]byte, 100)
	_, err := f.ReadAt(t.Context(), p, f.Size()-100)
	rig.Must(t, err)
	for _, step := range []string{"truncate-to-half", "flush", "close"} {
		l.command(step, "log", bytes.ToLower(text))
		time.Sleep(time.Second) // after which the reader looks at the file again
		if _, err := f.ReadAt(t.Context(), p, 3*piece); !errors.Is(err, source.ErrStale) {
			t.Errorf("after %s: %v", step, err)
		}
	}
}

// A streaming writer keeps a bucket open, and the file beside it that says how much of it is whole.
func TestStreamedRowsShow(t *testing.T) {
	l, h := onHDFS(t), rig.New(t)
	table := filepath.Join(rig.Repo(), "dataset", "acid", "testdata", "hive3")
	l.upload("t", table)
	client, err := hdfs.New("")
	rig.Must(t, err)
	defer client.Close()
	for _, name := range []string{"delta_0000005_0000009/bucket_00000", "delta_0000005_0000009/bucket_00000_flush_length"} {
		data, err := os.ReadFile(filepath.Join(table, name))
		rig.Must(t, err)
		rig.Must(t, client.Remove(l.path("t/"+name)))
		l.command("flush", "t/"+name, data[:3])
		l.command("flush", "t/"+name, data[3:])
	}
	same(t, "the table", []byte(h.Output("text", "--committed", l.uri("t"))), []byte(h.Output("text", "--committed", table)))
}
