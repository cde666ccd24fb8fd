package bzip2

const (
	groupSymbols = 50
	groupBytes   = groupSymbols*maxCodeBits/8 + 16 // the most that decoding a group looks at

	linkStep   = 1 << 8
	linkSlack  = 32 // for wide stores, and for the walk's idle row
	smallBlock = 16 << 10
)

// A column is the last column of a block's sorted rotations, as it is decoded.
// Each row's link is its byte, and above that how many rows before it hold the
// same byte. The number of smaller bytes in the block, added to that count, is
// the row of the byte before it in the text. So no second pass builds links,
// and a run of one byte is a run of evenly spaced links, stored a vector at a time.
type column struct {
	links []uint32 // with linkSlack beyond room
	rows  int
	room  int

	digits int // of the run that is being read
	left   int // symbols of this group still to read
	owed   int // rows of the front byte that there was no room for

	nextLink [256]uint32
	list     [256]byte
}

// Why decoding a group stopped.
const (
	groupDone = iota
	blockDone
	noRoom
	badCode
)

// read decodes a block's symbols.
func (c *column) read(in *bitReader, h *header, codes *[maxCodes]code, maxRows int, k *kernels) error {
	c.rows, c.digits, c.list = 0, 0, h.alphabet
	c.reserve(min(max(len(c.links)-linkSlack, smallBlock), maxRows))
	for b := range c.nextLink {
		c.nextLink[b] = uint32(b)
	}
	for _, selector := range h.selectors {
		in.need(groupBytes)
		for c.left = groupSymbols; c.left > 0; {
			var why int
			in.pos, why = k.group(c, &codes[selector], in.data, in.pos)
			switch {
			case why == badCode:
				return in.fail(maxCodeBits, "block holds a code that it does not define")
			case !in.holds(0), why == noRoom && c.rows+c.owed > maxRows:
				return in.fail(0, "block is larger than its level allows")
			case why == blockDone:
				return nil
			case why == noRoom:
				c.reserve(maxRows)
				c.emit(c.owed)
			}
		}
	}
	return in.fail(0, "block has no end")
}

// reserve is called with a small block's room first, so that tiny files stay cheap.
func (c *column) reserve(room int) {
	c.room = room
	if len(c.links) < room+linkSlack {
		old := c.links[:c.rows]
		c.links = make([]uint32, room+linkSlack)
		copy(c.links, old)
	}
}

// emit adds n rows of the front byte.
func (c *column) emit(n int) {
	link, links := c.nextLink[c.list[0]], c.links[c.rows:c.rows+n]
	for i := range links {
		links[i] = link
		link += linkStep
	}
	c.nextLink[c.list[0]] = link
	c.rows += n
}

// groupPlain decodes c.left symbols from the bit at pos.
func groupPlain(c *column, code *code, data []byte, pos int) (end, why int) {
	for c.left > 0 {
		a := code.lookup(bitsAt(data, pos))
		if a.bits == 0 {
			return pos, badCode
		}
		pos += int(a.bits)
		c.left--
		if a.digit == 0 {
			return pos, blockDone
		}
		if a.index > 0 {
			b := c.list[a.index]
			copy(c.list[1:], c.list[:a.index])
			c.list[0] = b
		}
		n := int(a.digit) << (c.digits & int(a.inRun) & 63)
		c.digits = (c.digits + 1) & int(a.inRun)
		if c.rows+n > c.room {
			c.owed = n
			return pos, noRoom
		}
		c.emit(n)
	}
	return pos, groupDone
}
