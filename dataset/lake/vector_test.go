package lake

import (
	"encoding/binary"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hcfs/source"
)

func FuzzVector(f *testing.F) {
	bitmap, _ := roaring64.BitmapOf(1, 5, 1<<40).ToBytes()
	f.Add(append(binary.LittleEndian.AppendUint32(nil, vectorMagic), bitmap...), int64(3))
	f.Fuzz(func(t *testing.T, data []byte, rows int64) {
		if positions, err := ParseVector(data, rows); err == nil && positions.GetCardinality() != uint64(rows) {
			t.Errorf("%d positions for %d rows", positions.GetCardinality(), rows)
		}
	})
}

func TestLocateStaysInTheStore(t *testing.T) {
	for _, c := range [][3]string{
		{"", "file:/a/b", "/a/b"}, {"", "file:///a/../b", "/b"}, {"", "hdfs://host/a", ""}, {"", "file://host/a", ""},
		{"s3://b", "s3a://b/a", "/a"}, {"s3://b", "s3://other/a", ""}, {"s3://b", "file:/etc/passwd", ""},
		{"hdfs://nn", "hdfs:///a", "/a"}, {"hdfs://nn", "hdfs://nn2/a", ""},
	} {
		l := &Log{Place: &source.Place{Prefix: c[0]}}
		if got, err := l.Locate(c[1]); got != c[2] || (err != nil) != (c[2] == "") {
			t.Errorf("in %q, %s is at %q: %v", c[0], c[1], got, err)
		}
	}
}
