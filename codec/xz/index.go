package xz

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

// A record is a block's line in the index. Its stored size leaves the padding out.
type record struct{ stored, plain int64 }

// A tally sums up a stream's blocks so far. Both the blocks and the index give
// it, so it serves as the State that lets any cursor hold one against the other.
type tally struct {
	check check
	count uint64
	sum   uint32 // CRC-32 of the records
}

const tallySize = 1 + 8 + 4

func (t *tally) add(r record) {
	var b [16]byte
	binary.LittleEndian.PutUint64(b[:], uint64(r.stored))
	binary.LittleEndian.PutUint64(b[8:], uint64(r.plain))
	t.count++
	t.sum = crc32.Update(t.sum, crc32.IEEETable, b[:])
}

func (t *tally) state() []byte {
	state := append(make([]byte, 0, tallySize), byte(t.check))
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(state, t.count), t.sum)
}

func parseTally(state []byte) (t tally, ok bool) {
	if len(state) != tallySize {
		return t, false
	}
	t = tally{check(state[0]), binary.LittleEndian.Uint64(state[1:]), binary.LittleEndian.Uint32(state[9:])}
	_, ok = t.check.size()
	return t, ok
}

// readIndex reads an index and the footer after it. It shows each record to
// visit, which may stop it, and vouches for them only by returning nil.
func readIndex(in *blocks.Input, c check, visit func(record) bool) error {
	const what = "an xz index"
	srcOff := in.Offset()
	var crc uint32
	var err error
	number := func() int64 {
		for size := 1; err == nil; size++ {
			var b []byte
			if b, err = in.Look(size, what); err != nil {
				break
			} else if size > 9 || size > 1 && b[size-1] == 0 {
				err = format.Corruptf(in.Offset(), "invalid number in %s", what)
			} else if v, n := binary.Uvarint(b[:size]); n > 0 {
				crc = crc32.Update(crc, crc32.IEEETable, b[:n])
				in.Skip(int64(n))
				return int64(v)
			}
		}
		return 0
	}
	indicator := number()
	for count := number(); count > 0; count-- {
		if r := (record{number(), number()}); err != nil || !visit(r) {
			return err
		}
	}
	if err != nil {
		return err
	}
	want := make([]byte, padding(in.Offset()-srcOff))
	want = binary.LittleEndian.AppendUint32(want, crc32.Update(crc, crc32.IEEETable, want))
	want = c.appendFooter(want, in.Offset()-srcOff+int64(len(want)))
	got, err := in.Need(len(want), what)
	if err == nil && (indicator != 0 || !bytes.Equal(got, want)) {
		return format.Corruptf(srcOff, "xz index or footer fails its check")
	}
	return err
}

// An extent is where a stream and its index start.
type extent struct {
	srcOff, indexOff int64
	check            check
}

// walk finds the streams from the back, then yields each one's index.
func walk(in *blocks.Input, _ bool, yield func(format.Span) bool) error {
	var streams []extent
	for end := in.Size; end > 0; {
		stream, err := streamBefore(in, end)
		if err != nil {
			return err
		} else if err := format.FooterSize.Check(end, int64(len(streams))*headerSize); err != nil {
			return err
		}
		streams, end = append(streams, stream), stream.srcOff
	}
	for _, stream := range slices.Backward(streams) {
		more := yield(format.Span{Point: format.Point{Pos: stream.srcOff}})
		if !more {
			return nil
		}
		t, pos := tally{check: stream.check}, stream.srcOff+headerSize
		index := in.Fork(stream.indexOff)
		err := readIndex(index, stream.check, func(r record) bool {
			more = yield(format.Span{Point: format.Point{Pos: pos, State: t.state()}, Size: r.plain})
			t.add(r)
			pos += r.stored + padding(r.stored)
			return more
		})
		index.Close()
		if err != nil || !more {
			return err
		}
	}
	return nil
}

// streamBefore checks the frame of the stream whose footer, or padding, ends at end.
func streamBefore(in *blocks.Input, end int64) (extent, error) {
	// An LZMA2 chunk holds at most 2 MiB, in no fewer than ten bytes.
	const maxRatio = 2 << 20 / 10

	end, footer, err := footerBefore(in, end)
	if err != nil {
		return extent{}, err
	}
	bad := format.Corruptf(end, "no valid xz stream ends here")
	indexSize := 4 * (int64(binary.LittleEndian.Uint32(footer[4:])) + 1)
	s := extent{indexOff: end - footerSize - indexSize, check: check(footer[9])}
	s.srcOff = s.indexOff - headerSize
	if s.srcOff < 0 || !bytes.Equal(footer, s.check.appendFooter(nil, indexSize)) {
		return s, bad
	}
	index := in.Fork(s.indexOff)
	defer index.Close()
	var plain int64
	err = readIndex(index, s.check, func(r record) bool {
		if r.stored == 0 || r.stored > s.srcOff || r.plain/maxRatio > r.stored || r.plain > math.MaxInt64-plain {
			return false
		}
		s.srcOff -= r.stored + padding(r.stored)
		plain += r.plain
		return true
	})
	if err != nil {
		return s, err
	} else if index.Offset() != end || s.srcOff < 0 || s.srcOff%4 != 0 {
		return s, bad
	}
	start := in.Fork(s.srcOff)
	defer start.Close()
	c, err := readStreamHeader(start)
	if err == nil && c != s.check {
		return s, bad
	}
	return s, err
}

// footerBefore moves end back over zeros, and returns what should be a footer.
func footerBefore(in *blocks.Input, end int64) (int64, []byte, error) {
	const step = 4 << 10
	for end >= footerSize {
		start := max(end-step, 0)
		back := in.Fork(start)
		data, err := back.Need(int(end-start), "an xz stream")
		data = bytes.TrimRight(data, "\x00")
		footer := bytes.Clone(data[max(len(data)-footerSize, 0):])
		back.Close()
		end = start + int64(len(data))
		if err != nil || len(footer) == footerSize {
			return end, footer, err
		}
	}
	return 0, nil, format.Corruptf(0, "no xz stream footer")
}
