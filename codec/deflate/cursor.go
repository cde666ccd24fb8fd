package deflate

import (
	"context"
	"errors"
	"io"

	"hcfs/cache"
	"hcfs/source"
)

const (
	pieceSize      = 64 << 10
	firstPieceSize = 4 << 10 // detection reads no further
	bufferSize     = 256 << 10

	// pieceRoom lets a piece end with a whole segment of a lookahead.
	pieceRoom = pieceSize + segmentSize + 2*outMargin
)

// A cursor decodes into buf, which holds the open member's last bytes and no
// others. Between calls the inflater's pos counts from in's offset, and is below 8.
type cursor struct {
	stream
	ctx       context.Context
	in        *source.Window
	buf       *cache.Buffer
	f         *inflater
	lookahead *lookahead

	inMember bool
	checksum uint32 // of the member's pieces so far
	length   int64
	err      error // what the next call returns
}

func (c *cursor) Next() ([]byte, error) {
	if c.err != nil {
		return nil, c.err
	}
	f, size := c.f, pieceSize
	if c.bitPos() == 0 {
		size = firstPieceSize
	}
	if !c.inMember {
		if c.err = c.openMember(); c.err != nil {
			return nil, c.err
		}
	}
	if f.n+pieceRoom > bufferSize {
		f.n = copy(f.out, f.out[f.n-windowSize:f.n])
	}
	start := f.n
	f.out = f.out[:start+size]
	err := c.inflate()
	piece := f.out[start:f.n:f.n]
	c.checksum = c.sum(c.checksum, piece)
	if err == nil && f.ended() {
		err = c.closeMember(c.length + int64(len(piece)))
	}

	// Whatever came before a cut or a failed read is as good as any other piece.
	if bad, ok := errors.AsType[fault](err); ok {
		e := damage(c.in.Offset(), c.name, bad)
		e.Taints = c.length
		piece, err = nil, e
	}
	c.length += int64(len(piece))
	c.err = err
	if len(piece) == 0 {
		return nil, err
	}
	return piece, nil
}

func (c *cursor) openMember() error {
	h, err := c.peekHeader(c.in)
	if err != nil {
		return err
	}
	c.in.Skip(int64(h.size))
	c.inMember, c.checksum, c.length, c.f.n = true, c.firstSum, 0, 0
	c.f.restart()
	return nil
}

// inflate decodes until the piece is full or the member's data ends.
func (c *cursor) inflate() error {
	f := c.f
	for need := 1; !f.ended(); {
		if c.replaySegment() {
			if f.n >= len(f.out) {
				break
			}
			continue
		}
		var readErr error
		f.src, readErr = c.in.Peek(need)
		if len(f.src) == 0 {
			return c.cutOr(readErr, 0)
		}
		err := f.decodeBlock()
		unread := len(f.src) - f.pos>>3
		c.seek(c.bitPos())
		switch {
		case err == nil:
			need = 1
		case errors.Is(err, errFull):
			return nil
		case !errors.Is(err, errShort):
			return err
		case readErr != nil:
			return c.cutOr(readErr, unread)
		default:
			need = unread + 1
		}
	}
	return nil
}

func (c *cursor) closeMember(length int64) error {
	c.seek((c.bitPos() + 7) &^ 7)
	trailer, err := c.in.Peek(c.trailerSize)
	if err != nil {
		return c.cutOr(err, len(trailer))
	}
	if err := c.verify(trailer, c.checksum, length); err != nil {
		return err
	}
	c.in.Skip(int64(c.trailerSize))
	c.inMember = false
	return nil
}

// cutOr is the error for a read that gave too little, with this many bytes left over.
func (c *cursor) cutOr(readErr error, unread int) error {
	if errors.Is(readErr, io.EOF) {
		return damage(c.in.Offset()+int64(unread), c.name, errShort)
	}
	return readErr
}

func (c *cursor) bitPos() int64 { return 8*c.in.Offset() + int64(c.f.pos) }

func (c *cursor) seek(bitPos int64) {
	c.in.Skip(bitPos>>3 - c.in.Offset())
	c.f.pos = int(bitPos & 7)
}

func (c *cursor) Pos() (int64, bool) { return c.bitPos(), c.err == nil }

func (c *cursor) Close() {
	if c.f == nil {
		return
	}
	if c.lookahead != nil {
		c.lookahead.stop()
	}
	c.in.Close()
	c.f.release()
	c.buf.Release()
	c.f = nil
}
