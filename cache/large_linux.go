package cache

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Allocate returns an empty slice with room for n bytes. A large one asks for huge
// pages, since the first touch of small ones costs more than decoding into them.
func Allocate(n int) []byte {
	const hugePage = 2 << 20
	b := make([]byte, n)
	if n >= 8*hugePage {
		start := -int(uintptr(unsafe.Pointer(&b[0]))) & (os.Getpagesize() - 1)
		_ = unix.Madvise(b[start:], unix.MADV_HUGEPAGE) // without them it is only slower
	}
	return b[:0]
}
