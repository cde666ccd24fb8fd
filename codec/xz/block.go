package xz

import (
	"encoding/binary"
	"errors"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const (
	aBlock = "an xz block"

	trialDictCode = 12 // 256 KiB, which is more than a piece
)

// errBlockEnd stops the library once it has finished a block and wants an index.
var errBlockEnd = errors.New("end of block")

// A block follows the layout of one block. As an io.Reader it gives a stream
// header, the block, and the first byte of an index, which the library takes only
// after the block has passed its check.
type block struct {
	record
	in       *blocks.Input
	srcOff   int64
	check    check
	dictSize int64
	trial    bool   // dictSize stands in for a long one
	made     []byte // to be read before any more of the file
	left     int    // of the current chunk, or of the padding and check
	last     bool
	closed   bool
	err      error // the reason why Read failed
}

// start reads the header of the block that in stands at. With mayTry, a long
// dictionary is replaced by one that is enough for the first piece only.
func (b *block) start(in *blocks.Input, c check, mayTry bool) error {
	*b = block{in: in, srcOff: in.Offset(), check: c, made: c.appendHeader(nil)}
	size, err := in.Look(1, aBlock)
	if err != nil {
		return err
	}
	header, err := in.Need(4*(int(size[0])+1), aBlock)
	if err != nil {
		return err
	} else if !sealed(header) {
		return format.Corruptf(b.srcOff, "xz block header fails its CRC")
	}
	b.made = append(b.made, header[:len(header)-4]...)
	header = b.made[headerSize:]
	dict, plain, err := parseHeader(header)
	if err != nil {
		return format.At(b.srcOff, err)
	}
	// The library allocates the whole dictionary, so it is told of no more than the block can fill.
	if plain < 0 {
		if plain, err = measure(in, dictSize(*dict)); err != nil {
			return err
		}
	}
	for *dict > 0 && dictSize(*dict-1) >= plain {
		*dict--
	}
	if err := format.WindowSize.Check(b.srcOff, dictSize(*dict)); err != nil {
		return err
	}
	b.trial = mayTry && dictSize(*dict) > blocks.LongWindow
	if b.trial {
		*dict = trialDictCode
	}
	b.dictSize = dictSize(*dict)
	b.made = appendCRC(b.made, header)
	return nil
}

func dictSize(code byte) int64 { return int64(2+code&1) << (code/2 + 11) }

// parseHeader returns LZMA2's dictionary size code, and the plain size or -1.
func parseHeader(header []byte) (dict *byte, plain int64, err error) {
	const (
		hasStored, hasPlain, reserved = 0x40, 0x80, 0x3c
		delta, sparc, arm64, riscv    = 0x03, 0x09, 0x0a, 0x0b // the library has all from delta to sparc
		lzma2, maxDictCode            = 0x21, 40
	)
	flags, rest, ok := header[1], header[2:], true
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
		return nil, 0, format.Unsupportedf(format.NoOffset, "xz block flags %#x", flags)
	}
	if flags&hasStored != 0 {
		number()
	}
	plain = -1
	if flags&hasPlain != 0 {
		plain = number()
	}
	for filters := flags&3 + 1; filters > 0; filters-- {
		id, size := number(), number()
		if !ok || size > int64(len(rest)) {
			break
		}
		switch {
		case id == lzma2 && filters == 1 && size == 1 && rest[0] <= maxDictCode:
			return &rest[0], plain, nil
		case id == arm64:
			return nil, 0, format.Unsupportedf(format.NoOffset, "xz filter for ARM64 code")
		case id == riscv:
			return nil, 0, format.Unsupportedf(format.NoOffset, "xz filter for RISC-V code")
		case id != lzma2 && (id < delta || id > sparc):
			return nil, 0, format.Unsupportedf(format.NoOffset, "xz filter %#x", id)
		}
		rest = rest[size:]
	}
	return nil, 0, format.Corruptf(format.NoOffset, "invalid xz block header")
}

// chunk returns the sizes of the LZMA2 chunk that in stands at. The end marker
// has no plain bytes, and neither has an invalid chunk, which the library refuses.
func chunk(in *blocks.Input) (stored, plain int, err error) {
	const maxRaw, packed, withProperties = 0x02, 0x80, 0xc0
	b, err := in.Look(5, aBlock) // after the shortest, an index and a footer are still to come
	if err != nil {
		return 0, 0, err
	}
	control, plain := b[0], int(binary.BigEndian.Uint16(b[1:]))+1
	switch {
	case control >= packed:
		stored = 5 + int(binary.BigEndian.Uint16(b[3:])) + 1
		if control >= withProperties {
			stored++
		}
		return stored, int(control&0x1f)<<16 + plain, nil
	case control == 0 || control > maxRaw:
		return 1, 0, nil
	}
	return 3 + plain, plain, nil
}

// measure adds up the chunks ahead of in, until they reach enough.
func measure(in *blocks.Input, enough int64) (int64, error) {
	if in.Size == source.Unknown {
		return enough, nil
	}
	ahead := in.Fork(in.Offset())
	defer ahead.Close()
	var total int64
	for total < enough {
		stored, plain, err := chunk(ahead)
		if err != nil && !format.IsDamage(err) {
			return 0, err
		} else if plain == 0 {
			break // decoding will end here too, one way or the other
		}
		ahead.Skip(int64(stored))
		total += int64(plain)
	}
	return total, nil
}

func (b *block) Read(p []byte) (n int, err error) {
	if b.left == 0 && len(b.made) == 0 {
		if b.closed {
			return 0, errBlockEnd
		} else if b.last {
			b.made, b.closed = []byte{0}, true
		} else if b.err = b.nextChunk(); b.err != nil {
			return 0, b.err
		}
	}
	if len(b.made) > 0 {
		n = copy(p, b.made)
		b.made = b.made[n:]
		return n, nil
	}
	n, b.err = b.in.Feed(p, &b.left, aBlock)
	return n, b.err
}

func (b *block) nextChunk() error {
	stored, plain, err := chunk(b.in)
	if err != nil {
		return err
	}
	b.left, b.last = stored, plain == 0
	b.plain += int64(plain)
	if b.last {
		checkSize, _ := b.check.size()
		b.stored = b.in.Offset() + int64(stored+checkSize) - b.srcOff
		b.left += checkSize + int(padding(b.stored))
	}
	return nil
}
