package fusefs

import (
	"maps"
	"slices"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/catalog"
)

const (
	// maxNodes is how many names the kernel may remember. It forgets only under
	// memory pressure of its own, so a walk over millions of files would fill ours.
	maxNodes   = 60_000
	pruneStep  = maxNodes / 8
	pruneBatch = 512
)

// A nodeTable holds the nodes that the kernel knows.
type nodeTable struct {
	mu      sync.Mutex
	last    uint64
	byID    map[uint64]*node
	shared  map[childName]*node // those that another lookup may be given
	order   []uint64            // of arrival; may hold ids already forgotten
	pruneAt int                 // the length of order that starts a pruning; 0 during one
}

type childName struct {
	parent *node
	name   string
}

func (t *nodeTable) init(root *catalog.Entry) {
	t.last, t.pruneAt = fuse.FUSE_ROOT_ID, maxNodes
	t.byID = map[uint64]*node{t.last: {id: t.last, entry: root, lookups: 1}}
	t.shared = map[childName]*node{}
}

func (t *nodeTable) get(id uint64) *node {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byID[id]
}

func (t *nodeTable) all() []*node {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.byID))
}

// remember counts one lookup of e. It makes a node of size z, unless the name has a shared one of that version.
func (s *fileSystem) remember(name childName, e *catalog.Entry, z size) *node {
	t := &s.nodes
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := t.shared[name]; n != nil && z.shared() && n.entry.Version == e.Version {
		n.lookups++
		return n
	}
	t.last++
	n := &node{id: t.last, childName: name, entry: e, lookups: 1, size: z, version: e.Version, modified: e.Info.ModTime}
	t.byID[n.id] = n
	if z.shared() {
		t.shared[name] = n
	}
	t.order = append(t.order, n.id)
	if t.pruneAt > 0 && len(t.order) >= t.pruneAt {
		t.pruneAt = 0
		go s.prune()
	}
	return n
}

func (s *fileSystem) Forget(id, lookups uint64) {
	t := &s.nodes
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.byID[id]
	if n == nil || id == fuse.FUSE_ROOT_ID {
		return
	}
	n.lookups -= min(lookups, n.lookups)
	if n.lookups == 0 {
		delete(t.byID, id)
		t.unshareLocked(n)
	}
}

// unshare makes the next lookup of n's name give a new node.
func (t *nodeTable) unshare(n *node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unshareLocked(n)
}

func (t *nodeTable) unshareLocked(n *node) {
	if t.shared[n.childName] == n {
		delete(t.shared, n.childName)
	}
}

// prune asks the kernel to forget the oldest names. It must not run inside a
// request, since an older kernel locks their directory for it.
func (s *fileSystem) prune() {
	t := &s.nodes
	t.mu.Lock()
	live := slices.DeleteFunc(t.order, func(id uint64) bool { return t.byID[id] == nil })
	oldest := live[:max(len(live)-(maxNodes-pruneStep), 0)]
	// Those that are in use, or have children, get another turn.
	t.order = slices.Concat(live[len(oldest):], oldest)
	next := max(len(t.order)+pruneStep, maxNodes)
	t.mu.Unlock()
	for ids := range slices.Chunk(oldest, pruneBatch) {
		if s.server.PruneNotify(ids).Ok() {
			continue
		}
		for _, id := range ids {
			// Taking a directory's name would break a shell that stands in it.
			if n := t.get(id); n != nil && !n.entry.Info.Mode.IsDir() && !n.inUse() {
				s.server.EntryNotify(n.parent.id, n.name)
			}
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pruneAt = next
}

// A handleTable numbers open files or directories.
type handleTable[T any] struct {
	mu   sync.Mutex
	last uint64
	open map[uint64]T
}

func (t *handleTable[T]) add(h T) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[uint64]T{}
	}
	t.last++
	t.open[t.last] = h
	return t.last
}

func (t *handleTable[T]) get(id uint64) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.open[id]
}

func (t *handleTable[T]) remove(id uint64) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.open, id)
	return t.open[id]
}

func (t *handleTable[T]) len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.open)
}
