package zstd

import (
	"math"

	"hcfs/codec/internal/window"
)

// A State inside a frame is these fields, and then the window as package window stores it.
// Numbers are unsigned varints, and bytes follow their length.
//
//	numbers  the frame's offset, window, stated size plus one and text so far; the three recent offsets
//	bytes    the XXH64 state, if the frame has a checksum; the Huffman code; the three tables, each after its mode

func (c *cursor) State() []byte {
	if !c.InFrame() {
		return nil
	}
	state := window.AppendNumbers(nil, int(c.srcOff), c.window, int(c.stated+1), int(c.size))
	state = window.AppendNumbers(state, c.last.recent[:]...)
	var hash []byte
	if c.hasChecksum {
		hash, _ = c.hash.MarshalBinary() // it cannot fail
	}
	state = window.AppendSized(window.AppendSized(state, hash), []byte(c.last.huffman))
	for _, table := range c.last.tables {
		state = window.AppendSized(state, []byte(table))
	}
	return state
}

func (c *cursor) restore(state []byte) error {
	const anySize = math.MaxInt64 / 2
	f := window.Fields{Rest: state}
	c.srcOff, c.window = int64(f.Number(int(c.pos))), f.Number(window.MaxStored)
	c.stated, c.size = int64(f.Number(anySize+2))-1, int64(f.Number(anySize))
	for i := range c.last.recent {
		c.last.recent[i] = f.Number(math.MaxUint32)
	}
	hash := f.Sized()
	c.hasChecksum, c.last.huffman = len(hash) > 0, string(f.Sized())
	for i := range c.last.tables {
		c.last.tables[i] = string(f.Sized())
	}
	c.blocks = newBlockReader(c.in, c.srcOff)
	if c.hasChecksum && c.hash.UnmarshalBinary(hash) != nil || !c.blocks.entropy.resume(c.last) {
		f.Fail()
	}
	return c.ring.Restore(c.window, &f, c.pos)
}
