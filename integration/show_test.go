package integration

import (
	"os/exec"
	"strings"
	"testing"

	"hcfs/integration/rig"
)

func TestShowingTablesAsFiles(t *testing.T) {
	h, dir := rig.New(t), rig.TempDir(t)
	orc := sample(t, "examples/orders.orc")
	for name, data := range map[string][]byte{
		"hive/000000_0":        orc,
		"parted/dt=1/_SUCCESS": nil, "parted/dt=2/x.orc": orc,
		"job/_SUCCESS": nil, "job/out.gz": rig.Gzip([]byte("text\n")),
		"db/spark/part-00000-1f.c000": orc,
		"folder/users.orc":            orc, "folder/orders.orc": orc,
		"logs/app.log.gz":  rig.Gzip([]byte("text\n")),
		"taken/part-0.orc": orc, "taken.orc": orc,
	} {
		rig.Write(t, dir, name, data)
	}
	m := h.Mount(dir, "--show", "tables")
	const files = "find . -type f -printf '%P\\n' | LC_ALL=C sort | xargs"
	expect(t, "the files", h.Shell(m.Dir, files),
		"db/spark.csv folder/orders.csv folder/users.csv hive.csv job.txt logs/app.log parted.csv taken.csv taken/part-0.csv\n")
	expect(t, "the views", h.Shell(m.Dir, "head -qn 1 db/*.csv parted.csv *.txt; ls parted"), "id,user,amount,day\nid,user,amount,day,dt\ntext\ndt=1\ndt=2\n")
	expect(t, "the listed inode", h.Shell(m.Dir, "ls -i db | cut -d' ' -f1"), h.Shell(m.Dir, "stat -c %i db/spark.csv"))

	m = h.Mount(dir, "--show", "tables", "--format", "jsonl")
	expect(t, "the files", h.Shell(m.Dir, files),
		"db/spark.jsonl folder/orders.jsonl folder/users.jsonl hive.jsonl job.txt logs/app.log parted.jsonl taken.jsonl taken/part-0.jsonl\n")
}

func TestChoosingTheListedForm(t *testing.T) {
	h, dir := rig.New(t), rig.TempDir(t)
	orc := sample(t, "examples/orders.orc")
	for name, data := range map[string][]byte{"t.orc": orc, "000000_0": orc, "u.orc": orc, "u.orc.gz": rig.Gzip(orc), "log.gz": rig.Gzip([]byte("text\n"))} {
		rig.Write(t, dir, name, data)
	}
	h.Output("index", dir) // the indexes of the CSV must not serve another form
	for _, form := range []string{"tsv", "jsonl"} {
		m := h.Mount(dir, "--format", form)
		want := h.Output("text", "--format", form, dir+"/t.orc")
		tables := []string{"000000_0", "t." + form, "u.orc.gz." + form, "u.orc." + form}
		for _, name := range tables {
			expect(t, name, string(m.Read(name)), want)
		}
		expect(t, "the log", string(m.Read("log")), "text\n")
		expect(t, "the number of names", h.Shell(m.Dir, "ls *."+form+" | wc -l"), "3\n")
	}
	for flag, want := range map[string]string{"--format=xml": "csv, tsv or jsonl", "--show=tables,all": `not "all"`} {
		said, err := exec.CommandContext(t.Context(), h.Path, "mount", flag, dir, rig.TempDir(t)).CombinedOutput()
		if err == nil || !strings.Contains(string(said), want) {
			t.Errorf("%s: %v: %s", flag, err, said)
		}
	}
}
