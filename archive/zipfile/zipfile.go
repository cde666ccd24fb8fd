// Package zipfile finds and decodes the members of a zip archive.
//
//	local header, data, [descriptor]    for each member
//	central directory                   a record for each member, with the offset of its local header
//	[zip64 end record and its locator]
//	end record                          says where the directory is
//
// archive/zip parses the directory's records. It is given a few thousand at a
// time, because it keeps all that it reads and gives up all of them at one that is bad.
// A zip that has lost its directory is listed from its local headers.
package zipfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"hcfs/archive/members"
	"hcfs/format"
	"hcfs/source"
)

const (
	localMagic      = "PK\x03\x04"
	recordMagic     = "PK\x01\x02"
	descriptorMagic = "PK\x07\x08"
	endMagic        = "PK\x05\x06"
	end64Magic      = "PK\x06\x06"
	locatorMagic    = "PK\x06\x07"

	// The sizes without names, extra fields and comments.
	localSize   = 30
	recordSize  = 46
	endSize     = 22
	end64Size   = 56
	locatorSize = 20

	maxComment = 1<<16 - 1
)

var le = binary.LittleEndian

// Match reports whether head starts a zip archive. One that follows a program is found by MatchTail.
func Match(head []byte) bool { return starts(head, localMagic) || starts(head, endMagic) }

// MatchTail reports whether f ends as a zip archive does.
func MatchTail(ctx context.Context, f source.File) (bool, error) {
	_, err := findDirectory(ctx, f)
	return err == nil, format.UnlessDamage(err)
}

func starts(p []byte, magic string) bool { return bytes.HasPrefix(p, []byte(magic)) }

// A directory is where the central directory lies.
type directory struct {
	off, size int64
	count     int64 // writers without zip64 let it wrap at 2^16
	shift     int64 // to add to each offset, if something has been put before the archive
	split     bool
}

func findDirectory(ctx context.Context, f source.File) (directory, error) {
	tailOff := max(f.Size()-endSize-maxComment-locatorSize-end64Size, 0)
	tail := make([]byte, f.Size()-tailOff)
	if _, err := f.ReadAt(ctx, tail, tailOff); err != nil {
		return directory{}, err
	}
	// A comment may hold the magic number too, and a stored zip may end just before a cut.
	for limit := len(tail) - endSize + len(endMagic); limit > 0; {
		at := bytes.LastIndex(tail[:limit], []byte(endMagic))
		if at < 0 {
			break
		}
		d, ok := parseEnd(tail, at, tailOff)
		if ok {
			return d, nil
		}
		limit = at
	}
	return directory{}, format.Corruptf(f.Size(), "the zip archive is cut short: it has no end record")
}

// parseEnd reads the end record at tail[at:]. tail starts at tailOff in the file.
func parseEnd(tail []byte, at int, tailOff int64) (d directory, ok bool) {
	end := tail[at:]
	if endSize+int(le.Uint16(end[20:])) > len(end) {
		return d, false
	}
	d = directory{count: int64(le.Uint16(end[10:])), size: int64(le.Uint32(end[12:])), split: le.Uint16(end[4:]) != 0}
	stated := int64(le.Uint32(end[16:]))
	if locator := at - locatorSize; locator >= end64Size && starts(tail[locator:], locatorMagic) {
		at = bytes.LastIndex(tail[:locator-end64Size+len(end64Magic)], []byte(end64Magic))
		if at < 0 {
			return d, false
		}
		end = tail[at:]
		d = directory{count: int64(le.Uint64(end[32:])), size: int64(le.Uint64(end[40:])), split: le.Uint32(end[16:]) != 0}
		stated = int64(le.Uint64(end[48:]))
	}
	d.off = tailOff + int64(at) - d.size
	d.shift = d.off - stated
	return d, d.size >= 0 && stated >= 0 && d.off >= 0 && (d.shift >= 0 || d.split)
}

// List adds the members of f to b. Damage is noted in b.
func List(ctx context.Context, f source.File, b *members.Builder) error {
	l := &lister{ctx: ctx, file: f, list: b, lastHeader: -1}
	d, err := findDirectory(ctx, f)
	if err == nil {
		err = l.checkOwner(d)
	}
	if err == nil {
		err = l.readDirectory(d)
	}
	if !errors.Is(err, format.ErrCorrupt) {
		return err
	}
	b.Damaged(err)
	return l.salvage()
}

type lister struct {
	ctx  context.Context
	file source.File
	list *members.Builder

	batch      batch
	lastHeader int64 // the offset of the last member that has been added
}

// checkOwner refuses the directory of a zip that is stored inside this one, which a cut has left at the end.
func (l *lister) checkOwner(d directory) error {
	if d.shift <= 0 || d.split {
		return nil
	}
	head := make([]byte, len(localMagic))
	if _, err := l.file.ReadAt(l.ctx, head, 0); err != nil || !starts(head, localMagic) {
		return err
	}
	return format.Corruptf(d.off, "the zip archive is cut short or joined to another: its end record is not its own")
}

func (l *lister) readDirectory(d directory) error {
	if d.split {
		return format.Unsupportedf(d.off, "a zip archive that is split into several files")
	}
	if err := members.Count.Check(d.off, min(d.count, d.size/recordSize)); err != nil {
		return err
	}
	in := source.NewWindow(l.ctx, readAhead{members.Section(l.file, d.off, d.size)}, 0)
	defer in.Close()
	l.batch.shift = d.shift
	var count int64
	for ; in.Offset() < d.size; count++ {
		record, err := takeRecord(in)
		if format.IsEnd(err) {
			return errors.Join(l.flush(), format.Corruptf(d.off+in.Offset(), "a record of the zip directory is not valid"))
		}
		if err == nil {
			err = l.add(record)
		}
		if err != nil {
			return err
		}
	}
	if err := l.flush(); err != nil || uint16(count) == uint16(d.count) {
		return err
	}
	return format.Corruptf(d.off, "the zip directory has %d members, and should have %d", count, d.count)
}

// takeRecord gives io.EOF if no whole record comes next.
func takeRecord(in *source.Window) ([]byte, error) {
	fixed, err := in.Peek(recordSize)
	if err != nil {
		return nil, err
	}
	if !starts(fixed, recordMagic) {
		return nil, io.EOF
	}
	return in.Take(recordSize + int(le.Uint16(fixed[28:])) + int(le.Uint16(fixed[30:])) + int(le.Uint16(fixed[32:])))
}

// readAhead has a slow store fetch what follows each read, up to the end of the File and no further.
type readAhead struct{ source.File }

func (r readAhead) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	const ahead = 4 << 20
	source.Prefetch(ctx, r.File, source.Range{Off: off, Len: (off+int64(len(p)))/ahead*ahead + 2*ahead - off})
	return r.File.ReadAt(ctx, p, off)
}
