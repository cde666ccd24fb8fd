package lzo

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"

	"hcfs/source"
)

// A .lzo.index is the offset of each block's header, as a bare run of u64.
const (
	entrySize  = 8
	batchSize  = 128     // headers asked for at once
	hintBuffer = 1 << 16 // bytes of index read at once
)

// WriteHadoopIndex writes the .lzo.index of src, as Hadoop's LzoIndexer does.
// Like Hadoop's reader, that stops after the first of several joined files.
func WriteHadoopIndex(ctx context.Context, src source.File, w io.Writer) error {
	walk := walker{in: &probe{ctx: ctx, file: src}}
	out := bufio.NewWriter(w)
	for {
		b, err := walk.hop()
		if err != nil && !isEOF(err) {
			return err
		} else if err != nil || walk.files > 1 {
			return out.Flush()
		}
		if _, err := out.Write(binary.BigEndian.AppendUint64(out.AvailableBuffer(), uint64(b.srcOff))); err != nil {
			return err
		}
	}
}

// A lookahead follows a walk through a .lzo.index and prefetches the headers
// that lie ahead. The walk never goes by the index, so a wrong one wastes only
// requests, and is dropped at the first entry that the walk does not arrive at.
type lookahead struct {
	src, hint source.File // hint is nil when there is no more to read
	hintOff   int64
	entries   []int64 // that the walk has yet to reach
	asked     int     // how many of those are prefetched
}

// reached says that the walk's next block starts at srcOff.
func (l *lookahead) reached(ctx context.Context, srcOff int64) {
	if _, slow := l.src.(source.Prefetcher); !slow {
		return
	}
	if l.hint != nil && len(l.entries) <= 2*batchSize {
		l.load(ctx)
	}
	if len(l.entries) == 0 || l.entries[0] != srcOff {
		l.hint, l.entries = nil, nil
		return
	}
	l.entries, l.asked = l.entries[1:], max(l.asked-1, 0)
	if l.asked > batchSize/2 {
		return
	}
	var ranges []source.Range
	for _, off := range l.entries[l.asked:min(l.asked+batchSize, len(l.entries))] {
		if off > srcOff && off < l.src.Size() {
			ranges = append(ranges, source.Range{Off: off, Len: min(maxBlockHeader, l.src.Size()-off)})
		}
		l.asked++
	}
	if len(ranges) > 0 {
		source.Prefetch(ctx, l.src, ranges...)
	}
}

// load reads more entries. An index that cannot be read is just a short one.
func (l *lookahead) load(ctx context.Context) {
	buf := make([]byte, min(hintBuffer, l.hint.Size()-l.hintOff))
	n, err := l.hint.ReadAt(ctx, buf, l.hintOff)
	for buf = buf[:n]; len(buf) >= entrySize; buf = buf[entrySize:] {
		l.entries = append(l.entries, int64(binary.BigEndian.Uint64(buf)))
	}
	l.hintOff += int64(n)
	if err != nil || l.hintOff >= l.hint.Size() {
		l.hint = nil
	}
}
