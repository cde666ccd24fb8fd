//go:build !amd64 || purego

package xz

import "hash/crc64"

func updateCRC64(crc uint64, text []byte) uint64 {
	return crc64.Update(crc, crc64.MakeTable(crc64.ECMA), text)
}
