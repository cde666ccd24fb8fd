package cluster

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcfs/integration/rig"
)

// scans reports whether a new machine has to scan log.gz to give its size and its tail.
func scans(t *testing.T, l lake, flags ...string) bool {
	t.Helper()
	h := rig.Released(t)
	m := h.Mount(l.uri("data"), flags...)
	defer m.Stop()
	want := fmt.Sprintf("%d\n%s", len(longLog()), longLog()[len(longLog())-1000:])
	same(t, "the size and the tail", []byte(h.Shell(m.Dir, "ls -l >/dev/null; stat -c %s log.gz.txt; tail -c 1000 log.gz.txt")), []byte(want))
	return rig.BytesRead(t, m.Server.Pid) > len(longGzip())/4
}

func TestOneMachinesScanServesAll(t *testing.T) {
	onEach(t, "hdfs s3", func(t *testing.T, l lake) {
		l.put("data/log.gz", longGzip())
		shared, h := "--index-dir="+l.uri("indexes"), rig.Released(t)
		asReader := func(t *testing.T) {
			t.Setenv("AWS_ACCESS_KEY_ID", "reader")
			t.Setenv("HADOOP_USER_NAME", "bob")
		}
		t.Run("before", func(t *testing.T) {
			asReader(t)
			if !scans(t, l, shared) {
				t.Error("a scan went unnoticed")
			}
			refused(t, h.Run("index", shared, l.uri("data")), "permission denied")
		})
		h.Output("index", shared, l.uri("data")) // though its own cache has the index by now
		t.Run("after", func(t *testing.T) {
			if asReader(t); scans(t, l, shared) {
				t.Error("the shared index was not used")
			}
		})
		for _, e := range l.list("indexes") {
			if bytes.Contains(l.get("indexes/"+e.Name), []byte("GET /item")) {
				t.Errorf("%s shows the text", e.Name)
			}
		}
	})
}

// lzoIndexes returns lzop files and what Hadoop's LzoIndexer made of them.
func lzoIndexes(t *testing.T) map[string][2][]byte {
	pairs := map[string][2][]byte{"a.lzo": {fixture(t, "lzo-indexed.log.lzo"), fixture(t, "lzo-indexed.log.lzo.index")}}
	if corpus := os.Getenv("HCFS_CORPUS"); corpus != "" {
		for _, name := range []string{"lzo-indexed.log.lzo", "lzo-hadoop.log.lzo"} {
			data, err := os.ReadFile(filepath.Join(corpus, "streams", name))
			rig.Must(t, err)
			index, err := os.ReadFile(filepath.Join(corpus, "streams", name+".index"))
			rig.Must(t, err)
			pairs[name] = [2][]byte{data, index}
		}
	}
	return pairs
}

func TestTheSparkJob(t *testing.T) {
	t.Setenv("SPARK_HOME", setting(t, "SPARK_HOME"))
	t.Setenv("SPARK_CONF_DIR", setting(t, "SPARK_CONF"))
	lakes, h := []lake{onHDFS(t), onS3(t)}, rig.Released(t)
	for _, l := range lakes {
		l.put("data/log.gz", longGzip())
		l.put("data/t/wide.orc", fixture(t, "wide.orc"))
		l.put("data/t/wide.parquet", fixture(t, "wide.parquet"))
		l.put("data/bad/cut.gz", longGzip()[:100_000])
		for name, pair := range lzoIndexes(t) {
			l.put("data/lzo/"+name, pair[0])
		}
	}
	var conf []byte
	for _, pair := range os.Environ() {
		if strings.HasPrefix(pair, "AWS_") || strings.HasPrefix(pair, "HADOOP_") {
			conf = fmt.Appendf(conf, "spark.executorEnv.%s\n", pair)
		}
	}
	defaults, err := os.ReadFile(filepath.Join(setting(t, "SPARK_CONF"), "spark-defaults.conf"))
	rig.Must(t, err)
	properties := rig.Write(t, rig.TempDir(t), "job.conf", append(defaults, conf...))
	shared := "--index-dir=" + lakes[0].uri("indexes")
	job := func() (indexes string) {
		r := h.Wait(h.Command(filepath.Join(setting(t, "SPARK_HOME"), "bin", "spark-submit"), "--properties-file", properties,
			filepath.Join(rig.Repo(), "spark", "index_lake.py"), "--hadoop", shared, lakes[0].uri("data"), lakes[1].uri("d*")))
		summary := fmt.Sprintf("\n%d files indexed, 2 bad\n", 2*(3+len(lzoIndexes(t))))
		if r.Status != 1 || !strings.Contains(r.Out, summary) || strings.Count(r.Out, "/data/bad/cut.gz\n") != 2 {
			t.Fatalf("status %d: %s\n%s", r.Status, r.Out, r.Err)
		}
		if strings.Contains(r.Out+r.Err, setting(t, "S3_SECRET")) {
			t.Error("the secret is in the log")
		}
		for _, e := range lakes[0].list("indexes") {
			indexes += fmt.Sprintln(e.Name, e.Info.ID)
		}
		return indexes
	}

	first := job()
	for _, l := range lakes {
		if scans(t, l, shared) {
			t.Errorf("%s is scanned after the job", l.uri("data"))
		}
		for name, pair := range lzoIndexes(t) {
			same(t, name+".index", l.get("data/lzo/"+name+".index"), pair[1])
		}
	}
	if again := job(); again != first {
		t.Errorf("a second run changed the indexes from\n%s\nto\n%s", first, again)
	}
}
