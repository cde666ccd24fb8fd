package xz

import (
	"errors"
	"math"

	"github.com/mikelolasagasti/xz"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/codec/internal/lzmacore"
	"hcfs/format"
)

// A filteredBlock has a delta filter or one for machine code, and is left to a library. That can
// start only at a stream's header. So as an io.Reader this gives one, then the block, and then
// the first byte of an index, which the library takes only after the block has passed its check.
type filteredBlock struct {
	header
	in       *blocks.Input
	check    check
	reader   *xz.Reader
	reserved *cache.Reservation // for its dictionary, if that is long
	held     []byte             // decoded, but kept back for the next piece

	made   []byte // to be read before any more of the file
	left   int    // of the current chunk, or of the padding and check
	last   bool
	closed bool
	err    error // the reason why Read failed
}

func (b *filteredBlock) start(budget *cache.Cache) (err error) {
	b.made = appendCRC(append(b.check.appendHeader(nil), b.bytes...), b.bytes)
	b.reserved, err = b.in.ReserveWindow(budget, b.dictSize)
	if err != nil {
		return err
	}
	b.reader, err = xz.NewReader(b, math.MaxUint32)
	return b.blame(err)
}

// next stays a byte ahead, so that the last piece waits for the check.
func (b *filteredBlock) next() ([]byte, error) {
	const size = lzmacore.PieceSize + 1
	b.reserved.Progress()
	buf := append(b.in.Out(size), b.held...)[:size]
	n, err := b.reader.Read(buf[len(b.held):])
	n += len(b.held)
	if err == nil {
		n--
		b.held = buf[n:]
	}
	return buf[:n], b.blame(err)
}

func (b *filteredBlock) blame(err error) error {
	switch {
	case err == nil || errors.Is(err, errBlockEnd) || errors.Is(err, b.err):
		return err
	case errors.Is(err, xz.ErrOptions):
		return format.Unsupportedf(b.srcOff, "options of an xz filter")
	}
	return errMalformed
}

func (b *filteredBlock) Read(p []byte) (n int, err error) {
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

func (b *filteredBlock) nextChunk() error {
	c, err := peekChunk(b.in)
	if err != nil {
		return err
	}
	b.left, b.last = c.stored, c.plain == 0
	b.record.plain += int64(c.plain)
	if b.last {
		checkSize, _ := b.check.size()
		b.record.stored = b.in.Offset() + int64(c.stored+checkSize) - b.srcOff
		b.left += checkSize + int(padding(b.record.stored))
	}
	return nil
}
