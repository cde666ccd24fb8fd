package bzip2

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"hcfs/format"
	"hcfs/source"
)

// A bitReader reads bits, most significant first. Past the end of its source
// it reads zeros, so that hot loops need no checks: callers ask holds afterwards.
type bitReader struct {
	window *source.Window // nil if data is all that there is
	data   []byte
	base   int64 // byte offset of data in the source
	pos    int   // bit offset in data
	end    int   // how many bits of data are the source's
	err    error // why there are no more than that, once it is known
}

func newBitReader(ctx context.Context, src source.File, bitOff int64) bitReader {
	return bitReader{window: source.NewWindow(ctx, src, bitOff/8), base: bitOff / 8, pos: int(bitOff % 8)}
}

func (r *bitReader) close() {
	if r.window != nil {
		r.window.Close()
	}
}

func (r *bitReader) offset() int64 { return 8*r.base + int64(r.pos) }

// need makes n bytes of data readable from pos.
func (r *bitReader) need(n int) {
	if r.pos>>3+n > len(r.data) {
		r.refill(n)
	}
}

// refill keeps a stream header's length behind pos, for Splits to look back at.
func (r *bitReader) refill(n int) {
	used := max(r.pos-headerBits, 0) >> 3
	r.data, r.base, r.pos, r.end = r.data[used:], r.base+int64(used), r.pos-8*used, r.end-8*used
	n += r.pos >> 3
	if r.err == nil {
		r.window.Skip(int64(used))
		r.data, r.err = r.window.Peek(n)
		r.end = 8 * len(r.data)
	}
	if len(r.data) < n {
		padded := make([]byte, n+2*groupBytes)
		copy(padded, r.data)
		r.data = padded
	}
}

// bitsAt returns at least 57 bits from a bit offset, at the top of a word.
func bitsAt(data []byte, pos int) uint64 { return binary.BigEndian.Uint64(data[pos>>3:]) << (pos & 7) }

func (r *bitReader) peek(n int) uint64 {
	r.need(8)
	return bitsAt(r.data, r.pos) >> (64 - n)
}

func (r *bitReader) skip(n int) { r.pos += n }

func (r *bitReader) read(n int) int {
	v := r.peek(n)
	r.skip(n)
	return int(v)
}

// holds reports whether the bits read so far, and n more that were peeked at, were real.
func (r *bitReader) holds(n int) bool { return r.pos+n <= r.end }

// fail reports damage in the next n bits, unless they were never there.
func (r *bitReader) fail(n int, cause string) error {
	switch {
	case r.err == nil || r.holds(n):
		return format.Corruptf(r.offset()/8, "bzip2 %s", cause)
	case errors.Is(r.err, io.EOF):
		return format.Cutf(r.base+int64(r.end/8), "bzip2 stream is cut short")
	}
	return r.err
}
