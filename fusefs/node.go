package fusefs

import (
	"slices"
	"strings"
	"sync"
	"time"

	"hcfs/catalog"
	"hcfs/source"
)

// A node is one version of one name, as the kernel knows it.
type node struct {
	id        uint64
	childName // empty for the root
	entry     *catalog.Entry

	lookups uint64 // guarded by nodeTable.mu

	growth    sync.Mutex // held while the kernel is told of growth, and taken before mu
	following following

	mu        sync.Mutex
	size      size
	streaming streaming
	modified  time.Time
	version   catalog.Version // the entry's, unless a private node has opened a newer one
	file      catalog.File    // while it has users
	users     int
	opened    bool // at any time
	retired   bool // shared until it grew, or its bytes turned out to be wrong
}

func (c childName) path() string {
	var names []string
	for ; c.parent != nil; c = c.parent.childName {
		names = append(names, c.name)
	}
	slices.Reverse(names)
	return "/" + strings.Join(names, "/")
}

func (n *node) currentSize() size {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.size
}

func (n *node) inUse() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.users > 0
}

// isOpenPlain reports whether n's size may have risen since it was last asked for.
func (n *node) isOpenPlain() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.file != nil && n.file.Plain()
}

// use opens n's file, or shares it. The caller ends with unuse.
func (s *fileSystem) use(r *request, n *node) (catalog.File, error) {
	if f := n.share(); f != nil {
		return f, nil
	}
	opened, err := s.tree.Open(r, r.user(), n.entry)
	if err != nil {
		return nil, err
	}
	opened = catalog.Follow(opened)
	f, adopted := n.adopt(opened)
	if !adopted {
		opened.Close()
	}
	if f == nil {
		return nil, source.ErrStale
	}
	return f, nil
}

// share returns n's file to one more user, or nil if it is not open.
func (n *node) share() catalog.File {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.file != nil {
		n.users++
	}
	return n.file
}

// adopt is share, but first makes f the file of n, if n has none and f fits.
func (n *node) adopt(f catalog.File) (_ catalog.File, adopted bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.file == nil && n.fits(f) {
		n.file, n.version, adopted = f, f.Entry().Version, true
	}
	if n.file != nil {
		n.users++
	}
	return n.file, adopted
}

// fits reports whether f, which may be newer than n's entry, agrees with what the kernel has been told.
func (n *node) fits(f catalog.File) bool {
	sameVersion := f.Entry().Version == n.version
	switch n.size.state {
	case exact:
		return sameVersion && (!f.Plain() || n.entry.InArchive())
	case growing:
		return f.Plain() && f.Info().Size >= n.size.bytes
	case measured:
		return sameVersion || f.Plain()
	default:
		return true
	}
}

func (s *fileSystem) unuse(n *node) {
	n.mu.Lock()
	f := n.file
	n.users--
	last := n.users == 0
	if last {
		n.file = nil
	}
	n.mu.Unlock()
	if last {
		s.noteSize(f)
		f.Close()
	}
}

// noteSize keeps the size of f for later lookups, if that is known and cannot change.
func (s *fileSystem) noteSize(f catalog.File) {
	if good, known, damage := f.Known(); known && !f.Plain() && !f.Mismatched() {
		s.sizes.put(f.Entry().Version, exactSize(good, damage))
	}
}

// retract takes back the kernel's pages of a view that has turned out wrong.
// That is rare, so the nodes have no index by version.
func (s *fileSystem) retract(v catalog.Version) {
	s.sizes.drop(v)
	for _, n := range s.nodes.all() {
		n.mu.Lock()
		affected := n.version == v
		n.mu.Unlock()
		if affected {
			s.retire(n)
			s.server.InodeNotify(n.id, 0, 0)
		}
	}
}

// retire gives up what is known of n's size, so that the next open of its name gets a new node.
func (s *fileSystem) retire(n *node) {
	n.mu.Lock()
	n.retired = n.retired || n.size.shared()
	version := n.version
	n.mu.Unlock()
	s.sizes.drop(version)
	s.nodes.unshare(n)
}
