package fusefs

import (
	"context"
	"os"

	"hcfs/catalog"
	"hcfs/format"
)

// openPlain gives the kernel the size of f at once, since sendfile never asks for a newer one.
func (s *fileSystem) openPlain(ctx context.Context, n *node, f catalog.File) error {
	// A local file tells a longer rewrite from an append only by bytes that have been
	// read. If none had, the kernel could be given the new text up to the old size.
	if size := f.Info().Size; size > 0 && !s.tree.Remote {
		reader := f.NewReader()
		defer reader.Close()
		text, err := reader.Read(ctx, size-1, 1)
		text.Release()
		if err != nil && !format.IsDamage(err) { // which is for a read to meet
			return err
		}
		if _, _, err := f.Size(ctx); err != nil { // it may have been rewritten before that read
			return err
		}
	}
	return s.announceGrowth(ctx, n, f)
}

// announceGrowth gives the kernel the size that f, the plain file of n, has reached.
func (s *fileSystem) announceGrowth(ctx context.Context, n *node, f catalog.File) error {
	n.growth.Lock()
	defer n.growth.Unlock()
	return s.announce(ctx, n, f, f.Info().Size)
}

// announce gives the kernel a size that f, the file of n, has reached. The caller holds n.growth.
//
// The page that held the old end is padded with zeros. Left to itself, the kernel
// takes a new size first and drops that page afterwards, and in between another
// thread can read the padding as text. So we drop the page first. That makes the
// kernel ignore the reply that it is waiting for, so the size has to reach it in
// another way: storing the new last page in its cache raises the size too.
func (s *fileSystem) announce(ctx context.Context, n *node, f catalog.File, size int64) error {
	was := n.currentSize().bytes
	if size > was {
		page := int64(os.Getpagesize())
		lastPage := (size - 1) / page * page
		reader := f.NewReader()
		defer reader.Close()
		text, err := reader.Read(ctx, lastPage, int(size-lastPage))
		defer text.Release()
		if err != nil {
			return err
		}
		s.server.InodeNotify(n.id, was/page*page, 0)
		s.server.InodeNotifyStoreCache(n.id, lastPage, text.Bytes())
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.size.bytes, n.modified = size, f.Info().ModTime
	return nil
}
