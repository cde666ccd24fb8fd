package parquet

import (
	"slices"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/table"
)

// A dictionary of up to ownBytes, in a chunk of up to ownSlots values, is decoded
// into its reader's own memory, where it costs no allocation. Any other is decoded
// once for all cursors, and counts against the cache.
const (
	ownSlots = 2048
	ownBytes = 64 << 10
)

// A dictionary is a chunk's dictionary page, decoded.
type dictionary struct {
	entries   table.Column // physical; Bytes is padded
	n         int
	entrySize int // what to expect of an entry when sizing a batch

	// shared lets the renderer write each entry once. It is nil where entries
	// repeat too seldom for that to pay.
	shared *table.Dictionary
}

func (d *dictionary) Size() int {
	e := &d.entries
	if d.shared != nil {
		return d.shared.Size() + 8*cap(e.Ints) + 4*cap(e.Offsets) // it counts the rest, which it shares
	}
	return 8*cap(e.Ints) + 8*cap(e.Floats) + 4*cap(e.Offsets) + cap(e.Bytes)
}

func (r *reader) loadDictionary() (err error) {
	if r.dict != nil {
		return nil
	}
	if r.chunk.slots <= ownSlots {
		h, err := r.header(r.chunk.start)
		if err != nil {
			return err
		}
		if h.plain <= ownBytes {
			r.dict = &r.ownDict
			return r.decodeDictionary(r.dict)
		}
	}
	stay := cache.Brief
	if r.crowds(r.chunk.plainOf(r.chunk.dataStart - r.chunk.start)) {
		stay = cache.Long
	}
	// The leaf is part of the key in case two chunks claim the page.
	key := r.file.key(r.chunk.start, keyDictionary-int64(r.leaf.index))
	r.dict, err = cache.Share(r.ctx, r.file.cache, key, stay, func() (*dictionary, error) {
		r.cursor.prefetchDictionaries()
		d := new(dictionary)
		if err := r.decodeDictionary(d); err != nil {
			return nil, err
		}
		if int64(d.n) <= r.chunk.slots/2 {
			d.share(r.leaf)
		}
		return d, nil
	})
	return err
}

func (d *dictionary) share(l *leaf) {
	shown := d.entries
	if l.converts() {
		shown = table.Column{Ints: slices.Clone(shown.Ints), Bytes: shown.Bytes}
		l.convert(&shown, d.n)
	}
	d.shared = table.NewDictionary(shown, d.n)
}

// decodeDictionary leaves d empty if the chunk has none, as one of NULLs may.
func (r *reader) decodeDictionary(d *dictionary) error {
	d.entries.Reset()
	d.n, d.entrySize = 0, 0
	h, err := r.header(r.chunk.start)
	if err != nil || h.kind != pageDictionary || h.slots == 0 {
		return err
	}
	if h.enc != encPlain && h.enc != encPlainDictionary {
		return format.Unsupportedf(h.off, "Parquet dictionary encoding %d", h.enc)
	}
	if err := format.DictionarySize.Check(h.off, 8*h.slots); err != nil {
		return err
	}
	page, err := r.decompress(&h)
	if err != nil {
		return err
	}
	defer page.Release()

	var plain values
	if err := plain.open(r.leaf, encPlain, page.B, 0, int(h.plain)); err != nil {
		return err
	}
	if size := int(max(h.plain-4*h.slots, 0)) + padding; r.leaf.physical == typeByteArray && cap(d.entries.Bytes) < size {
		d.entries.Bytes = cache.Allocate(size)
	}
	if !plain.read(page.B, &d.entries, int(h.slots), nil) {
		return format.Corruptf(h.off, "malformed Parquet dictionary in column %q", r.leaf.name)
	}
	d.n = int(h.slots)
	if offsets := d.entries.Offsets; len(offsets) > 0 {
		d.entries.Bytes = slices.Grow(d.entries.Bytes, padding)
		longest := uint32(0)
		for i, end := range offsets[1:] {
			longest = max(longest, end-offsets[i])
		}
		// Even if every row has the longest entry, a batch is only this many times too large.
		const tolerance = 8
		d.entrySize = max(len(d.entries.Bytes)/d.n, int(longest)/tolerance)
	}
	return nil
}

// takeCodes appends n values of a page of codes: as codes, if col can take them.
func (r *reader) takeCodes(col *table.Column, n int) error {
	passOn := r.dict.shared != nil && len(col.Codes)+n == r.dense
	var codes []uint32
	if passOn {
		col.Dict, codes = r.dict.shared, extend(&col.Codes, n)
	} else {
		codes = resize(&r.scratch.codes, n)
	}
	if !readHybrid(&r.values.runs, r.page.B, codes) || !below(codes, uint32(r.dict.n)) {
		return r.malformed()
	}
	if passOn {
		return nil
	}
	return r.gather(col, codes)
}

// below reports whether every code is less than n, with no branch for each.
func below(codes []uint32, n uint32) bool {
	all := int64(-1)
	for ; len(codes) >= 4; codes = codes[4:] {
		all &= int64(max(max(codes[0], codes[1]), max(codes[2], codes[3]))) - int64(n)
	}
	for _, code := range codes {
		all &= int64(code) - int64(n)
	}
	return all < 0
}

// gather appends the dictionary's entries for codes.
func (r *reader) gather(col *table.Column, codes []uint32) error {
	from := &r.dict.entries
	switch {
	case len(from.Ints) > 0:
		pick(extend(&col.Ints, len(codes)), from.Ints, codes)
	case len(from.Floats) > 0:
		pick(extend(&col.Floats, len(codes)), from.Floats, codes)
	default:
		used, size := len(col.Bytes), 0
		for _, code := range codes {
			size += int(from.Offsets[code+1] - from.Offsets[code])
		}
		if err := format.RecordSize.Check(r.here.off, int64(used+size)); err != nil {
			return err
		}
		extend(&col.Bytes, size+padding)
		ends, src := extendOffsets(col, len(codes)), from.Bytes[:cap(from.Bytes)]
		for i, code := range codes {
			start := from.Offsets[code]
			n := int(from.Offsets[code+1] - start)
			copyPadded(col.Bytes[used:], src[start:], n)
			used += n
			ends[i] = uint32(used)
		}
		col.Bytes = col.Bytes[:used]
	}
	return nil
}

func pick[T int64 | float64](dst, entries []T, codes []uint32) {
	for i, code := range codes {
		dst[i] = entries[code]
	}
}
