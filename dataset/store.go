package dataset

import (
	"context"

	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

// A Store is a source.FS whose files are tables, as a metastore's are. They have no bytes, and their parts lie in other stores.
type Store interface {
	source.FS

	// Snapshot returns the table at path as it is now.
	Snapshot(ctx context.Context, path string, r Request) (*Snapshot, error)
}

// A Request says what is wanted of a table, and for whom.
type Request struct {
	Opener *detect.Opener
	Who    *source.User // nil for this process
	Query  table.Query

	WantHistory bool // it is for inspect
}

// A Dir is a directory in some store.
type Dir struct {
	Place *source.Place
	Path  string
}

// A Listing is what a Store says of a table, beside its parts.
type Listing struct {
	ID         string   // differs for any two schemas, or sets of Partitions
	Keys       []string // those of the Snapshot's Schema that are partition keys
	Partitions []format.PartitionReport
}

// AddTo counts a part's files in a partition's report.
func (p *Part) AddTo(r *format.PartitionReport) {
	for _, f := range p.Files {
		r.Parts++
		r.StoredBytes += f.Info.Size
		if f.Info.Size < smallPart {
			r.SmallParts++
		}
	}
}
