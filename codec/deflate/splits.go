package deflate

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"iter"

	"hcfs/format"
	"hcfs/source"
)

const (
	splitText   = 1 << 20   // between the splits of BGZF, which states its sizes
	splitStored = 192 << 10 // between other splits

	// searchLimit is how far to look for one more member. It is all that a file
	// of one long member pays for the search.
	searchLimit = 2 << 20
)

// A gzipStream has members that can be found without decoding.
type gzipStream struct{ stream }

var _ format.Sizer = gzipStream{}

func (s gzipStream) Splits(ctx context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		if s.src.Size() == source.Unknown {
			return // looking ahead would use up a pipe
		}
		in := source.NewWindow(ctx, s.src, 0)
		defer in.Close()
		for text := int64(0); ; {
			span, err := s.skipBGZF(in)
			if errors.Is(err, format.ErrNoSizes) {
				break
			} else if err != nil {
				return
			}
			if text >= splitText {
				text = 0
				if !yield(span.Point) {
					return
				}
			}
			text += span.Size
		}
		for in.Offset()+splitStored < s.src.Size() {
			in.Skip(splitStored)
			if !findMember(in) || !yield(format.Point{Pos: 8 * in.Offset()}) {
				return
			}
		}
	}
}

// Spans yields the members of a BGZF file.
func (s gzipStream) Spans(ctx context.Context) iter.Seq2[format.Span, error] {
	return func(yield func(format.Span, error) bool) {
		in := source.NewWindow(ctx, s.src, 0)
		defer in.Close()
		for {
			span, err := s.skipBGZF(in)
			if errors.Is(err, io.EOF) || !yield(span, err) || err != nil {
				return
			}
		}
	}
}

// skipBGZF moves past the member that in is at, if that states its size.
func (s gzipStream) skipBGZF(in *source.Window) (format.Span, error) {
	const maxText = 64 << 10
	span := format.Span{Point: format.Point{Pos: 8 * in.Offset()}}
	h, err := s.peekHeader(in)
	if err != nil {
		return span, err
	}
	size, ok := bgzfSize(h)
	if !ok || size < h.size+s.trailerSize {
		return span, format.ErrNoSizes
	}
	member, err := in.Take(size)
	if errors.Is(err, io.EOF) {
		return span, damage(in.Offset(), s.name, errShort)
	} else if err != nil {
		return span, err
	}
	span.Size = int64(binary.LittleEndian.Uint32(member[size-4:]))
	if span.Size > maxText {
		return span, format.ErrNoSizes
	}
	return span, nil
}

// bgzfSize returns the member's stored size from the extra field "BC".
func bgzfSize(h header) (int, bool) {
	for rest := h.extra; len(rest) >= 2; {
		id := rest[:2]
		var field []byte
		field, rest, _ = cutSized(rest[2:])
		if string(id) == "BC" && len(field) == 2 {
			return int(binary.LittleEndian.Uint16(field)) + 1, true
		}
	}
	return 0, false
}

// findMember moves in to the next bytes that look like a common writer's header.
func findMember(in *source.Window) bool {
	start := append([]byte(gzipMagic), methodDeflate)
	for end := in.Offset() + searchLimit; in.Offset() < end; {
		data, err := in.Peek(gzipHeaderSize)
		if err != nil {
			return false
		}
		switch i := bytes.Index(data, start); {
		case i < 0:
			in.Skip(int64(len(data) - len(start) + 1))
		case i > 0:
			in.Skip(int64(i))
		case likelyHeader(data):
			return true
		default:
			in.Skip(1)
		}
	}
	return false
}

func likelyHeader(p []byte) bool {
	flags, level, system := p[3], p[8], p[9]
	return flags&flagsReserved == 0 && level&^6 == 0 && (system < 20 || system == 255)
}
