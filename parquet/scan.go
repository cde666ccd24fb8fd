package parquet

import (
	"sort"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/table"
)

// splitText is about how much text lies between splits.
const splitText = 3 << 19

// A scan is some fields of a file, in the rows that may match.
type scan struct {
	*file
	fields      []int
	leaves      []*leaf // the fields', in order
	firstLeaves []int   // where each field's start among them
	where       []table.Predicate
	pruned      cache.Owner // of the rows that where leaves
	remote      bool
	splitText   float64
}

func (f *file) Scan(fields []int, where []table.Predicate) format.Decoder[*table.Batch] {
	s := &scan{
		file: f, fields: fields, leaves: make([]*leaf, 0, len(fields)),
		where: where, pruned: cache.NewOwner(), splitText: splitText,
	}
	s.remote = f.isRemote() && !f.small()
	for _, field := range fields {
		n := &f.root.children[field]
		s.firstLeaves = append(s.firstLeaves, len(s.leaves))
		for i := n.leaf; i < n.leafStop; i++ {
			s.leaves = append(s.leaves, &f.leaves[i])
		}
	}
	return s
}

// groupOf returns the index of the group that holds row, or the number of groups.
func (f *file) groupOf(row int64) int {
	return sort.Search(len(f.groups), func(i int) bool { return row < f.groups[i].first+f.groups[i].rows })
}

// rowText guesses the text of one of g's rows from the footer.
func (s *scan) rowText(g *rowGroup) float64 {
	text := float64(g.rows)
	for _, l := range s.leaves {
		ch, typical := &g.chunks[l.index], 8.0
		switch {
		case l.kind == table.Timestamp || l.kind == table.Instant:
			typical = 24
		case ch.stringBytes > 0:
			typical = 1 + float64(ch.stringBytes)/float64(ch.slots)
		case l.physical == typeByteArray:
			typical = 16
		}
		text += max(typical*float64(ch.slots), float64(ch.plainSize))
	}
	return text / float64(g.rows)
}

// plainSize is the size of g's scanned chunks once they are decompressed.
func (s *scan) plainSize(g *rowGroup) (size float64) {
	for _, l := range s.leaves {
		size += float64(g.chunks[l.index].plainSize)
	}
	return size
}

// step is the distance between the rows of g at which a split may fall. No batch runs past one.
func (s *scan) step(g *rowGroup) int64 {
	if s.tooWideToSplit(g) {
		return g.rows
	}
	step := max(int64(s.splitText/s.rowText(g)), 1)
	if step > batchRows {
		step -= step % batchRows
	}
	return step
}

// tooWideToSplit reports whether a split inside g would have too few rows to pay for opening
// every column. The cores then share each batch's columns instead.
func (s *scan) tooWideToSplit(g *rowGroup) bool {
	const fewRows = 512
	return len(s.fields) >= table.Wide && s.splitText/s.rowText(g) < fewRows
}
