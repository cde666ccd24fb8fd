// Package container holds what the formats of records and rows have in common.
// They come in two shapes.
//
// SequenceFile, RCFile and Avro are read forwards, through a source.Window. Each
// is a header that picks a random sync marker, then data in which that marker
// recurs. With no index, their splits are found by searching for it.
//
// ORC and Parquet are read from the end. A footer names the byte ranges of each
// column, which are fetched whole and can be decoded side by side.
package container

import (
	"errors"
	"io"

	"hcfs/format"
	"hcfs/source"
)

// SyncSize is the length of a sync marker.
const SyncSize = 16

// MetadataPairs bounds a header's pairs, which take far more room in a map than in the file.
var MetadataPairs = format.Limit{Name: "metadata pair count", Max: 100_000}

// Take consumes n bytes that the file must have. What names the part that they belong to.
func Take(w *source.Window, n int, what string) ([]byte, error) {
	data, err := w.Take(n)
	return data, Cut(w, err, what)
}

// TakeHeader consumes n bytes of the header that began at start.
func TakeHeader(w *source.Window, start, n int64) ([]byte, error) {
	for _, size := range []int64{n, w.Offset() - start + n} {
		if err := format.FooterSize.Check(w.Offset(), size); err != nil {
			return nil, err
		}
	}
	return Take(w, int(n), "its header")
}

// IsBinary reports whether b, after a magic of letters, shows that they are no word of a text.
func IsBinary(b byte) bool { return b < ' ' && (b < '\t' || b > '\r') && b != '\x1b' }

// Cut turns the end of the file into damage, and leaves other errors alone.
func Cut(w *source.Window, err error, what string) error {
	if errors.Is(err, io.EOF) {
		return format.Cutf(w.Offset(), "the file ends inside %s", what)
	}
	return err
}
