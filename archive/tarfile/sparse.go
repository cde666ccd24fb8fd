package tarfile

import (
	"archive/tar"
	"bytes"
	"strconv"
	"strings"

	"hcfs/archive/members"
	"hcfs/format"
	"hcfs/source"
)

// A sparse member stores only its runs of data, and a map of where they belong.
// archive/tar checks the map but does not hand it out, so it is read again here.
// GNU tar has three places for it:
//
//	old GNU        in the header block, and in blocks that follow it
//	pax 0.0, 0.1   in the pax records
//	pax 1.0        as decimal lines before the data

func isSparse(h *tar.Header) bool {
	return h.Typeflag == tar.TypeGNUSparse || mapPrecedesData(h) || h.PAXRecords["GNU.sparse.map"] != ""
}

func mapPrecedesData(h *tar.Header) bool {
	return h.PAXRecords["GNU.sparse.major"] == "1" && h.PAXRecords["GNU.sparse.minor"] == "0"
}

// sparseMap returns the offset and length of each run, and the sum of the lengths.
// The member's headers lie between start and end.
func (l *lister) sparseMap(h *tar.Header, start, end int64) (detail []byte, stored int64, err error) {
	if err := format.FooterSize.Check(start, end-start); err != nil {
		return nil, 0, err
	}
	headers := make([]byte, end-start)
	if _, err := source.ReaderAt(l.ctx, l.file).ReadAt(headers, start); err != nil {
		return nil, 0, err
	}
	headers = fromMainHeader(headers)
	var numbers []int64
	switch {
	case len(headers) < blockSize:
		return nil, 0, tar.ErrHeader
	case h.Typeflag == tar.TypeGNUSparse:
		numbers = oldMap(headers)
	case mapPrecedesData(h):
		numbers = countedMap(headers[blockSize:])
	default:
		numbers = decimals(strings.Split(h.PAXRecords["GNU.sparse.map"], ","))
	}
	detail = members.AppendNumbers(nil, 0, 0) // so that a file of one hole has a map too
	for covered := int64(0); len(numbers) >= 2; numbers = numbers[2:] {
		off, length := numbers[0], numbers[1]
		if off < covered || length < 0 || length > h.Size-off {
			return nil, 0, tar.ErrHeader
		}
		detail = members.AppendNumbers(detail, off, length)
		covered, stored = off+length, stored+length
	}
	return detail, stored, nil
}

// fromMainHeader skips the headers that only carry pax records or a long name.
func fromMainHeader(headers []byte) []byte {
	for len(headers) >= blockSize {
		kind := headers[156]
		if kind != tar.TypeXHeader && kind != tar.TypeGNULongName && kind != tar.TypeGNULongLink {
			break
		}
		size, _ := number(headers[124:136])
		headers = headers[min(blockSize+padded(size), int64(len(headers))):]
	}
	return headers
}

func oldMap(headers []byte) (numbers []int64) {
	const width, inHeader, inExtension = 12, 4, 21
	add := func(pairs []byte) {
		for ; len(pairs) > 0 && pairs[0] != 0; pairs = pairs[2*width:] {
			off, _ := number(pairs[:width])
			length, _ := number(pairs[width : 2*width])
			numbers = append(numbers, off, length)
		}
	}
	add(headers[386:][:inHeader*2*width])
	for rest := headers[blockSize:]; len(rest) >= blockSize; rest = rest[blockSize:] {
		add(rest[:inExtension*2*width])
	}
	return numbers
}

// countedMap reads a count of pairs, and then the pairs. Padding follows them.
func countedMap(text []byte) []int64 {
	numbers := decimals(strings.Split(string(text), "\n"))
	count, pairs := numbers[0], numbers[1:]
	return pairs[:2*max(min(count, int64(len(pairs)/2)), 0)]
}

// decimals gives -1 for what is not a number.
func decimals(fields []string) (numbers []int64) {
	for _, field := range fields {
		n, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			n = -1
		}
		numbers = append(numbers, n)
	}
	return numbers
}

// number reads a header's field: octal, or binary if its first bit is set.
func number(field []byte) (n int64, ok bool) {
	if field[0]&0x80 == 0 {
		octal, err := strconv.ParseUint(string(bytes.Trim(field, " \x00")), 8, 62)
		return int64(octal), err == nil
	}
	for _, b := range field[1:] {
		if n > maxSize>>8 {
			return 0, false
		}
		n = n<<8 | int64(b)
	}
	return n, true
}
