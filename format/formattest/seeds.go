package formattest

import (
	"os"
	"path/filepath"
	"testing"
)

// AddFiles seeds a fuzz target that takes bytes with the files that match a pattern.
func AddFiles(f *testing.F, pattern string) {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		f.Fatalf("no file matches %s", pattern)
	}
	for _, at := range paths {
		data, err := os.ReadFile(at)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
}
