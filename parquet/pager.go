package parquet

import (
	"context"
	"hash/crc32"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
)

const (
	// headerGuess is read for a page header, which has no stated size.
	headerGuess = 512

	// Pages under smallPage are read several at a time, and not worth sharing once decompressed.
	smallPage  = 8 << 10
	windowSize = 32 << 10
)

// A pager fetches the pages of one column chunk.
type pager struct {
	ctx      context.Context
	file     *file
	chunk    *chunk
	scanSize float64 // plain bytes of the group's chunks that are read with this one

	window    *cache.Buffer // stored bytes
	windowOff int64
	readAhead int64
	fetched   int64 // the end of what was prefetched
}

func (p *pager) close() {
	p.dropWindow()
	*p = pager{}
}

func (p *pager) dropWindow() {
	if p.window != nil {
		p.window.Release()
	}
	p.window = nil
}

// buffered returns what the window has from off on.
func (p *pager) buffered(off int64) []byte {
	if p.window == nil || off < p.windowOff || off-p.windowOff > int64(len(p.window.B)) {
		return nil
	}
	return p.window.B[off-p.windowOff:]
}

// bytes returns at least n stored bytes, valid until the next call.
func (p *pager) bytes(off, n int64) (_ []byte, err error) {
	if b := p.buffered(off); int64(len(b)) >= n {
		return b, nil
	}
	p.dropWindow()
	p.windowOff = off
	switch {
	case p.file.small():
		p.windowOff = 0
		p.window, err = p.file.whole(p.ctx)
	case !p.file.isRemote() && p.readAhead > 0 && n <= windowSize && off+n <= p.chunk.end:
		err = p.copyTiles(n)
	default:
		if p.file.isRemote() {
			n = max(n, min(p.readAhead, p.chunk.end-off))
		}
		p.window, err = container.ReadRange(p.ctx, p.file.src, source.Range{Off: off, Len: n}, 0)
	}
	return p.buffered(off), err
}

// copyTiles makes a window of at least n bytes from fixed stretches of the chunk. All cursors share
// those, so that small pages are read only once. A remote file sees to that by itself.
func (p *pager) copyTiles(n int64) error {
	p.window = cache.NewBuffer(int(min(n+windowSize, p.chunk.end-p.windowOff)))
	for off := p.windowOff; off < p.windowOff+n; off = p.windowOff + int64(len(p.window.B)) {
		aligned := off - off%windowSize
		start := max(aligned, p.chunk.start)
		r := source.Range{Off: start, Len: min(aligned+windowSize, p.chunk.end) - start}
		tile, err := p.file.cache.Chunk(p.ctx, p.file.key(start, keyTile+r.Len), func() (*cache.Buffer, error) {
			return container.ReadRange(p.ctx, p.file.src, r, 0)
		})
		if err != nil {
			return err
		}
		p.window.B = append(p.window.B, tile.B[off-start:]...)
		tile.Release()
	}
	return nil
}

// header reads the page header at off, which is inside the chunk. The page may
// end past the chunk: parquet-mr before 1.2.9 left the dictionary's header out of its size.
func (p *pager) header(off int64) (header, error) {
	room := p.file.dataEnd - off
	n := min(headerGuess, p.chunk.end-off)
	if have := int64(len(p.buffered(off))); have > 0 {
		n = min(n, have)
	}
	for {
		b, err := p.bytes(off, n)
		if err != nil {
			return header{}, err
		}
		h, t := header{off: off}, newThrift(b)
		h.parse(&t)
		if have := int64(len(b)); t.short && have < min(room, format.FooterSize.Max) {
			n = min(max(4*have, headerGuess), room, format.FooterSize.Max)
			continue
		}
		h.body = off + int64(t.pos)
		if t.bad || !h.valid() || h.stored > p.file.dataEnd-h.body {
			return h, format.Corruptf(off, "malformed Parquet page header")
		}
		// It starts small, since a split may need only one page.
		p.readAhead = min(max(2*p.readAhead, h.stored+headerGuess), windowSize)
		if h.stored >= smallPage && (p.file.isRemote() || h.stored > windowSize) {
			p.readAhead = 0
		}
		return h, format.BlockSize.Check(off, max(h.plain, h.stored))
	}
}

// nextData returns the first page with slots from off on, if the chunk has one.
func (p *pager) nextData(off int64) (h header, ok bool, err error) {
	for ; off < p.chunk.end; off = h.end() {
		h, err = p.header(off)
		if err != nil || h.isData() && h.slots > 0 {
			return h, err == nil, err
		}
	}
	return h, false, nil
}

// page returns a page's plain bytes and their padding, for the caller to release.
func (p *pager) page(h *header) (*cache.Buffer, error) {
	if h.plain < smallPage || p.file.small() && h.plain <= smallFile {
		return p.decompress(h)
	}
	c, key := p.file.cache, p.file.key(h.off, keyPage)
	load := func() (*cache.Buffer, error) { return p.decompress(h) }
	if h.plain >= largePage && p.crowds(float64(h.plain)) {
		return cache.Load(p.ctx, c, key, load)
	}
	return c.Chunk(p.ctx, key, load)
}

// crowds reports whether a page of this plain size, with pages like it in the
// other columns, may not fit the cache's share for chunks. Every split would
// then decompress them again. DuckDB, for one, writes a chunk as one page.
func (p *pager) crowds(plain float64) bool {
	const roomyShare = 10
	together := p.scanSize * plain / max(float64(p.chunk.plainSize), plain, 1)
	return together > float64(p.file.cache.Budget()/roomyShare)
}

func (p *pager) decompress(h *header) (*cache.Buffer, error) {
	stored, err := p.bytes(h.body, h.stored)
	if err != nil {
		return nil, err
	}
	if h.stored > windowSize && !p.file.small() {
		// The next column's page reuses the memory while it is warm.
		defer p.dropWindow()
	}
	stored = stored[:h.stored]
	if h.hasCRC && crc32.ChecksumIEEE(stored) != h.crc {
		return nil, format.Corruptf(h.off, "Parquet page fails its CRC")
	}
	asStored := h.repSize + h.defSize
	if p.chunk.codec == codecNone || h.uncompressed {
		asStored = h.stored
	}
	buf := cache.NewBuffer(int(h.plain) + padding)
	plain := append(buf.B, stored[:asStored]...)
	if asStored < h.stored {
		plain, err = decompress(p.chunk.codec, plain, stored[asStored:], int(h.plain-asStored))
	}
	if err == nil && int64(len(plain)) != h.plain {
		err = format.Corruptf(h.off, "Parquet page has %d bytes, not the stated %d", len(plain), h.plain)
	}
	if err != nil {
		buf.Release()
		return nil, format.At(h.off, err)
	}
	buf.B = append(plain, make([]byte, padding)...)
	return buf, nil
}
