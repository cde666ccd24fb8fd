package zstd

import (
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"hcfs/codec/internal/blocks"
	"hcfs/codec/internal/window"
	"hcfs/format"
)

var idleBlocks = sync.Pool{New: func() any { return new(block) }}

// Decode is the codec.Block for whole frames, which may be joined.
func Decode(dst, src []byte, limit int) ([]byte, error) {
	d := memoryDecoder{out: dst, end: len(dst) + limit, limit: limit}
	d.entropy, d.block = entropyDecoders.Get().(*entropyDecoder), idleBlocks.Get().(*block)
	defer entropyDecoders.Put(d.entropy)
	defer idleBlocks.Put(d.block)
	for d.in = src; len(d.in) > 0; {
		if err := d.decodeFrame(); err != nil {
			return dst, err
		}
	}
	return d.out, nil
}

// A memoryDecoder writes straight to its output, which is its window too.
type memoryDecoder struct {
	in, out    []byte
	end, limit int
	entropy    *entropyDecoder
	block      *block
}

func (d *memoryDecoder) take(n int) ([]byte, error) {
	if n > len(d.in) {
		return nil, format.Corruptf(format.NoOffset, "invalid zstd frame: it is cut short")
	}
	taken := d.in[:n]
	d.in = d.in[n:]
	return taken, nil
}

func (d *memoryDecoder) decodeFrame() error {
	var h frameHeader
	if err := h.Decode(d.in); err != nil {
		return damage(format.NoOffset, err)
	}
	if _, err := d.take(h.HeaderSize + int(h.SkippableSize)); err != nil || h.Skippable {
		return err
	}
	if err := h.supported(format.NoOffset); err != nil {
		return err
	}
	if h.FrameContentSize > uint64(d.end-len(d.out)) {
		return blocks.TooLong("zstd", d.limit)
	}
	start := len(d.out)
	d.out = slices.Grow(d.out, min(int(h.FrameContentSize), maxRatio*len(d.in)))
	d.entropy.startFrame()
	for last := false; !last; {
		var err error
		last, err = d.decodeBlock(start)
		if err != nil {
			return err
		}
	}
	text := d.out[start:]
	if h.HasFCS && h.FrameContentSize != uint64(len(text)) {
		return damage(format.NoOffset, errSize)
	}
	if !h.HasCheckSum {
		return nil
	}
	sum, err := d.take(checksumSize)
	if err == nil && !sumMatches(sum, xxhash.Sum64(text)) {
		return damage(format.NoOffset, errChecksum)
	}
	return err
}

func (d *memoryDecoder) decodeBlock(frameStart int) (last bool, err error) {
	head, err := d.take(blockHeaderSize)
	if err != nil {
		return false, err
	}
	h, ok := parseBlockHeader(head)
	if !ok {
		return false, damage(format.NoOffset, errBlock)
	}
	content, err := d.take(h.storedSize())
	if err != nil {
		return false, err
	}
	if err := d.entropy.decode(d.block, h, content); err != nil {
		return false, damage(format.NoOffset, err)
	}
	if d.block.size > d.end-len(d.out) {
		return false, blocks.TooLong("zstd", d.limit)
	}
	d.out = slices.Grow(d.out, d.block.size)
	if err := d.block.execute(&window.Ring{Buf: d.out[:cap(d.out)], Pos: len(d.out), Held: len(d.out) - frameStart}); err != nil {
		return false, damage(format.NoOffset, err)
	}
	d.out = d.out[:len(d.out)+d.block.size]
	return h.isLast(), nil
}
