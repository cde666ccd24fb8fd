package xz

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const aBlock = "an xz block"

// The ways in which a block can end, besides a cut or a failed read.
var (
	errBlockEnd  = errors.New("end of block")
	errMalformed = errors.New("xz block is malformed or fails its check")
)

// A header is what is known of a block besides its text.
type header struct {
	srcOff      int64
	bytes       []byte // without the CRC
	statedEnd   int64  // of the chunks, or -1
	statedPlain int64  // or -1
	dictSize    int64
	isFiltered  bool

	record record // once the block has ended
}

// readHeader cuts the dictionary down to what the block can fill.
func readHeader(in *blocks.Input) (header, error) {
	h := header{srcOff: in.Offset()}
	size, err := in.Look(1, aBlock)
	if err != nil {
		return h, err
	}
	stored, err := in.Need(4*(int(size[0])+1), aBlock)
	if err != nil {
		return h, err
	}
	if !sealed(stored) {
		return h, format.Corruptf(h.srcOff, "xz block header fails its CRC")
	}
	h.bytes = bytes.Clone(stored[:len(stored)-crc32.Size])
	dict, err := h.parse()
	if err != nil {
		return h, err
	}
	plain := h.statedPlain
	if plain < 0 {
		plain, err = measure(in, dictSize(*dict))
	}
	if err != nil {
		return h, err
	}
	for *dict > 0 && dictSize(*dict-1) >= plain {
		*dict--
	}
	h.dictSize = dictSize(*dict)
	return h, format.WindowSize.Check(h.srcOff, h.dictSize)
}

func dictSize(code byte) int64 { return int64(2+code&1) << (code/2 + 11) }

// parse reads the fields of h.bytes, and returns the place of LZMA2's dictionary size code.
func (h *header) parse() (dict *byte, err error) {
	const (
		hasStored, hasPlain, reserved = 0x40, 0x80, 0x3c
		delta, sparc, arm64, riscv    = 0x03, 0x09, 0x0a, 0x0b // the library has all from delta to sparc
		lzma2, maxDictCode            = 0x21, 40
	)
	flags, rest, ok := h.bytes[1], h.bytes[2:], true
	number := func() int64 {
		v, n := binary.Uvarint(rest)
		ok = ok && n > 0 && n <= 9
		if !ok {
			return 0
		}
		rest = rest[n:]
		return int64(v)
	}
	if flags&reserved != 0 {
		return nil, format.Unsupportedf(h.srcOff, "xz block flags %#x", flags)
	}
	h.statedEnd, h.statedPlain, h.isFiltered = -1, -1, flags&3 > 0
	if flags&hasStored != 0 {
		h.statedEnd = h.srcOff + int64(len(h.bytes)+crc32.Size) + min(number(), 1<<60)
	}
	if flags&hasPlain != 0 {
		h.statedPlain = min(number(), 1<<60)
	}
	for filters := flags&3 + 1; filters > 0; filters-- {
		id, size := number(), number()
		if !ok || size > int64(len(rest)) {
			break
		}
		switch {
		case id == lzma2 && filters == 1 && size == 1 && rest[0] <= maxDictCode:
			return &rest[0], nil
		case id == arm64:
			return nil, format.Unsupportedf(h.srcOff, "xz filter for ARM64 code")
		case id == riscv:
			return nil, format.Unsupportedf(h.srcOff, "xz filter for RISC-V code")
		case id != lzma2 && (id < delta || id > sparc):
			return nil, format.Unsupportedf(h.srcOff, "xz filter %#x", id)
		}
		rest = rest[size:]
	}
	return nil, format.Corruptf(h.srcOff, "invalid xz block header")
}

// A chunk is LZMA2's unit. The mark that ends a block is one with no plain bytes.
type chunk struct {
	stored, plain int // stored counts the header
	headerSize    int
	isPacked      bool
	resets        int
}

// peekChunk returns the chunk that in stands at.
func peekChunk(in *blocks.Input) (chunk, error) {
	const end, rawAfterReset, raw, packed = 0x00, 0x01, 0x02, 0x80
	b, err := in.Look(5, aBlock) // after the shortest, an index and a footer are still to come
	if err != nil {
		return chunk{}, err
	}
	control, plain := b[0], int(binary.BigEndian.Uint16(b[1:]))+1
	switch {
	case control == end:
		return chunk{stored: 1}, nil
	case control == rawAfterReset:
		return chunk{stored: 3 + plain, plain: plain, headerSize: 3, resets: resetDictionary}, nil
	case control == raw:
		return chunk{stored: 3 + plain, plain: plain, headerSize: 3}, nil
	case control < packed:
		return chunk{}, errMalformed
	}
	c := chunk{plain: int(control&0x1f)<<16 + plain, headerSize: 5, isPacked: true, resets: int(control >> 5 & 3)}
	if c.resets >= resetProperties {
		c.headerSize++
	}
	c.stored = c.headerSize + int(binary.BigEndian.Uint16(b[3:])) + 1
	return c, nil
}

// measure returns the size of the block's text, or enough if that may be less. A short dictionary is not worth the walk.
func measure(in *blocks.Input, enough int64) (int64, error) {
	if in.Size == source.Unknown || enough <= blocks.LongWindow {
		return enough, nil
	}
	ahead := in.Fork(in.Offset())
	defer ahead.Close()
	var total int64
	for total < enough {
		c, err := peekChunk(ahead)
		switch {
		case format.IsCut(err):
			return enough, nil // the rest may come yet
		case err != nil && !errors.Is(err, errMalformed):
			return 0, err
		case c.plain == 0:
			return total, nil // decoding will end here too, one way or the other
		}
		ahead.Skip(int64(c.stored))
		total += int64(c.plain)
	}
	return enough, nil
}
