package hadoop

import (
	"context"
	"encoding/binary"
	"math"
	"strings"

	"hcfs/codec/internal/blocks"
	"hcfs/codec/snappy"
	"hcfs/format"
	"hcfs/source"
)

const (
	aBlock = "a Hadoop block"
	aChunk = "a Hadoop chunk"

	usualChunk = 256 << 10 // Hadoop's default buffer
	slack      = 64        // lets a decoder copy in wide steps to the end
)

// MatchBlocks reports whether head could start a block stream. With no magic to
// go by, it is only for files whose suffix promises one. Text never passes: its
// lowest byte, a tab, would start the length of a chunk of 144 MiB.
func MatchBlocks(head []byte) bool {
	zeros := blocks.LeadingZeros(head)
	if zeros == len(head) {
		return zeros > 0
	}
	head = head[zeros&^3:]
	if len(head) < 8 {
		return zeros > 0
	}
	plain, stored := int64(binary.BigEndian.Uint32(head)), int64(binary.BigEndian.Uint32(head[4:]))
	return plain <= math.MaxInt32 && stored > 0 && stored < '\t'<<24 && stored <= plain+plain/4+slack
}

// OpenBlocks returns src as a block stream, whose chunks block decodes. The name
// is the codec's; only under "snappy", whose chunks state their sizes, are there spans.
func OpenBlocks(_ context.Context, src source.File, name string, block decodeFunc) (format.Stream, error) {
	return &blocks.Stream{
		Src:    src,
		Report: format.Report{Format: "hadoop", Codec: name},
		Resume: func(in *blocks.Input, state []byte) (blocks.Cursor, error) {
			c := &cursor{Input: in, block: block}
			if len(state) == 4 {
				c.owed = int(int32(binary.BigEndian.Uint32(state)))
			}
			if len(state) > 0 && c.owed <= 0 {
				return nil, blocks.BadState(in.Offset())
			}
			return c, nil
		},
		Walk: func(in *blocks.Input, exact bool, yield func(format.Span) bool) error {
			c := &cursor{Input: in, block: block}
			if strings.EqualFold(name, "snappy") {
				return c.walk(func(stored int) (int, error) { return snappy.Measure(in, stored) }, yield)
			} else if exact {
				return format.ErrNoSizes
			}
			return c.walk(c.guess, yield)
		},
	}, nil
}

type cursor struct {
	*blocks.Input
	block   decodeFunc
	owed    int  // by the current block
	largest int  // of the chunks decoded so far
	full    bool // a chunk that large was not its block's last
}

func (c *cursor) State() []byte {
	if c.owed == 0 {
		return nil
	}
	return binary.BigEndian.AppendUint32(nil, uint32(c.owed))
}

func (c *cursor) Next() ([]byte, error) {
	stored, err := c.nextChunk()
	if err != nil {
		return nil, err
	}
	plain, err := c.decode(stored)
	c.owed -= len(plain)
	return plain, err
}

// nextChunk moves to the next chunk's bytes and returns their count.
func (c *cursor) nextChunk() (stored int, err error) {
	if c.owed == 0 {
		// Empty blocks end a file, and so lie between joined ones.
		if err := c.SkipZeroWords(); err != nil {
			return 0, err
		}
		if c.owed, err = c.length(aBlock); err != nil {
			return 0, err
		}
	}
	if stored, err = c.length(aChunk); err != nil {
		return 0, err
	}
	return stored, format.BlockSize.Check(c.Offset()-4, int64(stored))
}

func (c *cursor) length(what string) (int, error) {
	b, err := c.Need(4, what)
	if err != nil {
		return 0, err
	}
	n := int32(binary.BigEndian.Uint32(b))
	if n <= 0 {
		return 0, format.Corruptf(c.Offset()-4, "%s has length %d", what, n)
	}
	return int(n), nil
}

func (c *cursor) decode(stored int) ([]byte, error) {
	srcOff := c.Offset()
	chunk, err := c.Need(stored, aChunk)
	if err != nil {
		return nil, err
	}
	room := min(c.owed, max(c.largest, usualChunk)) + slack
	plain, err := c.block(c.Out(room), chunk, min(c.owed, int(format.BlockSize.Max)))
	if err != nil {
		return nil, format.At(srcOff, err)
	}
	c.largest = max(c.largest, len(plain))
	return plain, nil
}

// walk yields each chunk. Measure moves over one and returns its plain size.
func (c *cursor) walk(measure func(stored int) (int, error), yield func(format.Span) bool) error {
	for {
		at := format.Point{Pos: c.Offset(), State: c.State()}
		stored, err := c.nextChunk()
		if err != nil {
			return err
		}
		size, err := measure(stored)
		if err != nil {
			return err
		} else if size > c.owed {
			return format.Corruptf(at.Pos, "%s is longer than its block", aChunk)
		}
		c.owed -= size
		if !yield(format.Span{Point: at, Size: int64(size)}) {
			return nil
		}
	}
}

// guess measures a chunk that does not state its size. Hadoop fills all chunks
// of a block but the last to one size, so a chunk need be decoded only until that
// is known, and only if its block is the longest yet: a handful of times.
func (c *cursor) guess(stored int) (int, error) {
	if c.full || c.owed <= c.largest {
		return min(c.owed, c.largest), c.Pass(int64(stored), aChunk)
	}
	plain, err := c.decode(stored)
	c.full = len(plain) < c.owed
	return len(plain), err
}
