package index

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"math"

	"hcfs/source"
)

// A file is an envelope with the table, then the states, and from version 2 on a trailer.
// An envelope is: magic, version, salt, the sealed content's length as a u32, the sealed content.
const (
	magic       = "HCFSIDX"
	version     = 4
	lastUntyped = 2 // the last version to show variants, geometries and intervals as they are stored
	lastCoarse  = 3 // the last version with no seek points inside a zstd frame or an xz block
	headerSize  = len(magic) + 1 + saltSize + 4

	// The length is read before anything vouches for it. A terabyte of text needs about 100 MiB.
	maxTable = 1 << 30
)

var errMalformed = errors.New("malformed index")

// An envelope is bytes that only the holder of a Key can read or make.
type envelope struct {
	version byte
	salt    [saltSize]byte // never used for two envelopes
	content []byte
	end     int64 // in the file that it was read from
}

func newEnvelope(content []byte) envelope {
	e := envelope{version: version, content: content}
	rand.Read(e.salt[:])
	return e
}

func (e envelope) seal(key Key) []byte {
	aead := key.cipher(e.salt)
	header := append(append([]byte(magic), e.version), e.salt[:]...)
	header = binary.LittleEndian.AppendUint32(header, uint32(len(e.content)+aead.Overhead()))
	return append(header, aead.Seal(nil, nonce(tableNonce, 0), e.content, header)...)
}

func unseal(ctx context.Context, key Key, f source.File, off int64) (e envelope, err error) {
	w := source.NewWindow(ctx, f, off)
	defer w.Close()
	header, err := w.Take(headerSize)
	if err != nil || !bytes.HasPrefix(header, []byte(magic)) {
		return e, errMalformed
	}
	header = bytes.Clone(header)
	e.version = header[len(magic)]
	copy(e.salt[:], header[len(magic)+1:])
	size := binary.LittleEndian.Uint32(header[headerSize-4:])
	if e.version > version || size > maxTable {
		return e, errMalformed
	}
	sealed, err := w.Take(int(size))
	if err != nil {
		return e, err
	}
	e.content, err = key.cipher(e.salt).Open(nil, nonce(tableNonce, 0), sealed, header)
	e.end = w.Offset()
	return e, err
}

func (x *Index) encodeTable() []byte {
	table := binary.AppendUvarint(nil, uint64(x.LastByte+1))
	for _, s := range x.Segments {
		for _, n := range []int64{s.Pos, s.Size, s.stateOff, s.sealed, int64(len(s.state)), int64(len(s.Sums))} {
			table = binary.AppendUvarint(table, uint64(n))
		}
		table = append(table, s.state...)
		for _, sum := range s.Sums {
			table = binary.LittleEndian.AppendUint32(table, sum)
		}
	}
	return table
}

// decodeTable trusts nothing: anyone who can read a source can seal a table for it.
func (x *Index) decodeTable(table []byte, statesSize int64) error {
	ok := true
	number := func(most int64) int64 {
		n, width := binary.Uvarint(table)
		ok = ok && width > 0 && most >= 0 && n <= uint64(most)
		if !ok {
			return 0
		}
		table = table[width:]
		return int64(n)
	}
	x.LastByte = int(number(256)) - 1
	for room := int64(1 << 60); ok && len(table) > 0; {
		s := &Segment{Pos: number(math.MaxInt64), Size: number(room), stateOff: number(statesSize), states: x.states}
		s.sealed = number(statesSize - s.stateOff)
		inline, sums := number(maxInline), number(int64(len(table)))
		if !ok || inline+4*sums > int64(len(table)) || sums != 0 && sums != (s.Size+PageSize-1)/PageSize {
			return errMalformed
		}
		if inline > 0 {
			s.state, table = bytes.Clone(table[:inline]), table[inline:]
		}
		s.Sums = make([]uint32, sums)
		for i := range s.Sums {
			s.Sums[i], table = binary.LittleEndian.Uint32(table), table[4:]
		}
		x.Segments, room = append(x.Segments, s), room-s.Size
	}
	if !ok {
		return errMalformed
	}
	return nil
}
