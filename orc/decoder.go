package orc

import (
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"
)

// A coding is the way that a stream holds its values.
type coding uint8

const (
	codingRaw   coding = iota
	codingBytes        // runs of bytes
	codingBits         // the same, each byte being eight values
	codingV1           // runs of integers
	codingV2
)

// maxRun is the most values in one run of any coding.
const maxRun = 512

// A run is room for one decoded run.
type run = [maxRun]int64

// A position is where a decoder stands: at a byte of a chunk, less the values
// and then the bits that have been used of the run that starts there.
type position struct{ chunk, inner, values, bits int64 }

// A decoder reads the values of one stream.
type decoder struct {
	stream
	coding coding
	signed bool
	spare  *run // shared by a cursor's decoders

	lastRun position // its values field is the run's length
	pending []int64  // the part of it not yet read
	kept    []int64  // memory for pending

	partial  byte // unread bits, at the top
	bitsLeft int
}

func (d *decoder) open(r *reader, at span, c coding, signed bool, spare *run) {
	d.stream.open(r, at)
	d.coding, d.signed, d.spare, d.pending, d.bitsLeft = c, signed, spare, nil, 0
}

// tell gives the same answer however the decoder came to where it is.
func (d *decoder) tell() (p position) {
	if len(d.pending) == 0 && d.bitsLeft == 0 {
		p.chunk, p.inner = d.stream.tell()
		return p
	}
	p = d.lastRun
	p.values -= int64(len(d.pending))
	if d.bitsLeft > 0 {
		p.values, p.bits = p.values-1, int64(8-d.bitsLeft)
	}
	return p
}

func (d *decoder) seek(p position) error {
	d.pending, d.bitsLeft = nil, 0
	if min(p.chunk, p.inner, p.values, p.bits) < 0 || p.bits > 8 || p.values > 2*maxRun ||
		p.values > 0 && d.coding == codingRaw || p.bits > 0 && d.coding != codingBits {
		d.fail("an impossible position in an ORC stream")
		return d.err
	}
	d.stream.seek(p.chunk, p.inner)
	for left := int(p.values); left > 0 && d.err == nil; {
		n := d.nextRun(d.spare)
		d.keep(d.spare[min(left, n):n])
		left -= n
	}
	if p.bits > 0 {
		d.partial, d.bitsLeft = d.nextByte()<<p.bits, 8-int(p.bits)
	}
	return d.err
}

// standsAt reports whether seeking to p would change nothing. A writer may name
// the same place from an earlier run, so probe goes there to see.
func (d *decoder) standsAt(p position, probe *decoder) (bool, error) {
	here := d.tell()
	if p == here {
		return true, nil
	}
	probe.open(d.r, d.span, d.coding, d.signed, d.spare)
	defer probe.close()
	if d.data != nil {
		probe.chunk, probe.data, probe.chunkAt, probe.nextAt = d.chunk.Retain(), d.data, d.chunkAt, d.nextAt
	}
	err := probe.seek(p)
	return err == nil && probe.tell() == here, err
}

func (d *decoder) keep(rest []int64) {
	d.kept = append(d.kept[:0], rest...)
	d.pending = d.kept
}

// read fills dst. It may scribble on dst's spare capacity, which saves a copy.
func (d *decoder) read(dst []int64) error {
	done := copy(dst, d.pending)
	d.pending = d.pending[done:]
	for done < len(dst) && d.err == nil {
		if d.coding == codingV2 {
			done += d.shortRepeats(dst[done:])
			if done == len(dst) {
				break
			}
		}
		var values []int64
		if room := dst[done:cap(dst)]; len(room) >= maxRun {
			values = room[:d.nextRun((*run)(room))]
		} else {
			values = d.spare[:d.nextRun(d.spare)]
			copy(dst[done:], values)
		}
		if wanted := len(dst) - done; len(values) > wanted {
			d.keep(values[wanted:])
		}
		done += len(values)
	}
	return d.err
}

// nextRun decodes a run and returns its length.
func (d *decoder) nextRun(out *run) (n int) {
	d.lastRun.chunk, d.lastRun.inner = d.stream.tell()
	switch d.coding {
	case codingV2:
		n = d.runV2(out)
	case codingV1:
		n = d.runV1(out)
	default:
		n = d.runBytes(out)
	}
	d.lastRun.values = int64(n)
	return n
}

func (d *decoder) runBytes(out *run) int {
	header := int(int8(d.byte()))
	if header >= 0 {
		fill(out[:header+3], int64(int8(d.byte())), 0)
		return header + 3
	}
	for i, b := range d.take(-header) {
		out[i] = int64(int8(b))
	}
	return -header
}

func (d *decoder) runV1(out *run) int {
	header := int(int8(d.byte()))
	if header >= 0 {
		step := int64(int8(d.byte()))
		fill(out[:header+3], d.value(d.varint()), step)
		return header + 3
	}
	for i := range -header {
		out[i] = d.value(d.varint())
	}
	return -header
}

func (d *decoder) value(stored uint64) int64 {
	if d.signed {
		return protowire.DecodeZigZag(stored)
	}
	return int64(stored)
}

func fill(dst []int64, first, step int64) {
	if first|step == 0 {
		clear(dst)
		return
	}
	for ; len(dst) >= 4; dst = dst[4:] {
		dst[0], dst[1], dst[2], dst[3] = first, first+step, first+2*step, first+3*step
		first += 4 * step
	}
	for i := range dst {
		dst[i] = first
		first += step
	}
}

func (d *decoder) nextByte() byte {
	if len(d.pending) == 0 {
		d.keep(d.spare[:d.nextRun(d.spare)])
	}
	b := d.pending[0]
	d.pending = d.pending[1:]
	return byte(b)
}

// readBits says of each next bit whether it is zero, and counts the ones.
func (d *decoder) readBits(zero []bool) (ones int, err error) {
	for len(zero) > 0 && d.err == nil {
		if d.bitsLeft == 0 {
			if n := min(len(zero)/8, len(d.pending)); n > 0 {
				ones += expandBits(zero, d.pending[:n])
				zero, d.pending = zero[8*n:], d.pending[n:]
				continue
			}
			d.partial, d.bitsLeft = d.nextByte(), 8
		}
		zero[0] = d.partial < 0x80
		ones += int(d.partial >> 7)
		zero, d.partial, d.bitsLeft = zero[1:], d.partial<<1, d.bitsLeft-1
	}
	return ones, d.err
}

func expandBits(zero []bool, bytes []int64) (ones int) {
	for i, b := range bytes {
		z := (*[8]bool)(zero[8*i:])
		if b == -1 {
			*z = [8]bool{}
		} else {
			z[0], z[1], z[2], z[3] = b&0x80 == 0, b&0x40 == 0, b&0x20 == 0, b&0x10 == 0
			z[4], z[5], z[6], z[7] = b&0x08 == 0, b&0x04 == 0, b&0x02 == 0, b&0x01 == 0
		}
		ones += bits.OnesCount8(byte(b))
	}
	return ones
}
