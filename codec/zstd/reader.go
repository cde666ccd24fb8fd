package zstd

import (
	"sync"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

// A readBlock is a block, and what a seek point after it needs.
type readBlock struct {
	block
	isLast bool
	end    int64 // its offset in the source
	after  inherited
	err    error // in place of all the rest
}

const (
	// Handing blocks over one by one would cost as much in waking as it gains.
	batchBlocks  = 4
	batchesAhead = 4
)

var idleBatches = sync.Pool{New: func() any { return new([batchBlocks]readBlock) }}

// A blockReader reads the blocks of one frame and undoes their entropy coding. That needs
// none of the text, so it can run ahead on another core while the cursor copies matches.
type blockReader struct {
	in      *blocks.Input
	srcOff  int64 // of the frame
	entropy *entropyDecoder

	batch *[batchBlocks]readBlock
	rest  []readBlock // of batch

	ahead chan *[batchBlocks]readBlock // nil unless a goroutine has the Input
	stop  chan struct{}
}

func newBlockReader(in *blocks.Input, srcOff int64) *blockReader {
	r := &blockReader{in: in, srcOff: srcOff, entropy: entropyDecoders.Get().(*entropyDecoder), batch: idleBatches.Get().(*[batchBlocks]readBlock)}
	r.entropy.startFrame()
	return r
}

// next returns a block that is valid until the next call. After the last one, the caller has the Input again.
func (r *blockReader) next() *readBlock {
	if r.ahead == nil {
		r.read(&r.batch[0])
		return &r.batch[0]
	}
	if len(r.rest) == 0 {
		idleBatches.Put(r.batch)
		r.batch = <-r.ahead
		r.rest = r.batch[:]
	}
	b := &r.rest[0]
	r.rest = r.rest[1:]
	return b
}

// read reports whether the frame goes on.
func (r *blockReader) read(b *readBlock) (more bool) {
	defer format.Contain(&b.err)
	var h blockHeader
	var content []byte
	h, b.err = readBlockHeader(r.in, r.srcOff)
	if b.err == nil {
		content, b.err = r.in.Need(h.storedSize(), "a zstd block")
	}
	if b.err != nil {
		return false
	}
	if err := r.entropy.decode(&b.block, h, content); err != nil {
		b.err = damage(r.srcOff, err)
		return false
	}
	b.isLast, b.end, b.after = h.isLast(), r.in.Offset(), r.entropy.inherited
	return !b.isLast
}

// runAhead reads the rest of the frame on a goroutine.
func (r *blockReader) runAhead() {
	if r.ahead != nil {
		return
	}
	r.ahead, r.stop = make(chan *[batchBlocks]readBlock, batchesAhead), make(chan struct{})
	go func() {
		defer close(r.ahead)
		for more := true; more; {
			batch := idleBatches.Get().(*[batchBlocks]readBlock)
			for i := 0; i < len(batch) && more; i++ {
				more = r.read(&batch[i])
			}
			select {
			case r.ahead <- batch:
			case <-r.stop:
				return
			}
		}
	}()
}

// close returns once nothing uses the Input.
func (r *blockReader) close() {
	if r.ahead != nil {
		close(r.stop)
		for batch := range r.ahead {
			idleBatches.Put(batch)
		}
	}
	idleBatches.Put(r.batch)
	entropyDecoders.Put(r.entropy)
}
