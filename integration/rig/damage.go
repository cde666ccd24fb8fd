package rig

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"
)

// Flip returns data with one bit changed.
func Flip(data []byte, off, bit int) []byte {
	data = bytes.Clone(data)
	data[off] ^= 1 << bit
	return data
}

// HadoopCRC returns the .crc file that Hadoop writes beside data.
func HadoopCRC(data []byte) []byte {
	const chunk = 512
	crc := binary.BigEndian.AppendUint32([]byte("crc\x00"), chunk)
	for part := range slices.Chunk(data, chunk) {
		crc = binary.BigEndian.AppendUint32(crc, crc32.ChecksumIEEE(part))
	}
	return crc
}

// InMemory makes a file that Map can change, and returns its path.
func InMemory(t testing.TB, name string, data []byte) string {
	t.Helper()
	dir, err := os.MkdirTemp("/dev/shm", "") //nolint:usetesting // a disk would notice the first change to each page
	Need(t, err == nil, "/dev/shm")
	t.Cleanup(func() { os.RemoveAll(dir) })
	path := Write(t, dir, name, data)
	time.Sleep(100 * time.Millisecond) // so that its times are trusted
	return path
}

// Map returns the bytes of a file from InMemory. Changing those changes the file
// but none of its times. After unmap it has no writer either, as if its disk had failed.
func Map(t testing.TB, path string) (mapped []byte, unmap func()) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	Must(t, err)
	defer f.Close()
	info, err := f.Stat()
	Must(t, err)
	mapped, err = syscall.Mmap(int(f.Fd()), 0, int(info.Size()), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	Must(t, err)
	crc32.ChecksumIEEE(mapped) // a write sets the times only if it is what brings its page in
	return mapped, func() { Must(t, syscall.Munmap(mapped)) }
}
