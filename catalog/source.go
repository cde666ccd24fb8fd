package catalog

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"

	"hcfs/dataset"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/index"
	"hcfs/share"
	"hcfs/source"
	"hcfs/view"
)

// openSource opens the view of one file.
func (c *Catalog) openSource(ctx context.Context, guest guest, e *Entry) (File, error) {
	e, version, stored, err := openLatest(ctx, e)
	if err != nil {
		return nil, err
	}
	src := c.opener.Adopt(e.origin, version, stored)
	var plain *detect.Plain
	err = guest.mayRead(ctx, e, noSnapshot)
	if err == nil && (e.query.Limit == nil || e.Info.Size == 0) {
		plain, err = src.Plain(ctx, e.form)
	}
	if err != nil {
		src.Close()
		return nil, err
	}
	if plain != nil {
		return &plainFile{entry: e, engine: c.opener.Engine, source: src, bytes: plain}, nil
	}
	if info := src.FindWriter(); info.Writing != e.Info.Writing {
		e = e.of(info)
	}
	f, err := c.shareSource(ctx, e, version, src)
	if err != nil {
		return nil, err
	}
	return f.admit(ctx, ownerOf(e.origin.Place))
}

// shareSource returns a hold on the decoded view of e. It takes over src, which is e's source.
func (c *Catalog) shareSource(ctx context.Context, e *Entry, version source.Version, src *detect.File) (*decodedFile, error) {
	one := &oneSource{catalog: c, entry: e, version: version}
	one.pool.Close, one.pool.Weigh = (*detect.File).Close, func(*detect.File) int { return 0 }
	src.KeepKey(&one.key)
	one.opened.Store(src)
	f, err := c.share(ctx, e, func(retract func()) (content, view.Parts, error) {
		parts, err := one.parts(ctx, retract)
		return one, parts, err
	})
	if unused := one.opened.Swap(nil); unused != nil { // someone else has made the view meanwhile
		unused.Close()
	}
	return f, err
}

// openLatest opens e's file as it is now, since a busy log changes between any lookup and open.
func openLatest(ctx context.Context, e *Entry) (*Entry, source.Version, source.File, error) {
	from := e.origin
	disk, ok := from.Place.FS.(source.Tracker)
	if !ok {
		version := source.VersionOf(from.Place.FS, from.Path, from.Info)
		stored, err := version.Open(ctx)
		return e, version, stored, err
	}
	version, stored, now, err := disk.OpenLatest(ctx, from.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, source.ErrNotRegular):
		return nil, nil, nil, source.ErrStale
	case err != nil:
		return nil, nil, nil, err
	case !now.SameFile(from.Info):
		stored.Close()
		return nil, nil, nil, source.ErrStale
	case !now.SameBytes(from.Info):
		e = e.of(now)
	}
	return e, version, stored, nil
}

// oneSource is the content of the view of one file. The file is open while anyone has a lease on it.
type oneSource struct {
	catalog *Catalog
	entry   *Entry
	version source.Version
	key     share.Once[index.Key]
	pool    share.Pool[struct{}, *detect.File]
	opened  atomic.Pointer[detect.File] // the first lease takes this, rather than open the file again
	query   *dataset.Join               // nil unless the Entry has a query on rows
}

var noSnapshot = new(dataset.Snapshot)

func (s *oneSource) snapshot() *dataset.Snapshot { return noSnapshot }

func (s *oneSource) lease(ctx context.Context) (share.Lease[struct{}, *detect.File], error) {
	return s.pool.Get(ctx, struct{}{}, func() (*detect.File, error) {
		if f := s.opened.Swap(nil); f != nil {
			return f, nil
		}
		f, err := s.catalog.opener.Open(ctx, s.entry.origin, s.version)
		if err == nil {
			f.KeepKey(&s.key)
		}
		return f, err
	})
}

func (s *oneSource) hold(ctx context.Context) (func(), error) {
	held, err := s.lease(ctx)
	return held.Release, err
}

func (s *oneSource) check(ctx context.Context) error {
	held, err := s.lease(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	if err := held.Value.Offers(ctx, s.entry.form); err != nil || s.query == nil {
		return err
	}
	return s.query.Check(ctx)
}

func (s *oneSource) describe(ctx context.Context) (format.Report, error) {
	held, err := s.lease(ctx)
	if err != nil {
		return format.Report{}, err
	}
	defer held.Release()
	return held.Value.Describe(ctx)
}

func (s *oneSource) parts(ctx context.Context, retract func()) (_ view.Parts, err error) {
	e := s.entry
	if !e.query.IsZero() {
		if s.query, err = s.rows(ctx); err != nil {
			return nil, err
		}
	}
	if s.query != nil {
		return s.query.Limited(retract), nil
	}
	return dataset.FirstLines(s.catalog.opener.Engine, s.whole(), e.String(), e.query.Limit, retract), nil
}

// whole is the view with no query.
func (s *oneSource) whole() view.Parts {
	e := s.entry
	if e.form == detect.Meta {
		return metaParts(e, s)
	}
	return view.OnePart(e.String(), e.Info.Size, func(ctx context.Context) (view.Source, error) {
		held, err := s.lease(ctx)
		if err != nil {
			return nil, err
		}
		form, err := e.formOf(ctx, held.Value)
		if err != nil {
			held.Release()
			return nil, err
		}
		return held.Value.Source(ctx, form, held.Release), nil
	})
}

// rows treats one file as a table of one part.
func (s *oneSource) rows(ctx context.Context) (*dataset.Join, error) {
	if is, err := s.showsRows(ctx); !is {
		return nil, err
	}
	e := s.entry
	only := dataset.Part{URI: e.String(), Files: []*dataset.File{{Origin: e.origin}}, Open: s.openRows}
	snapshot := &dataset.Snapshot{URI: e.String(), Parts: []dataset.Part{only}}
	return dataset.NewJoin(ctx, &s.catalog.opener, s.catalog.Store, snapshot, e.form, e.query)
}

// showsRows reports whether the view has columns. Under a query, the default form of records has them too.
func (s *oneSource) showsRows(ctx context.Context) (bool, error) {
	if s.entry.form != detect.Default {
		return s.entry.form.Tabular(), nil
	}
	held, err := s.lease(ctx)
	if err != nil {
		return false, err
	}
	defer held.Release()
	is, err := held.Value.IsTable(ctx)
	if err != nil || s.entry.query.IsZero() {
		return is, format.UnlessDamage(err) // reading says what the damage is
	}
	return held.Value.Offers(ctx, detect.CSV) == nil, nil
}

// formOf returns the form in which e shows its source, which is open as f.
func (e *Entry) formOf(ctx context.Context, f *detect.File) (detect.Form, error) {
	if e.tableForm == detect.Default {
		return e.form, nil
	}
	isTable, err := f.IsTable(ctx)
	if isTable {
		return e.tableForm, nil
	}
	return e.form, format.UnlessDamage(err) // reading says what the damage is
}

func (s *oneSource) openRows(ctx context.Context, _ *dataset.Opener) (dataset.Rows, error) {
	held, err := s.lease(ctx)
	return leasedRows{held.Value, held.Release}, err
}

type leasedRows struct {
	*detect.File
	release func()
}

func (r leasedRows) Close() { r.release() }

func (r leasedRows) Key(ctx context.Context, label string) (index.Key, error) {
	return r.TableKey(ctx, label)
}

// WriteHadoopIndex is detect.File.WriteHadoopIndex for an Entry. It does nothing for a table.
func (c *Catalog) WriteHadoopIndex(ctx context.Context, e *Entry) error {
	if e.IsTable() {
		return nil
	}
	from := e.origin
	f, err := c.opener.Open(ctx, from, source.VersionOf(from.Place.FS, from.Path, from.Info))
	if err != nil {
		return err
	}
	defer f.Close()
	return f.WriteHadoopIndex(ctx)
}
