package detect

import (
	"context"

	"hcfs/format"
	"hcfs/source"
)

// Describe reports each layer of the source inside the one that wraps it, without a full decode.
func (f *File) Describe(ctx context.Context) (top format.Report, err error) {
	layers, err := f.layers(ctx)
	if err != nil {
		return top, err
	}
	top.Format = "plain"
	for at, i := &top, 0; i < len(layers) && err == nil; i++ {
		if i > 0 {
			at.Inner = new(format.Report)
			at = at.Inner
		}
		*at, err = layers[i].Describe(ctx)
		if at.StoredBytes == source.Unknown {
			at.StoredBytes = 0
		}
	}
	top.StoredBytes = f.Info.Size
	return top, err
}

func (f *File) layers(ctx context.Context) (layers []format.Describer, err error) {
	c, err := f.unwrap(ctx)
	if err != nil {
		return nil, err
	}
	for _, stream := range c.streams {
		layers = append(layers, stream)
	}
	var inner format.Describer
	switch c.inner.kind() {
	case Records:
		inner, err = f.openRecords(ctx, c)
	case Table:
		inner, err = f.Table(ctx)
	default:
		return layers, nil
	}
	return append(layers, inner), err
}
