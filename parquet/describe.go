package parquet

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"hcfs/format"
	"hcfs/table"
)

// Describe reports the footer, and reads nothing.
func (f *file) Describe(context.Context) (format.Report, error) {
	r := format.Report{
		Format: "parquet", Version: strconv.FormatInt(f.version, 10), Writer: f.createdBy,
		StoredBytes: f.src.Size(), Rows: new(f.rows), RowGroups: new(f.allGroups),
	}
	var codecs []string
	for _, g := range f.groups {
		for i := range g.chunks {
			codecs = append(codecs, codecName(g.chunks[i].codec))
		}
	}
	slices.Sort(codecs)
	r.Codec = strings.Join(slices.Compact(codecs), ",")
	r.Schema = table.DescribeFields(f.Fields(), f.summary())
	if len(f.metadata) > 0 {
		r.Metadata = map[string]string{}
	}
	for _, kv := range f.metadata {
		r.Metadata[string(kv.key)] = table.MetadataText(kv.value)
	}
	return r, nil
}

func (f *file) Summary(context.Context) (table.Summary, error) { return f.summary(), nil }

func (f *file) summary() table.Summary {
	s := table.Summary{Rows: new(f.rows), Fields: make([]table.Stats, len(f.Fields()))}
	for i := range s.Fields {
		s.Fields[i] = f.fileStats(f.flatLeaf(i))
	}
	return s
}

// fileStats joins the statistics of a flat leaf's chunks. l may be nil.
func (f *file) fileStats(l *leaf) (all table.Stats) {
	if l == nil {
		return all
	}
	var least, greatest *table.Column
	nulls, counted, bounded := int64(0), true, true
	for _, g := range f.groups {
		s := f.chunkStats(l, &g.chunks[l.index])
		counted = counted && s.Nulls != nil
		if counted {
			nulls += *s.Nulls
		}
		if s.AllNull {
			continue
		}
		bounded = bounded && s.Bounds != nil
		if !bounded {
			continue
		}
		if least == nil || l.compare(s.Bounds, 0, least, 0) < 0 {
			least = s.Bounds
		}
		if greatest == nil || l.compare(s.Bounds, 1, greatest, 1) > 0 {
			greatest = s.Bounds
		}
	}
	if counted {
		all.Nulls, all.AllNull = &nulls, nulls == f.rows
	}
	if bounded && least != nil {
		all.Bounds = joinBounds(least, greatest)
	}
	return all
}

// joinBounds returns the first slot of lo and the second of hi.
func joinBounds(lo, hi *table.Column) *table.Column {
	col := &table.Column{Ints: ends(lo.Ints, hi.Ints), Nanos: ends(lo.Nanos, hi.Nanos), Floats: ends(lo.Floats, hi.Floats)}
	if len(lo.Offsets) > 0 {
		col.Bytes = slices.Concat(lo.Bytes[:lo.Offsets[1]], hi.Bytes[hi.Offsets[1]:])
		col.Offsets = []uint32{0, lo.Offsets[1], uint32(len(col.Bytes))}
	}
	return col
}

func ends[T int64 | int32 | float64](lo, hi []T) []T {
	if len(lo) == 0 {
		return nil
	}
	return []T{lo[0], hi[1]}
}
