package warehouse

import (
	"context"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/delta"
	"hcfs/dataset/iceberg"
	"hcfs/dataset/lake"
	"hcfs/source"
	"hcfs/source/metastore"
)

func isIceberg(t *metastore.Table) bool {
	return t.Properties["metadata_location"] != "" || strings.EqualFold(t.Properties["table_type"], "iceberg")
}

func isDelta(t *metastore.Table) bool {
	return strings.EqualFold(t.Properties["spark.sql.sources.provider"], "delta") || strings.EqualFold(t.Properties["table_type"], "delta")
}

// readLog reads an Iceberg or Delta table. The metastore says only where its log is.
func (w *Warehouse) readLog(ctx context.Context, t *metastore.Table, r dataset.Request) (*dataset.Snapshot, error) {
	dir, err := w.locate(ctx, dataLocation(t))
	if err != nil {
		return nil, err
	}
	log := &lake.Log{Opener: r.Opener, Place: dir.Place, FS: source.As(dir.Place.FS, r.Who, ""), Root: dir.Path, Query: r.Query, WantHistory: r.WantHistory}
	read := delta.Read
	if isIceberg(t) {
		read = func(ctx context.Context, log *lake.Log) (*dataset.Snapshot, error) {
			return readIceberg(ctx, log, t.Properties["metadata_location"])
		}
	}
	s, err := read(ctx, log)
	if err != nil {
		return nil, err
	}
	s.Dirs = append(s.Dirs, dir)
	return s, nil
}

// readIceberg goes by the directory for a table that Hive only points to.
func readIceberg(ctx context.Context, log *lake.Log, metadata string) (*dataset.Snapshot, error) {
	if metadata == "" {
		return iceberg.Read(ctx, log)
	}
	at, err := log.Locate(metadata)
	if err != nil {
		return nil, err
	}
	return iceberg.ReadMetadata(ctx, log, at)
}
