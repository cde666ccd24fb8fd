package lz4

import (
	"encoding/binary"

	"github.com/pierrec/lz4/v4"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

// A frame's flags.
const (
	dictionary  = 1 << 0
	reserved    = 1 << 1
	contentSum  = 1 << 2
	contentSize = 1 << 3
	blockSums   = 1 << 4
	independent = 1 << 5
	versionBits = 3 << 6
	version1    = 1 << 6
)

const (
	legacyBlock = 8 << 20
	aBlock      = "an LZ4 block"
)

// A frame is what a header says. It is zero between frames.
type frame struct {
	flags    byte
	blockMax int32
	size     int64 // if flags has contentSize
}

func (f frame) legacy() bool { return f.blockMax == legacyBlock }
func (f frame) linked() bool { return f.blockMax > 0 && f.flags&independent == 0 }

type unitKind int

const (
	header unitKind = iota // of any frame, or all of a skippable one
	dataBlock
	endMark
)

// A unit is a step through the file.
type unit struct {
	kind   unitKind
	srcOff int64
	stored int // bytes that the parser has left to be read: the block and any checksum
	raw    bool
}

// A parser follows the framing.
type parser struct {
	in *blocks.Input
	frame
}

func (p *parser) next() (unit, error) {
	u := unit{srcOff: p.in.Offset()}
	if p.blockMax > 0 && !p.legacy() {
		return p.block(u)
	}
	word, err := p.in.Word("an LZ4 frame")
	switch {
	case err != nil:
	case word == frameMagic:
		err = p.header()
	case word == legacyMagic:
		p.in.Skip(4)
		p.frame = frame{flags: independent, blockMax: legacyBlock}
	case blocks.Skippable(word):
		p.frame, err = frame{}, p.in.PassSkippable()
	case p.legacy() && int64(word) <= int64(lz4.CompressBlockBound(legacyBlock)):
		p.in.Skip(4)
		u.kind, u.stored = dataBlock, int(word)
	default:
		err = format.Corruptf(u.srcOff, "expected an LZ4 frame or the end of the file")
	}
	return u, err
}

func (p *parser) header() error {
	const what = "an LZ4 frame header"
	srcOff, length := p.in.Offset(), 7
	b, err := p.in.Look(length, what)
	if err != nil {
		return err
	}
	flags, sizeCode := b[4], b[5]>>4
	if flags&versionBits != version1 {
		return format.Unsupportedf(srcOff, "LZ4 frame version %d", flags>>6)
	}
	if flags&contentSize != 0 {
		length += 8
	}
	if flags&dictionary != 0 {
		length += 4
	}
	if b, err = p.in.Need(length, what); err != nil {
		return err
	}
	switch {
	case byte(checksum(b[4:length-1])>>8) != b[length-1]:
		return format.Corruptf(srcOff, "LZ4 frame header fails its checksum")
	case flags&reserved != 0 || b[5]&0x8f != 0 || sizeCode < 4:
		return format.Unsupportedf(srcOff, "LZ4 frame descriptor %#x", b[4:6])
	case flags&dictionary != 0:
		return format.Unsupportedf(srcOff, "LZ4 frame needs dictionary %d", binary.LittleEndian.Uint32(b[length-5:]))
	}
	p.frame = frame{flags: flags, blockMax: 1 << (8 + 2*sizeCode)}
	if flags&contentSize != 0 {
		p.size = int64(binary.LittleEndian.Uint64(b[6:]))
	}
	return nil
}

func (p *parser) block(u unit) (unit, error) {
	const notCompressed = 1 << 31
	b, err := p.in.Need(4, "an LZ4 frame")
	if err != nil {
		return u, err
	}
	word := binary.LittleEndian.Uint32(b)
	if word == 0 {
		u.kind = endMark
		if p.flags&contentSum != 0 {
			u.stored = 4
		}
		p.frame = frame{}
		return u, nil
	}
	u.kind, u.stored, u.raw = dataBlock, int(word&^notCompressed), word&notCompressed != 0
	if u.stored > int(p.blockMax) {
		return u, format.Corruptf(u.srcOff, "LZ4 block of %d bytes is longer than its frame allows", u.stored)
	}
	if p.flags&blockSums != 0 {
		u.stored += 4
	}
	return u, nil
}
