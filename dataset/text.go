package dataset

import (
	"context"
	"errors"
	"fmt"

	"hcfs/detect"
	"hcfs/format"
	"hcfs/index"
	"hcfs/table"
	"hcfs/texttable"
)

// partsToLearnFrom bounds the search for a part that shows how a table is written.
const partsToLearnFrom = 16

// wantsColumns reports whether text has to be read as a table, because of the form or the query.
func (j *Join) wantsColumns() bool {
	q := j.query
	if j.form != detect.Default {
		return j.form.Tabular()
	}
	_, testsColumn := q.TestedBesides(j.snapshot.Keys)
	return q.Columns != nil || q.Excel || q.Binary != table.AsBase64 || !q.Text.IsZero() || testsColumn
}

// admitText has the Join read parts of text as tables, if columns are wanted.
// It reports whether the parts are tables now.
func (j *Join) admitText(ctx context.Context, parts []Part, areTables bool) (bool, error) {
	if areTables || !j.wantsColumns() {
		// The query of one file has been given to that file.
		guided := len(parts) == 1 && len(parts[0].Files) == 1 && parts[0].Files[0].Guide != nil
		if !guided && !j.query.Text.IsZero() {
			return false, table.ErrTextOptions
		}
		return areTables, nil
	}
	guide, err := texttable.NewGuide(j.query.Text, true)
	if err != nil {
		return false, err
	}
	j.opener.guide, j.opener.firstText = guide, parts[0].URI
	var refusal error
	for i := range min(len(parts), partsToLearnFrom) {
		switch done, err := j.opener.learn(ctx, &parts[i], guide); {
		case done:
			return true, nil
		case errors.Is(err, texttable.ErrNotTable):
			refusal = detect.NoView(fmt.Sprintf("its parts are text, with the forms txt and values: %v", blame(&parts[i], err)))
		case format.UnlessDamage(err) != nil: // reading the part will report damage
			return false, blame(&parts[i], err)
		}
	}
	return true, refusal
}

func (o *Opener) learn(ctx context.Context, p *Part, guide *texttable.Guide) (done bool, err error) {
	defer format.Contain(&err)
	f, err := o.OpenFile(ctx, p.Files[0])
	if err != nil {
		return false, err
	}
	defer f.Close()
	return f.Learn(ctx, guide)
}

// guideKey is what the names of a part's columns depend on, other than the part.
func (o *Opener) guideKey() string {
	if o.guide == nil {
		return ""
	}
	return " as " + o.guide.Key()
}

// A textFile is a part whose layout the Opener's guide tells.
type textFile struct {
	*detect.File
	first string // the URI of the part that made it a table of text
}

func (f textFile) Table(ctx context.Context) (table.Table, error) {
	if isTable, _ := f.IsTable(ctx); isTable { // Table meets any error again
		return nil, format.Unsupportedf(format.NoOffset, "parts cannot be joined: this is a table and %s is not", f.first)
	}
	return f.File.Table(ctx)
}

func (f textFile) Key(ctx context.Context, label string) (index.Key, error) {
	return f.TableKey(ctx, label)
}

// TextRows returns the Open function of a part that is one file, in a layout that a catalogue states.
func TextRows(file *File, layout texttable.Layout) func(context.Context, *Opener) (Rows, error) {
	return func(ctx context.Context, o *Opener) (Rows, error) {
		f, err := o.OpenFile(ctx, file)
		return statedText{f, layout}, err
	}
}

type statedText struct {
	*detect.File
	layout texttable.Layout
}

func (f statedText) Table(ctx context.Context) (table.Table, error) {
	return f.TextTable(ctx, f.layout)
}

func (f statedText) Key(ctx context.Context, label string) (index.Key, error) {
	return f.File.Key(ctx, label+" as "+f.layout.Key())
}
