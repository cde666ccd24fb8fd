package bzip2

import (
	"context"
	"encoding/binary"
	"iter"
	"sync"

	"hcfs/format"
)

const splitSize = 8 * levelSize // so each full block at the usual level is a split

// guessSize tells a full block from the short ones that end a stream, or that
// lbzip2 leaves between full ones. It errs towards full.
func guessSize(level, origin int, storedBits int64) int64 {
	return min(int64(level*levelSize), max(4*storedBits, 8*int64(origin)))
}

// Splits takes for a block each magic that a well-formed block header follows.
func (s stream) Splits(ctx context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		defer s.trail.Clear()
		in := newBitReader(ctx, s.trail.Lead(s.src), 0)
		defer in.close()
		var (
			h           header
			p           progress
			origin      int   // the last block's
			last, since int64 // the last block's Pos, and the text since the last split
		)
		for {
			before, ok := seekMagic(&in)
			if !ok {
				return
			}
			pos, here := in.offset(), p
			if level := levelOf(before); level != 0 && pos%8 == 0 {
				here = progress{level: level}
			}
			if h.read(&in, here.level) != nil {
				continue
			}
			since += guessSize(p.level, origin, pos-last)
			if since >= splitSize {
				if !yield(format.Point{Pos: pos, State: here.State()}) {
					return
				}
				since = 0
			}
			p, last, origin = here, pos, h.origin
			p.add(h.crc)
		}
	}
}

// seekMagic moves to the next block magic and returns the bits before it, which
// are a stream's header if the block is its first.
func seekMagic(in *bitReader) (before uint32, ok bool) {
	const overlap = 16 // bytes in which findMagic may have missed one
	for {
		in.need(2 * overlap)
		if pos := findMagic(in.data, max(in.pos, headerBits)); pos >= 0 {
			in.pos = pos
			return uint32(bitsAt(in.data, pos-headerBits) >> 32), true
		}
		if in.err != nil && in.end <= 8*(len(in.data)-overlap) {
			return 0, false
		}
		in.pos = 8 * (len(in.data) - overlap)
	}
}

// A magic covers five whole bytes wherever it starts, so it holds one of every
// fourth pair of bytes. magicPairs has a bit for each pair that it can hold.
var magicPairs = sync.OnceValue(func() *[1 << 10]uint64 {
	set := new([1 << 10]uint64)
	for shift := range magicBits - 16 + 1 {
		pair := uint16(uint64(blockMagic) >> shift)
		set[pair>>6] |= 1 << (pair & 63)
	}
	return set
})

// findMagic returns the bit offset of the first block magic at or after from,
// or -1. It may miss one that starts in data's last 12 bytes.
func findMagic(data []byte, from int) int {
	set := magicPairs()
	for i := (from + 7) / 8; i+8 <= len(data); i += 4 {
		if pair := binary.BigEndian.Uint16(data[i:]); set[pair>>6]>>(pair&63)&1 == 0 {
			continue
		}
		for pos := max(8*i-(magicBits-16), from); pos <= 8*i; pos++ {
			if bitsAt(data, pos)>>(64-magicBits) == blockMagic {
				return pos
			}
		}
	}
	return -1
}
