package container

import (
	"bytes"
	"context"
	"iter"
	"runtime"

	"hcfs/cache"
	"hcfs/source"
)

// Stride is the number of stored bytes that hold about a megabyte of text.
func Stride(compressed bool) int64 {
	if compressed {
		return 256 << 10
	}
	return 1 << 20
}

// GridMarkers yields the offset of the first marker at or after each multiple
// of stride past start. A cursor can tell these markers from the rest, so it
// need not stop at every one.
func GridMarkers(ctx context.Context, src source.File, marker []byte, start, stride int64) iter.Seq[int64] {
	return markers(ctx, src, marker, start, func(last int64) int64 { return (last/stride + 1) * stride })
}

// BlockMarkers yields the offsets of markers that lie at least stride apart.
// A file's blocks are much alike, so each search begins a little short of the
// least gap so far, and reads only a small part of a long block.
func BlockMarkers(ctx context.Context, src source.File, marker []byte, start, stride int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		previous, least := start, int64(0)
		markers(ctx, src, marker, start, func(last int64) int64 {
			if gap := last - previous; least == 0 || gap < least {
				least = gap
			}
			previous = last
			return last + max(stride, least-least/16)
		})(yield)
	}
}

// markers searches from next(start), and then from next of each marker found.
// A file of unknown size may be a pipe, and is left to its one cursor.
func markers(ctx context.Context, src source.File, marker []byte, start int64, next func(last int64) int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		if src.Size() == source.Unknown {
			return
		}
		w := source.NewWindow(ctx, src, start)
		defer w.Close()
		for {
			w.Skip(next(w.Offset()) - w.Offset())
			if !seek(ctx, w, marker) || !yield(w.Offset()) {
				return
			}
		}
	}
}

// seek moves w to the next marker.
func seek(ctx context.Context, w *source.Window, marker []byte) bool {
	for ctx.Err() == nil {
		data, err := w.Peek(len(marker))
		if err != nil {
			break
		}
		if i := bytes.Index(data, marker); i >= 0 {
			w.Skip(int64(i))
			return true
		}
		w.Skip(int64(len(data) - len(marker) + 1))
	}
	return false
}

// CursorShare is the most that a cursor should hold of a block or dictionary that
// its neighbours do not use. A format offers no split that would have cursors
// hold more side by side, so that its memory does not grow with the number of cores.
func CursorShare(c *cache.Cache) int64 {
	const least = 8 << 20
	return max(c.Budget()/int64(2*runtime.GOMAXPROCS(0)), least)
}
