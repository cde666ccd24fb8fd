package fusefs

import (
	"errors"
	"sync"
	"time"

	"hcfs/catalog"
	"hcfs/source"
)

// sizeSettles is how long the reply that replaces the placeholder is given to
// reach the kernel. Announcing growth before that would make the kernel drop it.
const sizeSettles = 500 * time.Millisecond

// following is what a node needs to let its decoded view grow.
type following struct {
	// mu keeps a node's first size, and its first page, from being read while it grows unannounced.
	// It is taken after node.growth and before node.mu, and never held while the kernel is notified.
	mu       sync.Mutex
	paged    bool      // something has been read into the page cache
	measured time.Time // when the placeholder was replaced; zero if there never was one
}

func (w *following) notePage() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paged = true
}

// grow lets n's view, if that is open and decoded, take in what has been appended
// to its source. It fails only if the source has been cut or rewritten. After any
// other trouble the view stays as it is, and the next call tries again.
func (s *fileSystem) grow(r *request, n *node) (grew bool, err error) {
	f := n.share()
	if f == nil {
		return false, nil
	}
	defer s.unuse(n)
	follower, ok := f.(*catalog.Follower)
	if !ok {
		return false, nil
	}
	n.growth.Lock()
	defer n.growth.Unlock()
	grew, err = n.growView(r, follower)
	if grew && !n.currentSize().unknown() {
		s.unshareGrown(n)
	}
	if grew {
		n.mu.Lock()
		n.version = f.Entry().Version
		n.mu.Unlock()
	}
	// An announcement that has failed is made again.
	if size, known, damage := f.Known(); known && err == nil && n.follows(size) {
		if damage != nil {
			s.report(n.path(), damage)
		}
		err = s.announce(r, n, f, size)
	}
	if err == nil || errors.Is(err, source.ErrStale) {
		return grew, err
	}
	if r.Err() == nil {
		s.report(n.path(), err)
	}
	return grew, nil
}

// growView is Follower.Grow, unless the kernel could not be told of a new size in a safe way.
func (n *node) growView(r *request, f *catalog.Follower) (bool, error) {
	w := &n.following
	w.mu.Lock()
	if n.currentSize().unknown() {
		defer w.mu.Unlock()
		if w.paged { // the old end's page is padded with zeros
			return false, nil
		}
		return f.Grow(r)
	}
	settled := time.Since(w.measured) > sizeSettles
	w.mu.Unlock()
	if !settled {
		return false, nil
	}
	return f.Grow(r)
}

// follows reports whether the kernel has been given a size for n, and one that is less than its view's.
func (n *node) follows(viewSize int64) bool {
	z := n.currentSize()
	return !z.unknown() && z.bytes < viewSize
}

// unshareGrown keeps an exact node whose view has grown to those who have it open.
func (s *fileSystem) unshareGrown(n *node) {
	n.mu.Lock()
	wasShared := n.size.shared()
	if wasShared {
		n.size, n.retired = growingSize(n.size.bytes), true
	}
	n.mu.Unlock()
	if wasShared {
		s.nodes.unshare(n)
	}
}

// takeFirstSize gives n the size of f, which has been scanned, unless n has one already.
func (n *node) takeFirstSize(r *request, f *catalog.Follower) error {
	w := &n.following
	w.mu.Lock()
	defer w.mu.Unlock()
	if !n.currentSize().unknown() {
		return nil
	}
	good, damage, err := f.Size(r) // it may have grown since
	if err == nil {
		w.measured = time.Now()
		n.takeSize(f, good, damage)
	}
	return err
}
