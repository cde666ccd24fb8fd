package integration

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcfs/integration/rig"
)

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.600q\nwant %.600q", what, got, want)
	}
}

func TestTextTakesWhatHadoopUsersType(t *testing.T) {
	h, dir := rig.New(t), filepath.Join(rig.TempDir(t), "odd [name]")
	for _, name := range []string{"a/p1.gz", "a/p2.gz", "b/p1.gz", "b/deep/q.gz", "star*.gz", "starry.gz"} {
		rig.Write(t, dir, name, rig.Gzip([]byte(name+" ")))
	}
	rig.Write(t, dir, "a/.p1.gz.crc", []byte("never printed"))
	for args, want := range map[string]string{
		`b/p1.gz a/p1.gz`:                       "b/p1.gz a/p1.gz ",
		`'a/*'`:                                 "a/p1.gz a/p2.gz ",
		`'?/p1.gz'`:                             "a/p1.gz b/p1.gz ",
		`'a/p[2-9].gz' 'a/p[!2].gz' 'a/p[^1]*'`: "a/p2.gz a/p1.gz a/p2.gz ",
		`'{b/deep/q,a/p{1,2}}.gz'`:              "a/p1.gz a/p2.gz b/deep/q.gz ",
		`'star*.gz'`:                            "star*.gz ",
		`-ignoreCrc "file://$PWD/a/p1.gz" "file:$PWD/a/p2.gz"`: "a/p1.gz a/p2.gz ",
		`a/p1 a/p2.gz.txt b/deep/../p1.gz`:                     "a/p1.gz a/p2.gz b/p1.gz ",
		`- <(cat a/p2.gz) < a/p1.gz`:                           "a/p1.gz a/p2.gz ",
		`--offset 2 --length 2 a/p1.gz - < a/p2.gz`:            "p1p2",
		`--offset 1GB a/p1.gz`:                                 "",
		`b`:                                                    "b/deep/q.gz \nb/p1.gz \n",
	} {
		expect(t, args, h.Shell(dir, "hcfs text "+args), want)
	}
}

func TestEveryFormatComesThroughAPipe(t *testing.T) {
	h := rig.Released(t)
	for _, f := range rig.Fixtures(t) {
		if strings.HasSuffix(f.Path, ".br") {
			continue // only its name tells what it is
		}
		// With no name to go by, Hadoop's empty stream is just four zeros.
		info, err := os.Stat(f.Path)
		rig.Must(t, err)
		if info.IsDir() || info.Size() == 4 {
			continue
		}
		args := []string{"text", "-"}
		if form := filepath.Ext(f.View)[1:]; form != "txt" {
			args = append(args, "--format", form)
		}
		cmd := h.Command(h.Path, args...)
		cmd.Stdin = bytes.NewReader(f.Source(t))
		switch r := h.Wait(cmd); {
		case f.Damaged && (r.Status != 1 || !strings.Contains(r.Err, "standard input")):
			t.Errorf("%s: status %d, %s", f.View, r.Status, r.Err)
		case f.Damaged:
		case r.Status != 0:
			t.Errorf("%s: %s", f.View, r.Err)
		default:
			t.Run(f.View, func(t *testing.T) { f.Expect(t, []byte(r.Out)) })
		}
	}
	for _, name := range []string{"examples/orders.orc", "examples/events.seq"} {
		want := h.Output("text", filepath.Join(rig.Repo(), name))
		expect(t, name+" inside gzip", h.Shell(rig.Repo(), "gzip < "+name+" | hcfs text -"), want)
	}
}

func TestStatuses(t *testing.T) {
	h, dir := rig.New(t), rig.TempDir(t)
	good := rig.Write(t, dir, "good.gz", rig.Gzip([]byte("good\n")))
	bad := rig.Write(t, dir, "bad\x1b[2J.gz", []byte("\x00\x01binary"))
	for _, c := range []struct {
		args      []string
		status    int
		out, said string
	}{
		{[]string{"text", bad, dir + "/none", good}, 1, "good\n", `bad\x1b[2J.gz: unsupported at byte 0`},
		{[]string{"text", dir + "/none*"}, 1, "", "none*: file does not exist"},
		{[]string{"text", "--format", "csv", good}, 1, "", "not a table"},
		{[]string{"text", "--cols", "nope", rig.Repo() + "/examples/orders.orc"}, 1, "", "nope"},
		{[]string{"inspect", bad}, 1, "", "unsupported"},
		{[]string{"index", dir}, 1, "", "unsupported"},
		{[]string{"unmount", dir}, 1, "", "not an hcfs mount"},
		{[]string{}, 2, "", "hcfs --help"},
		{[]string{"frobnicate"}, 2, "", "unknown command"},
		{[]string{"text"}, 2, "", "hcfs text --help"},
		{[]string{"text", "--format", "xml", good}, 2, "", "csv, tsv, jsonl or values"},
		{[]string{"text", "--offset", "-1", good}, 2, "", "want a size"},
		{[]string{"text", "--where", "nothing", good}, 2, "", "nothing"},
		{[]string{"text", "ftp://host/a"}, 2, "", "URIs"},
		{[]string{"mount", "--foreground", dir, dir}, 2, "", "hide its own source"},
	} {
		if r := h.Run(c.args...); r.Status != c.status || r.Out != c.out || !strings.Contains(r.Err, c.said) {
			t.Errorf("%q: status %d, output %q, message %q", c.args, r.Status, r.Out, r.Err)
		}
	}
}

func TestAClosedPipeEndsTextQuietly(t *testing.T) {
	h := rig.New(t)
	expect(t, "head", h.Shell(endless(t), "set -o pipefail; (hcfs text endless.log.gz | head -n 1) 2>&1"), "the same line\n")
}

func TestEachCommandHasExamples(t *testing.T) {
	h := rig.New(t)
	for _, command := range strings.Fields("mount unmount status text index verify inspect") {
		if help := h.Output(command, "--help"); !strings.Contains(help, "Examples:\n  hcfs "+command) {
			t.Errorf("%s has no example:\n%s", command, help)
		}
	}
}

func TestIndexesArePrivateAndSurviveARename(t *testing.T) {
	h, dir, log := rig.New(t), rig.TempDir(t), rig.Log(3, 1<<20)
	rig.Write(t, dir, "app.log.1.gz", rig.Gzip(log))
	expect(t, "result line", h.Shell(dir, "echo app.log.1.gz | hcfs index - | cut -f 1,2"), "ok\t"+h.Shell(dir, "hcfs text *.gz | wc -c"))
	list := `cd $HCFS_INDEX_DIR; stat -c '%a %i %n' . *.idx`
	before := h.Shell(dir, list)
	if lines := strings.Split(before, "\n"); len(lines) != 3 || !strings.HasPrefix(lines[0], "700 ") || !strings.HasPrefix(lines[1], "600 ") {
		t.Errorf("the index directory holds:\n%s", before)
	}
	expect(t, "the tail", h.Shell(dir, "mv app.log.1.gz app.log.2.gz; hcfs index .; hcfs text --offset 1000000 app.log.2.gz"), string(log[1000000:]))
	expect(t, "indexes after the rename", h.Shell(dir, list), before)
	expect(t, "the source directory", h.Shell(dir, "ls -A"), "app.log.2.gz\n")
}

func TestHadoopIndex(t *testing.T) {
	h, dir := rig.New(t), rig.TempDir(t)
	rig.Write(t, dir, "a.lzo", sample(t, "integration/testdata/lzo-indexed.log.lzo"))
	rig.Write(t, dir, "b.gz", rig.Gzip(nil))
	expect(t, "without --hadoop", h.Shell(dir, "hcfs index .; ls"), "a.lzo\nb.gz\n")
	expect(t, "with it", h.Shell(dir, "hcfs index --hadoop .; stat -c '%a %n' *"), "644 a.lzo\n644 a.lzo.index\n644 b.gz\n")
	expect(t, "its bytes", h.Shell(dir, "cat a.lzo.index"), string(sample(t, "integration/testdata/lzo-indexed.log.lzo.index")))
}

func TestProgressBarOnATerminal(t *testing.T) {
	rig.NeedTool(t, "script")
	h := rig.New(t)
	said := h.Shell(endless(t), `script -qec 'hcfs index . & until grep -q indexing drawn; do sleep 0.05; done; kill $!' -f drawn`)
	if !strings.Contains(said, "indexing") || !strings.Contains(said, "%") {
		t.Errorf("the terminal shows %q", said)
	}
}

func TestInspectEqualsTheMetaView(t *testing.T) {
	h, examples := rig.New(t), filepath.Join(rig.Repo(), "examples")
	m := h.Mount(examples)
	for name, want := range map[string]struct {
		Format string
		Rows   int
	}{
		"access.log.gz": {"gzip", 0}, "events.seq": {"sequencefile", 200}, "orders.orc": {"orc", 200},
		"users.parquet": {"parquet", 200}, "visits.avro": {"avro", 200}, "sales": {"table directory", 8},
	} {
		printed, got := h.Output("inspect", "--json", filepath.Join(examples, name)), want
		got.Format, got.Rows = "", 0
		if rig.Must(t, json.Unmarshal([]byte(printed), &got)); got != want {
			t.Errorf("%s: %s", name, printed)
		}
		expect(t, name, string(m.Read(name+".meta.json")), printed)
	}
}
