package lzma

import (
	"encoding/binary"
	"errors"
	"io"
	"math"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/codec/internal/lzmacore"
	"hcfs/codec/internal/window"
	"hcfs/format"
)

const (
	inputStep = 32 << 10
	endless   = math.MaxInt64 / 2 // stands for a size that is not stated
)

type cursor struct {
	*blocks.Input
	ring    *window.Ring
	symbols lzmacore.Decoder

	inStream bool
	left     int   // of the stream's text
	err      error // met after the last piece
}

func resume(in *blocks.Input, state []byte, budget *cache.Cache) (blocks.Cursor, error) {
	c := &cursor{Input: in, ring: window.NewRing(in, budget), inStream: len(state) > 0}
	if c.inStream {
		f := window.Fields{Rest: state}
		dictionary := f.Number(window.MaxStored)
		c.left = f.Number(endless)
		if err := c.symbols.Restore(&f, c.ring, dictionary, in.Offset()); err != nil {
			window.NewCursor(c, c.ring).Close()
			return nil, err
		}
	}
	return window.NewCursor(c, c.ring), nil
}

func (c *cursor) InFrame() bool { return c.inStream }

// Pos offers no point before the last piece, which may need no more input and so end at the same offset.
func (c *cursor) Pos() (int64, bool) {
	return c.Offset(), c.err == nil && (!c.inStream || c.left > lzmacore.PieceSize)
}

// State is the dictionary size and the text that is left, as unsigned varints, and then the decoder's.
func (c *cursor) State() []byte {
	if !c.inStream {
		return nil
	}
	return c.symbols.AppendState(window.AppendNumbers(nil, c.ring.Size, c.left))
}

func (c *cursor) Next() ([]byte, error) {
	if c.err == nil && !c.inStream {
		c.err = c.startStream()
	}
	if c.err != nil {
		return nil, c.err
	}
	var piece []byte
	piece, c.err = c.decode(min(c.left, lzmacore.PieceSize))
	c.left -= len(piece)
	if c.err == nil && c.inStream && c.left == 0 {
		c.err = c.endAtStatedSize()
	}
	return piece, nil
}

func (c *cursor) startStream() error {
	srcOff := c.Offset()
	if _, err := c.Word(aStream); err != nil {
		return err
	}
	head, err := c.Need(headerSize+lzmacore.StartSize, aStream)
	if err != nil {
		return err
	}
	if !HasHeader(head) {
		return format.Corruptf(srcOff, "expected an LZMA stream or the end of the file")
	}
	c.inStream, c.left = true, int(min(binary.LittleEndian.Uint64(head[5:]), endless))
	dictionary := max(min(int(binary.LittleEndian.Uint32(head[1:])), c.left), lzmacore.MinWindow)
	c.ring.Start(dictionary)
	c.symbols.Reset(head[0])
	c.symbols.StartText()
	c.symbols.Start(head[headerSize:])
	return format.WindowSize.Check(srcOff, int64(dictionary))
}

// decode returns good text even with an error.
func (c *cursor) decode(n int) ([]byte, error) {
	if err := c.ring.Room(n); err != nil {
		return nil, err
	}
	stored, err := c.Peek(inputStep)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// With no more than a step, pieces end at the same places wherever the cursor was opened.
	piece, used, err := c.symbols.Decode(c.ring, n, stored[:min(len(stored), inputStep)], len(stored) >= inputStep)
	c.Skip(int64(used))
	mayEnd := c.left == len(piece) || c.left > maxPlainSize
	switch {
	case errors.Is(err, lzmacore.ErrEndMarker) && c.symbols.Finished() && mayEnd:
		c.inStream = false
	case errors.Is(err, lzmacore.ErrNoInput):
		return piece, c.Cut(aStream)
	case err != nil:
		return piece, c.invalid()
	}
	return piece, nil
}

// endAtStatedSize reads the end marker that such a stream may have too.
func (c *cursor) endAtStatedSize() error {
	if c.symbols.Finished() {
		c.inStream = false
		return nil
	}
	if _, err := c.decode(1); err != nil || !c.inStream {
		return err
	}
	return c.invalid()
}

func (c *cursor) invalid() error { return format.Corruptf(c.Offset(), "invalid data in %s", aStream) }
