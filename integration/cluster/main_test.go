// Package cluster tests hcfs against real HDFS, Kerberos, Hive, S3 and Spark servers:
//
//	integration/servers/servers run go test ./integration/cluster
//
// Without them the tests skip, unless HCFS_REQUIRE_SERVERS is 1.
package cluster

import (
	"bytes"
	"crypto/rand"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"hcfs/integration/rig"
	"hcfs/source"
	"hcfs/source/hdfs"
	"hcfs/source/remote"
	"hcfs/source/s3"
)

// TestMain keeps the user's own accounts out of the tests.
func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "HADOOP_") || strings.HasPrefix(name, "KRB5") || strings.HasPrefix(name, "HIVE_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	rig.Main(m)
}

// setting returns one of the variables that the servers script publishes.
func setting(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv("HCFS_TEST_" + name)
	if value == "" && os.Getenv("HCFS_REQUIRE_SERVERS") == "1" {
		t.Fatalf("HCFS_TEST_%s is not set", name)
	} else if value == "" {
		t.Skip("this test needs integration/servers")
	}
	return value
}

// A lake is a new directory in a store. Making one sets the variables that hcfs needs to reach it.
type lake struct {
	t       *testing.T
	fs      source.FS
	prefix  string
	dir     string
	cluster string // for command
}

var stores = map[string]func(*testing.T) lake{"hdfs": onHDFS, "s3": onS3, "kerberos": onKerberos}

func onEach(t *testing.T, names string, test func(*testing.T, lake)) {
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) { test(t, stores[name](t)) })
	}
}

func newLake(t *testing.T, cluster, prefix string, store remote.Store) lake {
	opts := remote.Options{Name: prefix, Timeout: time.Minute, Cache: remote.NewCache(32 << 20)}
	return lake{t, remote.New(store, opts), prefix, "/" + strings.ToLower(rand.Text()[:8]), cluster}
}

func onHDFS(t *testing.T) lake {
	t.Setenv("HADOOP_CONF_DIR", setting(t, "HDFS_CONF"))
	t.Setenv("HADOOP_USER_NAME", "alice")
	return newLake(t, "HDFS", "hdfs://lake", hdfs.New("lake", hdfs.Options{}))
}

func onKerberos(t *testing.T) lake {
	t.Setenv("HADOOP_CONF_DIR", setting(t, "KERBEROS_CONF"))
	t.Setenv("KRB5_CONFIG", setting(t, "KRB5_CONFIG"))
	t.Setenv("KRB5_CLIENT_KTNAME", setting(t, "KEYTAB"))
	return newLake(t, "KERBEROS", "hdfs://", hdfs.New("", hdfs.Options{}))
}

func onS3(t *testing.T) lake { return inBucket(t, "lake") }

func inBucket(t *testing.T, bucket string) lake {
	t.Setenv("AWS_ENDPOINT_URL", setting(t, "S3_ENDPOINT"))
	t.Setenv("AWS_ACCESS_KEY_ID", "writer")
	t.Setenv("AWS_SECRET_ACCESS_KEY", setting(t, "S3_SECRET"))
	return newLake(t, "", "s3://"+bucket, s3.New(bucket, s3.Options{}))
}

func (l lake) path(name string) string { return path.Join(l.dir, name) }
func (l lake) uri(name string) string  { return l.prefix + l.path(name) }

func (l lake) tryPut(name string, data []byte) error {
	return l.fs.Put(l.t.Context(), l.path(name), bytes.NewReader(data), int64(len(data)))
}

func (l lake) put(name string, data []byte) {
	l.t.Helper()
	rig.Must(l.t, l.tryPut(name, data))
}

// upload copies a local tree.
func (l lake) upload(name, dir string) {
	l.t.Helper()
	var puts errgroup.Group
	puts.SetLimit(8)
	rig.Must(l.t, filepath.WalkDir(dir, func(at string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(at)
		puts.Go(func() error { return l.tryPut(name+strings.TrimPrefix(at, dir), data) })
		return err
	}))
	rig.Must(l.t, puts.Wait())
}

func (l lake) open(name string) source.File {
	l.t.Helper()
	info, err := l.fs.Stat(l.t.Context(), l.path(name))
	rig.Must(l.t, err)
	f, err := l.fs.Open(l.t.Context(), l.path(name), info)
	rig.Must(l.t, err)
	l.t.Cleanup(func() { f.Close() })
	return f
}

func (l lake) get(name string) []byte {
	l.t.Helper()
	f := l.open(name)
	data := make([]byte, f.Size())
	_, err := f.ReadAt(l.t.Context(), data, 0)
	rig.Must(l.t, err)
	return data
}

func (l lake) list(name string) []source.Entry {
	l.t.Helper()
	entries, err := l.fs.List(l.t.Context(), l.path(name))
	rig.Must(l.t, err)
	return entries
}

// command sends one to Cluster.java.
func command(t *testing.T, cluster, what string) {
	t.Helper()
	commandWith(t, cluster, what, nil)
}

// command sends one about a path to the lake's cluster.
func (l lake) command(what, name string, body []byte) {
	l.t.Helper()
	commandWith(l.t, l.cluster, what+"?"+l.path(name), body)
}

func commandWith(t *testing.T, cluster, what string, body []byte) {
	t.Helper()
	reply, err := http.Post(setting(t, cluster+"_CONTROL")+"/"+what, "application/octet-stream", bytes.NewReader(body))
	rig.Must(t, err)
	defer reply.Body.Close()
	if said, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", what, said)
	}
}

func fixture(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(rig.Repo(), "integration", "testdata", name))
	rig.Must(t, err)
	return data
}

// The long log is several HDFS blocks, and many requests, when compressed.
var (
	longLog  = sync.OnceValue(func() []byte { return bytes.Repeat(rig.Log(1, 4<<20), 12) })
	longGzip = sync.OnceValue(func() []byte {
		cmd := exec.Command("gzip", "-1") // Go's is slow under the race detector
		cmd.Stdin = bytes.NewReader(longLog())
		stored, err := cmd.Output()
		if err != nil {
			panic(err)
		}
		return stored
	})
)

func same(t *testing.T, what string, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, want) {
		t.Errorf("%s: got %d bytes, %.60q, want %d, %.60q", what, len(got), got, len(want), want)
	}
}

// refused checks that a command failed, and said why.
func refused(t *testing.T, r rig.Result, why string) {
	t.Helper()
	if r.Status != 1 || r.Out != "" || !strings.Contains(r.Err, why) {
		t.Errorf("status %d, %d bytes and %q, want a failure that says %q", r.Status, len(r.Out), r.Err, why)
	}
}

func readAt(t *testing.T, name string, off, n int) []byte {
	t.Helper()
	f, err := os.Open(name)
	rig.Must(t, err)
	defer f.Close()
	p := make([]byte, n)
	_, err = f.ReadAt(p, int64(off))
	rig.Must(t, err)
	return p
}
