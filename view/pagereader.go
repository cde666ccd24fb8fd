package view

import (
	"errors"
	"fmt"
	"slices"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/index"
)

// A pageJob is all that a pager needs to decode its next page without the lock.
type pageJob struct {
	page, size  int
	keep, spill bool // where the text goes: to the cache, to the spill file
	hasSum      bool
	sum         uint32
	verifyEnd   bool // the segment ends here, and the format's own checks are still due
}

// A pageReader is the cursor of a pager. Only the pager's goroutine uses it, with no lock.
type pageReader struct {
	cur     partCursor
	state   *cache.Buffer // of the seek point, which the cursor may keep
	rest    []byte        // of the cursor's last piece
	decoded int64         // in this segment
}

func (r *pageReader) close() {
	var ignored error // no read waits for this
	defer format.Contain(&ignored)
	if r.cur.Cursor != nil {
		r.cur.Close()
		r.state.Release()
	}
}

func (r *pageReader) advance() (err error) {
	r.rest, err = r.cur.Next()
	r.decoded += int64(len(r.rest))
	return err
}

// read returns a page if it is to be kept. With damage, it may return the page's good start.
func (p *pager) read(job pageJob) (text *cache.Buffer, err error) {
	if job.keep || job.spill {
		text = cache.NewBuffer(pageSize)
	}
	err = p.decode(job, text)
	startIsGood := format.IsDamage(err) && !job.hasSum
	if text != nil && err != nil && !startIsGood {
		text.Release()
		return nil, err
	}
	return text, err
}

// decode appends the page to text, or passes over it if text is nil.
func (p *pager) decode(job pageJob, text *cache.Buffer) (err error) {
	defer format.Contain(&err)
	if p.cur.Cursor == nil {
		if err := p.openCursor(); err != nil {
			return err
		}
	}
	for need := job.size; need > 0; {
		if len(p.rest) == 0 {
			err := p.advance()
			if format.IsEnd(err) {
				return format.Corruptf(format.NoOffset, "the text is shorter than its recorded size")
			} else if err != nil {
				return err
			}
		}
		n := min(need, len(p.rest))
		if text != nil {
			text.B = append(text.B, p.rest[:n]...)
		}
		p.rest, need = p.rest[n:], need-n
	}
	if job.hasSum && text != nil && index.Sum(0, text.B) != job.sum {
		return format.Corruptf(format.NoOffset, "the text at offset %d has another checksum", p.seg.pageStart(job.page))
	}
	if job.verifyEnd {
		return p.verifyEnd()
	}
	return nil
}

func (p *pager) openCursor() error {
	p.state = cache.NewBuffer(pageSize)
	from, err := p.seg.index.Point(p.parts.ctx, p.seg.Segment, p.state.B)
	if err != nil {
		return err
	}
	p.cur, err = p.parts.cursor(p.parts.ctx, p.seg.part, from)
	return err
}

// verifyEnd runs the cursor on to the next segment's seek point, past any checksum, and expects no more text.
func (p *pager) verifyEnd() error {
	next := p.seg.index.After(p.seg.Segment)
	endsPart := next == nil || next.Size == 0
	for len(p.rest) == 0 {
		pos, resumable := p.cur.Pos()
		if !endsPart && resumable && pos == next.Pos {
			return nil
		}
		err := p.advance()
		if format.IsEnd(err) {
			if endsPart {
				return nil
			}
			break
		} else if err != nil {
			return err
		}
	}
	wrong := format.Corruptf(format.NoOffset, "the text does not have its recorded size")
	wrong.Taints = p.decoded
	return wrong
}

// diagnose tells a damaged source from one that has changed since it was indexed.
// Text with checksums decoded well once. Sizes from headers can be read again.
func (p *pager) diagnose(job pageJob, cause error) error {
	if !format.IsDamage(cause) {
		return cause
	}
	changed := job.hasSum || p.seg.heir != nil
	if !changed && p.seg.index.Stored() {
		var err error
		changed, err = p.sizesChanged()
		if err != nil && !format.IsDamage(err) {
			return err // nothing has been learnt
		}
	}
	if !changed {
		return cause
	}
	return fmt.Errorf("%w: %v", ErrMismatch, cause) //nolint:errorlint // not damage: a new scan decides that
}

func (p *pager) sizesChanged() (changed bool, err error) {
	defer format.Contain(&err)
	part, err := p.parts.acquire(p.parts.ctx, p.seg.part)
	if err != nil {
		return true, err
	}
	defer part.release()
	dec, err := part.decoder()
	sizer, ok := dec.(format.Sizer)
	if !ok {
		return true, err
	}
	now, err := indexBySizes(p.parts.ctx, index.Key{}, sizer)
	if errors.Is(err, format.ErrNoSizes) {
		return true, nil
	} else if err != nil {
		return true, err
	}
	return !slices.EqualFunc(now.Segments, p.seg.index.Segments, func(a, b *index.Segment) bool {
		return a.Pos == b.Pos && a.Size == b.Size
	}), nil
}
