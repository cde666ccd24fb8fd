package zipfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"hcfs/archive/members"
	"hcfs/format"
)

const (
	batchSize = 256 << 10
	maxSize   = 1 << 61 // keeps sums of offsets from overflowing

	flagEncrypted  = 1 << 0
	flagDescriptor = 1 << 3 // the checksum and the sizes follow the data

	extraZip64       = 0x0001
	extraUnicodePath = 0x7075

	madeOnUnix  = 3
	madeOnMacOS = 19
)

// A batch is some records of a directory, which archive/zip takes for a whole archive.
type batch struct {
	records []byte
	count   uint16
	shift   int64
	parsed  bool
}

// ReadAt gives the records. Once they are parsed, it gives an empty local header
// at any offset, so that File.DataOffset tells where the real one is without reading it.
func (b *batch) ReadAt(p []byte, off int64) (int, error) {
	if b.parsed {
		clear(p)
		copy(p, localMagic)
		return len(p), nil
	}
	return bytes.NewReader(b.records).ReadAt(p, off)
}

func (b *batch) parse() ([]*zip.File, error) {
	end := make([]byte, endSize)
	copy(end, endMagic)
	le.PutUint16(end[10:], b.count)
	le.PutUint32(end[12:], uint32(len(b.records)))
	b.records, b.parsed = append(b.records, end...), false
	r, err := zip.NewReader(b, int64(len(b.records)))
	b.records, b.count, b.parsed = b.records[:0], 0, true
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // the Builder keeps every name inside
		return nil, format.Corruptf(format.NoOffset, "a record of the zip directory is not valid")
	}
	return r.File, nil
}

func (l *lister) add(record []byte) error {
	l.batch.records = append(l.batch.records, record...)
	l.batch.count++
	if len(l.batch.records) < batchSize {
		return nil
	}
	return l.flush()
}

func (l *lister) flush() error {
	files, err := l.batch.parse()
	if err != nil {
		return err
	}
	for _, f := range files {
		dataOff, _ := f.DataOffset() // the batch never fails it
		m := memberOf(&f.FileHeader)
		m.Offset = dataOff - localSize + l.batch.shift
		if m.Offset < 0 || m.Offset > l.file.Size() || f.UncompressedSize64 > maxSize || f.CompressedSize64 > maxSize {
			return format.Corruptf(format.NoOffset, "the zip directory puts %.100q outside the archive", m.Name)
		}
		if err := l.list.Add(m); err != nil {
			return err
		}
		l.lastHeader = m.Offset
	}
	return nil
}

func memberOf(h *zip.FileHeader) members.Member {
	m := members.Member{Name: nameOf(h), Mode: h.Mode() & (fs.ModeType | fs.ModePerm), Size: int64(h.UncompressedSize64), ModTime: h.Modified}
	// archive/zip gives a time a zone of its own only if the record has it in UTC too.
	m.WallClock = h.Modified.Location() == time.UTC && h.ModifiedDate != 0 //nolint:staticcheck // only this field shows that there is an MS-DOS time
	if strings.HasSuffix(m.Name, "/") {
		m.Mode = m.Mode.Perm() | fs.ModeDir
	}
	// Other systems have no modes, so these are what the usual umask would leave.
	if !fromUnix(h) || h.ExternalAttrs>>16 == 0 {
		m.Mode = m.Mode.Type() | 0o644
		if m.Mode.IsDir() {
			m.Mode |= 0o111
		}
	}
	if m.Mode.IsDir() {
		m.Size = 0
	}
	if h.Flags&flagEncrypted != 0 {
		m.Refusal = "it is an encrypted zip member"
	} else if _, known := methods[h.Method]; !known {
		m.Refusal = strings.TrimSpace(fmt.Sprintf("zip compression method %d %s", h.Method, otherMethods[h.Method]))
	}
	m.Detail = members.AppendNumbers(nil, int64(h.Method), int64(h.CompressedSize64), int64(h.CRC32))
	return m
}

var otherMethods = map[uint16]string{1: "(shrink)", 6: "(implode)", 9: "(Deflate64)", 14: "(LZMA)", 98: "(PPMd)"}

func fromUnix(h *zip.FileHeader) bool {
	system := h.CreatorVersion >> 8
	return system == madeOnUnix || system == madeOnMacOS
}

// nameOf returns a member's path. Many writers use UTF-8 without saying so, and
// other text is seldom valid UTF-8, so that is tried before the format's own code page.
// A name from Unix is bytes in any case.
func nameOf(h *zip.FileHeader) string {
	name := h.Name
	const crcEnd = 5 // the field has a version, the CRC-32 of the name that it stands for, and the name
	field := extraField(h.Extra, extraUnicodePath)
	switch {
	case len(field) > crcEnd && le.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(name)):
		name = string(field[crcEnd:])
	case !utf8.ValidString(name) && !fromUnix(h):
		name, _ = charmap.CodePage437.NewDecoder().String(name) // every byte has a letter
	}
	if !fromUnix(h) {
		name = strings.ReplaceAll(name, `\`, "/") // as .NET and PowerShell have written them
	}
	return name
}

func extraField(extra []byte, id uint16) []byte {
	for len(extra) >= 4 {
		end := min(4+int(le.Uint16(extra[2:])), len(extra))
		if le.Uint16(extra) == id {
			return extra[4:end]
		}
		extra = extra[end:]
	}
	return nil
}
