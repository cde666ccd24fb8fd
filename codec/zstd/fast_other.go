//go:build !amd64 || purego

package zstd

// Each of these does the usual cases for a loop in Go, which then does the next one
// itself. With none done here, that loop does them all.

func readSequences(*sequenceReader, []sequence) int { return 0 }
func copySequences(*copier, []sequence) int         { return 0 }
