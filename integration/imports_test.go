package integration

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hcfs/integration/rig"
)

// A layer is packages that may import the same others.
type layer struct{ packages, mayImport []string }

func (l layer) allows(pkg string) bool {
	return slices.ContainsFunc(l.mayImport, func(pattern string) bool {
		ok, _ := path.Match(pattern, pkg)
		return ok
	})
}

// layers reads the table of packages in docs/architecture.md, which runs from the bottom up.
func layers(t *testing.T) (all []layer) {
	page, err := os.ReadFile(filepath.Join(rig.Repo(), "docs/architecture.md"))
	rig.Must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for line := range strings.Lines(section) {
		if strings.HasPrefix(line, "| `") {
			cells := strings.Split(strings.ReplaceAll(line, "`", ""), "|")
			all = append(all, layer{strings.Fields(cells[1]), strings.Fields(cells[3])})
		}
	}
	return all
}

// isProduct is false for tests' helpers and benchmarks, which may import anything and which no layer may import.
func isProduct(pkg string) bool {
	top, _, _ := strings.Cut(pkg, "/")
	return top != "integration" && top != "bench" && !strings.HasSuffix(pkg, "test")
}

func TestLayersPointDown(t *testing.T) {
	all := layers(t)
	for i, l := range all {
		for _, later := range all[i:] {
			if at := slices.IndexFunc(later.packages, l.allows); at >= 0 {
				t.Errorf("%s may import %s, which is not below it", l.packages, later.packages[at])
			}
		}
		for _, pkg := range l.packages {
			_, err := os.Stat(filepath.Join(rig.Repo(), pkg))
			rig.Must(t, err)
		}
	}
}

// Files are parsed, not built, so the rules hold under every platform and build tag.
func TestImportRules(t *testing.T) {
	repo, layers, seen := os.DirFS(rig.Repo()), layers(t), 0
	rig.Must(t, fs.WalkDir(repo, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.Contains(name, "/testdata/") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(rig.Repo(), name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := path.Dir(name)
		ruled := isProduct(pkg) && !strings.HasSuffix(name, "_test.go")
		i := slices.IndexFunc(layers, func(l layer) bool { return slices.Contains(l.packages, pkg) })
		if ruled && i < 0 {
			t.Errorf("%s: package %s is in no layer; add it to the table in docs/architecture.md", name, pkg)
			return nil
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "hcfs/")
			if imported == "C" {
				t.Errorf("%s uses cgo", name)
			}
			if ours && ruled {
				seen++
				if !layers[i].allows(imported) {
					t.Errorf("%s: %s may not import %s", name, pkg, imported)
				}
			}
		}
		return nil
	}))
	if seen == 0 {
		t.Error("no imports were found")
	}
}

func TestNoReplaceDirective(t *testing.T) {
	mod, err := os.ReadFile(filepath.Join(rig.Repo(), "go.mod"))
	rig.Must(t, err)
	if line := regexp.MustCompile(`(?m)^\s*replace\b.*`).Find(mod); line != nil {
		t.Errorf("go.mod has %q", line)
	}
}
