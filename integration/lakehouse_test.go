package integration

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hcfs/format"
	"hcfs/integration/rig"
)

// eachLoggedTable gives test its own copy of each table, and the rows that Spark reads from it.
func eachLoggedTable(t *testing.T, test func(t *testing.T, dir, want string)) {
	for _, name := range rig.LoggedTables(t) {
		t.Run(name, func(t *testing.T) {
			dir, want := rig.CopyLoggedTable(t, name)
			test(t, dir, sortedLines(want))
		})
	}
}

func sortedLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

func inspectTable(h *rig.Hcfs, dir string) (r format.Report) {
	rig.Must(h.T, json.Unmarshal([]byte(h.Output("inspect", "--json", dir)), &r))
	return r
}

func TestLoggedTablesShowLiveRows(t *testing.T) {
	eachLoggedTable(t, func(t *testing.T, dir, want string) {
		h := rig.New(t)
		text := h.Output("text", dir)
		expect(t, "text", sortedLines(text), want)
		expect(t, "the mount", string(h.Mount(filepath.Dir(dir)).Read(filepath.Base(dir)+".csv")), text)
	})
}

func TestAsOfTakesTheVersionOfThatTime(t *testing.T) {
	eachLoggedTable(t, func(t *testing.T, dir, _ string) {
		h := rig.Released(t)
		// A streaming log has only its files' times, which the copy has lost.
		h.Shell(dir, "for f in _spark_metadata/[0-9]*; do n=${f#*/}; [ ! -e $f ] || touch -d @$((1700000000 + ${n%.*})) $f; done")
		report := inspectTable(h, dir)
		if len(report.History) < 2 {
			t.Fatalf("the history is %v", report.History)
		}
		c := report.History[len(report.History)-2]
		expect(t, c.Time, h.Output("text", "--asof", c.Time, dir), h.Output("text", "--table-version", c.Version, dir))
		for _, flag := range []string{"--asof=1999-01-01", "--table-version=99999"} {
			if r := h.Run("text", flag, dir); r.Status == 0 || r.Out != "" {
				t.Errorf("%s gave %+v", flag, r)
			}
		}
	})
}

func TestLosingAFileOfALoggedTable(t *testing.T) {
	eachLoggedTable(t, func(t *testing.T, dir, want string) {
		h := rig.Released(t)
		history := inspectTable(h, dir).History
		before := sortedLines(h.Output("text", "--table-version", history[len(history)-2].Version, dir))
		var gaveOlder []string
		rig.Must(t, filepath.WalkDir(dir, func(at string, e fs.DirEntry, err error) error {
			if err != nil || e.IsDir() {
				return err
			}
			data, err := os.ReadFile(at)
			rig.Must(t, err)
			for _, size := range []int{len(data) / 2, 0, -1} {
				if size < 0 {
					rig.Must(t, os.Remove(at))
				} else {
					rig.Must(t, os.Truncate(at, int64(size)))
				}
				r := h.Run("text", dir)
				switch got := sortedLines(r.Out); {
				case r.Status != 0 || got == want:
				case size < 0 && strings.Contains(at, "/.hoodie/") && strings.HasSuffix(at, "commit"):
					// What is left is exactly what a failed write leaves.
				case got == before && size < 0:
					gaveOlder = append(gaveOlder, at)
				default:
					t.Errorf("with %d bytes of %s, the rows are wrong", size, at)
				}
			}
			return os.WriteFile(at, data, 0o600)
		}))
		if len(gaveOlder) > 1 {
			t.Errorf("the commit before shows without any one of %q", gaveOlder)
		}
	})
}

func TestPruningByALogKeepsEveryMatch(t *testing.T) {
	plainType := regexp.MustCompile(`^(string|long|int|integer|bigint)$`)
	holds := map[string][]int{"=": {0}, "<": {-1}, ">=": {0, 1}, "!=": {-1, 1}}
	eachLoggedTable(t, func(t *testing.T, dir, _ string) {
		h, random := rig.Released(t), rand.New(rand.NewPCG(1, 2))
		read := func(flags ...string) [][]string {
			rows, err := csv.NewReader(strings.NewReader(h.Output(append([]string{"text", dir}, flags...)...))).ReadAll()
			rig.Must(t, err)
			return rows[1:]
		}
		all, schema, tried := read(), inspectTable(h, dir).Schema, 0
		for range 40 {
			column, op := random.IntN(len(schema)), []string{"=", "<", ">=", "!="}[random.IntN(4)]
			value := all[random.IntN(len(all))][column]
			if value == "" || !plainType.MatchString(schema[column].Type) {
				continue
			}
			tried++
			want := slices.DeleteFunc(slices.Clone(all), func(row []string) bool {
				order := strings.Compare(row[column], value)
				if schema[column].Type != "string" {
					a, _ := strconv.Atoi(row[column])
					b, _ := strconv.Atoi(value)
					order = min(max(a-b, -1), 1)
				}
				return row[column] == "" || !slices.Contains(holds[op], order)
			})
			condition := fmt.Sprintf("%s %s '%s'", schema[column].Name, op, strings.ReplaceAll(value, "'", "''"))
			// An empty string and NULL look alike once the CSV is parsed.
			got := slices.DeleteFunc(read("--where", condition), func(row []string) bool { return row[column] == "" })
			expect(t, condition, fmt.Sprint(got), fmt.Sprint(want))
		}
		if tried == 0 {
			t.Errorf("no condition was tried on %v", schema)
		}
	})
}

func TestANewCommitLeavesAnOpenViewAlone(t *testing.T) {
	dir, want := rig.CopyLoggedTable(t, "delta/mapping_vectors_checkpoint")
	commits, _ := filepath.Glob(dir + "/_delta_log/*.json")
	newest := commits[len(commits)-1]
	rig.Must(t, os.Rename(newest, newest+".tmp"))
	h := rig.New(t)
	before, m := h.Output("text", dir), h.Mount(filepath.Dir(dir))
	open, err := os.Open(m.Path("t.csv"))
	rig.Must(t, err)
	defer open.Close()
	rig.Must(t, os.Rename(newest+".tmp", newest))
	rig.Eventually(t, "the commit shows", func() bool { return sortedLines(string(m.Read("t.csv"))) == sortedLines(want) })
	text, err := io.ReadAll(open)
	rig.Must(t, err)
	expect(t, "the open view", string(text), before)
	if r := inspectTable(h, dir); sortedLines(before) == sortedLines(want) || *r.DeletedRows == 0 {
		t.Errorf("the commit changed nothing, or no deleted rows are counted")
	}
}

func TestWhatALogCannotAskFor(t *testing.T) {
	for said, action := range map[string]string{
		`"timeWarp"`:    `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["timeWarp"]}}`,
		"another store": `{"add":{"path":"s3://elsewhere/x.parquet","size":1}}`,
	} {
		dir, _ := rig.CopyLoggedTable(t, "delta/partitioned")
		commits, _ := filepath.Glob(dir + "/_delta_log/*.json")
		rig.Write(t, dir, fmt.Sprintf("_delta_log/%020d.json", len(commits)), []byte(action))
		if r := rig.New(t).Run("text", dir); r.Status == 0 || r.Out != "" || !strings.Contains(r.Err, said) {
			t.Errorf("%s gave %+v", action, r)
		}
	}
	if r := rig.New(t).Run("text", "--table-version=1", rig.Repo()+"/examples/orders.orc"); !strings.Contains(r.Err, "has versions") {
		t.Errorf("a version of a single file gave %+v", r)
	}
}
