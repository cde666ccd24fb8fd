//go:build !purego

package lzo

import "sync"

// margin is how far the fast loop stays from both ends, so that its copies may
// overshoot: by 64 bytes, after a short match of up to 32.
const margin = 96

// run leaves to steps what the fast loop will not take: the first instruction,
// the last few, and any that is wrong.
func (d *decoder) run() outcome {
	table := opcodeTable()
	for {
		if why := d.steps(d.in); why != paused {
			return why
		}
		if len(d.src)-d.in <= margin || len(d.dst)-d.out <= margin {
			return d.runPlain()
		}
		fastLoop(d, table)
	}
}

// fastLoop needs only SSE2, which every amd64 has.
//
//go:noescape
func fastLoop(d *decoder, table *opcodes)

// opcodes describes each first byte, so that the common instructions, whose
// order no processor can predict, all take one path without a branch.
type opcodes struct {
	// The distance is nearest + (the first four bytes & distanceMask) >> distanceShift.
	nearest, distanceMask [256]uint32
	distanceShift         [256]uint8

	length   [256]uint8 // 0 if one wide copy will not do
	header   [256]uint8 // bytes before the trailing literals
	size     [256]uint8 // header, and the literals that the first byte counts
	literals [256]uint8 // decoder.literals afterwards, as far as the first byte tells
	nextMask [256]uint8 // the bits of the second byte that count literals
	low      [256]uint8 // all ones if the meaning depends on decoder.literals
}

var opcodeTable = sync.OnceValue(func() *opcodes {
	t := new(opcodes)
	for i := range 256 {
		op := uint8(i)
		switch {
		case op >= 64:
			t.nearest[op], t.distanceMask[op], t.distanceShift[op] = uint32(op>>2&7+1), 0xff00, 5
			t.length[op], t.header[op], t.size[op], t.literals[op] = op>>5+1, 2, 2+op&3, op&3
		case op >= 16:
			t.nearest[op], t.distanceMask[op], t.distanceShift[op] = 1, 0xfffc00, 10
			t.length[op], t.header[op], t.size[op], t.nextMask[op] = op&31+2, 3, 3, 3
			if op < 32 {
				t.nearest[op], t.length[op] = endDistance+uint32(op&8)<<11, op&7+2
			}
		default:
			t.length[op], t.size[op], t.literals[op], t.low[op] = op+3, op+4, manyLiterals, 0xff
		}
	}
	for _, op := range []int{0, 16, 24, 32, 63} {
		t.length[op] = 0
	}
	return t
})
