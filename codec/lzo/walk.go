package lzo

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"hcfs/format"
	"hcfs/source"
)

const maxBlockHeader = 8 + 4*4

// An input is a source.Window where blocks are decoded, and a probe where they are not.
type input interface {
	Peek(n int) ([]byte, error)
	Skip(n int64)
	Offset() int64
}

// A probe reads little more than it is asked for, and so stays out of block bodies.
type probe struct {
	ctx  context.Context
	file source.File
	off  int64
	data []byte
	buf  [maxBlockHeader]byte
}

func (p *probe) Offset() int64 { return p.off }

func (p *probe) Skip(n int64) {
	p.data = p.data[min(n, int64(len(p.data))):]
	p.off += n
}

func (p *probe) Peek(n int) ([]byte, error) {
	for len(p.data) < n {
		have, room := len(p.data), p.buf[:]
		if n > len(room) { // n may come from the file, so memory follows the bytes that are there
			room = make([]byte, max(2*have, min(n, 64<<10), 128))
		}
		copy(room, p.data)
		got, err := p.file.ReadAt(p.ctx, room[have:], p.off+int64(have))
		p.data = room[:have+got]
		if len(p.data) < n && err != nil {
			return p.data, err
		}
	}
	return p.data, nil
}

func isEOF(err error) bool { return errors.Is(err, io.EOF) }

// need peeks at n bytes that have to be there.
func need(in input, n int, what string) ([]byte, error) {
	data, err := in.Peek(n)
	if isEOF(err) {
		err = format.Cutf(in.Offset(), "lzop %s is cut short", what)
	}
	return data, err
}

// A block is a block's header.
type block struct {
	srcOff              int64
	plainLen, storedLen int
	plain, stored       sums
}

// sums guard one form of a block's bytes.
type sums struct {
	hasAdler, hasCRC bool
	adler, crc       uint32
}

// readSums takes from data the sums that flags call for, and returns the rest.
func readSums(data []byte, flags uint16) (s sums, rest []byte) {
	s.hasAdler = flags&(flagPlainAdler|flagStoredAdler) != 0
	if s.hasAdler {
		s.adler, data = binary.BigEndian.Uint32(data), data[4:]
	}
	s.hasCRC = flags&(flagPlainCRC|flagStoredCRC) != 0
	if s.hasCRC {
		s.crc, data = binary.BigEndian.Uint32(data), data[4:]
	}
	return s, data
}

func (s sums) match(p []byte) bool {
	return (!s.hasAdler || checksum(false, p) == s.adler) && (!s.hasCRC || checksum(true, p) == s.crc)
}

// A walker goes from block to block, across joined files.
type walker struct {
	in     input
	layout layout
	inFile bool
	files  int // headers read
}

// next consumes all up to the next block's body. The end is io.EOF.
func (w *walker) next() (block, error) {
	for {
		if !w.inFile {
			if err := w.enterFile(); err != nil {
				return block{}, err
			}
		}
		data, err := need(w.in, 4, "file")
		if err != nil {
			return block{}, err
		}
		if binary.BigEndian.Uint32(data) != 0 {
			return w.readBlockHeader()
		}
		w.in.Skip(4)
		w.inFile = false
	}
}

// hop is next for a caller that has no use for the body.
func (w *walker) hop() (block, error) {
	b, err := w.next()
	w.in.Skip(int64(b.storedLen))
	return b, err
}

func (w *walker) enterFile() error {
	if w.in.Offset() > 0 {
		if data, err := w.in.Peek(1); err != nil {
			return err
		} else if data[0] == 0 {
			return w.skipPadding()
		}
	}
	h, err := readHeader(w.in)
	w.layout, w.inFile = h.layout, true
	w.files++
	return err
}

// skipPadding returns io.EOF if only zeros are left.
func (w *walker) skipPadding() error {
	for {
		data, err := w.in.Peek(32 << 10)
		rest := bytes.TrimLeft(data, "\x00")
		w.in.Skip(int64(len(data) - len(rest)))
		if len(rest) > 0 {
			return format.Corruptf(w.in.Offset(), "stray bytes follow the lzop file")
		} else if err != nil {
			return err
		}
	}
}

func (w *walker) readBlockHeader() (block, error) {
	srcOff := w.in.Offset()
	data, err := need(w.in, 8, "block header")
	if err != nil {
		return block{}, err
	}
	plainLen, storedLen := int64(binary.BigEndian.Uint32(data)), int64(binary.BigEndian.Uint32(data[4:]))
	if storedLen > plainLen || plainLen > maxExpansion*storedLen {
		return block{}, format.Corruptf(srcOff, "lzop block of %d bytes cannot hold %d", storedLen, plainLen)
	}
	if err := format.BlockSize.Check(srcOff, plainLen); err != nil {
		return block{}, err
	}
	flags := w.layout.sums
	if storedLen == plainLen {
		flags &= plainSums
	}
	size := 8 + 4*bits.OnesCount16(flags)
	if data, err = need(w.in, size, "block header"); err != nil {
		return block{}, err
	}
	b := block{srcOff: srcOff, plainLen: int(plainLen), storedLen: int(storedLen)}
	b.plain, data = readSums(data[8:], flags&plainSums)
	b.stored, _ = readSums(data, flags&storedSums)
	w.in.Skip(int64(size))
	return b, nil
}
