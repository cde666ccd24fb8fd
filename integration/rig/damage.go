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

// Rotting makes a file in memory, and returns its path and its bytes. Changing
// those changes the file but none of its times, as a failing disk would.
func Rotting(t testing.TB, name string, data []byte) (path string, mapped []byte) {
	t.Helper()
	dir, err := os.MkdirTemp("/dev/shm", "") //nolint:usetesting // a disk would write the pages back, and then notice the next change
	Need(t, err == nil, "/dev/shm")
	t.Cleanup(func() { os.RemoveAll(dir) })
	f, err := os.OpenFile(Write(t, dir, name, data), os.O_RDWR, 0)
	Must(t, err)
	defer f.Close()
	mapped, err = syscall.Mmap(int(f.Fd()), 0, len(data), syscall.PROT_WRITE, syscall.MAP_SHARED)
	Must(t, err)
	t.Cleanup(func() { _ = syscall.Munmap(mapped) })
	copy(mapped, data) // only the first write to a page sets the times
	time.Sleep(100 * time.Millisecond)
	return f.Name(), mapped
}
