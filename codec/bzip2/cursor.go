package bzip2

import (
	"encoding/binary"
	"math/bits"

	"hcfs/format"
)

// progress is what a stream carries from block to block.
type progress struct {
	level    int // 0 outside a stream
	combined uint32
}

func (p *progress) add(blockCRC uint32) { p.combined = bits.RotateLeft32(p.combined, 1) ^ blockCRC }

func (p *progress) State() []byte {
	return binary.BigEndian.AppendUint32([]byte{byte(p.level)}, p.combined)
}

func parseState(state []byte) (p progress, ok bool) {
	if len(state) != 5 || state[0] < 1 || state[0] > 9 {
		return p, false
	}
	return progress{int(state[0]), binary.BigEndian.Uint32(state[1:])}, true
}

type cursor struct {
	progress
	in    bitReader
	block *decoder // from the pool, once there is a block to read
	err   error    // due after that output
}

func (c *cursor) Next() ([]byte, error) {
	if c.block == nil || c.block.drained() {
		if c.err == nil {
			c.err = c.readBlock()
		}
		if c.err != nil {
			c.release()
			return nil, c.err
		}
		// Looking for the next block now gives each point one Pos, the one that Splits finds.
		c.err = c.findBlock()
	}
	return c.block.next(), nil
}

func (c *cursor) Pos() (int64, bool) {
	return c.in.offset(), c.err == nil && (c.block == nil || c.block.drained())
}

func (c *cursor) Close() {
	c.release()
	c.in.close()
}

func (c *cursor) release() {
	if c.block != nil {
		decoders.Put(c.block)
		c.block = nil
	}
}

func (c *cursor) readBlock() error {
	if err := c.findBlock(); err != nil {
		return err
	}
	if c.block == nil {
		c.block = decoders.Get().(*decoder)
	}
	if err := c.block.decode(&c.in, c.level); err != nil {
		return err
	}
	c.add(c.block.crc)
	return nil
}

// findBlock moves to a block's magic, across the ends of streams. The end is io.EOF.
func (c *cursor) findBlock() error {
	for {
		if c.level == 0 {
			if err := c.readStreamHeader(); err != nil {
				return err
			}
		}
		switch c.in.peek(magicBits) {
		case blockMagic:
			return nil
		case endMagic:
			c.in.skip(magicBits)
			if c.in.peek(32) != uint64(c.combined) || !c.in.holds(32) {
				return c.in.fail(32, "stream fails its combined CRC")
			}
			c.in.skip(32 + -c.in.pos&7)
			c.progress = progress{}
		default:
			return c.in.fail(magicBits, "block has no magic number")
		}
	}
}

func (c *cursor) readStreamHeader() error {
	if c.in.offset() > 0 && c.in.peek(8) == 0 {
		return c.skipPadding()
	}
	c.level = levelOf(uint32(c.in.peek(headerBits)))
	if c.level == 0 {
		return c.in.fail(headerBits, "stream has no header")
	}
	c.in.skip(headerBits)
	return nil
}

// skipPadding returns io.EOF if only zeros are left.
func (c *cursor) skipPadding() error {
	for c.in.peek(32) == 0 {
		if !c.in.holds(32) {
			return c.in.err
		}
		c.in.skip(32)
	}
	return format.Corruptf(c.in.offset()/8, "stray bytes follow the bzip2 stream")
}
