package acid

import (
	"context"
	"io"
	"sync/atomic"

	"hcfs/share"
	"hcfs/table"
)

const (
	// maxIdle files stay open between cursors, to spare a random read their footers.
	maxIdle = 4

	// A cursor may always hold ownFiles open. It borrows any more from the
	// sharedFiles that all cursors of the table have between them.
	ownFiles    = 2
	sharedFiles = 64
)

// openFiles shares a part's open files between its cursors.
type openFiles struct {
	open     opener
	pool     share.Pool[*File, openFile]
	borrowed atomic.Int32 // of sharedFiles
}

type openFile struct {
	table.Table
	io.Closer
}

type lease = share.Lease[*File, openFile]

func newOpenFiles(open opener) *openFiles {
	return &openFiles{open: open, pool: share.Pool[*File, openFile]{MaxIdle: maxIdle, Close: func(f openFile) { f.Close() }}}
}

func (o *openFiles) acquire(ctx context.Context, f *File) (lease, error) {
	return o.pool.Get(ctx, f, func() (openFile, error) {
		t, closer, err := o.open(ctx, *f)
		return openFile{t, closer}, blame(f, err)
	})
}

// use holds f open for the length of a call.
func (o *openFiles) use(ctx context.Context, f *File, call func(table.Table) error) error {
	held, err := o.acquire(ctx, f)
	if err != nil {
		return err
	}
	defer held.Release()
	return blame(f, call(held.Value.Table))
}

// borrow takes one of sharedFiles, if any is left.
func (o *openFiles) borrow() bool {
	if o.borrowed.Add(1) <= sharedFiles {
		return true
	}
	o.giveBack()
	return false
}

func (o *openFiles) giveBack() { o.borrowed.Add(-1) }
