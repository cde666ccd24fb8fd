package seqfile

import (
	"math"

	"hcfs/format"
	"hcfs/format/container"
)

// A blockSide is how far a block's keys, or its values, have been read.
type blockSide struct {
	lengths []byte // a vint for each record left
	at      uint32
}

// nextInBlock takes a run from the current block, or else from the next one.
func (r *reader) nextInBlock() error {
	if r.left == 0 {
		if found, err := r.nextUnit(); !found {
			return err
		}
		if err := r.readBlock(); err != nil {
			return err
		}
	}
	// readBlock has checked every length.
	keys, values, pairs := r.sides[keySide], r.sides[valueSide], r.pairs
	enough := keys.at + values.at + pieceSize
	for n := int(min(r.left, runLength)); len(pairs) < n && keys.at+values.at < enough; {
		keySize, keyWidth := length(keys.lengths)
		valueSize, valueWidth := length(values.lengths)
		p := pair{{keys.at, keys.at + uint32(keySize)}, {values.at, values.at + uint32(valueSize)}}
		keys = blockSide{keys.lengths[keyWidth:], p[keySide].to}
		values = blockSide{values.lengths[valueWidth:], p[valueSide].to}
		pairs = append(pairs, p)
	}
	r.sides, r.pairs = [2]blockSide{keys, values}, pairs
	r.left -= int64(len(pairs))
	return nil
}

// length is vint for a b that is not empty, small enough to be inlined.
func length(b []byte) (v int64, size int) {
	v, size = int64(int8(b[0])), 1
	if v < 0 {
		v, size = vint(b)
	}
	return
}

// readBlock decompresses a block and checks that its four buffers agree, which
// is all that guards it under a codec with no checksum.
func (r *reader) readBlock() error {
	r.runOff = r.w.Offset()
	count, err := r.recordCount()
	if err != nil {
		return err
	}
	for side, wanted := range r.wanted {
		lengths, data := &r.plain[2*side], &r.plain[2*side+1]
		if err := r.readBuffer(lengths, true); err != nil {
			return err
		}
		if err := r.readBuffer(data, wanted); err != nil {
			return err
		}
		if total, ok := sumLengths(*lengths, count); !ok || wanted && total != int64(len(*data)) {
			return format.Corruptf(r.runOff, "a block's lengths do not fit its %d records", count)
		}
		r.sides[side], r.data[side] = blockSide{lengths: *lengths}, *data
	}
	r.left = count
	return nil
}

func sumLengths(lengths []byte, count int64) (total int64, ok bool) {
	for ; len(lengths) > 0; count-- {
		n, size := length(lengths)
		if size == 0 || n < 0 || n > format.BlockSize.Max-total {
			return 0, false
		}
		total, lengths = total+n, lengths[size:]
	}
	return total, count == 0
}

func (in *input) readBuffer(dst *[]byte, wanted bool) error {
	size, err := in.bufferSize()
	if err != nil {
		return err
	}
	off := in.w.Offset()
	stored, err := container.Take(in.w, int(size), "a block")
	*dst = (*dst)[:0]
	if err == nil && wanted {
		*dst, err = in.expand(*dst, stored, off, format.BlockSize.Max)
	}
	return err
}

func (in *input) recordCount() (int64, error) {
	off := in.w.Offset()
	n, err := readVint(in.w, "a block")
	if n < 0 || n > math.MaxInt32 {
		return 0, format.Corruptf(off, "a block claims %d records", n)
	}
	return n, err
}

func (in *input) bufferSize() (int64, error) {
	off := in.w.Offset()
	n, err := readVint(in.w, "a block")
	if err != nil {
		return 0, err
	}
	return n, format.BlockSize.Check(off, n)
}

func (in *input) skipBlock() (rows int64, err error) {
	if rows, err = in.recordCount(); err != nil {
		return 0, err
	}
	for range in.plain {
		size, err := in.bufferSize()
		if err != nil {
			return 0, err
		}
		in.w.Skip(size)
	}
	return rows, nil
}
