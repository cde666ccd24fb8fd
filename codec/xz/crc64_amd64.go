//go:build !purego

package xz

import (
	"encoding/binary"
	"hash/crc64"

	"golang.org/x/sys/cpu"
)

const foldSize = 64

// foldFactors move the two halves of 16 bytes on by foldSize. A product of reflected polynomials has one x too many.
var foldFactors = [2]uint64{powerOfX(8*foldSize + 64 - 1), powerOfX(8*foldSize - 1)}

// powerOfX returns x to the n, modulo the CRC's polynomial, with its bits reflected.
func powerOfX(n int) uint64 {
	power := uint64(1) << 63
	for range n {
		power = power>>1 ^ power&1*crc64.ECMA
	}
	return power
}

// updateCRC64 folds the text down to 64 bytes that have the same CRC, and leaves those to the library.
func updateCRC64(crc uint64, text []byte) uint64 {
	table := crc64.MakeTable(crc64.ECMA)
	if whole := len(text) &^ (foldSize - 1); whole > foldSize && cpu.X86.HasPCLMULQDQ {
		folded := [foldSize]byte(text)
		binary.LittleEndian.PutUint64(folded[:], binary.LittleEndian.Uint64(text)^^crc)
		fold(&folded, text[foldSize:whole], &foldFactors)
		crc, text = crc64.Update(^uint64(0), table, folded[:]), text[whole:]
	}
	return crc64.Update(crc, table, text)
}

//go:noescape
func fold(folded *[foldSize]byte, text []byte, factors *[2]uint64)
