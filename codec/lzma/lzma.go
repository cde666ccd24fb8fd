// Package lzma reads .lzma files, the format that came before xz, with a library.
//
//	stream: properties, u32 dictionary size, u64 plain size or all ones, 00, range-coded data
//
// Integers are little-endian. There is no checksum. Streams may be joined, and a
// Point, which has no State, lies only between two.
package lzma

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/ulikunitz/xz/lzma"

	"hcfs/cache"
	"hcfs/codec/internal/blocks"
	"hcfs/format"
	"hcfs/source"
)

const (
	aStream         = "an LZMA stream"
	headerSize      = lzma.HeaderLen
	rangeStart      = 5    // bytes that start the range coder
	usualProperties = 0x5d // lc=3 lp=0 pb=2, which every tool has by default
	maxProperties   = 9*5*5 - 1
	unknownSize     = math.MaxUint64
	maxPlainSize    = 1 << 48

	pieceSize = 128 << 10

	// trialDictionary is enough for the first piece.
	trialDictionary = 2 * pieceSize
)

// HasHeader reports whether head could start a stream.
func HasHeader(head []byte) bool {
	if len(head) <= headerSize {
		return false
	}
	plain := binary.LittleEndian.Uint64(head[5:])
	return head[0] <= maxProperties && (plain == unknownSize || plain < maxPlainSize) && head[headerSize] == 0
}

// Match reports whether head starts a stream with the usual properties or no stated size, either of which is as good as a magic number.
func Match(head []byte) bool {
	if !HasHeader(head) {
		return false
	}
	dictionary, plain := binary.LittleEndian.Uint32(head[1:]), binary.LittleEndian.Uint64(head[5:])
	isRound := dictionary>>bits.TrailingZeros32(dictionary) <= 3 // two or three times a power of two
	return dictionary >= lzma.MinDictCap && isRound && (plain == unknownSize || head[0] == usualProperties && plain > 0)
}

// Open returns src as a stream. A long dictionary counts against the cache's budget.
func Open(_ context.Context, src source.File, budget *cache.Cache) (format.Stream, error) {
	return &blocks.Stream{
		Src:    src,
		Report: format.Report{Format: "lzma", Codec: "lzma"},
		Walk:   blocks.NoWalk,
		Resume: func(in *blocks.Input, _ []byte) (blocks.Cursor, error) {
			return &cursor{Input: in, budget: budget}, nil
		},
	}, nil
}

type cursor struct {
	*blocks.Input
	budget *cache.Cache

	srcOff   int64        // of the stream
	reader   *lzma.Reader // nil between streams
	feeder   *blocks.Feeder
	trial    bool // the reader has trialDictionary in place of the stream's own
	reserved *cache.Reservation
	err      error // met after the text that was returned last
}

func (c *cursor) Pos() (int64, bool) { return c.Offset(), c.reader == nil && c.err == nil }

func (c *cursor) Close() {
	c.endStream()
	c.Input.Close()
}

func (c *cursor) endStream() {
	c.reserved.Release()
	c.reader, c.reserved = nil, nil
}

func (c *cursor) Next() ([]byte, error) {
	switch {
	case c.err != nil:
	case c.reader == nil:
		// The library fills its dictionary before it gives a byte. Many cursors
		// are opened just for a look at their first piece, and should not pay for that.
		c.err = c.startStream(c.Size != source.Unknown)
	case c.trial:
		c.err = c.restartStream()
	}
	if c.err != nil || c.reader == nil {
		return nil, c.err
	}
	return c.decode(), nil
}

func (c *cursor) startStream(mayTry bool) error {
	c.srcOff = c.Offset()
	if _, err := c.Word(aStream); err != nil {
		return err
	}
	head, err := c.Look(headerSize+rangeStart, aStream)
	if err != nil {
		return err
	}
	if !HasHeader(head) {
		return format.Corruptf(c.srcOff, "expected an LZMA stream or the end of the file")
	}
	if isEmpty(head) {
		c.Skip(headerSize + rangeStart)
		return nil
	}
	header := bytes.Clone(head[:headerSize])
	c.Skip(headerSize)
	dictionary := int64(min(uint64(binary.LittleEndian.Uint32(header[1:])), binary.LittleEndian.Uint64(header[5:])))
	if err := format.WindowSize.Check(c.srcOff, dictionary); err != nil {
		return err
	}
	c.trial = mayTry && dictionary > trialDictionary
	if c.trial {
		dictionary = trialDictionary
	}
	binary.LittleEndian.PutUint32(header[1:], uint32(dictionary))
	c.reserved, err = c.ReserveWindow(c.budget, dictionary)
	if err != nil {
		return err
	}
	c.feeder = blocks.NewFeeder(c.Input)
	c.reader, err = lzma.ReaderConfig{DictCap: lzma.MaxDictCap}.NewReader(&withHeader{c.feeder, header})
	if err != nil {
		return c.feeder.Blame(aStream)
	}
	return nil
}

// isEmpty reports whether data starts a stream of no text and no end marker, which the library would read past.
func isEmpty(data []byte) bool {
	const sizeOff = 5
	return sizeOff+blocks.LeadingZeros(data[sizeOff:]) >= headerSize+rangeStart
}

// restartStream decodes the first piece again, with the dictionary that the rest needs.
func (c *cursor) restartStream() error {
	c.endStream()
	c.Rewind(c.srcOff)
	if err := c.startStream(false); err != nil {
		return err
	}
	c.decode()
	return c.err
}

// decode returns the next piece, and leaves any error in c.err.
func (c *cursor) decode() []byte {
	c.reserved.Progress()
	out := c.Out(pieceSize)[:pieceSize]
	n, err := c.reader.Read(out)
	if err != nil && !format.IsEnd(err) && c.feeder.IsCut() {
		// What came before a cut is good. The library gives it now, and then a plain end.
		var more int
		more, err = c.reader.Read(out[n:])
		n += more
	}
	switch {
	case err == nil:
	case format.IsEnd(err) && !c.feeder.IsCut():
		c.feeder.Settle()
		c.endStream()
	default:
		c.err = c.feeder.Blame(aStream)
	}
	return out[:n]
}

// withHeader gives the library a header, which it takes with Read, and then the data, which it takes with ReadByte.
type withHeader struct {
	*blocks.Feeder
	header []byte
}

func (h *withHeader) Read(p []byte) (int, error) {
	if len(h.header) == 0 {
		return h.Feeder.Read(p)
	}
	n := copy(p, h.header)
	h.header = h.header[n:]
	return n, nil
}
