package orc

import (
	"errors"
	"slices"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

// readOffsets turns the LENGTH stream into offsets, and charges a byte for each unit of length.
func (c *column) readOffsets(s slots, out *table.Column) (total int, err error) {
	lengths := resize(&c.cur.scratch, s.n)
	if err := c.extra.read(lengths[:s.dense]); err != nil {
		return 0, err
	}
	out.Offsets = resize(&c.offsets, s.n+1)
	out.Offsets[0] = 0
	sum, err := addUp(out.Offsets, spread(lengths, s), &c.extra)
	if err != nil {
		return 0, err
	}
	return int(sum), c.cur.spend(sum)
}

// addUp fills offsets after the first from lengths, and returns their sum. The
// offsets are good only if the caller finds that sum to be within its limit.
func addUp(offsets []uint32, lengths []int64, from *decoder) (int64, error) {
	sum, all := int64(offsets[0]), int64(0)
	offsets = offsets[1:][:len(lengths)]
	for i, n := range lengths {
		sum, all = sum+n, all|n
		offsets[i] = uint32(sum)
	}
	if all>>31 != 0 {
		from.fail("an ORC length is negative or past 2 GiB")
	}
	return sum, from.err
}

func (c *column) readStrings(s slots, out *table.Column) error {
	if s.dense == 0 {
		out.Offsets = resize(&c.offsets, s.n+1)
		clear(out.Offsets)
		return nil
	}
	if c.layout.dictionary {
		return c.readCodes(s, out)
	}
	total, err := c.readOffsets(s, out)
	if err != nil {
		return err
	}
	out.Bytes = c.data.take(total)
	return c.data.err
}

func (c *column) readCodes(s slots, out *table.Column) (err error) {
	if c.dict == nil {
		if c.dict, err = c.loadDictionary(); err != nil {
			return err
		}
	}
	stored := resize(&c.cur.scratch, s.dense)
	if err := c.data.read(stored); err != nil {
		return err
	}
	codes, offsets := resize(&c.codes, s.n), c.dict.offsets
	dense, size := codes[:len(stored)], uint64(len(offsets)-1)
	for i, code := range stored {
		if uint64(code) >= size {
			c.data.fail("entry %d of an ORC dictionary of %d", code, size)
			return c.data.err
		}
		dense[i] = uint32(code)
	}
	if c.dict.long {
		var total int64
		for _, code := range dense {
			total += int64(offsets[code+1] - offsets[code])
		}
		if err := c.cur.spend(total); err != nil {
			return err
		}
	}
	out.Dict, out.Codes = c.dict.Dictionary, spread(codes, s)
	return nil
}

// Dictionary entries up to this long are not counted towards a batch's size.
const shortEntry = 64

type dictionary struct {
	*table.Dictionary
	offsets []uint32
	long    bool // some entry is not short
}

func (c *column) dictionaryRanges() []source.Range {
	const most = 4 << 20
	var ranges []source.Range
	for _, kind := range [...]int{streamLength, streamDictionary} {
		if s := c.layout.streams[kind]; c.layout.dictionary && s.size() > 0 {
			ranges = append(ranges, source.Range{Off: s.off, Len: min(s.size(), most)})
		}
	}
	return ranges
}

// loadDictionary shares the dictionary with other cursors, unless both it and its file are tiny.
func (c *column) loadDictionary() (*dictionary, error) {
	r := &c.cur.reader
	if r.tiny() {
		dict, err := c.readDictionary(batchBudget)
		if !errors.Is(err, errOverBudget) {
			return dict, err
		}
	}
	// A dictionary of empty strings has no bytes, but always has lengths.
	key := r.key(c.layout.streams[streamLength].off, keyDictionary)
	return cache.Share(r.ctx, r.cache, key, cache.Long, func() (*dictionary, error) {
		return c.readDictionary(format.DictionarySize.Max)
	})
}

// readDictionary returns errOverBudget if the entries have more than budget bytes.
func (c *column) readDictionary(budget int64) (*dictionary, error) {
	r, d, n := &c.cur.reader, &c.extra, int(c.layout.dictionarySize)
	at := c.layout.streams[streamLength]
	if err := format.DictionarySize.Check(at.off, 4*int64(n)); err != nil {
		return nil, err
	}
	if c.cur.remote {
		source.Prefetch(r.ctx, r.src, c.dictionaryRanges()...)
	}
	defer d.close()
	d.open(r, at, c.layout.ints, false, &c.cur.spare)
	d.private = true
	// Stated sizes are allocated at once only where the stored bytes make them plausible.
	const plausible = 64
	dict := &dictionary{offsets: make([]uint32, 1, 1+min(n, plausible*int(at.size())))}
	for done := 0; done < n; {
		lengths := resize(&c.cur.scratch, min(n-done, 2*maxRun))
		if err := d.read(lengths); err != nil {
			return nil, err
		}
		dict.offsets = slices.Grow(dict.offsets, len(lengths))[:1+done+len(lengths)]
		total, err := addUp(dict.offsets[done:], lengths, d)
		if err != nil {
			return nil, err
		} else if err := format.DictionarySize.Check(at.off, total); err != nil {
			return nil, err
		} else if total > budget {
			return nil, errOverBudget
		}
		dict.long = dict.long || slices.Max(lengths) > shortEntry
		done += len(lengths)
	}
	at, total := c.layout.streams[streamDictionary], int(dict.offsets[n])
	text, at := r.wholeChunks(cache.Scattered(min(total, plausible*int(at.size()))), at)
	d.open(r, at, codingRaw, false, nil)
	d.private = true
	text = d.appendTo(text, total-len(text))
	if d.err != nil {
		return nil, d.err
	}
	dict.Dictionary = table.NewDictionary(table.Column{Offsets: dict.offsets, Bytes: text}, n)
	return dict, nil
}
