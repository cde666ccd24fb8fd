package dataset

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"hcfs/cache"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
	"hcfs/texttable"
)

var errNotTable = errors.New("not a table")

// An Opener opens the files of one Snapshot, each always in the same version.
type Opener struct {
	*detect.Opener
	Selective bool // the query wants only some columns or rows

	guide     *texttable.Guide // if not nil, the parts are text that is read as tables
	firstText string           // and this is the first one

	mu sync.Mutex

	byPosition atomic.Pointer[[]string] // the names for _col0 and so on, once the header has shown that any are needed
}

// OpenFile fails with source.ErrStale if the version that the Snapshot lists has gone.
func (o *Opener) OpenFile(ctx context.Context, f *File) (*detect.File, error) {
	if f.Length > f.Info.Size {
		return nil, format.Corruptf(f.Info.Size, "%v ends before the %d bytes that its writer flushed", f, f.Length)
	}
	v := o.versionOf(f)
	stored, err := v.Open(ctx)
	if err != nil {
		return nil, err
	}
	from := f.Origin
	from.Selective, from.Guide = o.Selective, o.guide
	if f.Length > 0 {
		stored, from.Info.Size = source.Head(stored, f.Length), f.Length
	}
	return o.Adopt(from, v, stored), nil
}

func (o *Opener) versionOf(f *File) *version {
	o.mu.Lock()
	defer o.mu.Unlock()
	v := cmp.Or(f.pinned, f.version.Value())
	if v == nil {
		v = &version{source.VersionOf(f.Place.FS, f.Path, f.Info)}
		f.version = weak.Make(v)
	}
	return v
}

func (o *Opener) openRows(ctx context.Context, p *Part) (Rows, error) {
	rows, err := o.openStoredRows(ctx, p)
	if names := o.byPosition.Load(); names != nil && err == nil {
		rows = positionedRows{rows, *names}
	}
	return rows, err
}

func (o *Opener) openStoredRows(ctx context.Context, p *Part) (Rows, error) {
	if p.Open != nil {
		return p.Open(ctx, o)
	}
	f, err := o.OpenFile(ctx, p.Files[0])
	if o.guide != nil {
		return textFile{f, o.firstText}, err
	}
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
// large table, and any other that changes fails with source.ErrStale.
//
// Pin reports whether a file had changed since it was listed, and so the ID has.
func (s *Snapshot) Pin(ctx context.Context) (changed bool) {
	const (
		newest = 64          // this many are always pinned
		recent = time.Minute // and so is any other that was written this lately
	)
	since := time.Now().Add(-recent)
	var files []*File // newest first
	for f := range s.Files() {
		if f.Info.ModTime.After(since) && ctx.Err() == nil {
			changed = f.pin(ctx) || changed
		}
		if len(files) < newest || f.Info.ModTime.After(files[newest-1].Info.ModTime) {
			at, _ := slices.BinarySearchFunc(files, f, func(a, b *File) int { return b.Info.ModTime.Compare(a.Info.ModTime) })
			files = slices.Insert(files[:min(len(files), newest-1)], at, f)
		}
	}
	for _, f := range files {
		changed = f.pin(ctx) || changed
	}
	return changed
}

// pin leaves errors for a reader to meet.
func (f *File) pin(ctx context.Context) (changed bool) {
	const endSize = 4 << 10
	disk, ok := f.Place.FS.(source.Tracker)
	if !ok || f.pinned != nil {
		return false
	}
	latest, stored, info, err := disk.OpenLatest(ctx, f.Path)
	if err != nil {
		return false
	}
	defer stored.Close()
	if watched, ok := stored.(source.Watched); ok && detect.KindOf(f.Name) != detect.NoKind {
		info = watched.FindWriter()
	}
	end := cache.NewBuffer(endSize)
	defer end.Release()
	n := min(info.Size, endSize)
	_, headErr := stored.ReadAt(ctx, end.B[:n], 0)
	_, tailErr := stored.ReadAt(ctx, end.B[:n], info.Size-n)
	if headErr != nil || tailErr != nil || n == 0 {
		return false
	}
	changed = info != f.Info
	f.Info, f.pinned = info, &version{latest}
	return changed
}
