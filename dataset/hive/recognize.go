package hive

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"hcfs/dataset/acid"
	"hcfs/source"
)

// partName matches the names that jobs give their output. In order: Hadoop, Spark and Dask; DuckDB and
// Snowflake; Hive, Trino and Redshift; Arrow and Impala; Beam and Hugging Face.
var partName = regexp.MustCompile(`^part[-_.]([mr]-)?\d|^data_\d|^\d{4,}_(\d|part_)|^[0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}|-\d{5}-of-\d{5}`)

// Recognize reports whether names alone show dir to be one table, and not a folder of separate things.
// It returns the path of one part, which is empty if a log or Hive's transactions say that the parts have columns.
func Recognize(ctx context.Context, fsys source.FS, dir string) (part string, ok bool) {
	if !isOrdinary(dir) {
		return "", false
	}
	search := partSearch{fsys: fsys, listingsLeft: 32}
	return search.in(ctx, dir, false)
}

// isOrdinary reports whether a directory is neither a partition nor an ACID write.
func isOrdinary(dir string) bool {
	_, isPartition := parsePartition(path.Base(dir))
	_, isWrite := acid.ParseWrite(dir)
	return !isPartition && !isWrite
}

// A partSearch looks for a table's first part. It gives up after some empty partitions, since a listing waits for it.
type partSearch struct {
	fsys         source.FS
	listingsLeft int
}

func (s *partSearch) in(ctx context.Context, dir string, inPartition bool) (part string, ok bool) {
	if s.listingsLeft == 0 {
		return "", false
	}
	s.listingsLeft--
	entries, err := s.fsys.List(ctx, dir)
	if err != nil {
		return "", false // it stays a directory, and listing that says why
	}
	if s.hasLog(ctx, dir, entries) {
		return "", true
	}
	var files, dirs []string
	for _, e := range entries {
		switch {
		case isLitter(e.Name, e.Type.IsDir()):
		case e.Type.IsDir():
			dirs = append(dirs, childPath(dir, e.Name))
		case !isNote(e.Name):
			files = append(files, e.Name)
		}
	}
	fromOneJob := inPartition || lists(entries, "_SUCCESS")
	if !fromOneJob && slices.ContainsFunc(files, func(name string) bool { return !partName.MatchString(name) }) {
		return "", false
	}
	if !inPartition && slices.ContainsFunc(dirs, isOrdinary) {
		return "", false
	}
	if len(files) > 0 {
		return childPath(dir, files[0]), true
	}
	for _, child := range dirs {
		if _, isWrite := acid.ParseWrite(child); isWrite {
			return "", true
		}
		if part, ok := s.in(ctx, child, true); ok {
			return part, true
		}
	}
	return "", false
}

// hasLog reports whether dir is the root of a Delta, Hudi or Iceberg table.
func (s *partSearch) hasLog(ctx context.Context, dir string, entries []source.Entry) bool {
	if lists(entries, "_delta_log") || lists(entries, ".hoodie") {
		return true
	}
	if !lists(entries, "metadata") {
		return false
	}
	metadata, _ := s.fsys.List(ctx, childPath(dir, "metadata")) // if it cannot be listed, it shows nothing
	return slices.ContainsFunc(metadata, func(e source.Entry) bool { return strings.Contains(e.Name, ".metadata.json") })
}
