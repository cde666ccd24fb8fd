package orc

import (
	"bytes"
	"cmp"
	"context"
	"math"

	"hcfs/codec"
	"hcfs/format"
)

const (
	smallFile        = 64 << 10 // read whole, in one request
	tailGuess        = 16 << 10 // holds the footer of all but very wide or long files
	defaultBlockSize = 256 << 10
)

// The programs that a footer can name as its writer.
const (
	writerJava = iota
	writerCPP
	writerPresto
	writerGo
	writerTrino
	writerCUDF
)

// A blockCodec has no decode function if the file is not compressed.
type blockCodec struct {
	name   string
	decode codec.Block
}

func codecOf(kind uint64) (blockCodec, bool) {
	all := [...]blockCodec{
		{"none", nil}, {"zlib", codec.Deflate}, {"snappy", codec.Snappy}, {"lzo", codec.LZO},
		{"lz4", codec.LZ4}, {"zstd", codec.Zstd}, {"brotli", codec.Brotli},
	}
	if kind >= uint64(len(all)) {
		return blockCodec{}, false
	}
	return all[kind], true
}

type postscript struct {
	length                       int64 // with the byte that states it
	footerLength, metadataLength int64
	compression                  uint64
	blockSize                    int64
	major, minor                 uint64
	writerVersion                uint64 // counts the bugs that the writer had fixed
	hasMagic                     bool
}

// parsePostscript reads the postscript from a file's last bytes.
func parsePostscript(end []byte) (ps postscript, ok bool) {
	if len(end) == 0 || int(end[len(end)-1]) >= len(end) {
		return ps, false
	}
	ps.length = int64(end[len(end)-1]) + 1
	version := make([]uint64, 0, 2)
	m := message{rest: end[len(end)-int(ps.length) : len(end)-1]}
	for m.next() {
		switch m.num {
		case 1:
			ps.footerLength = int64(m.value)
		case 2:
			ps.compression = m.value
		case 3:
			ps.blockSize = int64(m.value)
		case 4:
			version = m.appendValues(version)
		case 5:
			ps.metadataLength = int64(m.value)
		case 6:
			ps.writerVersion = m.value
		case 8000:
			ps.hasMagic = string(m.bytes) == magic
		}
	}
	ps.blockSize = cmp.Or(ps.blockSize, defaultBlockSize)
	ps.minor = 11 // the first writers stated no version
	if len(version) >= 2 {
		ps.major, ps.minor = version[0], version[1]
	}
	return ps, !m.bad && (ps.hasMagic || ps.footerLength > 0)
}

func (f *file) readTail(ctx context.Context) error {
	r := reader{ctx: ctx, file: f}
	defer r.close()
	if err := r.holdTail(); err != nil {
		return err
	}
	ps, ok := parsePostscript(r.tail.B)
	if ok {
		f.postscript = ps
		// Hive 0.11 put no magic in its postscript. Without one, any fault
		// more likely means that these bytes never were a postscript.
		if err := f.readFooter(&r); ps.hasMagic || !format.IsDamage(err) {
			return err
		}
	}
	return format.Corruptf(f.src.Size(), "no ORC postscript at the end: the file is cut short, unfinished or not ORC")
}

func (f *file) readFooter(r *reader) error {
	psAt := f.src.Size() - f.length
	if f.major == 1 && f.minor == 9999 {
		return format.Unsupportedf(psAt, "ORC format version UNSTABLE-PRE-2.0")
	} else if f.major != 0 || f.minor > 12 {
		return format.Unsupportedf(psAt, "ORC format version %d.%d", f.major, f.minor)
	}
	var known bool
	f.codec, known = codecOf(f.compression)
	if !known {
		return format.Unsupportedf(psAt, "ORC codec number %d", f.compression)
	}
	if err := cmp.Or(
		format.BlockSize.Check(psAt, f.blockSize),
		format.FooterSize.Check(psAt, f.footerLength),
	); err != nil {
		return err
	}
	f.footerAt = psAt - f.footerLength
	if f.footerAt < 0 || f.metadataLength < 0 || f.metadataLength > f.footerAt {
		return format.Corruptf(psAt, "the ORC footer is longer than the file")
	}
	footer, err := r.section(span{f.footerAt, psAt})
	if err != nil {
		return err
	}
	f.footer = bytes.Clone(footer.B)
	footer.Release()
	return f.parseFooter()
}

func (f *file) parseFooter() error {
	var types int
	var rows, calendar uint64
	m := message{rest: f.footer}
	for m.next() {
		switch m.num {
		case 3:
			var info [5]uint64
			m.numbers(info[:])
			if err := f.addStripe(info[0], info[1], info[2], info[3], info[4]); err != nil {
				return err
			}
		case 4:
			types++
		case 6:
			rows = m.value
		case 8:
			f.stride = int64(uint32(m.value))
		case 9:
			f.writer = m.value
		case 10:
			if _, found := lookup(m.bytes, 3, 0); found {
				return format.Unsupportedf(f.footerAt, "ORC file with encrypted columns")
			}
		case 11:
			calendar = m.value
		}
	}
	if m.bad {
		return format.Corruptf(f.footerAt, "malformed ORC footer")
	}
	// Some writers leave the total at zero.
	if rows != 0 && rows != uint64(f.rows) {
		return format.Corruptf(f.footerAt, "the ORC footer counts %d rows and its stripes %d", rows, f.rows)
	}
	const undeclared, julianGregorian = 0, 1
	f.hybrid = calendar == julianGregorian || calendar == undeclared && f.writer == writerJava
	return f.parseSchema(types)
}

func (f *file) addStripe(offset, index, data, footer, rows uint64) error {
	var earliest int64
	if n := len(f.stripes); n > 0 {
		earliest = f.stripes[n-1].footer.end
	}
	room := uint64(f.footerAt)
	if max(offset, index, data, footer) > room || offset+index+data+footer > room || int64(offset) < earliest {
		return format.Corruptf(f.footerAt, "ORC stripe %d lies outside the file or over another", len(f.stripes))
	}
	if rows > uint64(math.MaxInt64/2-f.rows) {
		return format.Corruptf(f.footerAt, "ORC stripe %d claims %d rows", len(f.stripes), rows)
	}
	footerAt := int64(offset + index + data)
	f.stripes = append(f.stripes, stripeInfo{
		streams:  span{int64(offset), footerAt},
		footer:   span{footerAt, footerAt + int64(footer)},
		hasIndex: index > 0,
		firstRow: f.rows,
		endRow:   f.rows + int64(rows),
	})
	f.rows += int64(rows)
	return nil
}
