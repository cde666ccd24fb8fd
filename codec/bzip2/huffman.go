package bzip2

const quickBits = 10

// An action is a decoded symbol. A move and a digit of a run's length are the
// same action with other numbers, so that decoding need not branch on which it is:
// bring the byte at index to the front, and give digit << (digits before) of it.
type action struct {
	bits  uint8 // of the symbol's code; 0 in quick if that is longer
	index uint8
	digit uint8 // 0 ends the block
	inRun int8  // all ones for a digit of a run's length
}

// A code is a canonical Huffman code.
type code struct {
	quick [1 << quickBits]action

	// Longer codes of each length lie below limit, padded to maxCodeBits; adding
	// offset to such a code gives its place in sorted.
	limit  [maxCodeBits + 1]uint32
	offset [maxCodeBits + 1]int32
	sorted [maxSymbols]action
}

// build accepts any lengths, since writers leave junk in codes that they never
// select. Bits that such a code cannot decode are an error when they are met.
func (c *code) build(lengths []byte) {
	var count, place [maxCodeBits + 1]int32
	for _, n := range lengths {
		count[n]++
	}
	var next, placed int32
	for n := 1; n <= maxCodeBits; n++ {
		place[n], c.offset[n] = placed, placed-next
		placed += count[n]
		next += count[n]
		if next > 1<<n {
			*c = code{}
			return
		}
		c.limit[n] = uint32(next) << (maxCodeBits - n)
		next *= 2
	}
	for symbol, n := range lengths {
		a := action{bits: n, index: uint8(symbol - 1), digit: 1}
		if symbol < 2 {
			a = action{bits: n, digit: uint8(symbol + 1), inRun: -1}
		} else if symbol == len(lengths)-1 {
			a = action{bits: n, index: 255}
		}
		c.sorted[place[n]] = a
		place[n]++
	}
	quick := c.quick[:]
	for _, a := range c.sorted[:place[quickBits]] {
		n := 1 << (quickBits - a.bits)
		for i := range quick[:n] {
			quick[i] = a
		}
		quick = quick[n:]
	}
	clear(quick)
}

// lookup decodes the top of word, or returns an action of no bits.
func (c *code) lookup(word uint64) action {
	if a := c.quick[word>>(64-quickBits)]; a.bits != 0 {
		return a
	}
	top := uint32(word >> (64 - maxCodeBits))
	for n := quickBits + 1; n <= maxCodeBits; n++ {
		if top < c.limit[n] {
			return c.sorted[int32(top>>(maxCodeBits-n))+c.offset[n]]
		}
	}
	return action{}
}
