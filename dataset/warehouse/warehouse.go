// Package warehouse reads tables as the Hive metastore declares them.
//
// The metastore names the columns, the partitions, and for each of those a location
// and a SerDe. Package hive lists the locations, which may lie in different stores. Each
// file is then read as its SerDe says, and shown with the table's columns and its partition's values.
package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/hive"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/source/metastore"
	"hcfs/table"
	"hcfs/table/project"
)

// A Warehouse is a metastore as a dataset.Store.
type Warehouse struct {
	*metastore.Client
	Prefix string // of its URIs

	// Locate returns the store and the path of a URI.
	Locate func(ctx context.Context, uri string) (*source.Place, string, error)
}

var _ dataset.Store = (*Warehouse)(nil)

func refusef(cause string, args ...any) error {
	return format.Unsupportedf(format.NoOffset, cause, args...)
}

// Snapshot asks the metastore afresh.
func (w *Warehouse) Snapshot(ctx context.Context, path string, r dataset.Request) (*dataset.Snapshot, error) {
	database, name := metastore.Split(path)
	if name == "" {
		return nil, detect.NoView("it is no table; write hive://HOST/DB/TABLE")
	}
	t, err := w.Table(ctx, database, name)
	if err != nil {
		return nil, err
	}
	if isIceberg(t) || isDelta(t) {
		return w.readLog(ctx, t, r)
	}
	if err := checkKind(t); err != nil {
		return nil, err
	}
	d, err := w.declare(ctx, t, r)
	if err != nil {
		return nil, err
	}
	partitions, err := w.partitions(ctx, d, r.Query)
	if err != nil {
		return nil, err
	}
	list := func(commits *hive.Commits) error { return listAll(ctx, partitions, commits, r) }
	if isTransactional(t) && !r.Query.Committed {
		err = w.withCommits(ctx, t, list)
	} else {
		err = list(nil)
	}
	if err != nil {
		return nil, err
	}
	return d.snapshot(w.Prefix+path, partitions), nil
}

// checkKind refuses what has no files of its own, or files that its columns do not describe.
func checkKind(t *metastore.Table) error {
	provider := strings.ToLower(t.Properties["spark.sql.sources.provider"])
	// Where Hive could not read a table, Spark declares this in place of its columns.
	isPlaceholder := slices.Equal(t.Columns, []metastore.Column{{Name: "col", Type: "array<string>"}})
	switch {
	case t.Type == "VIRTUAL_VIEW":
		return refusef("it is a view, which only Hive or Spark can run")
	case t.Properties["storage_handler"] != "":
		return refusef("its storage handler %s is not supported", t.Properties["storage_handler"])
	case provider != "" && (isPlaceholder || !slices.Contains([]string{"hive", "parquet", "orc", "avro"}, provider)):
		return refusef("it is a table of Spark's own (USING %s), which Hive cannot read; read its directory, %s", provider, dataLocation(t))
	}
	return nil
}

// dataLocation allows for Spark, which gives its own tables a made-up location.
func dataLocation(t *metastore.Table) string { return cmp.Or(t.SerDeProperties["path"], t.Location) }

func (w *Warehouse) locate(ctx context.Context, location string) (dataset.Dir, error) {
	scheme, _, isURI := strings.Cut(location, ":/")
	if !isURI || strings.Contains(scheme, "/") || strings.EqualFold(scheme, "hive") {
		return dataset.Dir{}, refusef("its location %q is no URI of a file", location)
	}
	place, path, err := w.Locate(ctx, location)
	if err != nil {
		return dataset.Dir{}, refusef("its location cannot be read: %v", err)
	}
	return dataset.Dir{Place: place, Path: path}, nil
}

// listAll finds the partitions' parts, each store with the caller's rights there.
func listAll(ctx context.Context, partitions []*partition, commits *hive.Commits, r dataset.Request) error {
	byStore := map[string][]*partition{}
	for _, p := range partitions {
		byStore[p.Place.Prefix] = append(byStore[p.Place.Prefix], p)
	}
	for _, some := range byStore {
		place, dirs := some[0].Place, make([]string, len(some))
		for i, p := range some {
			dirs[i] = p.Path
		}
		parts, err := hive.ListLocations(ctx, place, source.As(place.FS, r.Who, ""), dirs, commits, r.Query)
		if err != nil {
			return err
		}
		for i, p := range some {
			p.parts = parts[i]
		}
	}
	return nil
}

func (d *declared) snapshot(uri string, partitions []*partition) *dataset.Snapshot {
	s := &dataset.Snapshot{URI: uri, Schema: project.Fields(d.columns), Dirs: []dataset.Dir{d.dir}}
	s.Listing = &dataset.Listing{Keys: table.FieldNames(project.Fields(d.keys()))}
	for _, p := range partitions {
		report := format.PartitionReport{Name: p.name, Location: p.Place.Prefix + p.Path}
		for _, part := range p.parts {
			s.Parts = append(s.Parts, p.declare(part))
			part.AddTo(&report)
		}
		s.Dirs = append(s.Dirs, p.Dir)
		if p.name != "" {
			s.Listing.Partitions = append(s.Listing.Partitions, report)
		}
	}
	s.Listing.ID = fmt.Sprint(d.label, s.Listing.Partitions)
	return s
}
