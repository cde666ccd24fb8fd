package detect

import (
	"context"
	"iter"

	"hcfs/format"
	"hcfs/source"
)

// gridText is a plain file in pieces that end at multiples of a fixed size, so that it has splits.
type gridText struct{ file source.File }

const (
	gridPiece = 128 << 10
	gridSplit = 4 * gridPiece
)

func (d gridText) Splits(context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		for at := int64(gridSplit); d.file.Size() != source.Unknown && at < d.file.Size(); at += gridSplit {
			if !yield(format.Point{Pos: at}) {
				return
			}
		}
	}
}

func (d gridText) Open(ctx context.Context, from format.Point) (format.Cursor[[]byte], error) {
	return gridCursor{source.NewWindow(ctx, d.file, from.Pos)}, nil
}

type gridCursor struct{ *source.Window }

func (c gridCursor) Pos() (int64, bool) { return c.Offset(), true }
func (c gridCursor) State() []byte      { return nil }

func (c gridCursor) Next() ([]byte, error) {
	size := int(gridPiece - c.Offset()%gridPiece)
	data, err := c.Peek(size)
	if len(data) == 0 || err != nil && !format.IsEnd(err) {
		return nil, err
	}
	return c.Take(min(size, len(data)))
}
