// Package lzw reads the .Z files of Unix's compress.
//
//	file:  1f 9d, flags (80: code 256 clears the table; low five bits: the widest code), groups
//	group: eight codes of one width, lowest bit first, so as many bytes as a code has bits
//
// A code below 256 is that byte. Each code after the first defines the next free one, as the
// string before it plus its own first byte. Codes start 9 bits wide and widen as the table fills.
// When they widen, and when the table is cleared, the rest of the group is padding.
// That is what keeps Go's compress/lzw from reading these files.
//
// compress clears the table whenever its ratio drops. A Point lies there, and its State
// is the flags. There is no checksum and no end marker.
package lzw

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const (
	magic         = "\x1f\x9d"
	canClear      = 0x80
	reservedFlags = 0x60
	widthFlags    = 0x1f

	minWidth, maxWidth = 9, 16
	clearCode          = 256
	groupCodes         = 8
	noCode             = -1

	pieceSize = 128 << 10
	tailSize  = 8
	// A group's strings are each shorter than the table, and are written a whole tail at a time.
	groupRoom = groupCodes<<maxWidth + tailSize
)

// Match reports whether head starts a .Z file.
func Match(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// Open returns src as a stream.
func Open(_ context.Context, src source.File) (format.Stream, error) {
	return &blocks.Stream{Src: src, Report: format.Report{Format: "compress", Codec: "lzw"}, Resume: resume, Walk: blocks.NoWalk}, nil
}

// An entry is a code's string, in pieces of tailSize bytes so that it is written a word at a time.
type entry struct {
	tail   uint64 // the last piece, which may be short, little-endian
	before uint16 // the code of all the other pieces
	length uint16
	first  byte
}

type table [1 << maxWidth]entry

var tables = sync.Pool{New: func() any { return new(table) }}

type cursor struct {
	*blocks.Input
	flags    byte // zero before the header
	table    *table
	width    int
	free     int // the next code to be defined
	previous int
	atPoint  bool
	err      error // met after the text that was returned last
}

func resume(in *blocks.Input, state []byte) (blocks.Cursor, error) {
	c := &cursor{Input: in}
	if len(state) > 0 || in.Offset() > 0 {
		if len(state) != 1 || !validFlags(state[0]) {
			return nil, blocks.BadState(in.Offset())
		}
		c.flags = state[0]
	}
	c.table = tables.Get().(*table)
	for b := range 256 {
		c.table[b] = entry{tail: uint64(b), length: 1, first: byte(b)}
	}
	c.clear()
	return c, nil
}

func validFlags(flags byte) bool {
	return flags&reservedFlags == 0 && minWidth <= flags&widthFlags && flags&widthFlags <= maxWidth
}

func (c *cursor) Pos() (int64, bool) { return c.Offset(), c.atPoint }
func (c *cursor) State() []byte      { return []byte{c.flags} }

func (c *cursor) Close() {
	if c.table != nil {
		tables.Put(c.table)
		c.table = nil
	}
	c.Input.Close()
}

func (c *cursor) clear() {
	c.width, c.free, c.previous = minWidth, clearCode, noCode
	if c.flags&canClear != 0 {
		c.free++
	}
}

func (c *cursor) readHeader() error {
	header, err := c.Need(len(magic)+1, "a .Z header")
	switch {
	case err != nil:
		return err
	case !Match(header):
		return format.Corruptf(0, "expected a .Z header")
	case !validFlags(header[2]):
		return format.Unsupportedf(0, ".Z flags %#x", header[2])
	}
	c.flags = header[2]
	c.clear()
	return nil
}

func (c *cursor) Next() ([]byte, error) {
	if c.flags == 0 {
		if err := c.readHeader(); err != nil {
			return nil, err
		}
	}
	out := c.Out(pieceSize + groupRoom)
	for c.atPoint = false; len(out) < pieceSize && !c.atPoint && c.err == nil; {
		out, c.err = c.decodeGroup(out)
	}
	if len(out) == 0 {
		return nil, c.err
	}
	return out, nil
}

// decodeGroup appends the strings of the next group. It keeps those that come before an error.
func (c *cursor) decodeGroup(out []byte) ([]byte, error) {
	srcOff, width := c.Offset(), c.width
	data, err := c.Peek(width)
	if err != nil && !format.IsEnd(err) {
		return out, err
	}
	var group [maxWidth + 4]byte // with room to load a word at the last code
	stored := copy(group[:width], data)
	c.Skip(int64(stored))
	for bit := 0; bit < groupCodes*width; bit += width {
		if left := 8*stored - bit; left < width {
			if left >= 8 { // the last code is padded only to a whole byte
				return out, c.Cut("a code")
			}
			return out, io.EOF
		}
		code := int(binary.LittleEndian.Uint32(group[bit/8:])>>(bit%8)) & (1<<width - 1)
		if code == clearCode && c.flags&canClear != 0 {
			c.clear()
			c.atPoint = true
			break
		}
		if code > c.free || code == c.free && (c.previous == noCode || c.isFull()) {
			return out, format.Corruptf(srcOff, "undefined LZW code")
		}
		c.define(code)
		out = c.table.appendString(out, uint16(code))
		// The first widening comes even if the widest code has 9 bits, as in gzip -d.
		if c.free == 1<<width && (width == minWidth || !c.isFull()) {
			c.width++
			break
		}
	}
	return out, nil
}

func (c *cursor) isFull() bool { return c.free == 1<<(c.flags&widthFlags) }

// define makes the free code stand for the previous string and the first byte of code's, which may be that very code.
func (c *cursor) define(code int) {
	previous := c.previous
	c.previous = code
	if previous == noCode || c.isFull() {
		return
	}
	e := c.table[uint16(previous)]
	added := e.first
	if code != c.free {
		added = c.table[uint16(code)].first
	}
	if held := e.length % tailSize; held == 0 {
		e.tail, e.before = uint64(added), uint16(previous)
	} else {
		e.tail |= uint64(added) << (8 * held)
	}
	e.length++
	c.table[uint16(c.free)] = e
	c.free++
}

// appendString writes code's string from its end to its start. out has the room.
func (t *table) appendString(out []byte, code uint16) []byte {
	e := &t[code]
	room, length := out[len(out):cap(out)], int(e.length)
	for at := (length - 1) &^ (tailSize - 1); at >= 0; at -= tailSize {
		binary.LittleEndian.PutUint64(room[at:], e.tail)
		e = &t[e.before]
	}
	return out[:len(out)+length]
}
