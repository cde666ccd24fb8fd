package detect

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
)

// FuzzStoredPoint resumes a good file of each format from whatever an index might say.
func FuzzStoredPoint(f *testing.F) {
	opener := &Opener{Cache: cache.New(16 << 20)}
	var decoders []format.Decoder[[]byte]
	for i, name := range []string{
		"codec/deflate/testdata/gz-members.log.gz", "codec/deflate/testdata/deflate-concat.csv.deflate", "codec/bzip2/testdata/bz-false-magic.log.bz2",
		"codec/lzo/testdata/lzo-concat.log.lzo", "codec/lz4/testdata/lz4-linked.log.lz4", "codec/snappy/testdata/snappy-framed.log.sz",
		"codec/snappy/testdata/snappy-xerial.csv.snappy", "codec/hadoop/testdata/hadoop-lzo-lines.log.lzo_deflate",
		"codec/zstd/testdata/zst-frames.log.zst", "codec/xz/testdata/xz-concat.log.xz", "seqfile/testdata/appended-none.seq",
		"seqfile/testdata/block-zstandard.seq", "seqfile/testdata/rc-default.rc", "avro/testdata/avro_null.avro",
		"orc/testdata/orc_v011_nested.orc", "parquet/testdata/arrow_pq_page_index.parquet",
	} {
		data, err := os.ReadFile(filepath.Join("..", name))
		if err != nil {
			f.Fatal(err)
		}
		from := Origin{Place: new(source.Place), Name: filepath.Base(name), Info: source.Info{Size: int64(len(data))}, Policy: IfKnown, NoCRC: true}
		o := opener.Adopt(from, nil, source.Bytes(data))
		f.Cleanup(o.Close)
		dec, err := o.decoder(f.Context(), Default)
		if err != nil {
			f.Fatal(err)
		}
		_, marks, err := formattest.Read(f.Context(), dec, format.Point{})
		if err != nil || len(marks) == 0 {
			f.Fatalf("%s has %d points: %v", name, len(marks), err)
		}
		decoders = append(decoders, dec)
		f.Add(uint8(i), marks[len(marks)/2].Pos, marks[len(marks)/2].State)
	}
	f.Fuzz(func(t *testing.T, which uint8, pos int64, state []byte) {
		// The index's own parser refuses a negative position.
		cur, err := decoders[int(which)%len(decoders)].Open(t.Context(), format.Point{Pos: max(pos, 0), State: state})
		if err == nil {
			defer cur.Close()
		}
		for i := 0; i < 3 && err == nil; i++ {
			_, err = cur.Next()
		}
		if err != nil && !errors.Is(err, io.EOF) && !format.IsDamage(err) {
			t.Fatal(err)
		}
	})
}
