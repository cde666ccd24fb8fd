package local

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
	"math"
	"slices"
	"sort"
	"sync"
)

// blockSize is the unit of checksums. The kernel reads no less, so whole blocks cost no more I/O.
const blockSize = 4 << 10

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// A span is the blocks from first up to, but not including, end.
type span struct{ first, end int64 }

// spanOf returns the blocks that hold the bytes from off up to end.
func spanOf(off, end int64) span { return span{off / blockSize, (end + blockSize - 1) / blockSize} }

// A blockSet is spans in order, none of which touch. A file read from end to end is one span.
type blockSet []span

// find returns the index of the first span that ends after block.
func (s blockSet) find(block int64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].end > block })
}

func (s blockSet) covers(blocks span) bool {
	i := s.find(blocks.first)
	return blocks.first >= blocks.end || i < len(s) && s[i].first <= blocks.first && blocks.end <= s[i].end
}

func (s blockSet) has(block int64) bool { return s.covers(span{block, block + 1}) }

// with may change s.
func (s blockSet) with(blocks span) blockSet {
	if blocks.first >= blocks.end {
		return s
	}
	from := s.find(blocks.first - 1)
	to := from
	for ; to < len(s) && s[to].first <= blocks.end; to++ {
		blocks = span{min(blocks.first, s[to].first), max(blocks.end, s[to].end)}
	}
	return slices.Replace(s, from, to, blocks)
}

func (s blockSet) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, blocks := range s {
			for block := blocks.first; block < blocks.end; block++ {
				if !yield(block) {
					return
				}
			}
		}
	}
}

func (s blockSet) count() (n int64) {
	for _, blocks := range s {
		n += blocks.end - blocks.first
	}
	return n
}

// A digest stands for the bytes of some blocks. Its total is a sum, so
// blocks can be added in any order, and it stays small however many there are.
type digest struct {
	blocks blockSet
	total  uint64
}

// term mixes a block's checksum with its place, by the last step of SplitMix64.
func term(block int64, sum uint32) uint64 {
	x := uint64(block)*0x9e3779b97f4a7c15 + uint64(sum)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// add takes in those of some consecutive blocks that d lacks.
func (d *digest) add(first int64, sums []uint32) {
	for i, sum := range sums {
		if block := first + int64(i); !d.blocks.has(block) {
			d.total += term(block, sum)
		}
	}
	d.blocks = d.blocks.with(span{first, first + int64(len(sums))})
}

func (d digest) equal(e digest) bool { return d.total == e.total && slices.Equal(d.blocks, e.blocks) }

// A sumTable holds the checksum of each of some blocks, which takes a thousandth of their size.
type sumTable struct {
	blocks blockSet
	pages  map[int64]*[sumsPerPage]uint32
}

const sumsPerPage = 256

func (t *sumTable) at(block int64) *uint32 {
	page := t.pages[block/sumsPerPage]
	if page == nil {
		if t.pages == nil {
			t.pages = map[int64]*[sumsPerPage]uint32{}
		}
		page = new([sumsPerPage]uint32)
		t.pages[block/sumsPerPage] = page
	}
	return &page[block%sumsPerPage]
}

// put stores the sums of consecutive blocks. It reports false if one of them contradicts what t has.
func (t *sumTable) put(first int64, sums []uint32) bool {
	for i, sum := range sums {
		block := first + int64(i)
		if t.blocks.has(block) && *t.at(block) != sum {
			return false
		}
		*t.at(block) = sum
	}
	return true
}

// confirms reports whether the sums that have been put add up to d.
func (t *sumTable) confirms(d digest) bool {
	var total uint64
	for block := range d.blocks.all() {
		total += term(block, *t.at(block))
	}
	return total == d.total
}

// A fingerprint is a ctime, and digests of a file that had it. docs/index-format.md gives its bytes.
type fingerprint struct {
	changed int64 // in nanoseconds; 0 if no ctime vouches for the digests
	digests []digest
}

func (f fingerprint) encode() []byte {
	out := binary.AppendUvarint(nil, uint64(f.changed))
	for _, d := range f.digests {
		out = binary.AppendUvarint(out, d.total)
		out = binary.AppendUvarint(out, uint64(len(d.blocks)))
		var last int64
		for _, blocks := range d.blocks {
			out = binary.AppendUvarint(out, uint64(blocks.first-last))
			out = binary.AppendUvarint(out, uint64(blocks.end-blocks.first))
			last = blocks.end
		}
	}
	return out
}

// parseFingerprint refuses blocks that a file of this size does not have.
func parseFingerprint(in []byte, size int64) (f fingerprint, ok bool) {
	ok = true
	number := func(most uint64) uint64 {
		n, width := binary.Uvarint(in)
		if width <= 0 || n > most {
			ok, in = false, nil
			return 0
		}
		in = in[width:]
		return n
	}
	f.changed = int64(number(math.MaxUint64))
	for fileEnd := spanOf(0, size).end; len(in) > 0; {
		d := digest{total: number(math.MaxUint64)}
		var last int64
		for range number(uint64(len(in))) {
			first := last + int64(number(uint64(fileEnd-last)))
			last = first + int64(number(uint64(fileEnd-first)))
			d.blocks = d.blocks.with(span{first, last})
		}
		f.digests = append(f.digests, d)
	}
	return f, ok
}
