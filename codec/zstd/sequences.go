package zstd

import "encoding/binary"

// A sequence says to copy some of the block's literals, and then a match.
type sequence struct{ literals, match, offset uint32 }

// streamPad is the zeros around a stream of sequences. One that is cut short reads up to 89 bits before its start.
const streamPad = 16

// A sequenceReader reads a block's sequences, from the end of their stream backwards.
type sequenceReader struct {
	padded []byte
	bit    int // those below it are still to be read
	tables *[fieldCount][maxStates]entry
	states [fieldCount]entry
	recent [3]int // offsets, the latest first

	literals, matches int // the sums so far
}

func (r *sequenceReader) bits(n int) int {
	r.bit -= n
	at := r.bit + 8*streamPad
	return int(binary.LittleEndian.Uint64(r.padded[at/8:]) >> (at % 8) & (1<<n - 1))
}

// readAll reports whether the sequences use up the stream exactly.
func (r *sequenceReader) readAll(all []sequence) bool {
	last := len(all) - 1
	for i := 0; i <= last && r.bit >= 0; i++ {
		i += readSequences(r, all[i:last])
		all[i] = r.read()
		if i < last {
			r.advance()
		}
	}
	return r.bit == 0
}

func (r *sequenceReader) read() sequence {
	value := func(e entry) int { return e.value() + r.bits(e.valueBits()) }
	offset := value(r.states[offsets])
	match := value(r.states[matchLengths])
	literals := value(r.states[literalLengths])
	r.literals += literals
	r.matches += match

	// The values 1 to 3 choose a recent offset. After no literals the latest would be pointless, so they move up by one.
	choice := offset
	if literals == 0 {
		choice++
	}
	switch recent := r.recent; {
	case offset > 3:
		r.recent = [3]int{offset - 3, recent[0], recent[1]}
	case choice == 2:
		r.recent = [3]int{recent[1], recent[0], recent[2]}
	case choice == 3:
		r.recent = [3]int{recent[2], recent[0], recent[1]}
	case choice == 4:
		r.recent = [3]int{recent[0] - 1, recent[0], recent[1]}
	}
	return sequence{uint32(literals), uint32(match), uint32(r.recent[0])}
}

func (r *sequenceReader) advance() {
	for _, field := range [...]int{literalLengths, matchLengths, offsets} {
		e := r.states[field]
		r.states[field] = r.tables[field][(e.nextState()+r.bits(e.stateBits()))%maxStates]
	}
}
