package remote

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"hcfs/source"
)

// maxFacts bounds a memo, counting each entry of a listing.
const maxFacts = 100_000

// A memo holds recent answers. A listing also tells which names are missing,
// so looking for a file's sidecars, or checking its parents' modes, costs no request.
type memo struct {
	life time.Duration

	mu      sync.Mutex
	facts   map[string]fact // by path, and listings by path and a slash
	weight  int
	emptied time.Time // an answer asked for before this may have been overtaken by one that is now forgotten
}

// A fact is the answer to a Stat or a List.
type fact struct {
	asked   time.Time
	info    *source.Info // nil if the path is missing
	entries []source.Entry
	unknown bool // only the store can tell, whatever an older fact says
}

// recall returns what is known of a path: its Info, or nil if it is missing.
func (m *memo) recall(name string) (_ *source.Info, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	latest, listing := m.facts[name], m.facts[path.Dir(name)+"/"]
	if name != "/" && listing.asked.After(latest.asked) {
		latest = listing.about(path.Base(name))
	}
	return latest.info, !latest.unknown && time.Since(latest.asked) < m.life
}

// about returns what a listing says of one name.
func (f fact) about(name string) fact {
	i, found := slices.BinarySearchFunc(f.entries, name, func(e source.Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return fact{asked: f.asked}
	}
	return fact{asked: f.asked, info: f.entries[i].Info, unknown: f.entries[i].Info == nil}
}

func (m *memo) noteListing(dir string, asked time.Time, entries []source.Entry) {
	if len(entries) < maxFacts {
		m.note(dir+"/", fact{asked: asked, entries: slices.Clone(entries)})
	}
}

func (m *memo) drop(name string) { m.note(name, fact{asked: time.Now(), unknown: true}) }

// note keeps a fact, unless a later one is known. A full memo starts again from nothing.
func (m *memo) note(key string, f fact) {
	m.mu.Lock()
	defer m.mu.Unlock()
	weight := 1 + len(f.entries)
	if m.weight+weight > maxFacts {
		m.facts, m.weight, m.emptied = map[string]fact{}, 0, time.Now()
	}
	m.weight += weight
	if f.asked.After(m.facts[key].asked) && f.asked.After(m.emptied) {
		m.facts[key] = f
	}
}
