// Package archive is a tar, zip or Hadoop archive as a store, so that its members get every view.
//
// An FS stands for whatever archive lies at one path of another store, which may be an
// archive itself. Each call looks at that file's version and takes the opened archive for it from
// a pool. Opening loads the stored list of members (package members), or makes it.
//
// A member's Info.ID comes from the archive's version and the member's place in it.
// So an Info names a member's bytes exactly, as on HDFS and S3, and neither an
// open member nor its stored index can outlive the archive that it came from.
package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"slices"

	"hcfs/archive/har"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/index"
	"hcfs/share"
	"hcfs/source"
)

// Suffix makes an archive's name that of its folder.
const Suffix = ".d"

// Depth limits archives in archives, since a zip can hold itself.
var Depth = format.Limit{Name: "depth of nested archives", Max: 8}

// idleArchives stay open, because a walk of one has no member open between any two of its calls.
const idleArchives = 16

var (
	tarSuffixes = []string{".tar", ".tbz", ".tbz2", ".txz", ".tzst"}
	zipSuffixes = []string{".zip", ".jar", ".war", ".ear", ".whl"}
)

// Named reports whether a name and type are those of an archive.
func Named(name string, mode fs.FileMode) bool {
	if mode.IsDir() {
		return detect.Suffix(name) == ".har"
	}
	return mode.IsRegular() && (namedAs(tarSuffixes, name) || namedAs(zipSuffixes, name))
}

func namedAs(suffixes []string, name string) bool {
	for detect.KindOf(name) == detect.Stream {
		name = detect.Unwrapped(name)
	}
	return slices.Contains(suffixes, detect.Suffix(name))
}

// An Opener is what all archives of a process share.
type Opener struct {
	files  *detect.Opener
	store  *index.Store
	log    *slog.Logger
	spools index.SpoolFile
	pool   share.Pool[string, *opened] // by URI
}

// NewOpener returns an Opener that keeps lists of members in store.
func NewOpener(files *detect.Opener, store *index.Store, log *slog.Logger) *Opener {
	o := &Opener{files: files, store: store, log: log}
	o.pool.MaxIdle, o.pool.Close = idleArchives, (*opened).close
	return o
}

// Place returns the folder of the archive at a path, whose top is "/". It fails with
// fs.ErrNotExist if that is no archive. A file that is named like one is believed,
// and is not opened yet. For any other, guest has to be able to read what it holds.
func (o *Opener) Place(ctx context.Context, outer *source.Place, guest source.Guest, at string) (*source.Place, error) {
	info, err := guest.Stat(ctx, at)
	if err != nil {
		return nil, err
	}
	f := &FS{opener: o, outer: *outer, file: at, depth: 1}
	if parent, nested := outer.FS.(*FS); nested {
		f.depth += parent.depth
	}
	named := Named(path.Base(at), info.Mode)
	switch {
	case named && info.Mode.IsDir():
		f.file, f.isHar = path.Join(at, har.Index), true
		_, err = guest.Stat(ctx, f.file)
	case named:
	case info.Mode.IsRegular():
		err = f.checkContent(ctx, guest, info)
	default:
		err = errNoArchive
	}
	if err != nil {
		return nil, err
	}
	f.prefix = outer.Prefix + at + Suffix
	return &source.Place{FS: f, Prefix: f.prefix, Remote: outer.Remote, Freshness: outer.Freshness}, nil
}

var errNoArchive = fmt.Errorf("%w: not a tar, zip or Hadoop archive", fs.ErrNotExist)

func (f *FS) checkContent(ctx context.Context, guest source.Guest, info source.Info) error {
	err := guest.Permit(ctx, f.file, info, source.Read)
	if errors.Is(err, fs.ErrPermission) {
		return errNoArchive
	}
	if err != nil {
		return err
	}
	return f.with(ctx, func(*opened) error { return nil })
}
