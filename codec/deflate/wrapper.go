package deflate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"hcfs/codec/adler"
	"hcfs/format"
)

// A wrapper is what gzip or zlib puts around a deflate stream to make a member.
type wrapper struct {
	name        string
	header      func(p []byte) (header, error)
	firstSum    uint32
	sum         func(sum uint32, p []byte) uint32
	trailerSize int
	verify      func(trailer []byte, sum uint32, length int64) error
}

// A header's slices point into the bytes that it was parsed from.
type header struct {
	size                 int
	extra, name, comment []byte
}

var (
	gzipWrapper = wrapper{"gzip", gzipHeader, 0, updateCRC, 8, verifyGzip}
	zlibWrapper = wrapper{"zlib", zlibHeader, 1, adler.Update, 4, verifyZlib}
)

const (
	errNoMember = fault("no member starts here")
	errTrailing = fault("stray bytes after the last member")
)

const (
	gzipMagic      = "\x1f\x8b"
	methodDeflate  = 8
	gzipHeaderSize = 10 // without its optional fields

	flagHeaderCRC = 1 << 1
	flagExtra     = 1 << 2
	flagName      = 1 << 3
	flagComment   = 1 << 4
	flagsReserved = 0xe0
)

// MatchGzip reports whether head starts a gzip file.
func MatchGzip(head []byte) bool { return bytes.HasPrefix(head, []byte(gzipMagic)) }

func gzipHeader(p []byte) (h header, err error) {
	switch {
	case !bytes.HasPrefix([]byte(gzipMagic), p[:min(len(p), len(gzipMagic))]):
		return h, errNoMember
	case len(p) < gzipHeaderSize:
		return h, errShort
	case p[2] != methodDeflate:
		return h, format.Unsupportedf(format.NoOffset, "gzip compression method %d", p[2])
	case p[3]&flagsReserved != 0:
		return h, format.Unsupportedf(format.NoOffset, "gzip header flags %#x", p[3])
	}
	flags, rest, whole := p[3], p[gzipHeaderSize:], true
	if flags&flagExtra != 0 {
		h.extra, rest, whole = cutSized(rest)
		if !whole {
			return h, errShort
		}
	}
	if flags&flagName != 0 {
		h.name, rest, whole = bytes.Cut(rest, []byte{0})
	}
	if flags&flagComment != 0 {
		h.comment, rest, whole = bytes.Cut(rest, []byte{0})
	}
	if !whole {
		return h, errShort
	}
	h.size = len(p) - len(rest)
	if flags&flagHeaderCRC != 0 {
		if len(rest) < 2 {
			return h, errShort
		} else if binary.LittleEndian.Uint16(rest) != uint16(updateCRC(0, p[:h.size])) {
			return h, fault("the header fails its checksum")
		}
		h.size += 2
	}
	return h, nil
}

// cutSized splits off a field that starts with its 16-bit length.
func cutSized(p []byte) (field, rest []byte, whole bool) {
	if len(p) < 2 {
		return nil, nil, false
	}
	end := 2 + int(binary.LittleEndian.Uint16(p))
	if end > len(p) {
		return nil, nil, false
	}
	return p[2:end], p[end:], true
}

func updateCRC(sum uint32, p []byte) uint32 { return crc32.Update(sum, crc32.IEEETable, p) }

func verifyGzip(trailer []byte, sum uint32, length int64) error {
	if binary.LittleEndian.Uint32(trailer) != sum {
		return fault("a member fails its CRC-32 checksum")
	} else if binary.LittleEndian.Uint32(trailer[4:]) != uint32(length) {
		return fault("a member's length differs from its trailer's")
	}
	return nil
}

// MatchZlib reports whether head starts a zlib file.
func MatchZlib(head []byte) bool {
	if _, err := zlibHeader(head); err != nil {
		return false
	}
	if head[0] == 0x78 && head[1] != '^' {
		return true
	}
	// The other headers, such as "x^" and "HK", start words too, so what follows
	// has to be binary and to decode as far as it goes.
	f := newInflater()
	defer f.release()
	f.src, f.out = head[2:], make([]byte, 4<<10)
	var err error
	for err == nil && !f.ended() {
		err = f.decodeBlock()
	}
	_, malformed := errors.AsType[fault](err)
	return !malformed && slices.ContainsFunc(head, func(b byte) bool { return b < '\t' || b > '\r' && b < 0x1b })
}

func zlibHeader(p []byte) (header, error) {
	const presetDictionary = 1 << 5
	switch {
	case len(p) > 0 && p[0]&0x8f != methodDeflate:
		return header{}, errNoMember
	case len(p) < 2:
		return header{}, errShort
	case binary.BigEndian.Uint16(p)%31 != 0:
		return header{}, errNoMember
	case p[1]&presetDictionary != 0:
		return header{}, format.Unsupportedf(format.NoOffset, "zlib preset dictionary")
	}
	return header{size: 2}, nil
}

func verifyZlib(trailer []byte, sum uint32, _ int64) error {
	if binary.BigEndian.Uint32(trailer) != sum {
		return fault("a member fails its Adler-32 checksum")
	}
	return nil
}

func allZero(p []byte) bool { return bytes.Count(p, []byte{0}) == len(p) }
