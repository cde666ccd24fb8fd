package lz4

import (
	"encoding/binary"
	"math/bits"
)

const (
	prime1 = 2654435761
	prime2 = 2246822519
	prime3 = 3266489917
	prime4 = 668265263
	prime5 = 374761393

	stripe = 16
)

// A digest is XXH32. The library's is private, and cannot be saved.
type digest struct {
	lanes [4]uint32
	tail  [stripe]byte
	size  uint64
}

func newDigest() digest { return newSeededDigest(0) }

func newSeededDigest(seed uint32) digest {
	return digest{lanes: [4]uint32{seed + prime1 + prime2, seed + prime2, seed, seed - prime1}}
}

func checksum(data []byte) uint32 {
	d := newDigest()
	d.write(data)
	return d.sum()
}

func (d *digest) write(data []byte) {
	held := int(d.size % stripe)
	d.size += uint64(len(data))
	if held > 0 {
		n := copy(d.tail[held:], data)
		data = data[n:]
		if held+n < stripe {
			return
		}
		d.mix(d.tail[:])
	}
	d.mix(data)
	copy(d.tail[:], data[len(data)&^(stripe-1):])
}

// mix takes in all whole stripes.
func (d *digest) mix(data []byte) {
	a, b, c, e := d.lanes[0], d.lanes[1], d.lanes[2], d.lanes[3]
	for ; len(data) >= stripe; data = data[stripe:] {
		a = round(a, binary.LittleEndian.Uint32(data))
		b = round(b, binary.LittleEndian.Uint32(data[4:]))
		c = round(c, binary.LittleEndian.Uint32(data[8:]))
		e = round(e, binary.LittleEndian.Uint32(data[12:]))
	}
	d.lanes = [4]uint32{a, b, c, e}
}

func round(lane, word uint32) uint32 { return bits.RotateLeft32(lane+word*prime2, 13) * prime1 }

func (d *digest) sum() uint32 {
	h := d.lanes[2] + prime5 // until a stripe has been mixed in, that lane is the seed
	if d.size >= stripe {
		h = 0
		for i, turn := range [4]int{1, 7, 12, 18} {
			h += bits.RotateLeft32(d.lanes[i], turn)
		}
	}
	h += uint32(d.size)
	tail := d.tail[:d.size%stripe]
	for ; len(tail) >= 4; tail = tail[4:] {
		h = bits.RotateLeft32(h+binary.LittleEndian.Uint32(tail)*prime3, 17) * prime4
	}
	for _, b := range tail {
		h = bits.RotateLeft32(h+uint32(b)*prime5, 11) * prime1
	}
	h = (h ^ h>>15) * prime2
	h = (h ^ h>>13) * prime3
	return h ^ h>>16
}
