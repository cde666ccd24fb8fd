package catalog

import (
	"context"
	"errors"
	"fmt"

	"hcfs/source"
)

// Open opens an Entry's view with the rights of this process, reading no more
// than its source's head. If the Entry's version has gone, it opens the latest
// one of the same file or table, and otherwise fails with source.ErrStale.
func (c *Catalog) Open(ctx context.Context, e *Entry) (File, error) {
	return c.open(ctx, ownerOf(e.origin.Place), e)
}

func (c *Catalog) open(ctx context.Context, guest guest, e *Entry) (f File, err error) {
	remembered, err := c.reopen(ctx, e)
	switch {
	case err == nil:
		f, err = remembered.admit(ctx, guest)
	case !errors.Is(err, source.ErrStale):
	case e.IsTable():
		f, err = c.openTable(ctx, guest, e)
	default:
		f, err = c.openSource(ctx, guest, e)
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %w", e, err)
	}
	return f, nil
}
