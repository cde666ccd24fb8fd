package xz

import (
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"hash"
	"hash/crc32"
)

// A check is the kind of sum that ends each of a stream's blocks.
type check byte

const (
	noCheck     check = 0x00
	crc32Check  check = 0x01
	crc64Check  check = 0x04
	sha256Check check = 0x0a
)

func (c check) size() (n int, known bool) {
	switch c {
	case noCheck:
		return 0, true
	case crc32Check:
		return 4, true
	case crc64Check:
		return 8, true
	case sha256Check:
		return sha256.Size, true
	}
	return 0, false
}

// A sum is a block's check so far.
type sum struct {
	check check
	crc   uint64
	sha   hash.Hash
}

func newSum(c check) sum {
	if c == sha256Check {
		return sum{check: c, sha: sha256.New()}
	}
	return sum{check: c}
}

func (s *sum) add(text []byte) {
	switch s.check {
	case crc32Check:
		s.crc = uint64(crc32.Update(uint32(s.crc), crc32.IEEETable, text))
	case crc64Check:
		s.crc = updateCRC64(s.crc, text)
	case sha256Check:
		s.sha.Write(text)
	case noCheck:
	}
}

// appendStored appends the sum as a file has it.
func (s *sum) appendStored(dst []byte) []byte {
	if s.sha != nil {
		return s.sha.Sum(dst)
	}
	size, _ := s.check.size()
	return binary.LittleEndian.AppendUint64(dst, s.crc)[:len(dst)+size]
}

func (s *sum) state() []byte {
	if s.sha == nil {
		return binary.LittleEndian.AppendUint64(nil, s.crc)
	}
	state, _ := s.sha.(encoding.BinaryMarshaler).MarshalBinary() // it cannot fail
	return state
}

func (s *sum) restore(state []byte) bool {
	if s.sha != nil {
		return s.sha.(encoding.BinaryUnmarshaler).UnmarshalBinary(state) == nil
	}
	_, err := binary.Decode(state, binary.LittleEndian, &s.crc)
	return err == nil
}
