package acid

import (
	"cmp"
	"context"
	"slices"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/table"
)

// events are the first five columns of a batch of events.
type events [rowField][]int64

func readEvents(b *table.Batch) (e events) {
	for i := range e {
		c := &b.Columns[i]
		e[i] = c.Ints
		if c.Dict != nil {
			e[i] = make([]int64, b.Rows)
			for row, code := range c.Codes[:b.Rows] {
				if len(c.Nulls) == 0 || !c.Nulls[row] {
					e[i][row] = c.Dict.Values().Ints[code]
				}
			}
		}
	}
	return e
}

func (e *events) key(row int) key {
	return key{e[originalWriteField][row], packBucket(e[bucketField][row], 0), e[rowIDField][row]}
}

// ignores reports whether an event is not committed, or an earlier directory has it too.
func (m *member) ignores(currentWrite int64) bool {
	return m.Write != nil && (currentWrite <= m.Write.covered || m.Write.uncommitted(currentWrite))
}

// changes has the last update or deletion of every row that has had one.
type changes struct {
	rows     map[key][]change // by write and bucket; each sorted by row
	versions []version
}

type change struct {
	row     int64
	version int
}

// A version is one statement's updates, or its deletions, in one file.
type version struct {
	write, statement int64
	member           *member
	deletes          bool
}

func (c *changes) Size() int {
	size := 32 * cap(c.versions)
	for _, rows := range c.rows {
		size += 64 + 16*cap(rows)
	}
	return size
}

func (a *Table) changes(ctx context.Context) (*changes, error) {
	return cache.Share(ctx, a.cache, cache.Key{Owner: a.owner}, cache.Long, func() (*changes, error) {
		c := &changes{rows: map[key][]change{}}
		for i := range a.members {
			if m := &a.members[i]; m.mayChange {
				if err := a.files.use(ctx, &m.File, func(t table.Table) error { return c.read(ctx, m, t) }); err != nil {
					return nil, err
				}
			}
		}
		c.keepLast()
		return c, nil
	})
}

func (c *changes) read(ctx context.Context, m *member, t table.Table) error {
	notInserts, err := table.NewPredicate(t.Fields(), operationField, table.NotEqual, "0")
	if err != nil {
		return err
	}
	statement := int64(-1)
	if m.Write != nil {
		statement = m.Write.statement
	}
	indexes := map[version]int{}
	return format.Each(ctx, t.Scan(eventFields(), []table.Predicate{notInserts}), func(b *table.Batch) error {
		if b.Rows == 0 {
			return nil
		}
		e := readEvents(b)
		for row, operation := range e[operationField][:b.Rows] {
			if operation == insertEvent || m.ignores(e[currentWriteField][row]) {
				continue
			}
			v := version{e[currentWriteField][row], statement, m, operation != updateEvent}
			index, ok := indexes[v]
			if !ok {
				index, indexes[v] = len(c.versions), len(c.versions)
				c.versions = append(c.versions, v)
			}
			k := e.key(row)
			c.rows[k.group()] = append(c.rows[k.group()], change{k.row, index})
		}
		return nil
	})
}

func eventFields() []int {
	return []int{operationField, originalWriteField, bucketField, rowIDField, currentWriteField}
}

func (a key) group() key { return key{write: a.write, bucket: a.bucket} }

func (c *changes) keepLast() {
	for group, rows := range c.rows {
		slices.SortFunc(rows, func(a, b change) int {
			if a.row != b.row {
				return cmp.Compare(a.row, b.row)
			}
			x, y := &c.versions[a.version], &c.versions[b.version]
			return cmp.Or(cmp.Compare(y.write, x.write), cmp.Compare(y.statement, x.statement), cmp.Compare(a.version, b.version))
		})
		c.rows[group] = slices.CompactFunc(rows, func(a, b change) bool { return a.row == b.row })
	}
}

// from returns the changes to rows of k's write and bucket, from k on.
func (c *changes) from(k key) []change {
	rows := c.rows[k.group()]
	i, _ := slices.BinarySearchFunc(rows, k.row, func(c change, row int64) int { return cmp.Compare(c.row, row) })
	return rows[i:]
}

// touch reports whether any row of a raw file has changed.
func (c *changes) touch(m *member) bool {
	rows := c.from(m.low)
	return len(rows) > 0 && rows[0].row <= m.high.row
}

// A finder looks up keys in any order, and quickly if they rise.
type finder struct {
	*changes
	last  key
	ahead []change // from(last)
	valid bool
}

// find returns the version that last changed k, or nil.
func (f *finder) find(k key) *version {
	if !f.valid || k.group() != f.last.group() || k.row < f.last.row {
		f.ahead, f.valid = f.from(k), true
	} else if len(f.ahead) > 0 && f.ahead[0].row < k.row {
		f.ahead = f.ahead[1:]
		if len(f.ahead) > 0 && f.ahead[0].row < k.row {
			f.ahead = f.from(k)
		}
	}
	f.last = k
	if len(f.ahead) > 0 && f.ahead[0].row == k.row {
		return &f.versions[f.ahead[0].version]
	}
	return nil
}
