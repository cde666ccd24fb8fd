// Package iceberg says which files make an Apache Iceberg table, of format versions 1 to 3.
//
//	t/metadata/
//	  v3.metadata.json   the schemas, the partition specs and the snapshots
//	  snap-*.avro        a snapshot's list of manifests
//	  *-m0.avro          a manifest: data files or delete files, with their statistics
//
// Columns are known by id, never by name or place. A delete file applies to the
// data files of its partition that are older, by their sequence numbers.
package iceberg

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/lake"
)

// A reader is one reading of a table.
type reader struct {
	*lake.Log
	meta  *metadata
	table lake.Table

	names   storedNames
	columns map[int32]int // where each field id is among the table's Columns
}

// Read returns the snapshot that l's query asks for, of a table that has no catalogue to ask.
func Read(ctx context.Context, l *lake.Log) (*dataset.Snapshot, error) {
	at, err := currentMetadata(ctx, l)
	if err != nil {
		return nil, err
	}
	return ReadMetadata(ctx, l, at)
}

// ReadMetadata is Read with the path of the table's current metadata file.
func ReadMetadata(ctx context.Context, l *lake.Log, at string) (*dataset.Snapshot, error) {
	r := &reader{Log: l, table: lake.Table{Format: "Iceberg"}}
	err := l.Read(ctx, at, func(text []byte) (err error) {
		r.meta, err = parseMetadata(text)
		return err
	})
	if err != nil {
		return nil, err
	}
	chosen, schemaID, err := r.meta.choose(l.Query)
	if err == nil {
		err = r.setSchema(schemaID)
	}
	if err == nil && chosen != nil {
		r.table.Version = strconv.FormatInt(chosen.ID, 10)
		err = r.addFiles(ctx, chosen)
	}
	if err != nil {
		return nil, err
	}
	if l.WantHistory {
		r.table.History = r.meta.history()
	}
	return l.Snapshot(ctx, &r.table)
}

func (r *reader) addFiles(ctx context.Context, s *snapshot) error {
	entries, err := r.readManifests(ctx, s)
	if err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.sequence, b.sequence), strings.Compare(a.file.Path, b.file.Path))
	})
	deletes, err := r.indexDeletes(entries)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.content == dataContent {
			e.file.Deletes = deletes.of(e)
			r.table.Files = append(r.table.Files, e.file)
		}
	}
	return nil
}

// locate returns where a path from the metadata is now. The table may have been moved since it was written.
func (r *reader) locate(uri string) (string, error) {
	if inside, ok := strings.CutPrefix(plainURI(uri), plainURI(r.meta.Location)+"/"); ok {
		return path.Join(r.Root, inside), nil
	}
	if uri == "" {
		return "", lake.Damagef("the metadata has an empty path")
	}
	return r.Locate(uri)
}

// plainURI is equal for the ways in which writers spell one place. Iceberg escapes nothing in a path.
func plainURI(uri string) string {
	for _, same := range [...][2]string{{"file:", ""}, {"s3a:", "s3:"}, {"s3n:", "s3:"}} {
		if rest, ok := strings.CutPrefix(uri, same[0]); ok {
			return path.Clean(same[1] + rest)
		}
	}
	return path.Clean(uri)
}
