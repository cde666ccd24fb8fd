// Package tarfile finds the members of a tar archive: ustar, pax, GNU or older.
//
// A tar file is a run of 512-byte blocks. Each member is one or more header
// blocks and then its bytes, and blocks of zeros mark the end. There is no
// directory, so the headers are read in one pass that skips the bytes between them.
// archive/tar parses each header. This package keeps the offsets, which that one hides.
package tarfile

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"

	"hcfs/archive/members"
	"hcfs/format"
	"hcfs/source"
)

const (
	blockSize = 512
	maxSize   = math.MaxInt64 / 4 // keeps sums of offsets from overflowing
)

// Match reports whether head starts with a header block.
func Match(head []byte) bool {
	if len(head) < blockSize {
		return false
	}
	stated, ok := number(head[148:156])
	var unsigned, signed int64 // Sun's tar summed signed bytes
	for i, b := range head[:blockSize] {
		if 148 <= i && i < 156 {
			b = ' '
		}
		unsigned += int64(b)
		signed += int64(int8(b))
	}
	return ok && (stated == unsigned || stated == signed)
}

// List adds the members of f, whose size may be unknown, to b. Damage is noted
// in b. Like GNU tar, it goes on at the next header after a bad one.
func List(ctx context.Context, f source.File, b *members.Builder) error {
	l := &lister{ctx: ctx, file: f, in: source.NewWindow(ctx, f, 0), list: b}
	defer l.in.Close()
	for ended := false; ; {
		at := l.in.Offset()
		block, err := l.in.Peek(blockSize)
		switch {
		case format.IsEnd(err):
			if !ended || !allZero(block) {
				b.Damaged(format.Corruptf(at, "the tar archive is cut short: it has no end marker"))
			}
			return nil
		case format.IsDamage(err):
			b.Damaged(err)
			return nil
		case err != nil:
			return err
		case allZero(block[:blockSize]):
			ended = true // unless another archive has been joined on
			l.in.Skip(blockSize)
		default:
			ended = false
			if err := l.next(); err != nil {
				return err
			}
		}
	}
}

type lister struct {
	ctx  context.Context
	file source.File
	in   *source.Window
	list *members.Builder
}

// Read is for archive/tar. It holds an error back for as long as there are bytes.
func (l *lister) Read(p []byte) (int, error) {
	n, err := l.in.Read(p)
	if n > 0 {
		err = nil
	}
	return n, err
}

// next takes one member, or skips what is not one.
func (l *lister) next() error {
	start := l.in.Offset()
	h, err := tar.NewReader(l).Next()
	if errors.Is(err, tar.ErrInsecurePath) {
		err = nil // the Builder keeps every name inside
	}
	m, stored := members.Member{Offset: l.in.Offset()}, int64(0)
	if err == nil {
		stored, err = l.describe(h, start, &m)
	}
	l.in.Skip(padded(m.Offset+stored) - m.Offset)
	switch {
	case errors.Is(err, tar.ErrHeader), errors.Is(err, tar.ErrFieldTooLong):
		l.list.Damaged(format.Corruptf(start, "a tar header is not valid"))
	case format.IsEnd(err), errors.Is(err, io.ErrUnexpectedEOF):
		l.list.Damaged(format.Corruptf(start, "the tar archive is cut short inside a header"))
	case format.IsDamage(err):
		l.list.Damaged(err)
	case err != nil:
		return err
	case h.Typeflag == tar.TypeXGlobalHeader, h.Typeflag == typeVolumeLabel:
	case h.Typeflag == tar.TypeLink:
		return l.list.AddHardLink(m, h.Linkname)
	default:
		return l.list.Add(m)
	}
	return nil
}

// GNU's types that archive/tar has no name for.
const (
	typeDumpDir     = 'D' // a directory of an incremental backup, with its listing for bytes
	typeContinued   = 'M'
	typeVolumeLabel = 'V'
)

// describe fills in m, and returns how many bytes follow its header.
func (l *lister) describe(h *tar.Header, start int64, m *members.Member) (stored int64, err error) {
	if h.Size > maxSize {
		return 0, tar.ErrHeader
	}
	m.Name, m.ModTime, m.Mode = h.Name, h.ModTime, fs.FileMode(h.Mode).Perm()
	switch h.Typeflag {
	case tar.TypeLink:
	case tar.TypeSymlink:
		m.Mode, m.Target = fs.ModeSymlink|fs.ModePerm, h.Linkname
	case tar.TypeDir:
		m.Mode |= fs.ModeDir
	case typeDumpDir:
		m.Mode |= fs.ModeDir
		stored = h.Size
	case tar.TypeFifo:
		m.Mode |= fs.ModeNamedPipe
	case tar.TypeChar, tar.TypeBlock:
		m.Mode |= fs.ModeDevice
	case typeContinued:
		m.Size, stored, m.Refusal = h.Size, h.Size, "it starts in another volume of the archive"
	default:
		m.Size, stored = h.Size, h.Size
		if isSparse(h) {
			m.Detail, stored, err = l.sparseMap(h, start, m.Offset)
		}
	}
	return stored, err
}

// Open returns the bytes of a member of f.
func Open(f source.File, m members.Member) source.File {
	if len(m.Detail) == 0 {
		return members.Section(f, m.Offset, m.Size)
	}
	var extents []members.Extent
	at := m.Offset
	for d := (members.Decoder{Rest: m.Detail}); len(d.Rest) > 0; {
		e := members.Extent{Off: d.Number(), Len: d.Number(), File: f, FileOff: at}
		if e.Len > 0 {
			extents = append(extents, e)
			at += e.Len
		}
	}
	return members.Assemble(m.Size, extents...)
}

func padded(off int64) int64 { return (off + blockSize - 1) / blockSize * blockSize }

func allZero(p []byte) bool { return bytes.Count(p, []byte{0}) == len(p) }
