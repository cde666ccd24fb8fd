package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hcfs/integration/rig"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	prompt       = regexp.MustCompile(`(?m)^\$ `)
)

// docsShell returns a function that runs a command in a directory that holds the
// binary and the examples, and returns its output. The command has to succeed.
func docsShell(t *testing.T) func(command string) string {
	t.Helper()
	h, dir := rig.New(t), rig.TempDir(t)
	t.Cleanup(func() { rig.Detach(dir + "/lake") })
	rig.Must(t, os.CopyFS(dir+"/examples", os.DirFS(rig.Repo()+"/examples")))
	rig.Must(t, os.Symlink(h.Path, dir+"/hcfs"))
	return func(command string) string {
		// The rig has built the binary, so "go build" has nothing to do.
		return h.Shell(dir, "go() { [ $1 = build ]; }; "+command)
	}
}

// Each page's console blocks are run in order. In the output, "..." stands for any text.
func TestTranscriptsInTheDocs(t *testing.T) {
	rig.NeedFUSE(t)
	pages, err := filepath.Glob(filepath.Join(rig.Repo(), "docs/*.md"))
	rig.Must(t, err)
	ran := 0
	for _, page := range append(pages, filepath.Join(rig.Repo(), "README.md")) {
		text, err := os.ReadFile(page)
		rig.Must(t, err)
		shell := docsShell(t)
		for _, block := range consoleBlock.FindAllStringSubmatch(string(text), -1) {
			for _, exchange := range prompt.Split(block[1], -1)[1:] {
				command, want, _ := strings.Cut(exchange, "\n")
				if strings.HasPrefix(command, "go test") {
					continue // these are those tests
				}
				ran++
				got := shell("{ " + command + "; } 2>&1 || true")
				pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, "(?s:.*)") + "$"
				if !regexp.MustCompile(pattern).MatchString(got) {
					t.Errorf("%s: $ %s\n%s", filepath.Base(page), command, got)
				}
			}
		}
	}
	if ran < 10 {
		t.Errorf("only %d commands were found", ran)
	}
}

// A reader may stop before the unmount, or go on to the end, and then start again.
func TestTheOpeningExampleCanBeRepeated(t *testing.T) {
	rig.NeedFUSE(t)
	text, err := os.ReadFile(filepath.Join(rig.Repo(), "README.md"))
	rig.Must(t, err)
	block := consoleBlock.FindStringSubmatch(string(text))[1]
	whole := prompt.Split(block, -1)[1:]
	leftMounted := whole[:len(whole)-1]
	shell := docsShell(t)
	for _, exchange := range slices.Concat(leftMounted, whole, whole) {
		command, _, _ := strings.Cut(exchange, "\n")
		shell(command)
	}
}

func TestPandasAndDuckDBGetTheSourcesValues(t *testing.T) {
	rig.Need(t, exec.Command("python3", "-c", "import duckdb, pandas, pyarrow").Run() == nil, "python3 with duckdb, pandas and pyarrow")
	h, source := rig.New(t), rig.Repo()+"/parquet/testdata/arrow_pq_small.parquet"
	view := h.Mount(source).Path(filepath.Base(source))
	r := h.Wait(h.Command("python3", "testdata/readers.py", rig.Repo()+"/docs/readers.md", source, view))
	if r.Status != 0 || r.Out != "4 recipes\n" {
		t.Errorf("%s%s", r.Out, r.Err)
	}
}
