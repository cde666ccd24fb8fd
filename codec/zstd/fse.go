package zstd

import (
	"encoding/binary"
	"math/bits"
	"sync"
)

// A sequence has three numbers, each with a table of its own. This is their order in a block's header.
const (
	literalLengths = iota
	offsets
	matchLengths
	fieldCount
)

// The ways in which a block gives a table.
const (
	predefinedMode = iota
	runMode
	describedMode
	repeatMode
)

const maxStates = 512

// An entry is one state of a finite state entropy (FSE) decoder. From its low end:
//
//	u8 the bits to add to the value | u8 the bits to add to the next state | u16 that state | u32 the value
type entry uint64

func (e entry) valueBits() int { return int(e & 0xff) }
func (e entry) stateBits() int { return int(e >> 8 & 0xff) }
func (e entry) nextState() int { return int(e >> 16 & 0xffff) }
func (e entry) value() int     { return int(e >> 32) }

// A field is what the format fixes about one of the three numbers.
type field struct {
	maxLog     int
	symbols    []entry // the value of each symbol and its bits, with no state
	defaultLog int
	defaults   []int16 // the predefined share of each symbol; -1 is less than one state
}

var fields = sync.OnceValue(func() *[fieldCount]field {
	offsetBits := make([]int, 32)
	for code := range offsetBits {
		offsetBits[code] = code
	}
	return &[fieldCount]field{
		literalLengths: {
			9, symbolsFrom(0, append(make([]int, 16), 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)),
			6, []int16{4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1},
		},
		offsets: {
			8, symbolsFrom(1, offsetBits),
			5, []int16{1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1},
		},
		matchLengths: {
			9, symbolsFrom(3, append(make([]int, 32), 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)),
			6, []int16{
				1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
				1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1,
			},
		},
	}
})

// symbolsFrom gives each symbol the values that follow those of the one before.
func symbolsFrom(value int, valueBits []int) (symbols []entry) {
	for _, n := range valueBits {
		symbols = append(symbols, entry(value)<<32|entry(n))
		value += 1 << n
	}
	return symbols
}

// readTable builds a table in any mode but repeatMode. It returns the table's size as a
// power of two, and how much of in has described it.
func (f *field) readTable(table *[maxStates]entry, mode byte, in []byte) (log, used int, ok bool) {
	switch mode {
	case predefinedMode:
		f.build(table, f.defaultLog, f.defaults)
		return f.defaultLog, 0, true
	case runMode:
		if len(in) == 0 || int(in[0]) >= len(f.symbols) {
			return 0, 0, false
		}
		table[0] = f.symbols[in[0]]
		return 0, 1, true
	case describedMode:
		var room [64]int16
		shares, log, used, ok := f.readShares(room[:0], in)
		if ok {
			f.build(table, log, shares)
		}
		return log, used, ok
	}
	return 0, 0, false
}

// readShares reads how many of the table's states each symbol has.
func (f *field) readShares(shares []int16, in []byte) (_ []int16, log, used int, ok bool) {
	var padded [256]byte // more than the longest description
	copy(padded[:], in)
	at := 0
	peek := func(n int) int { return int(binary.LittleEndian.Uint32(padded[at/8:])>>(at%8)) & (1<<n - 1) }
	log, at = 5+peek(4), 4
	if log > f.maxLog {
		return nil, 0, 0, false
	}
	left := 1 << log
	for left > 0 && len(shares) < len(f.symbols) {
		// A number from 0 to left+1. The lowest take one bit less than the rest.
		width := bits.Len(uint(left + 1))
		short := 1<<width - 1 - (left + 1)
		n := peek(width - 1)
		if n < short {
			width--
		} else if peek(width) != n {
			n = peek(width) - short
		}
		at += width
		shares, left = append(shares, int16(n-1)), left-max(n-1, 1-n)
		// A zero is followed by a count of further zeros, in twos of bits.
		for zeros := 3; n == 1 && zeros == 3 && len(shares) < len(f.symbols); at += 2 {
			zeros = peek(2)
			shares = append(shares, make([]int16, zeros)...)
		}
	}
	used = (at + 7) / 8
	return shares, log, used, left == 0 && used <= len(in)
}

// build deals the states out to the symbols, whose shares add up to the table's size.
func (f *field) build(table *[maxStates]entry, log int, shares []int16) {
	var symbolOf [maxStates]byte
	var next [64]uint16
	size := 1 << log
	common := size // the states from here on go to the rarest symbols
	for symbol, share := range shares {
		next[symbol] = uint16(max(share, -share))
		if share < 0 {
			common--
			symbolOf[common] = byte(symbol)
		}
	}
	state, step := 0, size/2+size/8+3
	for symbol, share := range shares {
		for range share {
			symbolOf[state%maxStates] = byte(symbol)
			for state = (state + step) & (size - 1); state >= common && common > 0; {
				state = (state + step) & (size - 1)
			}
		}
	}
	for state, symbol := range symbolOf[:size] {
		n := uint(next[symbol%64])
		next[symbol%64]++
		stateBits := uint(log + 1 - bits.Len(n))
		table[state] = f.symbols[symbol] | entry(stateBits)<<8 | entry(n<<(stateBits%64)-uint(size))<<16
	}
}
