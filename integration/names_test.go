package integration

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"hcfs/integration/rig"
)

func TestNamesInAMount(t *testing.T) {
	h, dir := rig.New(t), rig.TempDir(t)
	gz, orc := rig.Gzip([]byte("text\n")), sample(t, "examples/orders.orc")
	for name, data := range map[string][]byte{
		"APP.LOG.GZ": gz, "000000_0": gz, "FlumeData.1477715269187": gz, "report.docx": gz,
		"part-0-1f.c000": orc, "a.log.gz-20240301": gz, "Flume.1.gz.tmp": gz, "export.gzip": gz, "reads.BAM": gz, "misnamed.log": gz,
		"row": []byte("ZV\x01Zurich\x01a town by a lake\n"), "plain.br": []byte("not compressed\n"), "me@host.log.gz": gz,
		"unpacked.gz": []byte("text\n"), "nul.gz": []byte("text with a \x00\n"), "utf16.gz": []byte("\xff\xfet\x00"), "empty.orc": nil, "t.orc": orc, "e.seq": sample(t, "examples/events.seq"),
		"ORC": []byte("ORCHID\n"), "SEQ": []byte("SEQUEL\n"), "Obj": []byte("Object\n"), "BZh": []byte("BZh9 is a magic\n"), "x": []byte("x^2 + y^2\n"),
	} {
		rig.Write(t, dir, name, data)
	}
	m := h.Mount(dir)
	for name, want := range map[string]string{
		"APP.LOG": "text\n", "APP.LOG.GZ.TXT": "text\n", "APP.LOG.GZ.raw": string(gz), "000000_0": "text\n", "FlumeData.1477715269187": "text\n",
		"report.docx": string(gz), "report.docx.txt": "text\n", "me@host.log.gz.txt": "text\n", "unpacked": "text\n", "nul": "text with a \x00\n", "utf16": "\xff\xfet\x00",
		"empty.csv": "", "empty.orc.jsonl": "", "ORC": "ORCHID\n", "SEQ": "SEQUEL\n", "Obj": "Object\n", "BZh": "BZh9 is a magic\n",
		"x": "x^2 + y^2\n", "x.txt": "x^2 + y^2\n", "t.orc@cols=ID@where=id>198.tsv": "id\n199\n200\n",
		"e.seq@cols=key@where=key=u1042.csv": "key\nu1042\n", "t.orc@cols=id@limit=0.csv": "id\n",
		"part-0-1f.c000": string(m.Read("t.csv")), "a.log.gz-20240301": "text\n", "Flume.1.gz.tmp": "text\n", "export": "text\n",
		"reads.BAM": string(gz), "misnamed.log": string(gz), "row": "ZV\x01Zurich\x01a town by a lake\n", "plain": "not compressed\n",
	} {
		expect(t, name, string(m.Read(name)), want)
	}
	if values := string(m.Read("e.seq.values")); strings.Contains(values, "\t") || strings.Count(values, "\n") != 200 {
		t.Errorf("values: %.50q", values)
	}
	for name, want := range map[string]error{
		"APP.LOG.GZ": fs.ErrNotExist, "APP.LOG.GZ.csv": fs.ErrNotExist, "t.orc.txt": fs.ErrNotExist, "t.csv.csv": fs.ErrNotExist,
		"t.orc@cols=nope.csv": syscall.EINVAL, "t.orc@frob.csv": syscall.EINVAL, "t.orc@where=id>many.csv": syscall.EINVAL,
	} {
		if _, err := os.Stat(m.Path(name)); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", name, err, want)
		}
	}
	if !strings.Contains(m.Log(), "nope") {
		t.Errorf("the log lacks the unknown column:\n%s", m.Log())
	}
	if err := os.WriteFile(m.Path("x"), nil, 0o644); !errors.Is(err, syscall.EROFS) {
		t.Errorf("writing: %v", err)
	}
}

func TestMountingOneFile(t *testing.T) {
	h := rig.New(t)
	m := h.Mount(rig.Repo() + "/examples/orders.orc")
	got := h.Shell(m.Dir, "ls -A; head -n 1 orders.orc.tsv; test -e users.parquet.csv || test -e _table.csv || echo alone")
	expect(t, "the mount", got, "orders.csv\nid\tuser\tamount\tday\nalone\n")
}
