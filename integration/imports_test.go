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

const (
	base    = "cache format share source"
	streams = "codec/bzip2 codec/deflate codec/hadoop codec/lz4 codec/lzo codec/snappy codec/xz codec/zstd"
	tables  = base + " codec table"
)

// A layer is packages that may import the same others.
type layer struct{ packages, mayImport string }

// layers runs from the bottom up. A layer may name only packages of the layers before it.
var layers = []layer{
	{"cache format share", ""},
	{"source", "cache"},
	{"source/remote", "cache format source"},
	{"source/hdfs source/s3", "cache format source source/remote"},

	// Formats start from the bytes that they are handed, and know no caller.
	{"codec/adler codec/internal/blocks format/container", base},
	{"codec/bzip2 codec/deflate codec/lz4 codec/lzo codec/snappy codec/xz codec/zstd", base + " codec/adler codec/internal/blocks"},
	{"codec/hadoop", base + " codec/internal/blocks codec/snappy"},
	{"codec", base + " codec/internal/blocks " + streams},
	{"table", "format"},
	{"avro orc parquet seqfile", tables + " format/container"},
	{"hive", base + " table"},

	// The engine knows no format.
	{"index", base},
	{"view", base + " index"},

	// Only the catalog knows both.
	{"catalog", tables + " " + streams + " avro hive orc parquet seqfile index view"},
	{"fusefs", "catalog"},
	{"cmd/hcfs", "catalog fusefs format index source source/hdfs source/remote source/s3 table view"},
}

// isProduct is false for tests' helpers and benchmarks, which may import anything and which no layer may import.
func isProduct(pkg string) bool {
	top, _, _ := strings.Cut(pkg, "/")
	return top != "integration" && top != "bench" && !strings.HasSuffix(pkg, "test")
}

func TestLayersPointDown(t *testing.T) {
	var below []string
	for _, l := range layers {
		for _, pkg := range strings.Fields(l.mayImport) {
			if !slices.Contains(below, pkg) {
				t.Errorf("%s may import %s, which is not below it", l.packages, pkg)
			}
		}
		below = append(below, strings.Fields(l.packages)...)
	}
}

// Files are parsed, not built, so the rules hold under every platform and build tag.
func TestImportRules(t *testing.T) {
	repo, seen := os.DirFS(rig.Repo()), 0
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
		i := slices.IndexFunc(layers, func(l layer) bool { return slices.Contains(strings.Fields(l.packages), pkg) })
		if ruled && i < 0 {
			t.Errorf("%s: package %s is in no layer; add it to the table in this test", name, pkg)
			return nil
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "hcfs/")
			if imported == "C" {
				t.Errorf("%s uses cgo", name)
			}
			if ours && ruled {
				if seen++; !slices.Contains(strings.Fields(layers[i].mayImport), imported) {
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
