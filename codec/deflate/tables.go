package deflate

import (
	"math/bits"
	"sync"
)

const (
	maxCodeBits = 15
	litBits     = 12 // that index the root of each table
	distBits    = 8
	lengthsBits = 7

	endOfBlock   = 256
	maxLitCodes  = 286
	maxDistCodes = 30
	fixedLits    = 288 // the fixed codes include symbols that must not occur
	fixedDists   = 32
)

// An entry says what the next bits of input mean. In the literal table that is
// one or two literals, a match length, or a literal and then a length:
//
//	31      24 23     16 15   14  11        8    7        6        5    4        0
//	| second  |  first  | count | | code bits | special | noMatch | link | all bits |
//
// Count is the number of literals, and second is a literal or a base length less
// three. The bits after the code bits are added to the base. Elsewhere the top
// half is one value: a base distance, or where a link's subtable starts.
// The fields of two symbols add up to the entry for both.
type entry uint32

const (
	link       = 1 << 5 // with special: the code is longer than the root
	noMatch    = 1 << 6
	special    = 1 << 7
	oneLiteral = 1 << 14
	blockEnd   = special | 1<<16 // any other special entry is an invalid code
	perCodeBit = 1<<8 | 1
)

func (e entry) bits() uint     { return uint(e & 31) }
func (e entry) codeBits() uint { return uint(e >> 8 & 15) }
func (e entry) literals() int  { return int(e >> 14 & 3) }
func (e entry) value() int     { return int(e >> 16) }
func (e entry) endsBlock() bool {
	return e&^(31*perCodeBit) == blockEnd
}

func (e entry) extra(in uint64) int    { return int(in & (1<<e.bits() - 1) >> e.codeBits()) }
func (e entry) length(in uint64) int   { return int(e>>24) + 3 + e.extra(in) }
func (e entry) distance(in uint64) int { return e.value() + e.extra(in) }

// tables decode one block. A subtable serves at least two codes, which bounds their room.
type tables struct {
	lit    [1<<litBits + maxLitCodes/2<<(maxCodeBits-litBits)]entry
	dist   [1<<distBits + maxDistCodes/2<<(maxCodeBits-distBits)]entry
	noDist [1 << distBits]entry //nolint:unused // zeros, for the assembly to look up after a literal

	// branchOn holds the flags that take an entry off the assembly's straight path.
	branchOn entry
}

func (t *tables) litEntry(in uint64) entry {
	e := t.lit[in&(1<<litBits-1)]
	if e&link != 0 {
		e = t.lit[e.value()+int(in>>litBits&(1<<e.codeBits()-1))]
	}
	return e
}

func (t *tables) distEntry(in uint64) entry {
	e := t.dist[in&(1<<distBits-1)]
	if e&link != 0 {
		e = t.dist[e.value()+int(in>>distBits&(1<<e.codeBits()-1))]
	}
	return e
}

func (t *tables) build(litLens, distLens []uint8) error {
	symbols := alphabets()
	if litLens[endOfBlock] == 0 || !fillTable(t.lit[:], litBits, litLens, symbols.lit[:]) {
		return fault("invalid literal and length code")
	}
	if !fillTable(t.dist[:], distBits, distLens, symbols.dist[:]) {
		return fault("invalid distance code")
	}
	// Code lengths tell how likely a match is. Where it is rare, a branch on it predicts well.
	matchShare := 0
	for _, n := range litLens[endOfBlock+1:] {
		matchShare += 1 << maxCodeBits >> n & (1<<maxCodeBits - 1)
	}
	t.branchOn = special
	if matchShare < 1<<maxCodeBits/8 {
		t.branchOn |= noMatch
	}
	return nil
}

// symbolEntries holds each symbol's entry, less the length of its code.
type symbolEntries struct {
	lit     [fixedLits]entry
	dist    [fixedDists]entry
	lengths [len(lengthsOrder)]entry
}

var alphabets = sync.OnceValue(func() *symbolEntries {
	var s symbolEntries
	for i := range entry(endOfBlock) {
		s.lit[i] = i<<16 | oneLiteral | noMatch
	}
	s.lit[endOfBlock] = blockEnd
	for i, base := 0, entry(0); i < 28; i++ {
		extra := entry(max(i/4-1, 0))
		s.lit[endOfBlock+1+i] = base<<24 | extra
		base += 1 << extra
	}
	s.lit[285], s.lit[286], s.lit[287] = (maxMatch-3)<<24, special, special
	for i, base := 0, entry(1); i < maxDistCodes; i++ {
		extra := entry(max(i/2-1, 0))
		s.dist[i] = base<<16 | extra
		base += 1 << extra
	}
	s.dist[30], s.dist[31] = special, special
	for i := range s.lengths {
		s.lengths[i] = entry(i) << 16
	}
	return &s
})

// fixedCode is the code of blocks that bring none.
type fixedCode struct {
	tables
	litLens [fixedLits]uint8
}

var fixed = sync.OnceValue(func() *fixedCode {
	var c fixedCode
	for i := range c.litLens {
		switch {
		case i < 144 || i >= 280:
			c.litLens[i] = 8
		case i < endOfBlock:
			c.litLens[i] = 9
		default:
			c.litLens[i] = 7
		}
	}
	var distLens [fixedDists]uint8
	for i := range distLens {
		distLens[i] = 5
	}
	_ = c.build(c.litLens[:], distLens[:]) // both codes are complete
	return &c
})

// A codeword is a symbol's bits in the order they are read, and its entry.
type codeword struct {
	bits  uint32
	entry entry
}

// fillTable reports whether lens is a complete code or, as zlib allows, at
// most one code of one bit. The table grows by doubling, a bit at a time, so
// that each code and each pair of codes is stored once and then only copied.
func fillTable(table []entry, rootBits int, lens []uint8, symbols []entry) bool {
	var count, first, next [maxCodeBits + 2]int
	for _, n := range lens {
		count[n&15]++
	}
	var code [maxCodeBits + 2]uint16
	space, longest := 0, 0
	for n := 1; n <= maxCodeBits; n++ {
		code[n] = uint16(space << 1)
		first[n+1] = first[n] + count[n]
		space += count[n] << (maxCodeBits - n)
		if count[n] > 0 {
			longest = n
		}
	}
	if space != 1<<maxCodeBits && (longest > 1 || count[1] > 1) {
		return false
	}

	var sorted [fixedLits]codeword
	next = first
	for sym, n := range lens {
		n &= 15
		if n != 0 {
			sorted[next[n]] = codeword{uint32(bits.Reverse16(code[n])), symbols[sym] + entry(n)*perCodeBit}
			next[n]++
			code[n] += 1 << (16 - n)
		}
	}

	table[0] = special + perCodeBit
	for n := 1; n <= rootBits; n++ {
		copy(table[1<<(n-1):1<<n], table)
		for _, w := range sorted[first[n]:first[n+1]] {
			table[w.bits] = w.entry
		}
		for lead := 1; lead < n && rootBits == litBits; lead++ {
			if count[lead] > 0 && count[n-lead] > 0 {
				fillPairs(table, sorted[first[lead]:first[lead+1]], sorted[first[n-lead]:first[n-lead+1]])
			}
		}
	}
	if longest > rootBits {
		fillSubtables(table, uint(rootBits), uint(longest-rootBits), sorted[first[rootBits+1]:first[longest+1]])
	}
	return true
}

// fillPairs stores each literal among leads, whose codes have one length,
// together with each symbol that may follow it.
func fillPairs(table []entry, leads, follows []codeword) {
	shift := leads[0].entry.codeBits()
	for len(leads) > 0 && leads[len(leads)-1].entry&noMatch == 0 {
		leads = leads[:len(leads)-1]
	}
	root := (*[1 << litBits]entry)(table)
	for _, w := range follows {
		if w.entry&special != 0 {
			continue
		}
		second := w.entry
		if second&noMatch != 0 {
			second = second&0xffff | second>>16<<24
		}
		second -= noMatch // the lead's
		high := w.bits << shift
		for _, lead := range leads {
			root[(lead.bits|high)%(1<<litBits)] = lead.entry + second
		}
	}
}

// fillSubtables relies on codes with one root being neighbours in canonical order.
func fillSubtables(table []entry, rootBits, subBits uint, long []codeword) {
	var sub []entry
	free, lastRoot := 1<<rootBits, -1
	for _, w := range long {
		if root := int(w.bits) & (1<<rootBits - 1); root != lastRoot {
			table[root] = entry(free)<<16 | entry(subBits)<<8 | special | link
			sub, lastRoot = table[free:][:1<<subBits], root
			free += len(sub)
		}
		for i := int(w.bits >> rootBits); i < len(sub); i += 1 << (w.entry.codeBits() - rootBits) {
			sub[i] = w.entry
		}
	}
}
