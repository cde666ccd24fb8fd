package members

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/index"
)

const (
	blockSize = 16 << 10
	maxName   = 1024 // the longest that FUSE carries
	maxPath   = 64 << 10
)

// A Builder takes members in the archive's order. A name that comes twice is
// its last version. The zero Builder is ready.
type Builder struct {
	records []byte // encoded, since a million Members would take several times the room
	rows    []row
	dirs    map[dirName]Dir // those that no later member has replaced
	lastDir Dir
	links   []hardLink
	damage  error
}

type row struct {
	parent Dir
	at     uint32 // where its record starts, which also says which of two came first
}

type dirName struct {
	parent Dir
	name   string
}

type hardLink struct {
	at     uint32
	target key
}

// Damaged notes that members may be missing. The first cause is kept.
func (b *Builder) Damaged(cause error) {
	if b.damage == nil {
		b.damage = cause
	}
}

// Add adds a member, and any directory above it that the archive has left out.
// Its path counts from the top of the archive, which no ".." gets past.
// Add fails only at a limit.
func (b *Builder) Add(m Member) error {
	parts := split(m.Name)
	switch {
	case len(m.Name) > maxPath || slices.ContainsFunc(parts, unusable), len(parts) == 0 && !m.Mode.IsDir():
		b.Damaged(format.Unsupportedf(m.Offset, "no file can have the name %.100q", m.Name))
		return nil
	case len(parts) == 0:
		return nil
	}
	parent := Root
	for _, name := range parts[:len(parts)-1] {
		dir, known := b.dirs[dirName{parent, name}]
		if !known {
			dir = b.put(parent, Member{Name: name, Mode: fs.ModeDir | 0o755})
		}
		parent = dir
	}
	m.Name = parts[len(parts)-1]
	b.put(parent, m)
	return cmp.Or(Count.Check(format.NoOffset, int64(len(b.rows))), ListSize.Check(format.NoOffset, int64(len(b.records))))
}

// AddHardLink adds another name for what the path target stands for at this point of the archive.
func (b *Builder) AddHardLink(m Member, target string) error {
	to, found := b.keyOf(target)
	before := len(b.rows)
	m.Size, m.Refusal = 1, "it is a hard link to a file that the archive does not hold" // a size, so that a read meets the refusal
	err := b.Add(m)
	if found && len(b.rows) > before {
		b.links = append(b.links, hardLink{b.rows[len(b.rows)-1].at, to})
	}
	return err
}

func split(name string) []string {
	clean := path.Clean("/" + name)
	if clean == "/" {
		return nil
	}
	return strings.Split(clean[1:], "/")
}

func unusable(name string) bool {
	return name == "" || name == "." || name == ".." || len(name) > maxName || strings.ContainsAny(name, "/\x00")
}

func (b *Builder) keyOf(name string) (_ key, found bool) {
	parts, parent := split(name), Root
	if len(parts) == 0 {
		return key{}, false
	}
	for _, name := range parts[:len(parts)-1] {
		parent, found = b.dirs[dirName{parent, name}]
		if !found {
			return key{}, false
		}
	}
	return key{parent, []byte(parts[len(parts)-1])}, true
}

// put returns m's number, if it is a directory.
func (b *Builder) put(parent Dir, m Member) Dir {
	at := dirName{parent, m.Name}
	switch dir, known := b.dirs[at]; {
	case !m.Mode.IsDir():
		delete(b.dirs, at)
	case known:
		m.Dir = dir
	default:
		if b.dirs == nil {
			b.dirs = map[dirName]Dir{}
		}
		b.lastDir++
		m.Dir = b.lastDir
		b.dirs[dirName{parent, strings.Clone(m.Name)}] = m.Dir
	}
	b.rows = append(b.rows, row{parent, uint32(len(b.records))})
	b.records = m.appendTo(b.records)
	return m.Dir
}

func (b *Builder) key(r row) key {
	d := Decoder{Rest: b.records[r.at:]}
	return key{r.parent, d.bytes()}
}

func (b *Builder) member(at uint32) Member {
	d := Decoder{Rest: b.records[at:]}
	return d.member()
}

// resolveLinks returns, for the record of each hard link, the record that has its bytes. The rows are sorted.
func (b *Builder) resolveLinks() map[uint32]uint32 {
	resolved := map[uint32]uint32{}
	for _, link := range b.links {
		next, _ := slices.BinarySearchFunc(b.rows, link, func(r row, link hardLink) int {
			return cmp.Or(b.key(r).compare(link.target), cmp.Compare(r.at, link.at))
		})
		if next == 0 || b.key(b.rows[next-1]).compare(link.target) != 0 {
			continue
		}
		at := b.rows[next-1].at
		if earlier, isLink := resolved[at]; isLink {
			at = earlier
		}
		if !b.member(at).Mode.IsDir() {
			resolved[link.at] = at
		}
	}
	return resolved
}

// Finish returns the List, which can then be stored under sealedBy.
func (b *Builder) Finish(sealedBy index.Key, spool *index.Spool, memory *cache.Cache) *List {
	slices.SortFunc(b.rows, func(x, y row) int { return cmp.Or(b.key(x).compare(b.key(y)), cmp.Compare(x.at, y.at)) })
	resolved := b.resolveLinks()
	l := &List{index: index.New(sealedBy, spool), memory: memory, owner: cache.NewOwner(), Damage: b.damage}
	var block, firsts []byte
	for i, r := range b.rows {
		k := b.key(r)
		if i+1 < len(b.rows) && k.compare(b.key(b.rows[i+1])) == 0 {
			continue
		}
		at, isLink := resolved[r.at]
		if !isLink {
			at = r.at
		}
		m := b.member(at)
		m.Name = string(k.name)
		if len(block) == 0 {
			firsts = k.appendTo(firsts)
		}
		block = m.appendTo(AppendNumbers(block, int64(r.parent)))
		if len(block) >= blockSize || i+1 == len(b.rows) {
			l.addBlock(block)
			block = nil
		}
	}
	l.addBlock(firsts)
	l.setFirsts(firsts)
	return l
}
