// Package sink says which files Spark's structured streaming has committed to a directory.
//
//	t/_spark_metadata/
//	  9.compact   "v1", then a line of JSON for each file of batches 0 to 9
//	  10          the same for batch 10
//
// The files are otherwise those of a Hive table, in any format.
package sink

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/hive"
	"hcfs/dataset/lake"
	"hcfs/table"
)

// LogDir marks a streaming sink's directory.
const LogDir = "_spark_metadata"

const compacted = ".compact"

// Read returns the snapshot that l's query asks for. A version is a batch's number.
func Read(ctx context.Context, l *lake.Log) (*dataset.Snapshot, error) {
	t := &lake.Table{Format: "Spark streaming"}
	batches, err := chooseBatches(ctx, l, t)
	if err != nil {
		return nil, err
	}
	live := map[string]bool{}
	for _, name := range batches {
		if err := l.Read(ctx, l.Path(LogDir, name), func(text []byte) error { return parseBatch(text, live) }); err != nil {
			return nil, err
		}
	}
	s := l.NewSnapshot(t)
	var paths []string
	var sample *dataset.Part
	for _, name := range slices.Sorted(maps.Keys(live)) {
		p := dataset.Part{URI: l.Path(name), Partition: hive.Partition(path.Dir(name))}
		s.Keys = table.JoinNames(s.Keys, table.ConstantNames(p.Partition))
		if l.Query.Admits(p.Partition) {
			s.Parts, paths = append(s.Parts, p), append(paths, p.URI)
		} else if sample == nil {
			sample = &p
		}
	}
	parts := s.Parts
	if len(parts) == 0 && sample != nil {
		parts, paths = []dataset.Part{*sample}, []string{sample.URI}
		s.Sample = &parts[0]
	}
	files, err := l.Files(ctx, paths)
	for i := 0; i < len(parts) && err == nil; i++ {
		f := files[paths[i]]
		parts[i].URI, parts[i].Files = f.String(), []*dataset.File{f}
	}
	return s, err
}

// chooseBatches returns the names of the log files that make the version asked for, oldest first.
func chooseBatches(ctx context.Context, l *lake.Log, t *lake.Table) (chosen []string, err error) {
	entries, err := l.List(ctx, l.Path(LogDir))
	if err != nil {
		return nil, err
	}
	names := map[uint64]string{}
	for _, e := range entries {
		if batch, err := strconv.ParseUint(strings.TrimSuffix(e.Name, compacted), 10, 63); err == nil {
			names[batch] = e.Name
		}
	}
	for _, batch := range slices.Sorted(maps.Keys(names)) {
		version, inTime := strconv.FormatUint(batch, 10), true
		if l.WantHistory || !l.Query.AsOf.IsZero() {
			info, err := l.FS.Stat(ctx, l.Path(LogDir, names[batch]))
			if err != nil {
				return nil, err
			}
			t.History = append(t.History, lake.Commit(version, info.ModTime, "batch"))
			inTime = l.Query.AsOf.IsZero() || !info.ModTime.After(l.Query.AsOf)
		}
		if inTime && (l.Query.Version == "" || l.Query.Version == version) {
			t.Version = version
		}
	}
	if t.Version == "" && l.Query.TravelsInTime() {
		return nil, lake.QueryErrorf("the log has no such batch")
	}
	batch, err := strconv.ParseUint(t.Version, 10, 63)
	for ; err == nil; batch-- {
		if names[batch] == "" {
			return nil, lake.Damagef("batch %d is not in the log", batch)
		}
		chosen = append(chosen, names[batch])
		if batch == 0 || strings.HasSuffix(names[batch], compacted) {
			break
		}
	}
	slices.Reverse(chosen)
	return chosen, nil
}

// parseBatch applies a log file to the set of live files, whose names are relative to the table.
func parseBatch(text []byte, live map[string]bool) error {
	version, rest, _ := bytes.Cut(text, []byte("\n"))
	if string(version) != "v1" {
		return lake.Unsupportedf("a streaming log of version %.20q", version)
	}
	for line := range bytes.Lines(rest) {
		var entry struct {
			Path   string `json:"path"`
			Size   int64  `json:"size"`
			Action string `json:"action"`
		}
		if err := json.Unmarshal(line, &entry); err != nil {
			return lake.Damagef("an entry is malformed: %v", err)
		}
		at, err := url.PathUnescape(entry.Path)
		if err != nil {
			return lake.Damagef("the log has the malformed path %q", entry.Path)
		}
		if name := relative(at); entry.Action == "delete" {
			delete(live, name)
		} else if entry.Size > 0 {
			live[name] = true
		}
	}
	return nil
}

// relative returns a file's name with the partition directories above it. The log
// records absolute paths and no root, and the table may have been moved.
func relative(at string) string {
	names := strings.Split(at, "/")
	first := len(names) - 1
	for first > 0 && strings.Contains(names[first-1], "=") {
		first--
	}
	return path.Join(names[first:]...)
}
