// Package detect opens a source by its content.
//
// The table in formats.go lists every format. A File goes down it once for the
// stored bytes, and again for the text of each stream that it finds, until it comes
// to plain text, records or a table. So t.orc.gz is a table, and bzip2 named .gz is bzip2.
//
// Each step is taken when it is first needed, so that a stored index is found
// without decoding anything. A File then gives its content in any Form that it has.
package detect

import (
	"context"
	"slices"
	"sync"

	"hcfs/cache"
	"hcfs/index"
	"hcfs/seqfile"
	"hcfs/share"
	"hcfs/source"
	"hcfs/table"
	"hcfs/texttable"
	"hcfs/view"
)

// An Opener is what all Files of a process share.
type Opener struct {
	Cache     *cache.Cache
	Engine    *view.Engine // makes the text of a stream seekable for the format inside it
	Notes     *index.Store // keeps the keys of JSON lines; may be nil
	IgnoreCRC bool
}

// A Policy says how ready a File is to decode its source.
type Policy uint8

const (
	Never   Policy = iota
	IfKnown        // if it has a magic number, or its name says what it is
	IfAble         // the user asked for it, so formats with no magic number are tried too
)

// An Origin is one version of one source file, and how to treat it.
type Origin struct {
	Place  *source.Place
	Path   string
	Info   source.Info
	Name   string // whose suffix counts: its own, or that of a link's target
	Policy Policy

	Guide *texttable.Guide // if not nil, it tells the layout of a source that stores no schema

	NoCRC     bool // Hadoop's .crc file is known to be absent, or is not wanted
	Selective bool // a query wants only some of its columns or rows
}

// String is the source's URI, or its path on the local disk.
func (o Origin) String() string { return o.Place.Prefix + o.Path }

// IsPipe reports whether the source can be read only once, and in order.
func (o Origin) IsPipe() bool { return o.Info.Size == source.Unknown }

// A File is an open source. It is safe for concurrent use.
type File struct {
	Origin
	opener  *Opener
	witness source.Witness
	stored  source.File
	meter   *meter
	metered source.File // stored, as the formats read it

	key     *share.Once[index.Key]
	outer   share.Once[*fileFormat]
	content share.Once[*content]
	records share.Once[*seqfile.File]
	table   share.Once[table.Table]
	text    share.Once[texttable.Source]
	told    share.Once[texttable.Layout]

	mu      sync.Mutex
	closers []func()
}

// Open opens a version of a source. It reads nothing yet.
func (o *Opener) Open(ctx context.Context, from Origin, version source.Version) (*File, error) {
	stored, err := version.Open(ctx)
	if err != nil {
		return nil, err
	}
	return o.Adopt(from, version, stored), nil
}

// Adopt is Open for a version that is open already. The File takes stored over.
func (o *Opener) Adopt(from Origin, version source.Witness, stored source.File) *File {
	f := &File{Origin: from, opener: o, witness: version, stored: stored, key: new(share.Once[index.Key])}
	f.meter, f.metered = newMeter(stored, from.Info.Size)
	return f
}

func (f *File) onClose(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closers = append(f.closers, do)
}

// Close is called after all other use of f, that of its decoders included.
func (f *File) Close() {
	for _, do := range slices.Backward(f.closers) {
		do()
	}
	f.stored.Close()
}

// Key returns the index key of one view of the source.
func (f *File) Key(ctx context.Context, label string) (index.Key, error) {
	key, err := f.SourceKey(ctx)
	return key.With(label), err
}

// SourceKey returns the key that those of all its views come from. A pipe has none.
func (f *File) SourceKey(ctx context.Context) (index.Key, error) {
	if f.IsPipe() {
		return index.Key{}, nil
	}
	return f.key.Get(ctx, func() (index.Key, error) { return index.KeyOf(ctx, f.stored, f.Info, f.witness) })
}

// Progress is the share of the source that has been read.
func (f *File) Progress() float64 { return f.meter.progress() }
