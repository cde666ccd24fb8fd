package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"path"
	"time"
	"unsafe"

	"hcfs/cache"
	"hcfs/detect"
	"hcfs/names"
	"hcfs/share"
	"hcfs/source"
)

// A listing is a directory's names at one time.
type listing struct {
	names []names.Listed
	size  int         // in memory
	dir   source.Info // just before it was read
	at    time.Time
	cost  time.Duration
	links bool // whose targets can change without the directory showing it

	incomplete error // why names may be missing
}

func (l *listing) Size() int { return l.size }

// A listingCache keeps listings in the one cache, except for the last few large
// ones. Reading a file could push such a listing out, to be made again for the next file.
type listingCache struct {
	memory *cache.Cache
	owner  cache.Owner
	large  share.Pool[cache.Key, *listing]
}

func (c *listingCache) init(memory *cache.Cache) {
	const largeKept = 4
	c.memory, c.owner, c.large.MaxIdle = memory, cache.NewOwner(), largeKept
	c.large.Weigh = func(l *listing) int {
		if c.isLarge(l) {
			return 1
		}
		return 0
	}
}

func (c *listingCache) isLarge(l *listing) bool { return int64(l.size) > c.memory.Budget()/8 }

// get returns the listing under name if it is still current, and else a new one.
func (c *listingCache) get(ctx context.Context, name []byte, current func(*listing) bool, list func() (*listing, error)) (*listing, error) {
	sum := sha256.Sum256(name)
	key := cache.Key{Owner: c.owner, A: int64(binary.LittleEndian.Uint64(sum[:])), B: int64(binary.LittleEndian.Uint64(sum[8:]))}
	for asked := time.Now(); ; {
		held, err := c.large.Get(ctx, key, func() (*listing, error) { return cache.Load(ctx, c.memory, key, list) })
		if err != nil {
			return nil, err
		}
		l := held.Value
		good := l.at.After(asked) || current(l)
		if !good || c.isLarge(l) {
			c.memory.Drop(key)
		}
		if !good {
			held.Discard()
		}
		held.Release()
		if good {
			return l, nil
		}
	}
}

// listing returns dir's names. What a link shows as depends on what its reader can
// see of its target, so each other user has their own listing of a directory with links.
func (t *Tree) listing(ctx context.Context, g guest, dir string) ([]names.Listed, error) {
	name := []byte(t.Prefix + dir + "\x00" + t.only)
	current := func(l *listing) bool { return t.current(ctx, dir, l) }
	l, err := t.listings.get(ctx, name, current, func() (*listing, error) { return t.list(ctx, t.FS, dir) })
	if err == nil && g.who != nil && l.links {
		name = fmt.Append(append(name, 0), *g.who)
		l, err = t.listings.get(ctx, name, current, func() (*listing, error) { return t.list(ctx, g.fs, dir) })
	}
	if err != nil {
		return nil, err
	}
	return l.names, l.incomplete
}

func (t *Tree) current(ctx context.Context, dir string, l *listing) bool {
	age := time.Since(l.at)
	if t.Remote {
		return age < t.Freshness
	}
	// Listing a huge directory again for each of its changes would leave no time for anything else.
	if l.cost > time.Millisecond && age < max(min(20*l.cost, t.Freshness), l.cost) {
		return true
	}
	// A mount that comes or goes below the directory does not change its times either, but that is rare.
	life := max(10*time.Second, 100*l.cost)
	if l.links || l.dir.Young {
		life = t.Freshness
	}
	now, err := t.FS.Stat(ctx, dir)
	return err == nil && now.SameBytes(l.dir) && age < life
}

func (t *Tree) named(entries []source.Entry) []names.Listed {
	if holdsTables(t.Place) {
		return t.tableNames(entries)
	}
	return names.ListAs(entries, cmp.Or(t.TableForm, detect.CSV))
}

// list reads a directory, and follows its links in follower.
func (t *Tree) list(ctx context.Context, follower source.FS, dir string) (l *listing, err error) {
	l = new(listing)
	began := time.Now()
	if !t.Remote {
		if l.dir, err = t.FS.Stat(ctx, dir); err != nil {
			return nil, err
		}
	}
	entries := []source.Entry{{Name: t.only}}
	if t.only == "" {
		entries, l.incomplete = t.FS.List(ctx, dir)
		if err := source.UnlessIncomplete(l.incomplete); err != nil {
			return nil, err
		}
	}
	linker, hasLinks := follower.(source.Linker)
	for i, e := range entries {
		if hasLinks && e.Type&fs.ModeSymlink != 0 {
			l.links = true
			entries[i].Inode = 0 // that of the link says nothing of what it shows
			if link, err := linker.Link(path.Join(dir, e.Name)); err == nil && link.File != "" {
				entries[i].Type = 0
			}
		}
		l.size += int(unsafe.Sizeof(names.Listed{})) + 2*len(e.Name)
		if e.Info != nil {
			l.size += int(unsafe.Sizeof(*e.Info)) + len(e.Info.ID)
		}
	}
	l.names = t.named(entries)
	if t.only != "" {
		l.names[0].HasCRC = true // the directory was not read, so it may be there
	}
	l.at, l.cost = time.Now(), time.Since(began)
	return l, nil
}
