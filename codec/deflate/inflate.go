package deflate

import (
	"encoding/binary"
	"errors"
	"sync"

	"hcfs/format"
)

const (
	windowSize = 32 << 10
	maxMatch   = 258
)

// After either of these an inflater can go on, once it is given more.
var (
	errShort = errors.New("out of input")
	errFull  = errors.New("out of room")
)

// A fault is malformed data, not yet placed in a source.
type fault string

func (f fault) Error() string { return string(f) }

// damage turns an error of this package's parsers into a format.Error.
func damage(srcOff int64, name string, err error) *format.Error {
	if errors.Is(err, errShort) {
		return format.Cutf(srcOff, "%s data is cut short", name)
	} else if e, ok := errors.AsType[*format.Error](err); ok {
		return &format.Error{Class: e.Class, SrcOff: srcOff, Cause: e.Cause}
	}
	return format.Corruptf(srcOff, "%s: %v", name, err)
}

type blockKind uint8

const (
	noBlock blockKind = iota // between two blocks
	storedBlock
	fixedBlock
	dynamicBlock
)

// A block is what has to be remembered of the block being decoded.
type block struct {
	kind        blockKind
	final       bool
	left        int // bytes of a stored block
	lits, dists int // how many of lens belong to each code of a dynamic block
	lens        [maxLitCodes + maxDistCodes]uint8
}

// ended reports whether the final block has been read to its end.
func (b *block) ended() bool { return b.final && b.kind == noBlock }

// An inflater decodes src from bit pos on, into out from byte n on. It may
// scribble on the rest of out.
type inflater struct {
	src   []byte
	pos   int
	out   []byte
	n     int
	floor int // no match may reach below this offset of out

	block
	tables  *tables // of the open block; nil until they are built
	litLens []uint8
	dynamic tables
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

func newInflater() *inflater { return inflaters.Get().(*inflater) }

func (f *inflater) release() {
	f.src, f.out, f.pos, f.n = nil, nil, 0, 0
	f.restart()
	inflaters.Put(f)
}

// restart begins a stream that knows nothing of the output so far.
func (f *inflater) restart() { f.kind, f.final, f.floor = noBlock, false, f.n }

// peek returns at least 57 bits from pos on, with zeros past the end of src.
func peek(src []byte, pos int) uint64 {
	if i := pos >> 3; i+8 <= len(src) {
		return binary.LittleEndian.Uint64(src[i:]) >> (pos & 7)
	}
	var tail [8]byte
	copy(tail[:], src[min(pos>>3, len(src)):])
	return binary.LittleEndian.Uint64(tail[:]) >> (pos & 7)
}

// decodeBlock decodes to the end of the open block, or else of the next one.
func (f *inflater) decodeBlock() error {
	if f.kind == noBlock {
		if err := f.openBlock(); err != nil {
			return err
		}
	}
	if f.kind == storedBlock {
		return f.copyStored()
	}
	if err := f.buildTables(); err != nil {
		return err
	}
	f.decodeFast()
	return f.decodeRest()
}

func (f *inflater) buildTables() error {
	switch {
	case f.tables != nil:
	case f.kind == fixedBlock:
		code := fixed()
		f.tables, f.litLens = &code.tables, code.litLens[:]
	default:
		f.litLens = f.lens[:f.lits]
		if err := f.dynamic.build(f.litLens, f.lens[f.lits:][:f.dists]); err != nil {
			return err
		}
		f.tables = &f.dynamic
	}
	return nil
}

// openBlock consumes a whole block header or nothing.
func (f *inflater) openBlock() error {
	in, pos := peek(f.src, f.pos), f.pos+3
	kind := blockKind(in>>1&3) + storedBlock
	var err error
	switch kind {
	case storedBlock:
		pos = (pos+7)&^7 + 32
		sizes := peek(f.src, pos-32)
		f.left = int(uint16(sizes))
		if uint16(sizes) != ^uint16(sizes>>16) {
			err = fault("a stored block's two lengths differ")
		}
	case fixedBlock:
	case dynamicBlock:
		pos, err = f.readLengths(pos)
	default:
		err = fault("invalid block type")
	}
	if pos > 8*len(f.src) {
		return errShort // whatever seemed wrong was read from the padding
	} else if err != nil {
		return err
	}
	f.pos, f.kind, f.final, f.tables = pos, kind, in&1 != 0, nil
	return nil
}

var lengthsOrder = [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// readLengths reads a dynamic block's code lengths, and returns how far it got.
func (f *inflater) readLengths(pos int) (int, error) {
	in := peek(f.src, pos)
	pos += 14
	f.lits, f.dists = int(in&31)+257, int(in>>5&31)+1
	if f.lits > maxLitCodes || f.dists > maxDistCodes {
		return pos, fault("too many codes in a block")
	}
	order := lengthsOrder[:in>>10&15+4]
	in = peek(f.src, pos)
	pos += 3 * len(order)
	var codeLens [len(lengthsOrder)]uint8
	for _, sym := range order {
		codeLens[sym] = uint8(in & 7)
		in >>= 3
	}
	const badLengths = fault("invalid code lengths")
	var table [1 << lengthsBits]entry
	if !fillTable(table[:], lengthsBits, codeLens[:], alphabets().lengths[:]) {
		return pos, badLengths
	}

	lens := f.lens[:f.lits+f.dists]
	clear(lens)
	for i, peeked := 0, 0; i < len(lens); {
		if pos+2*lengthsBits > peeked {
			in, peeked = peek(f.src, pos), pos+57
		}
		e := table[in%(1<<lengthsBits)]
		in >>= e.bits()
		pos += int(e.bits())
		run, extra := 3, 2
		switch sym := e.value(); {
		case e&special != 0, sym == 16 && i == 0:
			return pos, badLengths
		case sym < 16:
			lens[i] = uint8(sym)
			i++
			continue
		case sym == 17:
			extra = 3
		case sym == 18:
			run, extra = 11, 7
		}
		run += int(in & (1<<extra - 1))
		in >>= extra
		pos += extra
		if i+run > len(lens) {
			return pos, badLengths
		}
		if e.value() == 16 {
			for j := range run {
				lens[i+j] = lens[i-1]
			}
		}
		i += run
	}
	return pos, nil
}

func (f *inflater) copyStored() error {
	src := f.src[f.pos>>3:]
	n := copy(f.out[f.n:], src[:min(f.left, len(src))])
	f.pos, f.n, f.left = f.pos+8*n, f.n+n, f.left-n
	switch {
	case f.left == 0:
		f.kind = noBlock
		return nil
	case n == len(src):
		return errShort
	}
	return errFull
}

// decodeRest takes over where decodeFast stops: near the end of a buffer or of
// the block, or at an error. It takes one symbol at a time and checks everything.
func (f *inflater) decodeRest() error {
	for {
		in, avail := peek(f.src, f.pos), 8*len(f.src)-f.pos
		e := f.tables.litEntry(in)
		used := int(e.bits())
		if e.literals() > 0 {
			used = int(f.litLens[uint8(e.value())])
		}
		switch {
		case used > avail:
			return errShort
		case e.endsBlock():
			f.pos, f.kind = f.pos+used, noBlock
			return nil
		case e&special != 0:
			return fault("invalid literal or length")
		case e.literals() > 0:
			if f.n == len(f.out) {
				return errFull
			}
			f.out[f.n] = uint8(e.value())
			f.pos, f.n = f.pos+used, f.n+1
			continue
		}

		length := e.length(in)
		in >>= e.bits()
		e = f.tables.distEntry(in)
		dist := e.distance(in)
		switch used += int(e.bits()); {
		case used > avail:
			return errShort
		case e&special != 0:
			return fault("invalid distance")
		case dist > f.n-f.floor:
			return fault("a match reaches before the start")
		case length > len(f.out)-f.n:
			return errFull
		}
		copyMatch(f.out, f.n, dist, length)
		f.pos, f.n = f.pos+used, f.n+length
	}
}

// copyMatch writes exactly length bytes at out[n], doubling a pattern that overlaps them.
func copyMatch(out []byte, n, dist, length int) {
	for from, end := n-dist, n+length; n < end; {
		n += copy(out[n:end], out[from:n])
	}
}
