// Package dataset joins the files of a Hive table, or the like, into one view.
//
// A Snapshot is a table at one moment: a list of Parts, each with its files and
// its partition values. A dataset format, such as dataset/hive, only says which parts
// make a Snapshot. This package does the rest for all of them: it joins the parts'
// columns into a header, prunes parts, applies a query and its limit, and hands
// the result to the engine as a Join. A Join reads one Snapshot for as long as it lives.
package dataset

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"iter"
	"weak"

	"hcfs/detect"
	"hcfs/index"
	"hcfs/source"
	"hcfs/table"
)

// A Snapshot is a table at one moment.
type Snapshot struct {
	URI   string
	Parts []Part   // in the order of their rows
	Keys  []string // the partition keys, in order of first appearance

	// Schema is the columns other than Keys, if a log or a catalogue states them.
	// Otherwise it is nil, and they are joined from the parts.
	Schema []table.Field

	// Chosen says that the query's include and exclude have been applied. If not, they are refused.
	Chosen bool

	// Log is nil unless a log says which files are live.
	Log *Log

	// Sample is set if partitions were ruled out and no part is left. It gives the header and no rows.
	Sample *Part

	// Whole lists the table with no partition ruled out. It is nil if none was, and is called
	// only when a query names a column that Parts lack.
	Whole func(context.Context) (*Snapshot, error)

	// Dirs and Listing are set by a Store. Reading the table takes the right to read each of Dirs that exists.
	Dirs    []Dir
	Listing *Listing
}

// A Part is rows that are read and indexed together: one file, or a file and its deletes.
type Part struct {
	URI       string
	Partition []table.Constant // outermost first; may be shared between parts
	Stats     []ColumnStats    // what is known without opening it
	Files     []*File          // all that its rows depend on
	Label     string           // whatever else they depend on, such as which transactions count

	// Open is nil if the part is just its one file.
	Open func(context.Context, *Opener) (Rows, error)
}

// ColumnStats are the statistics of one column of a Part.
type ColumnStats struct {
	table.Field
	table.Stats
}

// Rows is an open Part.
type Rows interface {
	Table(ctx context.Context) (table.Table, error)

	// Key is the index key of one view of the part. It has to cover every one of its Files.
	Key(ctx context.Context, label string) (index.Key, error)

	Progress() float64
	Close()
}

// A File is a regular file that is not empty.
type File struct {
	detect.Origin

	// Length, if not 0, is how much of the file counts. A streaming writer's last whole footer ends there.
	Length int64

	// A version remembers what has been read of it. That matters only while the file
	// is open, pinned or has an index key, and is too much to keep for 100,000 others.
	version weak.Pointer[version] // guarded by Opener.mu
	pinned  *version
}

type version struct{ source.Version }

// An ID is equal for two Snapshots only if they have the same rows.
type ID [16]byte

// ID covers the version of every file. If one is too young to be told from its next version, the ID is unique.
func (s *Snapshot) ID() ID {
	h := sha256.New()
	if s.Log != nil {
		h.Write([]byte(s.Log.ID))
	}
	var line []byte
	for f := range s.Files() {
		line = f.appendVersion(append(line[:0], f.Place.Prefix...))
		if f.Info.Young {
			line = append(line, rand.Text()...)
		}
		h.Write(line)
	}
	for i := range s.Parts {
		if label := s.Parts[i].Label; label != "" {
			fmt.Fprintf(h, "%d %q", i, label)
		}
	}
	if s.Listing != nil {
		h.Write([]byte(s.Listing.ID))
	}
	return ID(h.Sum(nil))
}

// appendVersion's bytes are part of stored notes.
func (f *File) appendVersion(dst []byte) []byte {
	dst = append(append(dst, f.Path...), 0)
	if !f.NoCRC {
		dst = append(dst, 1)
	}
	info := f.Info
	info.Size += f.Length << 1
	return info.AppendVersion(dst)
}

// Files yields every file that a view of s draws on.
func (s *Snapshot) Files() iter.Seq[*File] {
	return func(yield func(*File) bool) {
		for _, p := range s.headerParts() {
			for _, f := range p.Files {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// headerParts are the parts whose columns make the header.
func (s *Snapshot) headerParts() []Part {
	if s.Sample != nil {
		return []Part{*s.Sample}
	}
	return s.Parts
}

func (p *Part) storedBytes() (n int64) {
	for _, f := range p.Files {
		n += f.Info.Size
	}
	return n
}
