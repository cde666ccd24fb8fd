package orc

import (
	"encoding/binary"

	"hcfs/format"
	"hcfs/source"
)

func errBadPoint() error {
	return format.Corruptf(format.NoOffset, "a seek point does not fit the ORC file")
}

func (c *cursor) Pos() (int64, bool) { return c.row, c.row > 0 }

// State is empty where the file itself tells how to resume. Elsewhere it is varints:
// the rows of the next batch, and then the four numbers of each decoder's position.
func (c *cursor) State() []byte {
	if c.stripe == nil {
		return append([]byte(nil), c.resume...)
	} else if c.row == c.groupEnd && (c.row != c.decodedTo || c.row == c.stripe.endRow || c.indexAgrees()) {
		return nil
	}
	state := binary.AppendUvarint(make([]byte, 0, 2+10*len(c.decoders)), uint64(c.batchRows))
	for _, d := range c.decoders {
		p := d.tell()
		for _, v := range [...]int64{p.chunk, p.inner, p.values, p.bits} {
			state = binary.AppendUvarint(state, uint64(v))
		}
	}
	return state
}

// indexAgrees reports whether the row index leads to where the decoders have
// come by reading. If not, the Point differs from the split at this row, and
// so a wrong index costs time rather than bytes.
func (c *cursor) indexAgrees() bool {
	group, _, _ := c.groupAt(c.stripe.stripeInfo, c.row)
	agrees, err := c.readIndex(group)
	for i := 0; agrees && i < len(c.decoders); i++ {
		agrees, err = c.decoders[i].standsAt(c.positions[i], &c.probe)
	}
	if err != nil && !format.IsDamage(err) {
		c.err = err
	}
	return agrees
}

// restore moves to the State that the cursor was opened with.
func (c *cursor) restore() error {
	state, bad := c.resume, false
	number := func() int64 {
		v, n := binary.Uvarint(state)
		state, bad = state[max(n, 0):], bad || n <= 0
		return int64(v)
	}
	c.resume = c.resume[:0]
	if c.row == c.rows {
		return errBadPoint()
	}
	if err := c.openStripe(); err != nil {
		return err
	}
	rows := number()
	for i := range c.positions {
		c.positions[i] = position{number(), number(), number(), number()}
	}
	if bad || len(state) > 0 || rows < 1 || rows > maxBatchRows {
		return errBadPoint()
	}
	_, first, end := c.groupAt(c.stripe.stripeInfo, c.row)
	c.groupEnd, c.batchRows = end, int(rows)
	err := c.jump()
	if first == c.row {
		c.groupEnd = first // the group may yet be pruned
	}
	return err
}

// openStripe puts the decoders at the start of the stripe that holds c.row.
func (c *cursor) openStripe() (err error) {
	if c.stripe, err = c.reader.stripe(&c.stripes[c.stripeAt(c.row)]); err != nil {
		return err
	}
	c.decodedTo, c.decoders, c.indexAsked = c.stripe.firstRow, c.decoders[:0], false
	for _, col := range c.columns {
		if err := col.open(c.stripe); err != nil {
			return err
		}
		c.decoders = append(c.decoders, col.decoders...)
	}
	clear(resize(&c.positions, len(c.decoders)))
	return nil
}

// startGroup brings the decoders to c.row, the first of a row group.
func (c *cursor) startGroup() error {
	fresh := c.stripe == nil || c.row >= c.stripe.endRow
	if fresh {
		if err := c.openStripe(); err != nil {
			return err
		}
	}
	group, first, end := c.groupAt(c.stripe.stripeInfo, c.row)
	if first != c.row {
		return errBadPoint()
	}
	c.groupEnd = end
	if c.decodedTo < c.row {
		if err := c.seekGroup(group); err != nil {
			return err
		}
	} else if fresh {
		c.prefetch()
	}
	c.batchRows = c.fullBatch()
	return nil
}

func (c *cursor) seekGroup(group int) error {
	indexed, err := c.readIndex(group)
	if err != nil {
		return err
	} else if indexed {
		return c.jump()
	}
	// The rows themselves may be sound, so decode up to the group.
	c.batchRows = c.fullBatch()
	for c.decodedTo < c.row && err == nil {
		if _, err = c.decode(c.row); err == nil {
			err = c.ctx.Err()
		}
	}
	return err
}

// readIndex fills c.positions from the row index, if that has what each decoder needs.
func (c *cursor) readIndex(group int) (bool, error) {
	if c.remote && !c.indexAsked {
		c.indexAsked = true
		var ranges []source.Range
		for _, col := range c.columns {
			if s := col.layout.streams[streamRowIndex]; s.size() > 0 && len(col.decoders) > 0 {
				ranges = append(ranges, source.Range{Off: s.off, Len: min(s.size(), minPrefetch)})
			}
		}
		source.Prefetch(c.ctx, c.src, ranges...)
	}
	positions, room := c.positions, make([]uint64, 0, 16)
	for _, col := range c.columns {
		if len(col.decoders) == 0 {
			continue
		}
		entry, err := c.indexEntry(c.stripe, col.id, group)
		if err != nil {
			return false, err
		}
		numbers, m := room, message{rest: entry}
		for m.next() {
			if m.num == 1 {
				numbers = m.appendValues(numbers)
			}
		}
		if m.bad || !c.parsePositions(positions, col.decoders, numbers) {
			return false, nil
		}
		positions = positions[len(col.decoders):]
	}
	return true, nil
}

// parsePositions deals an index entry's numbers out to a column's decoders.
func (f *file) parsePositions(dst []position, decoders []*decoder, numbers []uint64) bool {
	used := 0
	number := func() int64 {
		used++
		if used > len(numbers) {
			return 0
		}
		return int64(numbers[used-1])
	}
	for i, d := range decoders {
		p := position{chunk: number()}
		if f.codec.decode != nil {
			p.inner = number()
		} else {
			p.chunk, p.inner = p.chunk-p.chunk%plainChunk, p.chunk%plainChunk
		}
		if d.coding != codingRaw {
			p.values = number()
		}
		if d.coding == codingBits {
			p.bits = number()
		}
		dst[i] = p
	}
	return used == len(numbers)
}

// tell stores the decoders' positions, for seek to return to.
func (c *cursor) tell() {
	for i, d := range c.decoders {
		c.positions[i] = d.tell()
	}
}

func (c *cursor) seek() error {
	for i, d := range c.decoders {
		if err := d.seek(c.positions[i]); err != nil {
			return err
		}
	}
	return nil
}

// jump moves the decoders to c.positions, which are those of c.row.
func (c *cursor) jump() error {
	c.decodedTo = c.row
	c.prefetch()
	if c.codec.decode != nil && !c.small() {
		c.preload()
	}
	return c.seek()
}
