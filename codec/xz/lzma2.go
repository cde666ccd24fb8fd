package xz

import (
	"bytes"
	"errors"
	"io"
	"math"

	"hcfs/codec/internal/blocks"
	"hcfs/codec/internal/lzmacore"
	"hcfs/codec/internal/window"
)

// What the next chunk has to reset, which is also what one does. Each includes those before it.
const (
	resetNothing = iota
	resetState
	resetProperties
	resetDictionary
)

// A plainBlock decodes a block that has no filter but LZMA2, straight into the window.
type plainBlock struct {
	header
	in      *blocks.Input
	ring    *window.Ring
	symbols *lzmacore.Decoder

	plain int64 // so far
	sum   sum
	needs int
	chunk chunk // what is left of it
}

func (b *plainBlock) next() (piece []byte, err error) {
	if b.chunk.plain == 0 {
		if err := b.startChunk(); err != nil {
			return nil, err
		}
	}
	if b.chunk.plain == 0 {
		return nil, b.finish()
	}
	n := min(b.chunk.plain, lzmacore.PieceSize)
	if err := b.ring.Room(n); err != nil {
		return nil, err
	}
	stored, readErr := b.in.Peek(b.chunk.stored)
	if readErr != nil && !errors.Is(readErr, io.EOF) {
		return nil, readErr
	}
	isCut := len(stored) < b.chunk.stored
	piece, used, err := b.decode(n, stored[:min(len(stored), b.chunk.stored)])
	b.in.Skip(int64(used))
	b.chunk.stored, b.chunk.plain = b.chunk.stored-used, b.chunk.plain-len(piece)
	b.plain += int64(len(piece))
	b.sum.add(piece)
	switch {
	case errors.Is(err, lzmacore.ErrNoInput) && isCut:
		return piece, b.in.Cut(aBlock)
	case err != nil:
		return nil, errMalformed
	case b.chunk.plain > 0:
		return piece, nil
	case b.chunk.stored > 0 || b.chunk.isPacked && !b.symbols.Finished():
		return nil, errMalformed
	}
	// A reader that knows the size asks for nothing after the last piece, so that waits for the check.
	control, err := b.in.Look(1, aBlock)
	if err == nil && control[0] == 0 {
		err = b.finish()
	}
	return piece, err
}

func (b *plainBlock) decode(n int, stored []byte) (piece []byte, used int, err error) {
	if b.chunk.isPacked {
		return b.symbols.Decode(b.ring, n, stored, false)
	}
	used = copy(b.ring.Buf[b.ring.Pos:][:n], stored)
	b.symbols.Pass(used)
	if used < n {
		err = lzmacore.ErrNoInput
	}
	return b.ring.Take(used), used, err
}

// startChunk moves over a chunk's header, but not over the mark that ends the block.
func (b *plainBlock) startChunk() (err error) {
	b.chunk, err = peekChunk(b.in)
	c := &b.chunk
	if err != nil || c.plain == 0 {
		return err
	}
	if c.resets < b.needs && (c.isPacked || b.needs == resetDictionary) {
		return errMalformed
	}
	if c.resets == resetDictionary {
		b.ring.Forget()
		b.symbols.StartText()
		b.needs = resetProperties
	}
	size := c.headerSize
	if c.isPacked {
		size += lzmacore.StartSize
	}
	if size > c.stored {
		return errMalformed
	}
	head, err := b.in.Need(size, aBlock)
	c.stored -= size
	if err != nil || !c.isPacked {
		return err
	}
	properties := b.symbols.Properties()
	if c.resets >= resetProperties {
		properties = head[c.headerSize-1]
	}
	const maxContextBits = 4
	if properties > lzmacore.MaxProperties || properties%9+properties/9%5 > maxContextBits || !b.symbols.Start(head[c.headerSize:]) {
		return errMalformed
	}
	if c.resets >= resetState {
		b.symbols.Reset(properties)
	}
	b.needs = resetNothing
	return nil
}

// finish reads from the mark that ends the chunks to the end of the block.
func (b *plainBlock) finish() error {
	packedEnd := b.in.Offset() + 1
	want := b.sum.appendStored(make([]byte, 1+padding(packedEnd-b.srcOff)))
	got, err := b.in.Need(len(want), aBlock)
	if err != nil {
		return err
	}
	if !bytes.Equal(got, want) || b.statedPlain >= 0 && b.statedPlain != b.plain || b.statedEnd >= 0 && b.statedEnd != packedEnd {
		return errMalformed
	}
	checkSize, _ := b.sum.check.size()
	b.record = record{stored: packedEnd + int64(checkSize) - b.srcOff, plain: b.plain}
	return errBlockEnd
}

// canResume is true between two chunks, once one has set the properties.
func (b *plainBlock) canResume() bool { return b.chunk.plain == 0 && b.needs == resetNothing }

// appendState appends unsigned varints for the block's offset, its dictionary, its stated size and end
// (each plus one) and its text so far. Then come the check's state after its length, and the decoder's.
func (b *plainBlock) appendState(dst []byte) []byte {
	dst = window.AppendNumbers(dst, int(b.srcOff), int(b.dictSize), int(b.statedPlain+1), int(b.statedEnd+1), int(b.plain))
	return b.symbols.AppendState(window.AppendSized(dst, b.sum.state()))
}

func (b *plainBlock) restore(state []byte) error {
	const anySize = math.MaxInt64 / 2
	f := window.Fields{Rest: state}
	b.srcOff, b.dictSize = int64(f.Number(int(b.in.Offset()))), int64(f.Number(window.MaxStored))
	b.statedPlain, b.statedEnd, b.plain = int64(f.Number(anySize))-1, int64(f.Number(anySize))-1, int64(f.Number(anySize))
	if !b.sum.restore(f.Sized()) {
		f.Fail()
	}
	return b.symbols.Restore(&f, b.ring, int(b.dictSize), b.in.Offset())
}
