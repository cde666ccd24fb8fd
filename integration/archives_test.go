package integration

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcfs/integration/rig"
)

// describeTree gives the lines of a .tree file of archive/testdata, with each file under its stored name.
func describeTree(t *testing.T, top string) (lines []string) {
	t.Helper()
	rig.Must(t, filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == top {
			return err
		}
		if strings.HasSuffix(path, "app.log.1") {
			path += ".gz"
		}
		reached := path
		if d.Type().IsRegular() {
			reached += ".raw"
		}
		info, err := os.Lstat(reached)
		if err != nil {
			return err
		}
		kind, time, content := strings.ToLower(info.Mode().String()[:1]), info.ModTime().UnixNano(), ""
		switch kind {
		case "l":
			time = 0
			content, err = os.Readlink(path)
		case "-":
			var data []byte
			data, err = os.ReadFile(reached)
			content = fmt.Sprintf("%x", sha256.Sum256(data))
		}
		lines = append(lines, fmt.Sprintf("%s\t%s\t%o\t%d\t%s", path[len(top)+1:], kind, info.Mode().Perm(), time, content))
		return err
	}))
	return lines
}

// withoutWriting clears the bits that a read-only mount does not show.
func withoutWriting(t *testing.T, tree []byte) (lines []string) {
	t.Helper()
	for line := range strings.Lines(string(tree)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		var mode int
		_, err := fmt.Sscanf(fields[2], "%o", &mode)
		rig.Must(t, err)
		fields[2] = fmt.Sprintf("%o", mode&^0o222)
		lines = append(lines, strings.Join(fields, "\t"))
	}
	return lines
}

func TestAnArchivesFolderEqualsTheExtractedTree(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	h.Env = []string{"TZ=UTC"}
	h.Shell(dir, "cp -r "+filepath.Join(rig.Repo(), "archive/testdata")+"/. . && chmod -R a+rX .")
	trees, _ := filepath.Glob(dir + "/*.tree")
	if len(trees) == 0 {
		t.Fatal("there are no archives")
	}
	for _, list := range []string{"new", "stored"} {
		m := h.Mount(dir)
		for _, tree := range trees {
			name := strings.TrimSuffix(filepath.Base(tree), ".tree")
			got, want := describeTree(t, m.Path(name+".d")), withoutWriting(t, m.Read(name+".tree"))
			if !slices.Equal(got, want) {
				t.Errorf("%s with a %s list:\n%s\nwant\n%s", name, list, strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
		m.Stop()
	}
}

// bundles returns a directory with archives in archives, and views in those.
func bundles(t *testing.T) string {
	t.Helper()
	dir, orc := rig.TempDir(t), sample(t, "examples/orders.orc")
	inner := rig.Zip(t, "deflate", rig.Member{Name: "deep.log.gz", Data: rig.Gzip([]byte("ERROR deep\n"))})
	rig.Write(t, dir, "bundle.tar.gz", rig.Gzip(rig.Tar(t,
		rig.Member{Name: "logs/a.log", Data: []byte("ERROR plain\n")},
		rig.Member{Name: "logs/b.log.gz", Data: rig.Gzip([]byte("ERROR zipped\n"))},
		rig.Member{Name: "logs/syslog", Data: rig.Gzip([]byte("sniffed\n"))},
		rig.Member{Name: "newest", Link: "logs/b.log.gz"},
		rig.Member{Name: "in.zip", Data: inner},
		rig.Member{Name: "sales/dt=1/0.orc", Data: orc})))
	rig.Write(t, dir, "x.zip", inner)
	rig.Write(t, dir, "real.zip", inner)
	rig.Write(t, dir, "real.zip.d/own", []byte("ERROR real\n"))
	rig.Must(t, os.CopyFS(dir+"/h.har", os.DirFS(filepath.Join(rig.Repo(), "archive/testdata/hadoop.har"))))
	return dir
}

func TestMembersGetEveryView(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), bundles(t)
	m := h.Mount(dir)
	expect(t, "the listing", h.Shell(m.Dir, "ls | xargs"), "bundle.tar h.har real.zip real.zip.d x.zip\n")
	expect(t, "the views", h.Shell(m.Dir, `cat bundle.tar.d/logs/{a.log,b.log,syslog} bundle.tar.gz.d/{newest,in.zip.d/deep.log} real.zip.d/*
		head -qn 1 bundle.tar.d/{sales.csv,sales/dt=1/0.csv,sales/dt=1/0.orc@cols=id.tsv} h.har.d/logs/old/app.log.1`),
		"ERROR plain\nERROR zipped\nsniffed\nERROR zipped\nERROR deep\nERROR real\nid,user,amount,day,dt\nid,user,amount,day\nid\nrotated line 1\n")

	m = h.Mount(dir, "--show", "archives")
	expect(t, "the listing", h.Shell(m.Dir, "ls | xargs"), "bundle.tar.d h.har.d real.zip real.zip.d x.zip.d\n")
	expect(t, "the search", h.Shell(m.Dir, "grep -rIl ERROR | LC_ALL=C sort | xargs"),
		"bundle.tar.d/in.zip.d/deep.log bundle.tar.d/logs/a.log bundle.tar.d/logs/b.log bundle.tar.d/newest real.zip.d/own x.zip.d/deep.log\n")
	expect(t, "the listed inodes", h.Shell(m.Dir, "for d in . bundle.tar.d; do (cd $d; ls -i | xargs -n 2); done"),
		h.Shell(m.Dir, "for d in . bundle.tar.d; do (cd $d; stat -c '%i %n' *); done"))
	expect(t, "the archive itself", string(m.Read("x.zip")[:2]), "PK")

	m = h.Mount(dir, "--show", "archives,tables")
	expect(t, "tables too", h.Shell(m.Dir, "ls -d h.* bundle.tar.d/s* | xargs"), "bundle.tar.d/sales.csv h.har.d\n")
	expect(t, "a folder as the source", h.Shell(h.Mount(dir+"/bundle.tar.d/logs").Dir, "ls | xargs"), "a.log b.log syslog\n")
	expect(t, "an archive as the source", h.Shell(h.Mount(dir+"/x.zip", "--show", "archives").Dir, "cat */*"), "ERROR deep\n")
}

func TestCommandsTakePathsIntoArchives(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), bundles(t)
	for arg, want := range map[string]string{
		"/bundle.tar.gz.d/logs/b.log.gz":          "ERROR zipped\n",
		"/bundle.tar.d/in.zip.d/deep.log":         "ERROR deep\n",
		"/bundle.tar.d/logs/*.log*":               "ERROR plain\nERROR zipped\n",
		"/*.tar.gz.d/*.d/*":                       "ERROR deep\n",
		"/{x,real}.zip.d/*":                       "ERROR real\nERROR deep\n",
		"/bundle.tar.d/logs":                      "ERROR plain\nERROR zipped\nsniffed\n",
		"/bundle.tar.d/sales@cols=dt@limit=1.csv": "dt\n1\n",
	} {
		expect(t, arg, h.Output("text", dir+arg), want)
	}
	expect(t, "a har URI", h.Output("text", "har://file-localhost"+dir+"/h.har/private/k*"), "secret\n")
	if report := h.Output("inspect", dir+"/bundle.tar.d/sales/dt=1/0.orc"); !strings.Contains(report, "amount") {
		t.Errorf("inspect gave %s", report)
	}
	h.Output("index", dir+"/bundle.tar.d", dir+"/x.zip.d")
	h.Output("verify", dir+"/bundle.tar.d", dir+"/h.har.d")

	rotten := rig.Zip(t, "stored", rig.Member{Name: "a.txt", Data: []byte("some text")})
	rig.Write(t, dir, "rotten.zip", rig.Flip(rotten, bytes.Index(rotten, []byte("some")), 0))
	if r := h.Run("verify", dir+"/rotten.zip.d"); r.Status != 1 || !strings.Contains(r.Out+r.Err, "rotten.zip.d/a.txt") {
		t.Errorf("verify gave %+v", r)
	}
}

func TestACutArchiveIsListedUpToAnError(t *testing.T) {
	t.Parallel()
	h, dir := rig.New(t), rig.TempDir(t)
	whole := rig.Tar(t, rig.Member{Name: "d/a.log", Data: []byte("found\n")}, rig.Member{Name: "d/b.log"})
	rig.Write(t, dir, "cut.tar", whole[:1024])
	m := h.Mount(dir, "--show", "archives")
	expect(t, "grep", h.Shell(m.Dir, "grep -r found 2>/dev/null || echo $?"), "cut.tar.d/d/a.log:found\n2\n")
	expect(t, "a lost name", h.Shell(m.Dir, "cat cut.tar.d/d/b.log 2>&1 | sed 's/.*: //'"), "Input/output error\n")
	for _, args := range [][]string{{"text", "/d/*"}, {"text", "/d/{a,b}.log"}, {"text", "/d"}, {"verify", ""}, {"index", "/d"}} {
		r := h.Run(args[0], dir+"/cut.tar.d"+args[1])
		if r.Status != 1 || !strings.Contains(r.Out+r.Err, "cut short") {
			t.Errorf("%s gave %+v", args, r)
		}
	}
}

func TestAnyRangeOfAMember(t *testing.T) {
	dir, log := t.TempDir(), bytes.Repeat(rig.Log(1, 50<<10), 25)
	all := []rig.Member{{Name: "large.log", Data: log}, {Name: "small.log", Data: log[:9000]}, {Name: "packed.log.gz", Data: rig.Gzip(log)}}
	archives := map[string][]byte{"a.tar": rig.Tar(t, all...), "a.tgz": rig.Gzip(rig.Tar(t, all...))}
	for method := range rig.ZipMethods {
		archives[method+".zip"] = rig.Zip(t, method, all...)
	}
	for name, data := range archives {
		folder := rig.Write(t, dir, name, data) + ".d/"
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for member, want := range map[string][]byte{"large.log": log, "small.log": log[:9000], "packed.log": log} {
				if got := checkSeeks(t, folder+member); !bytes.Equal(got, want) {
					t.Errorf("%s: %d bytes differ from the %d wanted", member, len(got), len(want))
				}
			}
		})
	}
	checkSeeks(t, filepath.Join(rig.Repo(), "archive/testdata/gnu.tar.gz.d/sparse.img"))
	checkSeeks(t, filepath.Join(rig.Repo(), "archive/testdata/hadoop.har.d/logs/app.log"))
}
