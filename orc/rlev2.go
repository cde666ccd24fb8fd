package orc

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// widths are the bit widths that a run's five-bit code can name.
var widths = [32]int{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
	17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64,
}

// The kinds of run, in a header's top two bits. The fourth is deltas.
const (
	shortRepeat = iota
	direct
	patchedBase
)

const maxRepeat = 10

// shortRepeats decodes the next runs while they are short repeats that are
// wanted whole. Such runs are too small to bear the cost of a call each.
func (d *decoder) shortRepeats(dst []int64) (done int) {
	buf := d.buf
	for len(buf) > 8 && buf[0]>>6 == shortRepeat && len(dst)-done >= maxRepeat {
		header, size := buf[0], int(buf[0]>>3)+1
		repeat((*[maxRepeat]int64)(dst[done:]), d.value(topBytes(buf[1:], size)))
		buf, done = buf[1+size:], done+int(header&7)+3
	}
	d.buf = buf
	return done
}

func repeat(out *[maxRepeat]int64, v int64) { *out = [...]int64{v, v, v, v, v, v, v, v, v, v} }

func topBytes(b []byte, size int) uint64 {
	return binary.BigEndian.Uint64(b[:8]) >> ((64 - 8*size) & 63)
}

// runV2 decodes one run of the integer coding of format 0.12.
func (d *decoder) runV2(out *run) int {
	header := d.byte()
	if header>>6 == shortRepeat {
		repeat((*[maxRepeat]int64)(out[:]), d.value(d.bigEndian(int(header>>3)+1)))
		return int(header&7) + 3
	}
	code := header >> 1 & 31
	n := int(header&1)<<8 + int(d.byte()) + 1
	switch header >> 6 {
	case direct:
		d.unpack(out[:n], widths[code])
		if d.signed {
			for i, v := range out[:n] {
				out[i] = int64(uint64(v)>>1) ^ -(v & 1)
			}
		}
	case patchedBase:
		d.patched(out[:n], widths[code])
	default:
		d.deltas(out[:n], code)
	}
	return n
}

func (d *decoder) bigEndian(size int) uint64 {
	b := d.take(size)
	if b == nil {
		return 0
	}
	return topBytes(b, size)
}

func (d *decoder) deltas(out []int64, code byte) {
	v := d.value(d.varint())
	step := protowire.DecodeZigZag(d.varint())
	if code == 0 {
		fill(out, v, step)
		return
	}
	if len(out) < 2 {
		d.fail("an ORC delta run has one value")
		return
	}
	out[0], out[1] = v, v+step
	v, out = v+step, out[2:]
	d.unpack(out, widths[code])
	sign := step>>63 | 1
	for i, delta := range out {
		v += sign * delta
		out[i] = v
	}
}

// patched decodes small offsets from a base, and then the high bits of the few that are large.
func (d *decoder) patched(out []int64, width int) {
	third, fourth := d.byte(), d.byte()
	baseSize, patchWidth := int(third>>5)+1, widths[third&31]
	gapWidth, count := int(fourth>>5)+1, fourth&31
	base := int64(d.bigEndian(baseSize))
	if sign := int64(1) << (8*baseSize - 1); base&sign != 0 {
		base = -(base &^ sign)
	}
	d.unpack(out, width)
	code, _ := slices.BinarySearch(widths[:], gapWidth+patchWidth)
	if code == len(widths) {
		d.fail("an ORC patch has more than 64 bits")
		return
	}
	var patches [32]int64
	d.unpack(patches[:count], widths[code])
	at := uint64(0)
	for _, p := range patches[:count] {
		at += uint64(p) >> patchWidth
		if at >= uint64(len(out)) {
			d.fail("an ORC patch lies outside its run")
			return
		}
		out[at] |= p & (1<<patchWidth - 1) << width
	}
	for i := range out {
		out[i] += base
	}
}

// unpack reads big-endian values of one width, as many from each loaded word as it holds.
func (d *decoder) unpack(out []int64, width int) {
	src := d.take((len(out)*width + 7) / 8)
	if src == nil {
		return
	}
	src = src[:len(src)+slack]
	mask := ^uint64(0) >> ((64 - width) & 63)
	bit := uint(0)
	load := func(values int) uint64 {
		word := binary.BigEndian.Uint64(src[bit/8:bit/8+8]) << (bit % 8)
		bit += uint(values * width)
		return word
	}
	pop := func(word *uint64) int64 {
		*word = bits.RotateLeft64(*word, width)
		return int64(*word & mask)
	}
	switch {
	case width <= 8:
		for ; len(out) >= 8; out = out[8:] {
			w := load(8)
			out[0], out[1], out[2], out[3] = pop(&w), pop(&w), pop(&w), pop(&w)
			out[4], out[5], out[6], out[7] = pop(&w), pop(&w), pop(&w), pop(&w)
		}
	case width <= 16:
		for ; len(out) >= 4; out = out[4:] {
			w := load(4)
			out[0], out[1], out[2], out[3] = pop(&w), pop(&w), pop(&w), pop(&w)
		}
	case width <= 32:
		for ; len(out) >= 2; out = out[2:] {
			w := load(2)
			out[0], out[1] = pop(&w), pop(&w)
		}
	}
	for i := range out {
		w := load(1)
		out[i] = pop(&w)
	}
}
