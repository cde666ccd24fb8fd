package fusefs

import (
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"hcfs/catalog"
)

// A lastWalk is the latest lookup of a table, each of which walks all of its parts.
//
// One open can cost two lookups. The kernel first asks whether the node that it has
// for the name still stands, and since a private node never does, it then starts
// afresh. A program that calls stat before it opens multiplies that again.
type lastWalk struct {
	mu     sync.Mutex
	name   childName
	caller fuse.Caller
	entry  *catalog.Entry
	until  time.Time
}

// find is Tree.Lookup, but gives a thread the table that it has only just looked up.
// fresh is for how much longer the entry may be believed.
func (s *fileSystem) find(r *request, at childName) (e *catalog.Entry, denied bool, fresh time.Duration, err error) {
	if e, fresh = s.lastWalk.get(at, r.caller); e != nil {
		return e, false, fresh, nil
	}
	e, denied, err = s.tree.Lookup(r, r.user(), at.parent.entry, at.name)
	// Callers that we cannot see all have the id 0.
	if err == nil && !denied && e.IsTable() && r.caller.Pid != 0 {
		s.lastWalk.put(at, r.caller, e, s.tree.Freshness)
	}
	return e, denied, s.tree.Freshness, err
}

func (w *lastWalk) get(name childName, caller fuse.Caller) (*catalog.Entry, time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fresh := time.Until(w.until)
	if w.name != name || w.caller != caller || fresh <= 0 {
		return nil, 0
	}
	return w.entry, fresh
}

func (w *lastWalk) put(name childName, caller fuse.Caller, e *catalog.Entry, fresh time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.name, w.caller, w.entry, w.until = name, caller, e, time.Now().Add(fresh)
}
