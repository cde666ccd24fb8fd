//go:build linux

package integration

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/adler32"
	"slices"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zstd"

	"hcfs/integration/rig"
)

// A liveFormat gives the bytes of a file whose writer has flushed some pieces of
// text and has not finished. More pieces only add to those bytes.
type liveFormat struct {
	source, view string
	header       string // of the view
	encode       func(pieces [][]byte) []byte
}

func liveFormats() []liveFormat {
	// between puts a format's header before the pieces, and the first byte of the next piece after them.
	between := func(header []byte, piece func([]byte) []byte, next ...byte) func([][]byte) []byte {
		return func(pieces [][]byte) []byte { return slices.Concat(header, eachPiece(piece)(pieces), next) }
	}
	// short leaves out the last bytes of the last of several whole streams.
	short := func(stream func([]byte) []byte, by int) func([][]byte) []byte {
		return func(pieces [][]byte) []byte {
			stored := eachPiece(stream)(pieces)
			return stored[:len(stored)-by]
		}
	}
	return []liveFormat{
		{"gzip.log.gz", "gzip.log", "", between(rig.Gzip(nil)[:10], flushedDeflate)},
		{"zstd.log.zst", "zstd.log", "", short(flushedZstd, 7)},
		{"lzop.log.lzo", "lzop.log", "", between(lzopHeader(), lzopBlock)},
		{"records.seq", "records.seq.values", "", between(sequenceHeader(), sequenceRecords, 0)},
		{"rows.avro", "rows.csv", "line\n", between(avroHeaderOfLines(), avroBlocks, 2)},
		{"bzip2.log.bz2", "bzip2.log", "", short(bzip2Stream, 6)},
	}
}

// The writers below write to memory, which cannot fail.

func flushedDeflate(text []byte) []byte {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.BestSpeed)
	_, _ = w.Write(text)
	_ = w.Flush()
	return out.Bytes()
}

// flushedZstd ends with an empty block and a checksum, which take 7 bytes.
func flushedZstd(text []byte) []byte {
	var out bytes.Buffer
	w, _ := zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(128<<10))
	_, _ = w.Write(text)
	_ = w.Flush()
	_ = w.Close()
	return out.Bytes()
}

// bzip2Stream ends with a mark and a checksum, which take 10 bytes.
func bzip2Stream(text []byte) []byte {
	var out bytes.Buffer
	w, _ := bzip2.NewWriter(&out, &bzip2.WriterConfig{Level: bzip2.BestSpeed})
	_, _ = w.Write(text)
	_ = w.Close()
	return out.Bytes()
}

func lzopHeader() []byte {
	// Three versions, the method and level, flags for Adler-32 of the text, then no mode, time or name.
	fields := append([]byte{0x10, 0x30, 0x20, 0x80, 0x09, 0x40, 1, 5, 0, 0, 0, 1}, make([]byte, 13)...)
	return binary.BigEndian.AppendUint32(append([]byte("\x89LZO\x00\r\n\x1a\n"), fields...), adler32.Checksum(fields))
}

// lzopBlock stores text as it is, as lzop does with what it cannot shrink.
func lzopBlock(text []byte) (block []byte) {
	for _, n := range []uint32{uint32(len(text)), uint32(len(text)), adler32.Checksum(text)} {
		block = binary.BigEndian.AppendUint32(block, n)
	}
	return append(block, text...)
}

const syncMarker = "\xf0sixteen bytes!\xf1"

func sequenceHeader() []byte {
	return []byte("SEQ\x06\x21org.apache.hadoop.io.NullWritable\x19org.apache.hadoop.io.Text\x00\x00\x00\x00\x00\x00" + syncMarker)
}

func sequenceRecords(text []byte) (records []byte) {
	for line := range bytes.Lines(text) {
		value := append([]byte{0x8e}, binary.BigEndian.AppendUint16(nil, uint16(len(line)-1))...) // a length in two bytes
		value = append(value, line[:len(line)-1]...)
		records = binary.BigEndian.AppendUint32(records, uint32(len(value)))
		records = append(append(records, 0, 0, 0, 0), value...)
	}
	return records
}

func avroString(dst, s []byte) []byte { return append(binary.AppendVarint(dst, int64(len(s))), s...) }

func avroHeaderOfLines() []byte {
	schema := `{"type":"record","name":"r","fields":[{"name":"line","type":"string"}]}`
	header := avroString(avroString([]byte("Obj\x01\x02"), []byte("avro.schema")), []byte(schema))
	return append(append(header, 0), syncMarker...)
}

// avroBlocks starts with a block of one row, so that its first byte is always the same.
func avroBlocks(text []byte) (blocks []byte) {
	lines := slices.Collect(bytes.Lines(text))
	for _, rows := range [][][]byte{lines[:1], lines[1:]} {
		var data []byte
		for _, line := range rows {
			data = avroString(data, line[:len(line)-1])
		}
		blocks = append(avroString(binary.AppendVarint(blocks, int64(len(rows))), data), syncMarker...)
	}
	return blocks
}
