package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/hive"
	"hcfs/detect"
	"hcfs/names"
	"hcfs/source"
	"hcfs/table"
)

// A Metastore knows which writes to a transactional table were committed.
type Metastore interface {
	// ListByPath lists a directory that hive.List has refused, or returns that refusal.
	ListByPath(ctx context.Context, dir dataset.Dir, fsys source.FS, q table.Query, refusal *hive.UnknownCommit) (*dataset.Snapshot, error)
}

// holdsTables reports whether the files of a place are tables.
func holdsTables(place *source.Place) bool {
	_, ok := place.FS.(dataset.Store)
	return ok
}

// snapshotOf asks a metastore for a table if it is one's own, or if its directory leaves its rows in doubt.
func (c *Catalog) snapshotOf(ctx context.Context, guest guest, e *Entry) (*dataset.Snapshot, error) {
	place, at := e.origin.Place, e.origin.Path
	if store, ok := place.FS.(dataset.Store); ok {
		return store.Snapshot(ctx, at, dataset.Request{Opener: &c.opener, Who: guest.who, Query: e.query, WantHistory: e.form == detect.Meta})
	}
	s, err := c.listDirectory(ctx, guest, e)
	if refusal, ok := errors.AsType[*hive.UnknownCommit](err); ok && c.Metastore != nil {
		return c.Metastore.ListByPath(ctx, dataset.Dir{Place: place, Path: at}, guest.fs, e.query, refusal)
	}
	return s, err
}

// tableNames lists a dataset.Store's directory, with each table under its long name.
func (t *Tree) tableNames(entries []source.Entry) []names.Listed {
	listing := make([]names.Listed, len(entries))
	for i, e := range entries {
		listing[i] = names.Listed{Name: e.Name, Source: e}
		if e.Type.IsRegular() {
			listing[i].Whole = cmp.Or(t.TableForm, detect.CSV)
			listing[i].Name += "." + listing[i].Whole.String()
		}
	}
	slices.SortFunc(listing, func(a, b names.Listed) int { return strings.Compare(a.Name, b.Name) })
	return listing
}
