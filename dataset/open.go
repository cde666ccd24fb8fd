package dataset

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

var errNotTable = errors.New("not a table")

// An Opener opens the files of one Snapshot, each always in the same version.
type Opener struct {
	*detect.Opener
	Selective bool // the query wants only some columns or rows

	mu sync.Mutex
}

// OpenFile fails with source.ErrStale if the version that the Snapshot lists has gone.
func (o *Opener) OpenFile(ctx context.Context, f *File) (*detect.File, error) {
	if f.Length > f.Info.Size {
		return nil, format.Corruptf(f.Info.Size, "%v ends before the %d bytes that its writer flushed", f, f.Length)
	}
	version := o.versionOf(f)
	stored, err := version.Open(ctx)
	if err != nil {
		return nil, err
	}
	from := f.Origin
	from.Selective = o.Selective
	if f.Length > 0 {
		stored, from.Info.Size = source.Head(stored, f.Length), f.Length
	}
	return o.Adopt(from, version, stored), nil
}

func (o *Opener) versionOf(f *File) source.Version {
	o.mu.Lock()
	defer o.mu.Unlock()
	if f.version == nil {
		f.version = source.VersionOf(f.Place.FS, f.Path, f.Info)
	}
	return f.version
}

func (o *Opener) openRows(ctx context.Context, p *Part) (Rows, error) {
	if p.Open != nil {
		return p.Open(ctx, o)
	}
	f, err := o.OpenFile(ctx, p.Files[0])
	return tableFile{f}, err
}

// A tableFile refuses records, which join as text.
type tableFile struct{ *detect.File }

func (f tableFile) Table(ctx context.Context) (table.Table, error) {
	if is, err := f.IsTable(ctx); err == nil && !is {
		return nil, errNotTable
	}
	return f.File.Table(ctx)
}

func (o *Opener) withTable(ctx context.Context, p *Part, do func(table.Table) error) (err error) {
	defer format.Contain(&err)
	rows, err := o.openRows(ctx, p)
	if err != nil {
		return err
	}
	defer rows.Close()
	t, err := rows.Table(ctx)
	if err != nil {
		return err
	}
	return do(t)
}

func (o *Opener) isTable(ctx context.Context, p *Part) (bool, error) {
	if p.Open != nil {
		return true, nil
	}
	f, err := o.OpenFile(ctx, p.Files[0])
	if err != nil {
		return false, err
	}
	defer f.Close()
	return f.IsTable(ctx)
}

// Pin lets the files of a new Snapshot that may be live logs be read as they are
// now, however much they grow. Only bytes that were read before can tell an append
// from a rewrite, so it reads some of each. That is too slow for all files of a
// large table, and any other that changes fails with source.ErrStale. Pin may change the ID.
func (s *Snapshot) Pin(ctx context.Context) {
	const (
		newest = 64          // this many are always pinned
		recent = time.Minute // and so is any other that was written this lately
	)
	files := slices.Collect(s.Files())
	slices.SortFunc(files, func(a, b *File) int { return b.Info.ModTime.Compare(a.Info.ModTime) })
	for i, f := range files {
		if ctx.Err() != nil || i >= newest && time.Since(f.Info.ModTime) > recent {
			break
		}
		f.pin(ctx)
	}
}

// pin leaves errors for a reader to meet.
func (f *File) pin(ctx context.Context) {
	const endSize = 4 << 10
	disk, ok := f.Place.FS.(source.Tracker)
	if !ok {
		return
	}
	version, stored, info, err := disk.OpenLatest(ctx, f.Path)
	if err != nil {
		return
	}
	defer stored.Close()
	end := make([]byte, min(info.Size, endSize))
	_, headErr := stored.ReadAt(ctx, end, 0)
	_, tailErr := stored.ReadAt(ctx, end, info.Size-int64(len(end)))
	if headErr == nil && tailErr == nil && info.Size > 0 {
		f.Info, f.version = info, version
	}
}
