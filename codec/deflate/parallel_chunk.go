package deflate

import (
	"context"
	"math/bits"
	"sync"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
)

// These bound a chunk to about 8 MB. The cursor decodes whatever does not fit.
const (
	maxTokens   = 768 << 10
	maxSegments = 4 << 10
)

// A segment is all or part of one block, as tokens.
type segment struct {
	from, to   int64 // bits of the source
	opensBlock bool
	tokens     []token
	size       int
	after      block
}

// A chunk holds the blocks that seem to start in one stretch of the source.
type chunk struct {
	index    int64
	done     chan struct{}
	segments []segment
	tokens   []token
	bug      error // the worker's panic
}

var chunks = sync.Pool{New: func() any { return new(chunk) }}

func startChunk(ctx context.Context, src source.File, index, size int64) *chunk {
	c := chunks.Get().(*chunk)
	c.index, c.done, c.segments, c.bug = index, make(chan struct{}), c.segments[:0], nil
	go func() {
		defer close(c.done)
		defer format.Contain(&c.bug)
		c.fill(ctx, src, index*size, int(size))
	}()
	return c
}

func (c *chunk) release() {
	<-c.done
	chunks.Put(c)
}

func (c *chunk) fill(ctx context.Context, src source.File, srcOff int64, size int) {
	withLastBlock := size + size/4
	buf := cache.NewBuffer(withLastBlock)
	defer buf.Release()
	n, _ := src.ReadAt(ctx, buf.B[:withLastBlock], srcOff) // the cursor reads again what is missing
	f := newInflater()
	defer f.release()
	f.src = buf.B[:n]
	for start := 0; ctx.Err() == nil; start++ {
		start = f.findBlock(start, 8*size)
		if start < 0 {
			return
		}
		f.pos, c.segments = start, c.segments[:0]
		f.restart()
		c.tokenizeBlocks(f, 8*srcOff, 8*size)
		if len(c.segments) > 0 {
			return
		}
	}
}

// tokenizeBlocks goes on to the block that the next chunk should find, or until anything is amiss.
func (c *chunk) tokenizeBlocks(f *inflater, srcBit int64, end int) {
	if c.tokens == nil {
		c.tokens = make([]token, maxTokens)
	}
	for free := c.tokens; len(free) >= segmentSize && len(c.segments) < maxSegments; {
		from, opens := f.pos, f.kind == noBlock
		if opens && (f.final || f.openBlock() != nil || from >= end && f.kind == dynamicBlock && !f.final) {
			return
		}
		var count, size int
		if f.kind == storedBlock {
			f.pos, f.kind = f.pos+8*f.left, noBlock
			if f.left > 0 {
				continue // the cursor copies these faster than it would replay them
			}
		} else {
			if f.buildTables() != nil {
				return
			}
			count, size = f.tokenize(free)
			if e := f.tables.litEntry(peek(f.src, f.pos)); e.endsBlock() && f.pos+int(e.bits()) <= 8*len(f.src) {
				f.pos, f.kind = f.pos+int(e.bits()), noBlock
			} else if count == 0 {
				return
			}
		}
		c.segments = append(c.segments, segment{srcBit + int64(from), srcBit + int64(f.pos), opens, free[:count], size, f.block})
		free = free[count:]
	}
}

// findBlock returns the first bit in [from, end) where a dynamic block that is
// not final has a valid header, or -1.
func (f *inflater) findBlock(from, end int) int {
	const stride = 44 // leaves 13 of the peeked bits for the last candidate
	shares := codeShares()
	end = min(end, 8*len(f.src))
	for base := from; base < end; base += stride {
		// Test all the positions at once for the bits 0, 0, 1 and two counts below 30.
		in := peek(f.src, base)
		fourOnes := in & (in >> 1) & (in >> 2) & (in >> 3)
		found := ^in &^ (in >> 1) & (in >> 2) &^ (fourOnes >> 4) &^ (fourOnes >> 9) & (1<<stride - 1)
		for ; found != 0; found &= found - 1 {
			pos := base + bits.TrailingZeros64(found)
			lens := peek(f.src, pos+17) & (1<<(3*(peek(f.src, pos+13)&15+4)) - 1)
			space := shares[lens&0xfff] + shares[lens>>12&0xfff] + shares[lens>>24&0xfff] + shares[lens>>36&0xfff] + shares[lens>>48&0xfff]
			if space != 1<<lengthsBits || pos >= end {
				continue
			}
			f.pos = pos
			if f.openBlock() == nil && f.buildTables() == nil {
				return pos
			}
		}
	}
	return -1
}

// codeShares gives, for four 3-bit code lengths, how much of the code space they take.
var codeShares = sync.OnceValue(func() *[1 << 12]uint16 {
	var shares [1 << 12]uint16
	for i := 1; i < len(shares); i++ {
		shares[i] = shares[i>>3] + 1<<lengthsBits>>(i&7)%(1<<lengthsBits)
	}
	return &shares
})
