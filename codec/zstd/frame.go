package zstd

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

const (
	blockHeaderSize = 3
	checksumSize    = 4

	// maxRatio bounds expansion: four bytes can stand for a whole block.
	maxRatio = maxBlock / 4
)

var (
	errChecksum = errors.New("zstd frame fails its checksum")
	errSize     = errors.New("it does not have its stated size")
)

// damage words what is wrong with a frame.
func damage(srcOff int64, err error) *format.Error {
	if errors.Is(err, errChecksum) {
		return format.Corruptf(srcOff, "%v", err)
	}
	return format.Corruptf(srcOff, "invalid zstd frame: %v", err)
}

func sumMatches(stored []byte, hash uint64) bool {
	return binary.LittleEndian.Uint32(stored) == uint32(hash)
}

type frameHeader struct{ zstd.Header }

// window is how far back the frame's matches can reach.
func (h *frameHeader) window() int64 {
	size := h.WindowSize
	if h.SingleSegment || h.HasFCS && h.FrameContentSize < size {
		size = h.FrameContentSize
	}
	return int64(min(size, 1<<62))
}

// supported refuses the frames that are valid but cannot be read.
func (h *frameHeader) supported(srcOff int64) error {
	if h.DictionaryID != 0 {
		return format.Unsupportedf(srcOff, "zstd frame needs dictionary %d", h.DictionaryID)
	}
	return format.WindowSize.Check(srcOff, h.window())
}

// readFrameHeader reads a frame's header, or all of a skippable frame.
func readFrameHeader(in *blocks.Input) (h frameHeader, err error) {
	const what, longest = "a zstd frame header", 18
	srcOff := in.Offset()
	word, err := in.Word(what)
	switch {
	case err != nil:
		return h, err
	case blocks.Skippable(word):
		h.Skippable = true
		return h, in.PassSkippable()
	case word != magic:
		return h, format.Corruptf(srcOff, "expected a zstd frame or the end of the file")
	}
	head, readErr := in.Peek(longest)
	switch err := h.Decode(head[:min(len(head), longest)]); {
	case errors.Is(err, io.ErrUnexpectedEOF) && errors.Is(readErr, io.EOF):
		return h, in.Cut(what)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return h, readErr
	case err != nil:
		return h, damage(srcOff, err)
	}
	in.Skip(int64(h.HeaderSize))
	return h, h.supported(srcOff)
}

type blockHeader int

func parseBlockHeader(b []byte) (_ blockHeader, ok bool) {
	h := blockHeader(b[0]) | blockHeader(b[1])<<8 | blockHeader(b[2])<<16
	return h, h.kind() <= compressedType && h.size() <= maxBlock
}

func (h blockHeader) isLast() bool { return h&1 != 0 }
func (h blockHeader) kind() int    { return int(h >> 1 & 3) }
func (h blockHeader) size() int    { return int(h >> 3) }

func (h blockHeader) storedSize() int {
	if h.kind() == runType {
		return 1
	}
	return h.size()
}

// readBlockHeader blames the frame at srcOff for one that is not valid.
func readBlockHeader(in *blocks.Input, srcOff int64) (blockHeader, error) {
	head, err := in.Need(blockHeaderSize, "a zstd frame")
	if err != nil {
		return 0, err
	}
	h, ok := parseBlockHeader(head)
	if !ok {
		return 0, damage(srcOff, errBlock)
	}
	return h, nil
}

func walk(in *blocks.Input, exact bool, yield func(format.Span) bool) error {
	for {
		srcOff := in.Offset()
		h, err := readFrameHeader(in)
		if err != nil {
			return err
		}
		if exact && !h.Skippable && !h.HasFCS {
			return format.ErrNoSizes
		}
		var size int64 // at most
		ended := h.Skippable
		for !ended && (exact || in.Offset()-srcOff < splitReach) {
			ended, err = passBlock(in, srcOff, h.HasCheckSum)
			if err != nil {
				return err
			}
			size += maxBlock
		}
		if exact && h.FrameContentSize > uint64(size) {
			return format.Corruptf(srcOff, "zstd frame states more bytes than its blocks can hold")
		}
		if h.HasFCS {
			size = int64(min(h.FrameContentSize, uint64(size)))
		}
		if !yield(format.Span{Point: format.Point{Pos: srcOff}, Size: size}) || !ended {
			return nil
		}
	}
}

func passBlock(in *blocks.Input, srcOff int64, hasChecksum bool) (last bool, err error) {
	h, err := readBlockHeader(in, srcOff)
	if err != nil {
		return false, err
	}
	size := h.storedSize()
	if h.isLast() && hasChecksum {
		size += checksumSize
	}
	return h.isLast(), in.Pass(int64(size), "a zstd block")
}
