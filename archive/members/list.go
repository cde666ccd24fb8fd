package members

import (
	"context"
	"iter"
	"slices"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/index"
)

// A List is the members of one archive. It is safe for concurrent use.
// Its methods fail with index.ErrLost if it was loaded from a file that has gone since.
type List struct {
	// Damage says why members may be missing, if they may.
	Damage error

	index  *index.Index
	firsts []key // of each block
	memory *cache.Cache
	owner  cache.Owner
}

// Load returns the List that is stored under sealedBy, or nil. It reads none of the members.
func Load(ctx context.Context, store *index.Store, sealedBy index.Key, memory *cache.Cache) *List {
	x := store.Load(ctx, sealedBy)
	if x == nil || len(x.Segments) == 0 {
		return nil
	}
	l := &List{index: x, memory: memory, owner: cache.NewOwner()}
	last, err := x.Point(ctx, x.Segments[len(x.Segments)-1], nil)
	if err != nil || !l.setFirsts(last.State) {
		return nil
	}
	return l
}

// Save stores the List, unless it is damaged: a stored one would pass for complete.
func (l *List) Save(ctx context.Context, store *index.Store) error {
	if l.Damage != nil {
		return nil //nolint:nilerr // each listing reports it
	}
	return store.Save(ctx, l.index)
}

// Distrust keeps this copy of the List from being loaded again.
func (l *List) Distrust(store *index.Store) { store.Distrust(l.index) }

func (l *List) addBlock(data []byte) {
	l.index.Add(index.Pack(format.Point{Pos: int64(len(l.index.Segments)), State: data}))
}

func (l *List) setFirsts(encoded []byte) (ok bool) {
	d := Decoder{Rest: encoded}
	for len(d.Rest) > 0 {
		l.firsts = append(l.firsts, d.key())
	}
	return !d.Malformed && len(l.firsts) == len(l.index.Segments)-1
}

// Find looks up a name in a directory.
func (l *List) Find(ctx context.Context, dir Dir, name string) (_ Member, found bool, err error) {
	for m, err := range l.From(ctx, dir, name) {
		return m, err == nil && m.Name == name, err
	}
	return Member{}, false, nil
}

// From yields a directory's members in byte order, starting where the name first is or would be.
func (l *List) From(ctx context.Context, dir Dir, first string) iter.Seq2[Member, error] {
	return func(yield func(Member, error) bool) {
		start := key{dir, []byte(first)}
		n, exact := slices.BinarySearchFunc(l.firsts, start, key.compare)
		if !exact {
			n = max(n-1, 0)
		}
		for ; n < len(l.firsts) && l.firsts[n].parent <= dir; n++ {
			b, err := l.block(ctx, n)
			if err != nil {
				yield(Member{}, err)
				return
			}
			for _, at := range b.starts[b.search(start):] {
				d := Decoder{Rest: b.data[at:]}
				if Dir(d.Number()) != dir || !yield(d.member(), nil) {
					return
				}
			}
		}
	}
}

// A block is some members in order, each after the number of its directory.
type block struct {
	data   []byte
	starts []uint32
}

func (b *block) Size() int { return cap(b.data) + 4*cap(b.starts) }

func (b *block) search(k key) int {
	i, _ := slices.BinarySearchFunc(b.starts, k, func(at uint32, k key) int {
		d := Decoder{Rest: b.data[at:]}
		return d.key().compare(k)
	})
	return i
}

// block checks each member, since anyone who can read an archive can seal a list for it.
func (l *List) block(ctx context.Context, n int) (*block, error) {
	return cache.Load(ctx, l.memory, cache.Key{Owner: l.owner, A: int64(n)}, func() (*block, error) {
		p, err := l.index.Point(ctx, l.index.Segments[n], nil)
		if err != nil {
			return nil, err
		}
		b := &block{data: p.State}
		for d := (Decoder{Rest: b.data}); len(d.Rest) > 0; {
			b.starts = append(b.starts, uint32(len(b.data)-len(d.Rest)))
			parent, m := Dir(d.Number()), d.member()
			if d.Malformed || unusable(m.Name) || m.Size < 0 || m.Offset < 0 || m.Mode.IsDir() && m.Dir <= parent {
				return nil, index.ErrLost
			}
		}
		return b, nil
	})
}
