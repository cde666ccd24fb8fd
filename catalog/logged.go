package catalog

import (
	"context"
	"errors"
	"path"

	"hcfs/dataset"
	"hcfs/dataset/delta"
	"hcfs/dataset/hive"
	"hcfs/dataset/hudi"
	"hcfs/dataset/iceberg"
	"hcfs/dataset/lake"
	"hcfs/dataset/sink"
	"hcfs/detect"
)

// logReaders are the formats whose log says which files are live, by the names that package hive gives them.
var logReaders = map[string]func(context.Context, *lake.Log) (*dataset.Snapshot, error){
	"Delta":           delta.Read,
	"Hudi":            hudi.Read,
	"Iceberg":         iceberg.Read,
	"Spark streaming": sink.Read,
}

// listDirectory walks a directory as a Hive table, unless the walk finds that it has a log.
func (c *Catalog) listDirectory(ctx context.Context, guest guest, e *Entry) (*dataset.Snapshot, error) {
	dir := path.Clean(e.origin.Path)
	snapshot, err := hive.List(ctx, e.origin.Place, guest.fs, dir, e.query)
	if logged, ok := errors.AsType[*hive.LoggedError](err); ok && logged.Root == dir && logReaders[logged.Format] != nil {
		log := &lake.Log{Opener: &c.opener, Place: e.origin.Place, FS: guest.fs, Root: dir, Query: e.query, WantHistory: e.form == detect.Meta}
		return logReaders[logged.Format](ctx, log)
	}
	return snapshot, err
}
