package hudi

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hcfs/cache"
	"hcfs/dataset"
	"hcfs/dataset/lake"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
	"hcfs/table/project"
)

const (
	payloadPackage = "org.apache.hudi.common.model."
	deletedColumn  = "_hoodie_is_deleted"
)

// orderingColumn returns the column whose greatest value wins a merge. If there is none, the latest write wins.
func (p properties) orderingColumn() (string, error) {
	payload := cmp.Or(p["hoodie.compaction.payload.class"], p["hoodie.table.legacy.payload.class"])
	rule := cmp.Or(p["hoodie.record.merge.mode"], payload, "COMMIT_TIME_ORDERING")
	if rule == "CUSTOM" {
		rule = cmp.Or(payload, rule)
	}
	for key, value := range p {
		if key == "hoodie.table.partial.update.mode" && value != "NONE" || strings.HasPrefix(key, "hoodie.record.merge.property.") {
			return "", lake.Unsupportedf("the Hudi merge rule %s=%s", key, value)
		}
	}
	const stockMerger = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5"
	if merger := cmp.Or(p["hoodie.compaction.record.merger.strategy"], stockMerger); merger != stockMerger {
		return "", lake.Unsupportedf("the Hudi merge strategy %q", merger)
	}
	switch strings.TrimPrefix(rule, payloadPackage) {
	case "COMMIT_TIME_ORDERING", "OverwriteWithLatestAvroPayload":
		return "", nil
	case "EVENT_TIME_ORDERING", "DefaultHoodieRecordPayload", "EventTimeAvroPayload":
		column := cmp.Or(p["hoodie.table.ordering.fields"], p["hoodie.table.precombine.field"])
		if strings.ContainsAny(column, ",.") {
			return "", lake.Unsupportedf("Hudi's ordering by several or nested fields (%s)", column)
		}
		return column, nil
	}
	return "", lake.Unsupportedf("the Hudi merge rule %q", rule)
}

// A merge finds the rows of a slice that later ones replace or delete.
type merge struct {
	paths   []string // the base file, if there is one, and then the logs
	hasBase bool
	blocks  []block
	orderBy string
	owner   cache.Owner
}

// partsOf returns a slice's base file and its blocks of rows.
func (r *reader) partsOf(ctx context.Context, s *slice) (parts []lake.DataFile, err error) {
	m := &merge{hasBase: s.base.name != "", owner: cache.NewOwner()}
	if m.hasBase {
		m.paths, parts = []string{r.Path(s.base.name)}, []lake.DataFile{{Path: r.Path(s.base.name)}}
	}
	for _, log := range s.logs {
		if err := r.addBlocks(ctx, m, log.name); err != nil {
			return nil, err
		}
	}
	if len(m.blocks) == 0 {
		return parts, nil
	}
	if m.orderBy, err = r.properties.orderingColumn(); err != nil {
		return nil, err
	}
	id := m.orderBy
	for _, b := range m.blocks {
		id += fmt.Sprint(" ", b.file, b.content)
	}
	deletes := func(block int) *lake.Deletes {
		return &lake.Deletes{Paths: m.paths, ID: fmt.Sprint(block, " of ", id), Load: m.loader(block)}
	}
	if m.hasBase {
		parts[0].Deletes = deletes(baseFile)
	}
	for i, b := range m.blocks {
		if b.kind != deleteBlock {
			parts = append(parts, lake.DataFile{Path: m.paths[b.file], Inner: b.table, Deletes: deletes(i)})
		}
	}
	return parts, nil
}

// addBlocks adds the blocks of a log that count.
func (r *reader) addBlocks(ctx context.Context, m *merge, name string) error {
	at := r.Path(name)
	committed, named := r.timeline.written[name]
	if info, err := r.FS.Stat(ctx, at); err == nil && info.Size == 0 && !named {
		return nil // its writer has only just begun
	}
	file := len(m.paths)
	m.paths = append(m.paths, at)
	return r.WithStored(ctx, at, func(src source.File) error {
		if src.Size() < committed {
			return lake.Damagef("it has %d of its %d bytes", src.Size(), committed)
		}
		for off := int64(0); off < src.Size(); {
			b, err := readBlock(ctx, src, off)
			instant := b.header[instantKey]
			counts := r.timeline.counts(instant)
			switch {
			case err != nil && format.UnlessDamage(err) == nil && instant != "" && !counts && off >= committed:
				return nil // a write that failed, or is still going on
			case err != nil:
				return err
			case b.kind == rollbackBlock:
				m.blocks = slices.DeleteFunc(m.blocks, func(old block) bool { return old.header[instantKey] == b.header[targetKey] })
			case !counts:
			case b.header[partialKey] == "true" || b.header[compactedKey] != "":
				return lake.Unsupportedf("Hudi's partial updates and log compaction")
			case b.kind == deleteBlock, b.kind == avroBlock, b.kind == parquetBlock:
				b.file = file
				m.blocks = append(m.blocks, b)
			default:
				return lake.Unsupportedf("a Hudi log block of type %d", b.kind)
			}
			off = b.end
		}
		return nil
	})
}

// baseFile stands in place of a block's index.
const baseFile = -1

// losers are the positions of the rows that do not count, by block.
type losers struct{ byBlock map[int]*roaring64.Bitmap }

func (l *losers) Size() (n int) {
	for _, positions := range l.byBlock {
		n += int(positions.GetSizeInBytes())
	}
	return n
}

func (l *losers) add(c change) {
	if c.position < 0 {
		return
	}
	if l.byBlock[c.block] == nil {
		l.byBlock[c.block] = roaring64.New()
	}
	l.byBlock[c.block].Add(uint64(c.position))
}

func (m *merge) loader(block int) func(context.Context, *dataset.Opener, []*dataset.File) (*project.Deletes, error) {
	return func(ctx context.Context, o *dataset.Opener, files []*dataset.File) (*project.Deletes, error) {
		lost, err := cache.Share(ctx, o.Cache, cache.Key{Owner: m.owner}, cache.Brief, func() (*losers, error) { return m.run(ctx, o, files) })
		if err != nil {
			return nil, err
		}
		return &project.Deletes{Positions: lost.byBlock[block]}, nil
	}
}

// A change is a row, or a delete, for one key.
type change struct {
	block    int
	position int64 // -1 in a delete block
	order    ordering
}

// run settles the logs among themselves, and then each winner against the base file, as Hudi does.
func (m *merge) run(ctx context.Context, o *dataset.Opener, files []*dataset.File) (*losers, error) {
	lost, latest := &losers{map[int]*roaring64.Bitmap{}}, map[string]change{}
	offer := func(key string, c change) {
		old, seen := latest[key]
		if seen && m.outranks(old, c) {
			lost.add(c)
			return
		}
		if seen {
			lost.add(old)
		}
		latest[key] = c
	}
	for i, b := range m.blocks {
		var err error
		if b.kind == deleteBlock {
			var content []byte
			if content, err = lake.ReadBytes(ctx, o, files[b.file], b.content); err == nil {
				err = eachDelete(content, func(key string, order ordering) { offer(key, change{i, -1, order}) })
			}
		} else {
			var t table.Table
			if t, err = b.table(ctx, o, files[b.file]); err == nil {
				err = m.eachKey(ctx, t, func(key []byte, row table.Value, position int64) {
					c := change{i, position, orderingOf(row.Field(m.orderBy))}
					if row.Field(deletedColumn).Int() != 0 {
						lost.add(c)
					}
					offer(string(key), c)
				})
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%v: %w", files[b.file], err)
		}
	}
	if !m.hasBase {
		return lost, nil
	}
	return lost, lake.WithTable(ctx, o, files[0], func(t table.Table) error {
		return m.eachKey(ctx, t, func(key []byte, row table.Value, position int64) {
			logged, changed := latest[string(key)]
			if !changed {
				return
			}
			if base := (change{baseFile, position, orderingOf(row.Field(m.orderBy))}); m.outranks(base, logged) {
				lost.add(logged)
			} else {
				lost.add(base)
			}
		})
	})
}

func (m *merge) eachKey(ctx context.Context, t table.Table, use func(key []byte, row table.Value, position int64)) error {
	var position int64
	want := func(f table.Field) bool { return f.Name == keyColumn || f.Name == m.orderBy || f.Name == deletedColumn }
	return table.EachRow(ctx, t, want, func(row table.Value, _ int64) error {
		key := row.Field(keyColumn).Bytes()
		if len(key) == 0 {
			return lake.Unsupportedf("merging Hudi rows that have no %s", keyColumn)
		}
		use(key, row, position)
		position++
		return nil
	})
}

// outranks reports whether an earlier change wins over a later one.
func (m *merge) outranks(earlier, later change) bool {
	a, b := earlier.order, later.order
	switch {
	case m.orderBy == "":
		return false
	case a.number != nil && b.number != nil:
		return a.number.Cmp(b.number) > 0
	}
	return a.text != nil && b.text != nil && *a.text > *b.text
}

// An ordering is a value of the ordering column: a number, a text or neither.
type ordering struct {
	number *big.Rat
	text   *string
}

func floatOrdering(f float64) ordering { return ordering{number: new(big.Rat).SetFloat64(f)} }

func orderingOf(v table.Value) ordering {
	switch v.Kind() {
	case table.Null:
		return ordering{}
	case table.String, table.Binary:
		return ordering{text: new(string(v.Bytes()))}
	case table.Float32, table.Float64:
		return floatOrdering(v.Float())
	case table.Decimal:
		number, _ := new(big.Rat).SetString(v.String())
		return ordering{number: number}
	}
	return ordering{number: big.NewRat(v.Int(), 1)}
}
