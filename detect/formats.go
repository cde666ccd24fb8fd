package detect

import (
	"bytes"
	"context"
	"strings"

	"hcfs/avro"
	"hcfs/cache"
	"hcfs/codec"
	"hcfs/codec/brotli"
	"hcfs/codec/bzip2"
	"hcfs/codec/deflate"
	"hcfs/codec/hadoop"
	"hcfs/codec/lz4"
	"hcfs/codec/lzf"
	"hcfs/codec/lzma"
	"hcfs/codec/lzo"
	"hcfs/codec/lzw"
	"hcfs/codec/snappy"
	"hcfs/codec/xz"
	"hcfs/codec/zstd"
	"hcfs/format"
	"hcfs/orc"
	"hcfs/parquet"
	"hcfs/seqfile"
	"hcfs/source"
	"hcfs/table"
)

// headSize is how much of a source a format's match function sees.
const headSize = 512

// A fileFormat is one row of the detection table. It sets one of stream, records and table.
type fileFormat struct {
	name     string
	suffixes []string
	match    func(head []byte) bool

	// matchTail, if set, settles what the head leaves open.
	matchTail func(ctx context.Context, head []byte, f source.File) bool

	// weak marks a format with no magic number worth the name. It is believed under
	// a stream's suffix, or when decoding was asked for and its start does decode.
	weak bool

	// onlyNamed marks a weak format that too much else passes for. It is tried only under its own suffix.
	onlyNamed bool

	// later marks a stream that release 0.1.0 did not decode. See later.go.
	later bool

	// footer marks a format that needs its size and reads from the end.
	footer bool

	stream  streamOpener
	records func(context.Context, source.File) (*seqfile.File, error)
	table   func(context.Context, source.File, *cache.Cache) (table.Table, error)
}

type streamOpener func(context.Context, source.File, *cache.Cache) (format.Stream, error)

// small adapts a stream whose cursors need too little memory to count against the cache.
func small(open func(context.Context, source.File) (format.Stream, error)) streamOpener {
	return func(ctx context.Context, f source.File, _ *cache.Cache) (format.Stream, error) { return open(ctx, f) }
}

// formats is the table of all that hcfs decodes. It is tried in order.
var formats = []*fileFormat{
	{name: "gzip", suffixes: []string{".gz", ".gzip", ".bgz", ".tgz"}, match: deflate.MatchGzip, stream: small(deflate.OpenGzip)},
	{name: "bzip2", suffixes: []string{".bz2"}, match: bzip2.Match, stream: small(bzip2.Open)},
	lzop,
	{name: "zstd", suffixes: []string{".zst", ".zstd"}, match: zstd.Match, stream: openZstdOrLZ4},
	{name: "xz", suffixes: []string{".xz"}, match: xz.Match, stream: xz.Open},
	{name: "LZ4", suffixes: []string{".lz4"}, match: lz4.Match, stream: small(lz4.Open)},
	{name: "lz4-java", suffixes: []string{".lz4"}, match: lz4.MatchJava, later: true, stream: small(lz4.OpenJava)},
	{name: "LZF", suffixes: []string{".lzf"}, match: lzf.Match, later: true, stream: small(lzf.Open)},
	{name: "compress", suffixes: []string{".z"}, match: lzw.Match, later: true, stream: small(lzw.Open)},
	{name: "LZMA", suffixes: []string{".lzma"}, match: lzma.Match, later: true, stream: lzma.Open},
	{name: "framed Snappy", suffixes: []string{".sz"}, match: snappy.MatchFramed, stream: small(snappy.OpenFramed)},
	{name: "snappy-java", match: snappy.MatchJava, stream: small(snappy.OpenJava)},
	{name: "SequenceFile", suffixes: []string{".seq", ".sequencefile"}, match: seqfile.Match, records: seqfile.Open},
	{name: "ORC", suffixes: []string{".orc"}, match: orc.Match, matchTail: orcByTail, footer: true, table: orc.Open},
	{name: "Parquet", suffixes: []string{".parquet", ".parq", ".pq"}, match: parquet.Match, footer: true, table: parquet.Open},
	{name: "Avro", suffixes: []string{".avro"}, match: avro.Match, table: avro.Open},
	{name: "LZF", suffixes: []string{".lzf"}, match: lzf.HasMagic, weak: true, onlyNamed: true, later: true, stream: small(lzf.Open)},
	{name: "LZMA", suffixes: []string{".lzma"}, match: lzma.HasHeader, weak: true, onlyNamed: true, later: true, stream: lzma.Open},
	{name: "Brotli", suffixes: []string{".br"}, match: anyHead, weak: true, onlyNamed: true, later: true, stream: brotli.Open},
	{name: "zlib", suffixes: []string{".deflate"}, match: deflate.MatchZlib, weak: true, stream: small(deflate.OpenZlib)},
	hadoopBlocks(".snappy", "snappy", codec.Snappy),
	hadoopBlocks(".lz4", "lz4", codec.LZ4),
	hadoopBlocks(".lzo_deflate", "lzo", codec.LZO),
	{name: "Snappy block", suffixes: []string{".snappy"}, match: snappy.MatchBare, weak: true, stream: small(snappy.OpenBare)},
}

// lzop has a name of its own because of its .lzo.index.
var lzop = &fileFormat{name: "lzop", suffixes: []string{".lzo"}, match: lzo.Match, stream: small(lzo.Open)}

func anyHead([]byte) bool { return true }

func hadoopBlocks(suffix, name string, block codec.Block) *fileFormat {
	return &fileFormat{
		name: "Hadoop " + name, suffixes: []string{suffix}, match: hadoop.MatchBlocks, weak: true,
		stream: func(ctx context.Context, f source.File, _ *cache.Cache) (format.Stream, error) {
			return hadoop.OpenBlocks(ctx, f, name, block)
		},
	}
}

// openZstdOrLZ4 looks past skippable frames, which the two formats share.
func openZstdOrLZ4(ctx context.Context, f source.File, c *cache.Cache) (format.Stream, error) {
	head, err := zstd.SkipFrames(ctx, f)
	if err != nil && !format.IsDamage(err) {
		return nil, err
	}
	if lz4.Match(head) {
		return lz4.Open(ctx, f)
	}
	return zstd.Open(ctx, f, c)
}

// byMagic returns the format whose magic number head starts with, or nil.
func byMagic(head []byte) *fileFormat {
	for _, f := range formats {
		if !f.weak && f.match(head) {
			return f
		}
	}
	return nil
}

func byTail(ctx context.Context, head []byte, file source.File) *fileFormat {
	for _, f := range formats {
		if f.matchTail != nil && file.Size() != source.Unknown && f.matchTail(ctx, head, file) {
			return f
		}
	}
	return nil
}

func orcByTail(ctx context.Context, head []byte, f source.File) bool {
	return bytes.HasPrefix(head, []byte("ORC")) && !orc.Match(head) && orc.MatchTail(ctx, f)
}

// isText reports whether head could be text in any encoding, Hive's delimiters
// and a terminal's escapes included.
func isText(head []byte) bool {
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		return true // UTF-16 and UTF-32
	}
	const allowed = "\x01\x02\x03\a\b\t\n\v\f\r\x0e\x0f\x1a\x1b\x1c\x1d\x1e"
	// A log may hold a stray NUL. A binary file has many such bytes, and some in its header.
	const header = 10
	strays := 0
	for i, b := range head {
		if b < ' ' && strings.IndexByte(allowed, b) < 0 {
			if i < header {
				return false
			}
			strays++
		}
	}
	return strays <= 1+len(head)/200
}
