package zstd

import (
	"errors"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

const (
	// maxRatio bounds expansion: four bytes can stand for a whole block.
	maxRatio = maxBlock / 4

	// slack after the output lets the library copy sixteen bytes at a time.
	slack = 16
)

// A pool holds idle library decoders that have the same options.
type pool struct {
	sync.Pool
	inFlight int // blocks; the library decodes on goroutines of its own if above one
}

var (
	serial    = pool{inFlight: 1}
	pipelined = pool{inFlight: 6}
)

func (p *pool) get() *zstd.Decoder {
	if dec, ok := p.Get().(*zstd.Decoder); ok {
		return dec
	}
	// Only an invalid option fails.
	dec, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(p.inFlight), zstd.WithDecodeAllCapLimit(true),
		zstd.WithDecoderMaxWindow(uint64(format.WindowSize.Max)), zstd.WithDecoderLowmem(p.inFlight == 1))
	return dec
}

// Decode is the codec.Block for whole frames, which may be joined.
func Decode(dst, src []byte, limit int) ([]byte, error) {
	if len(src) == 0 {
		return dst, nil
	}
	// The library can be bounded only by its output's capacity, so where no size
	// is stated, that grows until it is enough.
	most := min(limit, maxRatio*len(src))
	want := cap(dst) - len(dst)
	var header zstd.Header
	if err := header.Decode(src); err != nil {
		return dst, damage(format.NoOffset, err)
	} else if err := supported(format.NoOffset, &header); err != nil {
		return dst, err
	} else if header.FrameContentSize > uint64(limit) {
		return dst, blocks.TooLong("zstd", limit)
	} else if header.HasFCS {
		want = int(header.FrameContentSize)
	} else if want == 0 {
		want = 8 * len(src)
	}

	dec := serial.get()
	defer serial.Put(dec)
	for out := dst; ; want = 4 * max(want, len(src)) {
		want = min(want, most)
		if cap(out)-len(out) < want {
			out = slices.Grow(dst, want+slack)
		}
		room := out[len(out):]
		plain, err := dec.DecodeAll(src, room)
		full := errors.Is(err, zstd.ErrDecoderSizeExceeded)
		// Running out of room inside a block is reported as damage.
		mayBeFull := full || err != nil && cap(room)-len(plain) < maxBlock
		switch {
		case mayBeFull && cap(room) < most:
			want = cap(room)
		case full && most == limit, len(plain) > limit:
			return dst, blocks.TooLong("zstd", limit)
		case err != nil:
			return dst, damage(format.NoOffset, err)
		case len(plain) > 0 && &plain[0] != &room[:1][0]:
			return append(out, plain...), nil
		default:
			return out[:len(out)+len(plain)], nil
		}
	}
}

// supported refuses the frames that are valid but cannot be read.
func supported(srcOff int64, h *zstd.Header) error {
	if h.DictionaryID != 0 {
		return format.Unsupportedf(srcOff, "zstd frame needs dictionary %d", h.DictionaryID)
	}
	return format.WindowSize.Check(srcOff, int64(min(window(h), 1<<62)))
}

func window(h *zstd.Header) uint64 {
	if h.SingleSegment {
		return h.FrameContentSize
	}
	return h.WindowSize
}

// damage words the library's verdict on a frame.
func damage(srcOff int64, err error) *format.Error {
	if errors.Is(err, zstd.ErrCRCMismatch) {
		return format.Corruptf(srcOff, "zstd frame fails its checksum")
	}
	return format.Corruptf(srcOff, "invalid zstd frame: %v", err)
}
