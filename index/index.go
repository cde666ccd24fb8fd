// Package index holds the seek points of a view and stores them.
//
// An Index is a run of Segments, each the text from one format.Point to the
// next, with a checksum for each page of it. Large states, such as deflate
// windows, stay on disk until a read needs one. They are pieces of the data, so
// everything is sealed (encrypted and authenticated) under a Key made from the source's own bytes.
// docs/index-format.md gives the bytes on disk.
package index

import (
	"bytes"
	"context"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sort"
	"sync"

	"github.com/klauspost/compress/zstd"

	"hcfs/cache"
	"hcfs/format"
)

const (
	// PageSize is the unit of checksums. A Segment's pages count from its own start.
	PageSize = 64 << 10

	// NoByte is the LastByte of an index made without decoding, or of no text.
	NoByte = -1

	maxInline = 96 // a longer state is packed and kept outside the table
	saltSize  = 16
)

// ErrLost says that a stored index has gone or changed since it was loaded.
var ErrLost = errors.New("the stored index was removed or damaged")

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// Sum adds text to a page's checksum, which starts at 0.
func Sum(sum uint32, text []byte) uint32 { return crc32.Update(sum, castagnoli(), text) }

// A Segment is the text between two points.
type Segment struct {
	Pos  int64
	Size int64
	Sums []uint32 // empty if the size was not found by decoding

	state            []byte // if it is short
	stateOff, sealed int64  // otherwise, where it lies among the states
	states           *states
}

// states are the sealed states of one index. Another index that extends it shares them.
type states struct {
	secret [sha256.Size]byte
	salt   [saltSize]byte
	stored bool
	read   func(ctx context.Context, p []byte, off int64) error
}

func (st *states) cipher() cipher.AEAD { return Key{secret: st.secret}.cipher(st.salt) }

// unseal reads s's packed state into buf, which has its sealed size.
func (s *Segment) unseal(ctx context.Context, buf []byte) (packed []byte, err error) {
	err = s.states.read(ctx, buf, s.stateOff)
	if err == nil {
		packed, err = s.states.cipher().Open(buf[:0], nonce(stateNonce, s.stateOff), buf, nil)
	}
	return packed, s.lostOr(ctx, err)
}

func (s *Segment) lostOr(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil && s.states.stored {
		return ErrLost
	}
	return err
}

// An Index describes the whole of one source's view, once it is complete.
// Point may be called while one goroutine adds to it.
type Index struct {
	Segments []*Segment
	LastByte int
	Extent   Extent

	key    Key
	salt   [saltSize]byte
	states *states

	version   byte       // of the file that it was loaded from
	extends   bool       // its first segments are another index's
	savedText int64      // how much of its text a stored index has, or soon will
	saves     *saveOrder // shared with its snapshots

	spool     *Spool // of an index being built, whose states are spool[base:end]
	base, end int64
}

// New starts an index whose states go to spool. No other index may add to that
// spool until this one is done with it.
func New(key Key, spool *Spool) *Index {
	key.retyped, key.earlier = nil, nil // they hold the open source, which the index outlives
	base := spool.Size()
	x := &Index{key: key, LastByte: NoByte, spool: spool, base: base, end: base, saves: new(saveOrder)}
	rand.Read(x.salt[:])
	x.states = &states{secret: key.secret, salt: x.salt, read: func(_ context.Context, p []byte, off int64) error {
		_, err := spool.ReadAt(p, base+off)
		return err
	}}
	return x
}

// Stored reports whether x came from a Store.
func (x *Index) Stored() bool { return x.spool == nil }

// LacksWindowPoints reports whether x was stored before there were seek points inside zstd frames and xz blocks.
func (x *Index) LacksWindowPoints() bool { return x.Stored() && x.version <= lastCoarse }

var packer = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
		zstd.WithWindowSize(128<<10), zstd.WithLowerEncoderMem(true))
	return e
})

var unpacker = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(uint64(format.BlockSize.Max)))
	return d
})

// Packed is a point made ready for Add, which is then quick.
type Packed struct {
	pos            int64
	inline, packed []byte
}

// Pack compresses p's state if it is long.
func Pack(p format.Point) Packed {
	if len(p.State) <= maxInline {
		return Packed{pos: p.Pos, inline: p.State}
	}
	return Packed{pos: p.Pos, packed: packer().EncodeAll(p.State, make([]byte, 0, len(p.State)/2))}
}

// Cost is about how many bytes the point's state adds to an index.
func (p Packed) Cost() int64 { return int64(len(p.inline) + len(p.packed)) }

// Add starts an empty Segment at p.
func (x *Index) Add(p Packed) *Segment {
	s := &Segment{Pos: p.pos, state: p.inline, states: x.states}
	if p.packed != nil {
		s.stateOff = x.end - x.base
		sealed := x.states.cipher().Seal(p.packed[:0], nonce(stateNonce, s.stateOff), p.packed, nil)
		s.sealed = int64(len(sealed))
		x.spool.Append(sealed)
		x.end += s.sealed
	}
	x.Segments = append(x.Segments, s)
	return s
}

// After returns the Segment that follows s in a complete index, or nil.
func (x *Index) After(s *Segment) *Segment {
	if i := sort.Search(len(x.Segments), func(i int) bool { return x.Segments[i].Pos > s.Pos }); i < len(x.Segments) {
		return x.Segments[i]
	}
	return nil
}

// Point returns where s starts. Its State may lie in room's capacity.
func (x *Index) Point(ctx context.Context, s *Segment, room []byte) (format.Point, error) {
	p := format.Point{Pos: s.Pos, State: s.state}
	if s.sealed == 0 {
		return p, nil
	}
	buf := cache.NewBuffer(int(s.sealed))
	defer buf.Release()
	packed, err := s.unseal(ctx, buf.B[:s.sealed])
	if err != nil {
		return p, err
	}
	p.State, err = unpacker().DecodeAll(packed, room[:0])
	return p, s.lostOr(ctx, err)
}

// Size is that of the text.
func (x *Index) Size() (size int64) {
	for _, s := range x.Segments {
		size += s.Size
	}
	return size
}

const (
	tableNonce = iota
	stateNonce
)

func nonce(kind uint32, off int64) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(make([]byte, 0, 12), kind), uint64(off))
}

// A body is an index as a file. Its middle may be too large for memory.
type body struct {
	head   []byte
	middle *io.SectionReader
	tail   []byte
}

func (b body) size() int64 { return int64(len(b.head)+len(b.tail)) + b.middle.Size() }

func (b body) ReadAt(p []byte, off int64) (total int, err error) {
	for _, part := range []*io.SectionReader{section(b.head), b.middle, section(b.tail)} {
		if off < part.Size() {
			n, err := part.ReadAt(p[total:min(int64(len(p)), int64(total)+part.Size()-off)], off)
			total += n
			if err != nil || total == len(p) {
				return total, err
			}
		}
		off = max(off-part.Size(), 0)
	}
	return total, io.EOF
}

func section(b []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b)))
}
