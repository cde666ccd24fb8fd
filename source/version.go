package source

import (
	"context"
	"errors"
	"io/fs"
)

// A Version is one state of one file, which can be opened again and again.
//
// On HDFS and S3 an Info names a version exactly. A local file can be rewritten
// in place, and its times change for a rename or an append too, so there a
// Version also remembers checksums of the bytes that have been read through it.
type Version interface {
	// Open fails with ErrStale, or its first read does, if the version has gone.
	Open(ctx context.Context) (File, error)

	Witness
}

// A Witness tells whether something made from a file, such as an index, still holds.
type Witness interface {
	// Fingerprint stands for all the bytes that have been read. It is empty where an Info says as much.
	Fingerprint() []byte

	// Check compares the file with a Fingerprint that was taken when it had the same size and modification time.
	Check(ctx context.Context, fingerprint []byte) (Match, error)
}

// A Match is the outcome of Witness.Check.
type Match uint8

const (
	Differs   Match = iota
	Untouched       // the times prove that nothing has changed
	Reread          // the bytes had to be read to tell; a new Fingerprint would spare that next time
)

// A Tracker is a store whose files can change in place.
type Tracker interface {
	// Track returns the version that info describes. Once some of it has been
	// read, it can still be opened after an append, with its old size.
	Track(path string, info Info) Version

	// OpenLatest opens the file at path as it is now, however busy its writer is.
	OpenLatest(ctx context.Context, path string) (Version, File, Info, error)
}

// A Growing file can take in what has been appended to it.
type Growing interface {
	// Grow extends the File to its present size, or fails with ErrStale if
	// it has changed in any other way.
	Grow(ctx context.Context) (Info, error)
}

// Small is the size below which a file that has grown is simply read and checked again in full.
const Small = 2 << 20

// A Watched file is one whose store can tell, from the open file, what its writers do.
type Watched interface {
	// FindWriter returns the version's Info, with Writing and Young set if a
	// writer is known to have the file open.
	FindWriter() Info

	// Next opens the same file as it is now, whatever it is named by then. The
	// File is nil if the size has not changed.
	Next(ctx context.Context) (Version, File, Info, error)
}

// Next opens the version that follows f, which info describes, if the file has
// grown. Otherwise the File is nil. It fails with ErrStale if the file has
// shrunk. The caller still has to check that the new version starts with the old.
func Next(ctx context.Context, fsys FS, path string, f File, info Info) (Version, File, Info, error) {
	if watched, ok := f.(Watched); ok {
		return watched.Next(ctx)
	}
	now, err := fsys.Stat(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, info, nil
	case err != nil || !now.SameFile(info) || now.Size == info.Size:
		return nil, nil, info, err
	case now.Size < info.Size:
		return nil, nil, info, ErrStale
	}
	version := VersionOf(fsys, path, now)
	next, err := version.Open(ctx)
	return version, next, now, err
}

// VersionOf returns the version of a file that info describes.
func VersionOf(fsys FS, path string, info Info) Version {
	if t, ok := fsys.(Tracker); ok {
		return t.Track(path, info)
	}
	return &exactVersion{fsys, path, info}
}

// An exactVersion is of a store that itself refuses to mix versions.
type exactVersion struct {
	fsys FS
	path string
	info Info
}

func (v *exactVersion) Open(ctx context.Context) (File, error) {
	return v.fsys.Open(ctx, v.path, v.info)
}

func (*exactVersion) Fingerprint() []byte { return nil }

func (*exactVersion) Check(context.Context, []byte) (Match, error) { return Untouched, nil }

// OpenLatest opens a regular file as it is now.
func OpenLatest(ctx context.Context, fsys FS, path string) (File, Info, error) {
	if t, ok := fsys.(Tracker); ok {
		_, f, info, err := t.OpenLatest(ctx, path)
		return f, info, err
	}
	info, err := fsys.Stat(ctx, path)
	if err != nil {
		return nil, info, err
	}
	f, err := fsys.Open(ctx, path, info)
	return f, info, err
}
