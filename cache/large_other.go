//go:build !linux

package cache

// Allocate returns an empty slice with room for n bytes.
func Allocate(n int) []byte { return make([]byte, 0, n) }
