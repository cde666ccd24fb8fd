//go:build !amd64 || purego

package lzmacore

// decodeSymbols leaves every symbol to decodeSymbol.
func decodeSymbols(*Decoder) {}
