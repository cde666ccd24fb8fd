package names

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"hcfs/source"
)

func TestListing(t *testing.T) {
	long := strings.Repeat("n", MaxLength-len(".gz"))
	for _, c := range [][2]string{
		{"app.log.gz part-0.lzo x.tgz", "app.log part-0 x.tar"},
		{"B.LOG.GZ E.SEQ T.Orc", "B.LOG E.txt T.csv"},
		{"a.orc.gz b.seq.bz2 c.snappy.orc d.parq e.avro", "a.csv b.txt c.snappy.csv d.csv e.csv"},
		{"a.gzip b.parquet.gzip c.pq d.log.Z e.lzma f.br g.lzf h.gz.tmp", "a b.csv c.csv d.log e f g h.gz.tmp"},
		{"000000_0 a.docx old.rc dir.gz/", "000000_0 a.docx dir.gz old.rc"},
		{".x.crc .y.crc x x.lzo.index z.lzo z.lzo.index", ".y.crc x x.lzo.index z"},
		{"a.txt a.txt.gz", "a.txt a.txt.gz.txt"},
		{"t.orc t.parquet", "t.orc.csv t.parquet.csv"},
		{"d/ d.gz", "d d.gz.txt"},
		{"a a.gz a.gz.txt", "a a.gz a.gz.txt"},
		{"a a.gz a.gz.txt.gz", "a a.gz a.gz.txt"},
		{".gz ..gz ...gz", "...gz.txt ..gz.txt .gz.txt"},
		{long + " " + long + ".gz", long + " " + long + ".gz"},
		{"\xff.GZ \xfe.\xff", "\xfe.\xff \xff"},
	} {
		var entries []source.Entry
		for _, name := range slices.Sorted(strings.FieldsSeq(c[0])) {
			e := source.Entry{Name: strings.TrimSuffix(name, "/")}
			if e.Name != name {
				e.Type = fs.ModeDir
			}
			entries = append(entries, e)
		}
		slices.SortFunc(entries, func(a, b source.Entry) int { return strings.Compare(a.Name, b.Name) })
		var got []string
		for _, n := range List(entries) {
			got = append(got, n.Name)
		}
		if strings.Join(got, " ") != c[1] {
			t.Errorf("%q lists as %q, want %q", c[0], got, c[1])
		}
	}
}

func TestLongNames(t *testing.T) {
	for name, want := range map[string]string{
		"t.orc.jsonl":               "t.orc [] jsonl",
		"T.ORC.CSV":                 "T.ORC [] csv",
		"t.meta.json":               "t [] meta.json",
		"t@cols=a,b@limit=5.tsv":    "t@cols=a,b@limit=5 [] tsv; t@cols=a,b [limit=5] tsv; t [cols=a,b limit=5] tsv",
		"me@host.log.raw":           "me@host.log [] raw; me [host.log] raw",
		"_table@where=dt>=2024.txt": "_table@where=dt>=2024 [] txt; _table [where=dt>=2024] txt",
		"@limit=1.csv":              "@limit=1 [] csv",
		"t.orc":                     "",
		".csv":                      "",
		"...txt":                    "",
	} {
		var got []string
		for long := range Parse(name) {
			got = append(got, fmt.Sprintf("%s %s %v", long.Source, long.Options, long.Form))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s reads as %q, want %q", name, got, want)
		}
	}
}

// Whatever the names, every source is listed once, under a name of its own that Linux takes.
func FuzzListing(f *testing.F) {
	f.Add("a/a.gz/a.gz.txt/t.orc/t.csv.gz/t.orc.csv.xz/t.orc@cols=a%2C@limit=1.csv")
	f.Fuzz(func(t *testing.T, names string) {
		var entries []source.Entry
		for _, name := range slices.Compact(slices.Sorted(strings.SplitSeq(names, "/"))) {
			if _, sidecar := sidecarOf(name); name != "" && name != "." && name != ".." && len(name) <= MaxLength && !sidecar {
				entries = append(entries, source.Entry{Name: name})
			}
			for long := range Parse(name) {
				if !strings.HasPrefix(name, long.Source) {
					t.Fatalf("%q is read as a view of %q", name, long.Source)
				}
			}
		}
		seen := map[string]bool{"": true, ".": true, "..": true}
		listed := List(entries)
		for _, n := range listed {
			if seen[n.Name] || len(n.Name) > MaxLength {
				t.Fatalf("%q is listed as %q", n.Source.Name, n.Name)
			}
			seen[n.Name] = true
		}
		if len(listed) != len(entries) {
			t.Fatalf("%d sources have %d names", len(entries), len(listed))
		}
	})
}
