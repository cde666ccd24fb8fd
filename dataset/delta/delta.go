// Package delta says which files make a Delta Lake table.
//
//	t/_delta_log/
//	  00000000000000000010.checkpoint.parquet   all that is live at version 10
//	  00000000000000000011.json                 the files that version 11 adds and removes
//
// A version is the newest complete checkpoint before it, and the commits since.
// A file is known by its path and its deletion vector together, since one commit
// can remove a path and add it again with another vector.
package delta

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/lake"
	"hcfs/table"
)

// LogDir marks a Delta table's directory.
const LogDir = "_delta_log"

// readable are the reader features that need nothing more than this package does.
var readable = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck",
	"typeWidening", "typeWidening-preview", "variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
}

// Read returns the snapshot that l's query asks for.
func Read(ctx context.Context, l *lake.Log) (*dataset.Snapshot, error) {
	log, err := listLog(ctx, l)
	if err != nil {
		return nil, err
	}
	version, err := log.choose(ctx)
	if err != nil {
		return nil, err
	}
	state, err := log.replay(ctx, version)
	if err != nil {
		return nil, err
	}
	if err := state.protocol.check(); err != nil {
		return nil, err
	}
	s, err := parseSchema(state.metadata)
	if err != nil {
		return nil, err
	}
	s.Version = strconv.FormatInt(version, 10)
	var total totals
	err = state.eachFile(ctx, func(f *fileAction) error {
		total.Files++
		total.Bytes += f.Size
		return s.add(l, f)
	})
	if err == nil {
		err = log.checkTotals(ctx, version, total)
	}
	if err == nil && l.WantHistory {
		s.History, err = log.history(ctx)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(s.Files, func(a, b lake.DataFile) int { return strings.Compare(a.Path, b.Path) })
	return l.Snapshot(ctx, &s.Table)
}

func (p *protocol) check() error {
	if p.MinReaderVersion > 3 {
		return lake.Unsupportedf("Delta reader version %d", p.MinReaderVersion)
	}
	for _, feature := range p.ReaderFeatures {
		if !slices.Contains(readable, feature) {
			return lake.Unsupportedf("the Delta reader feature %q", feature)
		}
	}
	return nil
}

// add makes f one of the table's files, unless the query rules it out.
func (s *schema) add(l *lake.Log, f *fileAction) (err error) {
	file := lake.DataFile{Overrides: true}
	for _, column := range s.partition {
		c := &s.Columns[column]
		text := f.partitionValue(c.Stored[0])
		if c.Type.Kind == table.Binary {
			text = base64Of(text)
		}
		file.Partition = append(file.Partition, lake.Value{Column: column, Text: text, Null: text == ""})
	}
	if may, err := l.MayMatch(&s.Table, file.Partition); !may {
		return err
	}
	if l.Filters() && !dataset.MayMatch(l.Query, s.parseStats(f.Stats)) {
		return nil
	}
	if file.Path, err = locate(l, l.Root, f.Path); err != nil {
		return err
	}
	if f.Vector != nil {
		file.Deletes, err = f.Vector.deletes(l)
	}
	s.Files = append(s.Files, file)
	return err
}

// locate takes a URI, which is relative to dir unless it is absolute.
func locate(l *lake.Log, dir, uri string) (string, error) {
	decoded, err := url.PathUnescape(uri)
	if err != nil || decoded == "" {
		return "", lake.Damagef("the log has the malformed path %q", uri)
	}
	first, _, _ := strings.Cut(uri, "/")
	if first == "" || strings.HasSuffix(first, ":") {
		return l.Locate(decoded)
	}
	return path.Join(dir, decoded), nil
}
