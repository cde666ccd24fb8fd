package seqfile

import (
	"encoding/binary"

	"hcfs/format"
	"hcfs/format/container"
)

const (
	recordHead = 8 // the two lengths
	runLength  = 2048
)

// The halves of a record, as indexes.
const (
	keySide = iota
	valueSide
)

type extent struct{ from, to uint32 }

// A pair locates a record's key and value in its run. It holds no pointers,
// so storing one costs no write barrier.
type pair [2]extent

// A reader cuts a SequenceFile into runs of records. After next, the run is
// pairs, which point into data.
type reader struct {
	input
	class  [2]writable
	wanted [2]bool // the others are not decompressed, and their extents mean nothing
	data   [2][]byte
	runOff int64 // of the run's first record, or of its block

	markedCell int64 // the last cell of the split grid in which a marker was met

	left  int64 // records still to come from the block
	sides [2]blockSide
}

func newReader(in input, keys, values bool) reader {
	return reader{
		input:      in,
		class:      [2]writable{writableOf(in.file.keyClass), writableOf(in.file.valueClass)},
		wanted:     [2]bool{keys, values},
		markedCell: -1,
	}
}

func (r *reader) Pos() (int64, bool) { return r.w.Offset(), r.left == 0 && r.err == nil }

// next reads a run, which may be empty. An error after good records waits for the next call.
func (r *reader) next() error {
	if r.err != nil {
		return r.err
	}
	r.pairs = r.pairs[:0]
	if r.file.unit == blocks {
		r.err = r.nextInBlock()
	} else {
		r.err = r.nextRecords()
	}
	if len(r.pairs) > 0 {
		return nil
	}
	return r.err
}

// malformed ends the reading at the run's ith record, one side of which is no value of its class.
func (r *reader) malformed(i, side int) {
	name, class := "key", r.file.keyClass
	if side == valueSide {
		name, class = "value", r.file.valueClass
	}
	off := r.runOff
	if r.file.unit == records {
		off += int64(r.pairs[i][keySide].from) - recordHead
	}
	r.err = format.Corruptf(off, "a record's %s is not a valid %s", name, class)
}

// nextRecords takes the whole records that the window holds, where they lie.
func (r *reader) nextRecords() error {
	stride := r.file.stride()
	r.runOff = r.w.Offset()
	marker, joined, err := r.boundary()
	if marker {
		r.markedCell = r.runOff / stride
	}
	if marker || joined || err != nil {
		return err
	}
	data, err := r.peekRecord()
	if err != nil {
		return err
	}
	r.data = [2][]byte{data, data}
	expand := r.file.decompress != nil && r.wanted[valueSide]
	pairs, plain, at := r.pairs, r.plain[0][:0], 0
	for at < pieceSize && len(plain) < pieceSize && len(pairs) < runLength && len(data)-at >= recordHead {
		head := binary.BigEndian.Uint64(data[at:])
		size, keySize := head>>32, head&(1<<32-1)
		if size > uint64(len(data)-at-recordHead) || keySize > size {
			// A split can fall only at the first marker after a multiple of the stride, so
			// other markers are passed. The next call deals with anything else.
			if (r.runOff+int64(at))/stride != r.markedCell || !r.isMarker(data[at:]) {
				break
			}
			at += markerSize
			continue
		}
		from := uint32(at + recordHead)
		key, value := extent{from, from + uint32(keySize)}, extent{from + uint32(keySize), from + uint32(size)}
		if expand {
			had := len(plain)
			if plain, err = r.expand(plain, data[value.from:value.to], r.runOff+int64(value.from), format.RecordSize.Max); err != nil {
				break
			}
			value = extent{uint32(had), uint32(len(plain))}
		}
		pairs = append(pairs, pair{key, value})
		at += recordHead + int(size)
	}
	if expand {
		r.plain[0], r.data[valueSide] = plain, plain
	}
	r.pairs = pairs
	r.w.Skip(int64(at))
	return err
}

// peekRecord returns buffered bytes that start with a whole, plausible record.
func (r *reader) peekRecord() ([]byte, error) {
	data, err := r.w.Peek(recordHead)
	if err == nil {
		size, keySize := int32At(data, 0), int32At(data, 4)
		if err := format.RecordSize.Check(r.runOff, size); err != nil {
			return nil, err
		}
		if keySize < 0 || keySize > size {
			return nil, format.Corruptf(r.runOff, "a record of %d bytes has a key of %d", size, keySize)
		}
		data, err = r.w.Peek(recordHead + int(size))
	}
	return data, container.Cut(r.w, err, "a record")
}

func int32At(b []byte, at int) int64 { return int64(int32(binary.BigEndian.Uint32(b[at:]))) }
