package zstd

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/huff0"

	"hcfs/codec/internal/window"
)

// The types of a block. The first three are those of a block's literals too.
const (
	rawType = iota
	runType
	compressedType
	treelessType // literals under the last Huffman code
)

var (
	errBlock     = errors.New("a block header is not valid")
	errLiterals  = errors.New("a block's literals are not valid")
	errSequences = errors.New("a block's sequences are not valid")
)

// A block is one whose entropy coding has been undone. What is left is to copy its literals and matches.
type block struct {
	literals  []byte // with window.Slack after them
	sequences []sequence
	size      int // of its text
}

// inherited is what a block takes over from those before it, other than their text.
// The tables are as their blocks described them, which is short enough for a seek point.
type inherited struct {
	recent  [3]int
	huffman string             // empty if there has been none
	tables  [fieldCount]string // the mode, and the description
}

// An entropyDecoder decodes the blocks of one frame, in order.
type entropyDecoder struct {
	inherited
	huffmanCode huff0.Scratch
	states      [fieldCount][maxStates]entry
	logs        [fieldCount]int
	padded      []byte
}

var entropyDecoders = sync.Pool{New: func() any { return new(entropyDecoder) }}

func (d *entropyDecoder) startFrame() { d.inherited = inherited{recent: [3]int{1, 4, 8}} }

// resume reports false if one of the tables is malformed.
func (d *entropyDecoder) resume(from inherited) bool {
	d.inherited = inherited{recent: from.recent}
	if from.huffman != "" {
		if _, err := d.readHuffmanCode([]byte(from.huffman)); err != nil {
			return false
		}
	}
	for field, table := range from.tables {
		if table == "" {
			continue
		}
		if _, ok := d.readTable(field, table[0], []byte(table[1:])); !ok {
			return false
		}
	}
	return true
}

// decode takes the content of a block with this header.
func (d *entropyDecoder) decode(b *block, h blockHeader, content []byte) error {
	b.sequences = b.sequences[:0]
	if h.kind() != compressedType {
		b.setLiterals(h.kind(), content, h.size())
		return nil
	}
	rest, err := d.readLiterals(b, content)
	if err != nil {
		return err
	}
	if !d.readSequences(b, rest) {
		return errSequences
	}
	return nil
}

func (b *block) makeRoom(literals int) {
	b.literals, b.size = slices.Grow(b.literals[:0], literals+window.Slack)[:literals], literals
}

func (b *block) setLiterals(kind int, stored []byte, size int) {
	b.makeRoom(size)
	filled := copy(b.literals, stored)
	for kind == runType && filled < size {
		filled += copy(b.literals[filled:], b.literals[:filled])
	}
}

// readLiterals returns what follows them.
func (d *entropyDecoder) readLiterals(b *block, in []byte) (rest []byte, err error) {
	var head [8]byte
	copy(head[:], in)
	header := int(binary.LittleEndian.Uint64(head[:]) & (1<<40 - 1))
	kind, sizes := header&3, header>>2&3

	var headerSize, size, stored int
	if kind >= compressedType {
		width := [...]int{10, 10, 14, 18}[sizes]
		headerSize, size, stored = (4+2*width)/8, header>>4&(1<<width-1), header>>(4+width)&(1<<width-1)
	} else {
		headerSize = [...]int{1, 2, 1, 3}[sizes]
		size = header & (1<<(8*headerSize) - 1) >> (3 + sizes&1)
		stored = [...]int{rawType: size, runType: 1}[kind]
	}
	if size > maxBlock || headerSize+stored > len(in) {
		return nil, errLiterals
	}
	in, rest = in[headerSize:][:stored], in[headerSize+stored:]
	if kind < compressedType {
		b.setLiterals(kind, in, size)
		return rest, nil
	}
	if kind == compressedType {
		in, err = d.readHuffmanCode(in)
	}
	if err != nil || d.huffman == "" {
		return nil, errLiterals
	}
	b.makeRoom(size)
	decompress := d.huffmanCode.Decoder().Decompress4X
	if sizes == 0 {
		decompress = d.huffmanCode.Decoder().Decompress1X
	}
	literals, err := decompress(b.literals[:0:size], in)
	if err != nil || len(literals) != size {
		return nil, errLiterals
	}
	if size > 0 && &literals[0] != &b.literals[0] {
		copy(b.literals, literals)
	}
	return rest, nil
}

func (d *entropyDecoder) readHuffmanCode(in []byte) (rest []byte, err error) {
	_, rest, err = huff0.ReadTable(in, &d.huffmanCode)
	if err == nil {
		d.huffman = string(in[:len(in)-len(rest)])
	}
	return rest, err
}

func (d *entropyDecoder) readTable(field int, mode byte, in []byte) (used int, ok bool) {
	if mode == repeatMode {
		return 0, d.tables[field] != ""
	}
	d.logs[field], used, ok = fields()[field].readTable(&d.states[field], mode, in)
	if ok {
		d.tables[field] = string(rune(mode)) + string(in[:used])
	}
	return used, ok
}

// sequenceCount returns no rest if in is too short.
func sequenceCount(in []byte) (count int, rest []byte) {
	switch {
	case len(in) > 0 && in[0] < 128:
		return int(in[0]), in[1:]
	case len(in) > 1 && in[0] < 255:
		return int(binary.BigEndian.Uint16(in) & 0x7fff), in[2:]
	case len(in) > 2:
		return 0x7f00 + int(binary.LittleEndian.Uint16(in[1:])), in[3:]
	}
	return 1, nil
}

func (d *entropyDecoder) readSequences(b *block, in []byte) (ok bool) {
	const shortestMatch = 3
	count, in := sequenceCount(in)
	if count == 0 || len(in) == 0 {
		return count == 0 && len(in) == 0
	}
	modes, in := in[0], in[1:]
	for field := range fieldCount {
		used, ok := d.readTable(field, modes>>(6-2*field)&3, in)
		if !ok {
			return false
		}
		in = in[used:]
	}
	// The stream ends with a 1, and then zeros up to a whole byte.
	if modes&3 != 0 || count > maxBlock/shortestMatch || len(in) == 0 || in[len(in)-1] == 0 {
		return false
	}
	var pad [streamPad]byte
	d.padded = append(append(append(d.padded[:0], pad[:]...), in...), pad[:]...)
	r := sequenceReader{padded: d.padded, bit: 8*len(in) - 1 - bits.LeadingZeros8(in[len(in)-1]), tables: &d.states, recent: d.recent}
	for field := range fieldCount {
		r.states[field] = d.states[field][r.bits(d.logs[field])]
	}
	b.sequences = slices.Grow(b.sequences, count)[:count]
	ok = r.readAll(b.sequences)
	d.recent = r.recent
	b.size += r.matches
	return ok && r.literals <= len(b.literals) && b.size <= maxBlock
}
