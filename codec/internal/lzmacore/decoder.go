// Package lzmacore decodes LZMA's symbols, for .lzma files and for the chunks of xz.
//
// A symbol is a literal byte or a match. Its bits are range coded, each by a probability that
// adapts as the text goes on. So to resume, a Decoder needs all probabilities besides the window.
package lzmacore

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"hcfs/codec/internal/blocks"
	"hcfs/codec/internal/window"
)

const (
	// PieceSize is the most text that Decode may be asked for.
	PieceSize = 128 << 10
	// StartSize is the length of what Start takes.
	StartSize = 5
	// MaxProperties is the highest valid properties byte.
	MaxProperties = 9*5*5 - 1
	// MinWindow is what a shorter dictionary stands for.
	MinWindow = 4 << 10

	maxSymbolSize = 24 // bytes of input
	endMarker     = 1 << 32
)

// The ways in which Decode can stop short.
var (
	ErrEndMarker = errors.New("an end marker")
	ErrNoInput   = errors.New("a symbol is cut short")
	ErrTooFar    = errors.New("a match reaches back past the dictionary")
)

// A Decoder is ready after Reset and Start, or after Restore.
type Decoder struct {
	rangeDecoder
	properties byte
	probs      []uint16

	literalBits  int // of the byte before, which choose a literal's probabilities
	literalMask  int // of the position, which do so too
	positionMask int // of the position, which choose those of other symbols

	state   int    // which kinds the last symbols had
	recent  [4]int // distances
	pending int    // bytes of a match that are still to be copied
	written int    // since the dictionary was reset

	// These hold during one call of Decode. Offsets are as for Ring.Index.
	out      []byte
	pos, end int
	origin   int // pos minus written
	wrap     int
	reach    int // the longest valid distance
	easy     int // a match from here on is valid and needs no mark
}

// Reset forgets all symbols, and keeps the place in the text. properties is at most MaxProperties.
func (d *Decoder) Reset(properties byte) {
	lc, lp, pb := int(properties%9), properties/9%5, properties/45
	d.properties, d.literalBits, d.literalMask, d.positionMask = properties, lc, 1<<lp-1, 1<<pb-1
	d.state, d.recent, d.pending = 0, [4]int{1, 1, 1, 1}, 0
	count := literals + literalProbs<<lc<<lp
	d.probs = slices.Grow(d.probs[:0], count)[:count]
	for i := range d.probs {
		d.probs[i] = certain / 2
	}
}

// Properties returns what Reset was given.
func (d *Decoder) Properties() byte { return d.properties }

// StartText goes with Ring.Start.
func (d *Decoder) StartText() { d.written = 0 }

// Pass notes n bytes of text that were stored plainly.
func (d *Decoder) Pass(n int) { d.written += n }

// Start begins a run of range coded data, and reports whether head can be the start of one.
func (d *Decoder) Start(head []byte) bool {
	d.width, d.code = math.MaxUint32, binary.BigEndian.Uint32(head[1:])
	return head[0] == 0
}

// Finished reports whether the range coded data can end here.
func (d *Decoder) Finished() bool { return d.code == 0 && d.pending == 0 }

// Decode adds n bytes to ring, which has room for them, and returns those and how much of in it has used.
// If more input follows, it stops early rather than run out. The text is good even with an error.
func (d *Decoder) Decode(ring *window.Ring, n int, in []byte, more bool) (text []byte, used int, err error) {
	d.in, d.used, d.starved = in, 0, false
	d.out, d.pos, d.end, d.origin = ring.Buf, ring.Pos, ring.Pos+n, ring.Pos-d.written
	d.wrap, d.reach, d.easy = ring.Wrap, ring.Size, ring.Pos-ring.Held
	if marks := ring.Marks; marks != nil {
		d.easy = max(d.easy, ring.Pos-marks.Ahead)
		marks.Add(marks.Ahead-1, 1) // these two choose the first literal's probabilities
		marks.Add(marks.Ahead-d.recent[0], 1)
	}
	for d.pos < d.end && err == nil {
		if d.pending > 0 {
			err = d.copyMatch(ring)
			continue
		}
		decodeSymbols(d)
		if d.pending > 0 || d.pos == d.end {
			continue
		}
		if more && len(in)-d.used < maxSymbolSize {
			break
		}
		err = d.decodeSymbol(ring)
	}
	d.written, d.in, d.out = d.pos-d.origin, nil, nil
	return ring.Take(d.pos - ring.Pos), d.used, err
}

// copyMatch copies as much of the pending match as is wanted.
func (d *Decoder) copyMatch(ring *window.Ring) error {
	distance, n := d.recent[0], min(d.pending, d.end-d.pos)
	if distance == endMarker {
		d.pending = 0
		return ErrEndMarker
	}
	if distance > min(ring.Size, ring.Held+d.pos-ring.Pos) {
		return ErrTooFar
	}
	if ring.Marks != nil {
		// A literal after the match is coded against the byte that would have come next.
		ring.Marks.Add(ring.Marks.Ahead+d.pos-ring.Pos-distance, n+1)
	}
	ring.Repeat(d.pos, distance, n)
	d.pos, d.pending = d.pos+n, d.pending-n
	return nil
}

// AppendState appends unsigned varints for the properties, the range coder's width and code, the state,
// the pending length, the position and the four distances, and then the probabilities, each as a u16le.
func (d *Decoder) AppendState(dst []byte) []byte {
	dst = window.AppendNumbers(dst, int(d.properties), int(d.width), int(d.code), d.state, d.pending, d.written)
	dst = window.AppendNumbers(dst, d.recent[:]...)
	dst, _ = binary.Append(dst, binary.LittleEndian, d.probs) // it cannot fail
	return dst
}

// Restore reads what AppendState wrote, and then the window, which is size long.
func (d *Decoder) Restore(f *window.Fields, ring *window.Ring, size int, srcOff int64) error {
	d.Reset(byte(f.Number(MaxProperties)))
	d.width, d.code = uint32(f.Number(math.MaxUint32)), uint32(f.Number(math.MaxUint32))
	d.state, d.pending, d.written = f.Number(states-1), f.Number(maxMatch), f.Number(math.MaxInt64/2)
	for i := range d.recent {
		d.recent[i] = f.Number(window.MaxStored)
	}
	_, _ = binary.Decode(f.Bytes(2*len(d.probs)), binary.LittleEndian, d.probs) // f has any error
	if slices.Min(d.recent[:]) == 0 || slices.Max(d.probs) >= certain {
		f.Fail()
	}
	if err := ring.Restore(size, f, srcOff); err != nil {
		return err
	}
	if d.state >= afterMatch && d.recent[0] > ring.Held {
		return blocks.BadState(srcOff)
	}
	return nil
}
