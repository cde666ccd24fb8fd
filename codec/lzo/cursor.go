package lzo

import (
	"context"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
)

const maxPiece = 512 << 10

type cursor struct {
	walker
	window *source.Window
	buf    *cache.Buffer
	rest   []byte // of the current block
	err    error
}

func (s *stream) Open(ctx context.Context, from format.Point) (format.Cursor[[]byte], error) {
	c := &cursor{window: source.NewWindow(ctx, s.src, from.Pos)}
	c.in = c.window
	if !from.Equal(format.Point{}) {
		c.layout, c.inFile = parseState(from.State)
		if !c.inFile || from.Pos <= 0 {
			return nil, format.Corruptf(format.NoOffset, "not a point in an lzop file")
		}
	}
	return c, nil
}

func (c *cursor) Next() ([]byte, error) {
	if len(c.rest) == 0 && c.err == nil {
		c.rest, c.err = c.readBlock()
	}
	if c.err != nil {
		return nil, c.err
	}
	piece := c.rest[:min(len(c.rest), maxPiece)]
	c.rest = c.rest[len(piece):]
	return piece, nil
}

func (c *cursor) Pos() (int64, bool) { return c.window.Offset(), len(c.rest) == 0 && c.err == nil }

func (c *cursor) State() []byte { return c.layout.state() }

func (c *cursor) Close() {
	c.window.Close()
	c.release()
}

func (c *cursor) release() {
	if c.buf != nil {
		c.buf.Release()
		c.buf = nil
	}
}

func (c *cursor) readBlock() ([]byte, error) {
	b, err := c.next()
	if err != nil {
		return nil, err
	}
	data, err := need(c.window, b.storedLen, "block")
	if err != nil {
		return nil, err
	}
	data = data[:b.storedLen]
	c.window.Skip(int64(b.storedLen))
	if !b.stored.match(data) {
		return nil, format.Corruptf(b.srcOff, "lzop block fails the checksum of its stored bytes")
	}
	if b.storedLen < b.plainLen {
		if c.buf == nil || cap(c.buf.B) < b.plainLen {
			c.release()
			c.buf = cache.NewBuffer(b.plainLen)
		}
		if data, err = Decode(c.buf.B, data, b.plainLen); err != nil {
			return nil, format.At(b.srcOff, err)
		} else if len(data) != b.plainLen {
			return nil, format.Corruptf(b.srcOff, "lzop block holds %d bytes, not %d", len(data), b.plainLen)
		}
	}
	if n := int(c.layout.filter); n > 0 {
		for i := n; i < len(data); i++ {
			data[i] += data[i-n]
		}
	}
	if !b.plain.match(data) {
		return nil, format.Corruptf(b.srcOff, "lzop block fails its checksum")
	}
	return data, nil
}
