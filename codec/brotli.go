package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"

	"hcfs/codec/internal/blocks"
	"hcfs/format"
)

var brotliReaders = sync.Pool{New: func() any { return new(brotli.Reader) }}

// Brotli decodes one Brotli stream.
func Brotli(dst, src []byte, limit int) ([]byte, error) {
	r := brotliReaders.Get().(*brotli.Reader)
	defer func() {
		_ = r.Reset(nil) // lets go of src, and cannot fail
		brotliReaders.Put(r)
	}()
	in := bytes.NewReader(src)
	err := r.Reset(in)
	out := dst
	for err == nil {
		var n int
		if room := min(cap(out)-len(out), limit-(len(out)-len(dst))); room > 0 {
			n, err = r.Read(out[len(out) : len(out)+room])
			out = out[:len(out)+n]
			continue
		}
		// Grow only once there is known to be more.
		var one [1]byte
		n, err = r.Read(one[:])
		if n > 0 {
			if len(out)-len(dst) >= limit {
				return dst, blocks.TooLong("Brotli", limit)
			}
			out = append(slices.Grow(out, min(len(out)+4*len(src), limit-(len(out)-len(dst)))), one[0])
		}
	}
	if !errors.Is(err, io.EOF) {
		return dst, format.Corruptf(format.NoOffset, "invalid Brotli block: %v", err)
	}
	return out, nil
}
