package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"path"

	"hcfs/format"
	"hcfs/source"
	"hcfs/view"
)

// An Inspection is what `hcfs inspect` prints, and the .meta.json form holds.
type Inspection struct {
	Name string `json:"name"`
	format.Report
}

// JSON is the Inspection as the .meta.json form has it.
func (i Inspection) JSON() []byte {
	data, _ := json.MarshalIndent(i, "", "  ") // it holds only strings and integers
	return append(data, '\n')
}

// Inspect describes f's source.
func Inspect(ctx context.Context, f File) (Inspection, error) {
	i, err := inspect(ctx, f.Entry(), f.Describe)
	if err != nil {
		err = fmt.Errorf("%v: %w", f.Entry(), err)
	}
	return i, err
}

func inspect(ctx context.Context, e *Entry, describe func(context.Context) (format.Report, error)) (i Inspection, err error) {
	defer format.Contain(&err)
	i.Name = path.Base(e.origin.Path)
	i.Report, err = describe(ctx)
	return i, err
}

func metaParts(e *Entry, of content) view.Parts {
	return view.OnePart(e.String(), e.Info.Size, func(ctx context.Context) (view.Source, error) {
		i, err := inspect(ctx, e, of.describe)
		return view.SourceOf(view.Verbatim{File: source.Bytes(i.JSON())}), err
	})
}
