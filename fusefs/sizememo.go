package fusefs

import (
	"sync"

	"hcfs/catalog"
)

// A sizeMemo remembers the exact sizes of the views that were last used. The
// catalog remembers only a few dozen, so without it each ls -l would open every
// source again to find its index, and would scan those that have none.
type sizeMemo struct {
	mu           sync.Mutex
	newer, older map[catalog.Version]size // when newer is full, older is dropped
}

func (m *sizeMemo) put(v catalog.Version, z size) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(v, z)
}

func (m *sizeMemo) add(v catalog.Version, z size) {
	if m.newer == nil || len(m.newer) >= maxNodes {
		m.newer, m.older = map[catalog.Version]size{}, m.newer
	}
	m.newer[v] = z
}

func (m *sizeMemo) get(v catalog.Version) (size, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if z, ok := m.newer[v]; ok {
		return z, true
	}
	z, ok := m.older[v]
	if ok {
		m.add(v, z)
	}
	return z, ok
}

func (m *sizeMemo) drop(v catalog.Version) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.newer, v)
	delete(m.older, v)
}
