//go:build !purego

package lzmacore

// decodeSymbols is decodeSymbol and copyMatch in a loop. It does nothing at the very start of the
// ring, and stops near the end of the input. It leaves a match pending if that is not easy,
// lies on both sides of the wrap, or runs past the end.
//
//go:noescape
func decodeSymbols(d *Decoder)
