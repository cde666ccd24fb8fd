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

// Inspect describes f's source, which has to be opened in the Meta form, without a full decode.
func (f *File) Inspect(ctx context.Context) (Inspection, error) {
	i, err := f.inspect(ctx)
	if err != nil {
		err = fmt.Errorf("%v: %w", f.entry, err)
	}
	return i, err
}

func (f *File) inspect(ctx context.Context) (i Inspection, err error) {
	defer format.Contain(&err)
	i.Name = path.Base(f.entry.path)
	if f.entry.joined {
		i.Report, err = f.describeDirectory(ctx)
		return i, err
	}
	o, err := f.hold()
	if err != nil {
		return i, err
	}
	defer o.Close()
	i.Report, err = o.describe()
	return i, err
}

func (f *File) metaParts() view.Parts {
	return onePart{f.entry.origin, func(ctx context.Context) (view.Source, error) {
		i, err := f.inspect(ctx)
		return fixedPart(bytesDecoder{source.Bytes(i.JSON())}), err
	}}
}

// describe reports each layer inside the one that wraps it.
func (o *opened) describe() (format.Report, error) {
	c, err := o.unwrap()
	if err != nil {
		return format.Report{}, err
	}
	var layers []format.Describer
	for _, stream := range c.streams {
		layers = append(layers, stream)
	}
	if c.inner != nil {
		var inner format.Describer
		if c.records() {
			inner, err = o.records()
		} else {
			inner, err = o.table()
		}
		layers = append(layers, inner)
	}
	top := format.Report{Format: "plain"}
	for at, i := &top, 0; i < len(layers) && err == nil; i++ {
		if *at, err = layers[i].Describe(o.ctx); at.StoredBytes == source.Unknown {
			at.StoredBytes = 0
		}
		if i+1 < len(layers) {
			at.Inner = new(format.Report)
			at = at.Inner
		}
	}
	top.StoredBytes = o.info.Size
	return top, err
}
