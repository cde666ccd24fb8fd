package index

import (
	"bytes"
	"context"
	"encoding/binary"
	"os"
	"slices"
	"syscall"
	"time"

	"hcfs/source"
)

// The trailer holds the fingerprint of each source that an index was made from.
// It comes last and has a salt of its own, so that it can be replaced after a
// rename while other processes go on reading the states.

func (x *Index) trailer() []byte {
	content := slices.Clone(x.salt[:]) // ties the trailer to this table
	for _, w := range x.key.witnesses {
		fingerprint := w.Fingerprint()
		content = append(binary.AppendUvarint(content, uint64(len(fingerprint))), fingerprint...)
	}
	sealed := newEnvelope(content).seal(x.key)
	return binary.LittleEndian.AppendUint32(sealed, uint32(len(sealed)))
}

// replaceTrailer writes over the trailer of a local file, unless another index has taken that file's place.
func (x *Index) replaceTrailer(name string, start int64) error {
	f, err := os.OpenFile(name, os.O_RDWR|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	var salt [saltSize]byte
	if _, err := f.ReadAt(salt[:], int64(len(magic)+1)); err != nil || salt != x.salt {
		return err
	}
	trailer := x.trailer()
	if _, err := f.WriteAt(trailer, start); err != nil {
		return err
	}
	return f.Truncate(start + int64(len(trailer)))
}

// checkTrailer compares x's sources with the trailer in f, and returns where that starts.
func (x *Index) checkTrailer(ctx context.Context, f source.File) (_ source.Match, start int64) {
	var length [4]byte
	end := f.Size() - int64(len(length))
	if _, err := f.ReadAt(ctx, length[:], end); err != nil {
		return source.Differs, 0
	}
	start = end - int64(binary.LittleEndian.Uint32(length[:]))
	trailer, err := unseal(ctx, x.key, f, max(start, 0))
	rest, ok := bytes.CutPrefix(trailer.content, x.salt[:])
	if err != nil || !ok {
		return source.Differs, 0
	}
	all := source.Untouched
	for _, w := range x.key.witnesses {
		size, width := binary.Uvarint(rest)
		if width <= 0 || size > uint64(len(rest)-width) {
			return source.Differs, 0
		}
		rest = rest[width:]
		// If the source cannot be read, the scan that follows says why.
		match, err := w.Check(ctx, rest[:size])
		if err != nil || match == source.Differs {
			return source.Differs, 0
		}
		if match == source.Reread {
			all = match
		}
		rest = rest[size:]
	}
	return all, start
}

// holdsWithoutTrailer decides on an index of version 1. It holds if no source has been
// touched since it was stored. Otherwise it may still be used if the checksums
// of its pages would stop every read of a source that has changed.
func (x *Index) holdsWithoutTrailer(stored time.Time) bool {
	if x.key.changed.Before(stored) {
		return true
	}
	return !x.key.filtered && !slices.ContainsFunc(x.Segments, func(s *Segment) bool { return s.Size > 0 && len(s.Sums) == 0 })
}
