package catalog

import (
	"context"
	"errors"
	"fmt"

	"hcfs/dataset"
	"hcfs/format"
	"hcfs/share"
	"hcfs/source"
	"hcfs/view"
)

// Views that nobody has open are remembered for their indexes and pages. They
// hold no source open. Their weight is about the MiB that they take, and at least one.
const (
	maxIdleWeight  = 48
	textPerWeight  = 512 << 20
	partsPerWeight = 1000
)

// A sharedView is what all who open one Version have in common.
type sharedView struct {
	entry   *Entry
	content content
	parts   view.Parts
	view    *view.View
	checked share.Once[struct{}]
}

// content is what lies behind a sharedView: one source, or a table.
type content interface {
	// hold keeps the content readable until release is called, even if its name is taken away.
	hold(ctx context.Context) (release func(), err error)

	// check refuses a form or a query that the content cannot answer.
	check(ctx context.Context) error

	describe(ctx context.Context) (format.Report, error)

	// rows returns the view as a table, or nil if it is lines.
	rows(ctx context.Context) (*dataset.Join, error)

	// snapshot lists the files that a table draws on. It is empty for one source.
	snapshot() *dataset.Snapshot
}

func (v *sharedView) weigh() int {
	if v.entry.origin.IsPipe() || v.view.Mismatched() {
		return 0
	}
	if v.entry.Info.Writing && v.entry.Info.Young {
		return 0 // no later open will ask for this Version
	}
	size, _, _ := v.view.Known()
	return 1 + int(size/textPerWeight) + len(v.content.snapshot().Parts)/partsPerWeight
}

// A decodedFile is one user's hold on a sharedView.
type decodedFile struct {
	*sharedView
	catalog *Catalog
	release func()
}

func (f *decodedFile) Entry() *Entry               { return f.entry }
func (f *decodedFile) Info() source.Info           { return f.entry.Info }
func (f *decodedFile) Plain() bool                 { return false }
func (f *decodedFile) Known() (int64, bool, error) { return f.view.Known() }
func (f *decodedFile) Mismatched() bool            { return f.view.Mismatched() }
func (f *decodedFile) NewReader() Reader           { return f.view.NewDropBehindReader() }
func (f *decodedFile) Close()                      { f.release() }

func (f *decodedFile) Size(ctx context.Context) (size int64, damage, err error) {
	size, err = f.view.Size(ctx)
	if format.UnlessDamage(err) != nil {
		return 0, nil, err
	}
	return size, err, nil
}

func (f *decodedFile) Indexed(ctx context.Context) bool {
	if f.parts.Len() != 1 {
		return false
	}
	src, err := f.parts.Open(ctx, 0)
	if err != nil {
		return false
	}
	defer src.Close()
	key, err := src.Key()
	return err == nil && f.catalog.Store.Load(ctx, key) != nil
}

func (f *decodedFile) Index(ctx context.Context) (int64, error) {
	f.catalog.indexMembers(ctx, f.entry)
	size, err := f.view.Index(ctx)
	if err != nil {
		return size, err
	}
	if err := f.view.Saved(); err != nil {
		return size, fmt.Errorf("%v: storing its index: %w; choose another --index-dir", f.entry, err)
	}
	return size, nil
}

func (f *decodedFile) Stream(ctx context.Context, write Sink) error {
	return f.catalog.opener.Engine.Stream(ctx, f.parts, write)
}

func (f *decodedFile) Verify(ctx context.Context) (int64, error) {
	return f.catalog.opener.Engine.Check(ctx, f.parts)
}

func (f *decodedFile) Describe(ctx context.Context) (format.Report, error) {
	return f.content.describe(ctx)
}

// share returns a hold on the view of e. If there is none, create makes its content and its parts.
func (c *Catalog) share(ctx context.Context, e *Entry, create func(retract func()) (content, view.Parts, error)) (*decodedFile, error) {
	if v, ok := c.views.Peek(e.Version); ok && v.view.Mismatched() {
		c.views.Discard(e.Version)
	}
	retract := func() {
		if c.Retract != nil {
			c.Retract(e.Version)
		}
	}
	lease, err := c.views.Get(ctx, e.Version, func() (*sharedView, error) {
		content, parts, err := create(retract)
		if err != nil {
			return nil, err
		}
		return &sharedView{entry: e, content: content, parts: parts, view: c.opener.Engine.New(parts, retract)}, nil
	})
	if err != nil {
		return nil, err
	}
	release, err := lease.Value.content.hold(ctx)
	if err != nil {
		if errors.Is(err, source.ErrStale) {
			lease.Discard()
		}
		lease.Release()
		return nil, err
	}
	return &decodedFile{sharedView: lease.Value, catalog: c, release: func() {
		release()
		lease.Release()
	}}, nil
}

// reopen returns a hold on the view of e if that is still remembered, and else fails with ErrStale.
func (c *Catalog) reopen(ctx context.Context, e *Entry) (*decodedFile, error) {
	return c.share(ctx, e, func(func()) (content, view.Parts, error) { return nil, nil, source.ErrStale })
}

// admit returns f if guest may read it and it has the form asked for. Otherwise it closes f.
func (f *decodedFile) admit(ctx context.Context, guest guest) (File, error) {
	err := guest.mayRead(ctx, f.entry, f.content.snapshot())
	if err == nil && !f.entry.listed {
		_, err = f.checked.Get(ctx, func() (struct{}, error) { return struct{}{}, f.content.check(ctx) })
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
