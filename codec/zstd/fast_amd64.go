//go:build !purego

package zstd

import "golang.org/x/sys/cpu"

// readSequences is sequenceReader.read and advance for each of out. It stops before a
// sequence that takes more bits than one load gives or than are left, and returns how many it has done.
func readSequences(r *sequenceReader, out []sequence) int {
	if !cpu.X86.HasBMI2 || len(out) == 0 {
		return 0
	}
	return readSequencesBMI2(r, out)
}

//go:noescape
func readSequencesBMI2(r *sequenceReader, out []sequence) int

// copySequences executes the sequences, of which there is at least one. It stops before a match
// that is not valid, lies on both sides of the wrap or is a long run, and returns how many it has done.
//
//go:noescape
func copySequences(c *copier, all []sequence) int
