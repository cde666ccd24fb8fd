package catalog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"hcfs/format"
	"hcfs/hive"
	"hcfs/index"
	"hcfs/source"
	"hcfs/table"
	"hcfs/view"
)

var errNotTable = errors.New("not a table")

// joined is the view.Parts of a table directory, or of a query on one file. In
// a table's forms its first part is the header.
type joined struct {
	file  *File
	form  Form
	parts []hive.Part
	plan  lazy[*table.Plan]
}

// queryParts is the view of a query on f's own source.
func (f *File) queryParts() view.Parts {
	f.joined = &joined{file: f, form: f.entry.form, parts: []hive.Part{{}}}
	return f.limited(f.joined)
}

func (j *joined) Lines() bool { return !j.form.tabular() }

func (j *joined) Len() int {
	if j.form.tabular() {
		return 1 + len(j.parts)
	}
	return len(j.parts)
}

// partAt returns nil for the header.
func (j *joined) partAt(i int) *hive.Part {
	if i -= j.Len() - len(j.parts); i >= 0 {
		return &j.parts[i]
	}
	return nil
}

func (j *joined) Part(i int) (name string, stored int64) {
	e, p := j.file.entry, j.partAt(i)
	if p == nil {
		return e.String(), 0
	} else if !e.joined {
		return e.String(), e.info.Size
	}
	for _, f := range p.Files {
		stored += f.Info.Size
	}
	return j.name(*p), stored
}

func (j *joined) name(p hive.Part) string {
	return strings.TrimSuffix(j.file.entry.String()+"/"+p.Path, "/")
}

func (j *joined) Open(ctx context.Context, i int) (view.Source, error) {
	p := j.partAt(i)
	if !j.form.tabular() {
		return j.openText(ctx, *p)
	}
	plan, err := j.makePlan(ctx)
	if err != nil {
		return nil, err
	} else if p == nil {
		return fixedPart(bytesDecoder{source.Bytes(plan.Header())}), nil
	}
	open, err := j.file.openTablePart(ctx, *p)
	if err != nil {
		return nil, err
	}
	var rows lazy[format.Decoder[[]byte]]
	return part{
		key: func() (index.Key, error) { return open.key("rows " + plan.Key(p.Partition...)) },
		decoder: func() (format.Decoder[[]byte], error) {
			return rows.get(func() (format.Decoder[[]byte], error) {
				t, err := open.table()
				if err != nil {
					return nil, err
				}
				dec, err := plan.Rows(t, p.Partition)
				if j.file.entry.place == nil {
					dec = inOrder{dec}
				}
				return dec, err
			})
		},
		progress: open.progress, close: open.close,
	}, nil
}

func (j *joined) openText(ctx context.Context, p hive.Part) (view.Source, error) {
	if p.ACID {
		return nil, j.mixed(p, j.parts[0])
	}
	o, err := j.file.openFile(ctx, p.Files[0])
	if err != nil {
		return nil, err
	}
	// A stored index must not let a table in among the text.
	c, err := o.unwrap()
	if err == nil && c.tabular() {
		err = j.mixed(p, j.parts[0])
	}
	if err != nil {
		o.Close()
		return nil, err
	}
	return o.part(j.form), nil
}

func (j *joined) mixed(tabular, text hive.Part) error {
	return format.Unsupportedf(format.NoOffset, "parts cannot be joined: %s is a table and %s is not", j.name(tabular), j.name(text))
}

// chooseForm settles a directory's form by its first part, and refuses one that it does not have.
func (j *joined) chooseForm(ctx context.Context) error {
	parts, q := headerParts(j.file.layout), j.file.entry.query
	if len(parts) == 0 {
		j.form = Txt // there is no header either
		return nil
	}
	first := parts[0]
	tabular, err := j.file.isTable(ctx, first)
	if err != nil {
		return fmt.Errorf("%s: %w", j.name(first), err)
	}
	// Names show most mixtures at once. The others are found when their part is opened.
	for _, p := range parts {
		if _, long, known := viewNames(path.Base(p.Path)); known && strings.HasSuffix(long, ".csv") != tabular {
			if other, err := j.file.isTable(ctx, p); err == nil && other && !tabular {
				return j.mixed(p, first)
			} else if err == nil && !other && tabular {
				return j.mixed(first, p)
			}
		}
	}
	if j.form == Default && tabular {
		j.form = CSV
	}
	switch {
	case j.form.tabular() && !tabular:
		return noView("its parts are text, with the forms txt and values")
	case !j.form.tabular() && tabular:
		return noView("its parts are tables, with the forms csv, tsv and jsonl")
	case q.Columns != nil && !tabular, q.Excel && !tabular:
		return fmt.Errorf("%w: its parts are text, which has no columns", ErrQuery)
	}
	for _, c := range q.Where {
		if !tabular && !slices.ContainsFunc(j.file.layout.Keys, func(key string) bool { return strings.EqualFold(key, c.Column) }) {
			return fmt.Errorf("%w: %q is not a partition key, and its parts are text", ErrQuery, c.Column)
		}
	}
	if !tabular {
		j.parts = slices.DeleteFunc(slices.Clone(j.parts), func(p hive.Part) bool { return !hasKeys(p, q.Where) })
	}
	return nil
}

// hasKeys is false for a part outside the partitions, whose keys are NULL and so never match.
func hasKeys(p hive.Part, where []table.Condition) bool {
	return !slices.ContainsFunc(where, func(c table.Condition) bool {
		return !slices.ContainsFunc(p.Partition, func(k table.Constant) bool { return strings.EqualFold(k.Name, c.Column) })
	})
}

func (f *File) isTable(ctx context.Context, p hive.Part) (bool, error) {
	if p.ACID {
		return true, nil
	}
	o, err := f.openFile(ctx, p.Files[0])
	if err != nil {
		return false, err
	}
	defer o.Close()
	c, err := o.unwrap()
	return err == nil && c.tabular(), err
}

func (j *joined) makePlan(ctx context.Context) (*table.Plan, error) {
	return j.plan.get(func() (*table.Plan, error) {
		header, err := j.header(ctx)
		if err != nil {
			return nil, err
		}
		return table.NewPlan(header, j.file.entry.query, j.form.table())
	})
}

func (j *joined) header(ctx context.Context) ([]string, error) {
	if !j.file.entry.joined {
		return j.fieldNames(ctx, j.parts[0])
	}
	names, err := j.joinSchemas(ctx)
	return table.WithKeys(names, j.file.layout.Keys), err
}

func (j *joined) fieldNames(ctx context.Context, p hive.Part) (names []string, err error) {
	err = j.file.withTable(ctx, p, func(t table.Table) error {
		names = table.FieldNames(t.Fields())
		return nil
	})
	return names, err
}

func (f *File) withTable(ctx context.Context, p hive.Part, do func(table.Table) error) (err error) {
	defer format.Contain(&err)
	open, err := f.openTablePart(ctx, p)
	if err != nil {
		return err
	}
	defer open.close()
	t, err := open.table()
	if err != nil {
		return err
	}
	return do(t)
}

// check tries a query on the header and the first part, so that a mistake shows before any text does.
func (j *joined) check(ctx context.Context) error {
	q := j.file.entry.query
	if !j.form.tabular() || q.Columns == nil && q.Where == nil {
		return nil
	}
	plan, err := j.makePlan(ctx)
	if err == nil && len(j.parts) > 0 {
		err = j.file.withTable(ctx, j.parts[0], func(t table.Table) error {
			_, err := plan.Rows(t, j.parts[0].Partition)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("%v: %w", j.file.entry, err)
	}
	return nil
}

// limited cuts j after the query's limit, if it has one.
func (f *File) limited(j *joined) view.Parts {
	q := f.entry.query
	if q.Limit == nil {
		return j
	}
	// Like TSV, joined text has one line a row and no quoting.
	counter := table.RowCounter{Format: table.TSV, Left: min(*q.Limit, 1<<60)}
	if j.form.tabular() {
		if counter.Format = j.form.table(); j.form != JSONL && !q.NoHeader {
			counter.Left++
		}
	}
	all := f.catalog.engine.New(j, f.retract)
	return onePart{f.entry.origin, func(context.Context) (view.Source, error) {
		r := all.NewDropBehindReader()
		p := fixedPart(limitDecoder{r, counter})
		p.close = r.Close
		return p, nil
	}}
}
