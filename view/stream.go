package view

import (
	"context"

	"hcfs/format"
)

// minWrite is how much text Stream collects from small parts before it writes.
const minWrite = 2 * pageSize

// Stream decodes parts from start to end on all cores, with no index. It gives
// write all the text that comes before any error. write gets at most MaxSlices
// slices, and must not keep them.
func (e *Engine) Stream(ctx context.Context, parts Parts, write func([][]byte) error) error {
	// Writing the text, and whatever reads it, take a core between them.
	s := &scan{engine: e, parts: newPartSet(ctx, parts), busyCores: 1}
	defer s.parts.close()
	s.keepText.Store(true)
	s.toEnd.Store(true)

	var out Text
	flush := func() error {
		defer out.Release()
		return write(out.Slices)
	}
	last := byte('\n')
	err := s.run(ctx, 0, format.Point{}, func(st step) error {
		for _, p := range st.pages {
			out.add(p.text, p.text.B)
			last = p.lastByte
		}
		if st.endsPart && parts.Lines() && last != '\n' {
			b := newline()
			out.add(b, b.B)
			last = '\n'
		}
		if out.Len < minWrite && len(out.Slices) < MaxSlices {
			return nil
		}
		return flush()
	})
	if out.Len > 0 {
		if failed := flush(); failed != nil {
			return failed
		}
	}
	return err
}

// Check decodes parts as Stream does, for their checksums alone, and returns the size
// of their text. It reports a cut even if a writer is still at work.
func (e *Engine) Check(ctx context.Context, parts Parts) (size int64, err error) {
	s := &scan{engine: e, parts: newPartSet(ctx, parts), strict: true}
	defer s.parts.close()
	s.toEnd.Store(true)
	err = s.run(ctx, 0, format.Point{}, func(st step) error {
		for _, p := range st.pages {
			size += int64(p.size)
		}
		return nil
	})
	return size, err
}
