package dataset

import (
	"context"
	"fmt"

	"hcfs/detect"
	"hcfs/format"
	"hcfs/index"
	"hcfs/share"
	"hcfs/source"
	"hcfs/table"
	"hcfs/view"
)

// A Join is a Snapshot in one form, under one query. It is a view.Parts. In a
// tabular form its first part is the header, and the Snapshot's parts follow.
type Join struct {
	opener   *Opener
	notes    *index.Store
	snapshot *Snapshot
	form     detect.Form
	query    table.Query
	parts    []Part // those that the query does not rule out
	plan     share.Once[*table.Plan]
}

// NewJoin settles the form if it is the default one, and refuses one that the parts do not have.
// notes is where the parts' column names are kept.
func NewJoin(ctx context.Context, o *detect.Opener, notes *index.Store, s *Snapshot, form detect.Form, q table.Query) (*Join, error) {
	if q.TravelsInTime() && s.Log == nil {
		return nil, table.ErrNoVersions
	}
	j := &Join{opener: &Opener{Opener: o, Selective: q.Selects()}, notes: notes, snapshot: s, form: form, query: q}
	if q.ChoosesParts() && !s.Chosen {
		return nil, fmt.Errorf("%w: include and exclude are for a directory, and not for a file or a table whose log or metastore names its parts", table.ErrQuery)
	}
	if err := j.chooseForm(ctx); err != nil {
		return nil, err
	}
	j.prune()
	j.order()
	return j, nil
}

func (j *Join) Lines() bool { return !j.form.Tabular() }

func (j *Join) Len() int {
	if j.form.Tabular() {
		return 1 + len(j.parts)
	}
	return len(j.parts)
}

// partAt returns nil for the header.
func (j *Join) partAt(i int) *Part {
	headers := j.Len() - len(j.parts)
	if i < headers {
		return nil
	}
	return &j.parts[i-headers]
}

func (j *Join) Part(i int) (name string, stored int64) {
	if p := j.partAt(i); p != nil {
		return p.URI, p.storedBytes()
	}
	return j.snapshot.URI, 0
}

func (j *Join) Open(ctx context.Context, i int) (view.Source, error) {
	p := j.partAt(i)
	if !j.form.Tabular() {
		return j.openText(ctx, p)
	}
	plan, err := j.makePlan(ctx)
	if err != nil {
		return nil, err
	}
	if p == nil {
		return view.SourceOf(view.Verbatim{File: source.Bytes(plan.Header())}), nil
	}
	return j.openRows(ctx, p, plan)
}

func (j *Join) openRows(ctx context.Context, p *Part, plan *table.Plan) (view.Source, error) {
	rows, err := j.opener.openRows(ctx, p)
	if err != nil {
		return nil, err
	}
	makeDecoder := func() (format.Decoder[[]byte], error) {
		t, err := rows.Table(ctx)
		if err != nil {
			return nil, err
		}
		dec, err := plan.Rows(t, plan.Constants(p.Partition, p.URI))
		return p.Files[0].Restrict(dec), err
	}
	var decoder share.Once[format.Decoder[[]byte]]
	return view.SourceFuncs{
		KeyFunc: func() (index.Key, error) {
			key, err := j.keyOf(ctx, p, rows, plan)
			return key.UnlessRetyped(func() bool {
				t, err := rows.Table(ctx)
				return err != nil || plan.UsesRetyped(t.Fields())
			}), err
		},
		DecoderFunc:  func() (format.Decoder[[]byte], error) { return decoder.Get(ctx, makeDecoder) },
		ProgressFunc: rows.Progress,
		CloseFunc:    rows.Close,
		Writing:      p.Open == nil && p.Files[0].Info.Writing,
	}, nil
}

func (j *Join) keyOf(ctx context.Context, p *Part, rows Rows, plan *table.Plan) (index.Key, error) {
	label := "rows " + plan.Key(plan.Constants(p.Partition, p.URI)...)
	if _, filtered := j.query.TestedBesides(table.ConstantNames(p.Partition)); !filtered {
		return rows.Key(ctx, label)
	}
	t, err := rows.Table(ctx)
	if err != nil {
		return index.Key{}, err
	}
	if plan.TestsFloats(t.Fields()) {
		label += " with NaN" // stored indexes without this label lack rows that old Parquet statistics hid
	}
	key, err := rows.Key(ctx, label)
	return key.Filtered(), err
}

func (j *Join) openText(ctx context.Context, p *Part) (view.Source, error) {
	if p.Open != nil {
		return nil, errMixed(p, &j.parts[0])
	}
	f, err := j.opener.OpenFile(ctx, p.Files[0])
	if err != nil {
		return nil, err
	}
	// A stored index must not let a table in among the text.
	isTable, err := f.IsTable(ctx)
	if isTable {
		err = errMixed(p, &j.parts[0])
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f.Source(ctx, j.form, f.Close), nil
}

// Check tries the query on the header and the first part, so that a mistake shows before any text does.
func (j *Join) Check(ctx context.Context) error {
	if !j.form.Tabular() || j.query.Columns == nil && j.query.Where == nil {
		return nil
	}
	plan, err := j.makePlan(ctx)
	if err != nil || len(j.parts) == 0 {
		return format.UnlessDamage(err)
	}
	first := &j.parts[0]
	return format.UnlessDamage(j.opener.withTable(ctx, first, func(t table.Table) error {
		_, err := plan.Rows(t, plan.Constants(first.Partition, first.URI))
		return err
	}))
}

func errMixed(tabular, text *Part) error {
	return format.Unsupportedf(format.NoOffset, "parts cannot be joined: %s is a table and %s is not", tabular.URI, text.URI)
}

func blame(p *Part, err error) error { return fmt.Errorf("%s: %w", p.URI, err) }
