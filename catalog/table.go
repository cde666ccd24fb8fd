package catalog

import (
	"context"
	"errors"

	"hcfs/dataset"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/view"
)

// openTable opens the view of a directory as it is now. The directory is walked
// with the guest's rights, so that no result depends on what they could not list.
func (c *Catalog) openTable(ctx context.Context, guest guest, e *Entry) (File, error) {
	snapshot, refusal := c.snapshotOf(ctx, guest, e)
	if format.UnlessDamage(refusal) != nil {
		return nil, refusal
	}
	if refusal != nil {
		snapshot = noSnapshot
	}
	e = e.ofSnapshot(snapshot, refusal, guest.who)
	remembered, err := c.reopen(ctx, e)
	if err == nil {
		return remembered.admit(ctx, guest)
	}
	if !errors.Is(err, source.ErrStale) {
		return nil, err
	}
	if snapshot.Pin(ctx) {
		e = e.ofSnapshot(snapshot, refusal, guest.who)
	}
	if err := guest.mayRead(ctx, e, snapshot); err != nil {
		return nil, err
	}
	guest.limitWhole(e, snapshot)
	f, err := c.share(ctx, e, func(retract func()) (content, view.Parts, error) {
		t := &wholeTable{pinned: snapshot, refusal: refusal}
		parts, err := t.join(ctx, c, e, retract)
		return t, parts, err
	})
	if err != nil {
		return nil, err
	}
	return f.admit(ctx, ownerOf(e.origin.Place))
}

// wholeTable is the content of the view of a directory.
type wholeTable struct {
	pinned  *dataset.Snapshot
	joined  *dataset.Join // nil if there is a refusal
	shown   *dataset.Join // joined, if the view is its rows
	refusal error         // why the table cannot be read
}

func (t *wholeTable) join(ctx context.Context, c *Catalog, e *Entry, retract func()) (view.Parts, error) {
	form := e.form
	if form == detect.Meta {
		form = detect.Default
	}
	if t.refusal == nil {
		t.joined, t.refusal = dataset.NewJoin(ctx, &c.opener, c.Store, t.pinned, form, e.query)
	}
	switch {
	case format.UnlessDamage(t.refusal) != nil:
		return nil, t.refusal
	case t.refusal != nil:
		return view.OnePart(e.String(), 0, func(context.Context) (view.Source, error) { return nil, t.refusal }), nil //nolint:nilerr // reading says why
	case e.form == detect.Meta:
		return dataset.FirstLines(c.opener.Engine, metaParts(e, t), e.String(), e.query.Limit, retract), nil
	case t.joined.Tabular():
		t.shown = t.joined
	}
	return t.joined.Limited(retract), nil
}

func (t *wholeTable) snapshot() *dataset.Snapshot { return t.pinned }

// hold has nothing to do: parts are too many to keep open, and are opened as reads reach them.
func (t *wholeTable) hold(context.Context) (func(), error) { return func() {}, nil }

func (t *wholeTable) check(ctx context.Context) error {
	if t.joined == nil {
		return nil // reading says why
	}
	return t.joined.Check(ctx)
}

func (t *wholeTable) rows(context.Context) (*dataset.Join, error) { return t.shown, nil }

func (t *wholeTable) describe(ctx context.Context) (format.Report, error) {
	if t.refusal != nil {
		return format.Report{}, t.refusal
	}
	return t.joined.Describe(ctx)
}
