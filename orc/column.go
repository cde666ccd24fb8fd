package orc

import (
	"encoding/binary"
	"math"

	"hcfs/format"
	"hcfs/table"
)

// A column turns its streams into batches of values. Its memory is kept from
// stripe to stripe, and from file to file.
type column struct {
	*node
	id     int
	cur    *cursor
	layout *layout
	inner  []*column

	present, data, extra decoder
	decoders             []*decoder // those in use, in the order of the row index

	dict  *dictionary // loaded when first needed
	clock clock

	nulls    []bool
	ints     []int64
	small    []int32 // nanoseconds or scales
	floats   []float64
	offsets  []uint32
	codes    []uint32
	bytes    []byte
	children []table.Column
}

// slots are the places that a column has to fill. Its streams hold values for
// only the dense ones that are not NULL.
type slots struct {
	n, dense int
	nulls    []bool // empty if all are dense
}

func allOf(n int) slots { return slots{n: n, dense: n} }

// resize makes *buf n long, without keeping its values, and returns it.
func resize[T any](buf *[]T, n int) []T {
	if cap(*buf) < n {
		// Twice a short batch, or room for a run to be decoded in place.
		*buf = make([]T, n, n+min(n, max(maxRun, n/4)))
	}
	*buf = (*buf)[:n]
	return *buf
}

// spread moves the dense values at the front of values to their slots.
func spread[T any](values []T, s slots) []T {
	if s.dense < s.n {
		table.Spread(values, s.dense, s.nulls)
	}
	return values
}

// open puts the column at the start of a stripe.
func (c *column) open(s *stripe) error {
	c.layout, c.dict, c.decoders = &s.layouts[c.id], nil, c.decoders[:0]
	use := func(d *decoder, kind int, how coding, signed bool) {
		at := c.layout.streams[kind]
		if at.size() == 0 {
			at = span{s.streams.off, s.streams.off} // so that an error has a place
		}
		d.open(&c.cur.reader, at, how, signed, &c.cur.spare)
		c.decoders = append(c.decoders, d)
	}
	if c.hasPresent() {
		use(&c.present, streamPresent, codingBits, false)
	}
	if c.layout.dictionary && c.Kind != table.String && c.Kind != table.Binary {
		return format.Corruptf(s.footer.off, "ORC column %d has a dictionary but is no string", c.id)
	}
	switch ints := c.layout.ints; {
	case c.layout.dictionary:
		use(&c.data, streamData, ints, false)
	case c.Kind == table.Bool:
		use(&c.data, streamData, codingBits, false)
	case c.kind == typeByte, c.Kind == table.Union:
		use(&c.data, streamData, codingBytes, false)
	case c.Kind == table.Int, c.Kind == table.Date:
		use(&c.data, streamData, ints, true)
	case c.Kind == table.Float32, c.Kind == table.Float64:
		use(&c.data, streamData, codingRaw, false)
	case c.Kind == table.String, c.Kind == table.Binary:
		use(&c.data, streamData, codingRaw, false)
		use(&c.extra, streamLength, ints, false)
	case c.Kind == table.Decimal:
		use(&c.data, streamData, codingRaw, false)
		use(&c.extra, streamSecondary, ints, true)
	case c.Kind == table.List, c.Kind == table.Map:
		use(&c.extra, streamLength, ints, false)
	case c.Kind == table.Timestamp, c.Kind == table.Instant:
		use(&c.data, streamData, ints, true)
		use(&c.extra, streamSecondary, ints, false)
		return c.setClock(s)
	}
	return nil
}

func (c *column) hasPresent() bool { return c.layout.streams[streamPresent].size() > 0 }

// close lets go of all that belongs to the file.
func (c *column) close() {
	c.present.close()
	c.data.close()
	c.extra.close()
	clear(c.children)
	c.node, c.layout, c.dict = nil, nil, nil
}

// read decodes the next slots, of which those that are NULL in outer are NULL here too.
func (c *column) read(outer slots, out *table.Column) error {
	if err := c.cur.spend(slotCost * int64(outer.n)); err != nil {
		return err
	}
	s, err := c.readNulls(outer)
	if err != nil {
		return err
	}
	*out = table.Column{Nulls: s.nulls}
	switch c.Kind {
	case table.Bool:
		return c.readBools(s, out)
	case table.Int, table.Date:
		return c.readInts(s, out)
	case table.Float32, table.Float64:
		return c.readFloats(s, out)
	case table.Decimal:
		return c.readDecimals(s, out)
	case table.Timestamp, table.Instant:
		return c.readTimestamps(s, out)
	case table.String, table.Binary:
		return c.readStrings(s, out)
	case table.List, table.Map:
		return c.readLists(s, out)
	case table.Union:
		return c.readUnions(s, out)
	default:
		return c.readChildren(s, out)
	}
}

func (c *column) readNulls(outer slots) (slots, error) {
	if !c.hasPresent() {
		return outer, nil
	}
	nulls := resize(&c.nulls, outer.n)
	dense, err := c.present.readBits(nulls[:outer.dense])
	if err != nil || dense == outer.dense {
		return outer, err
	}
	spread(nulls, outer)
	for i, null := range outer.nulls {
		nulls[i] = nulls[i] || null
	}
	return slots{outer.n, dense, nulls}, nil
}

func (c *column) readBools(s slots, out *table.Column) error {
	falses := resize(&c.cur.flags, s.dense)
	if _, err := c.data.readBits(falses); err != nil {
		return err
	}
	ints := resize(&c.ints, s.n)
	for i, isFalse := range falses {
		var v int64
		if !isFalse {
			v = 1
		}
		ints[i] = v
	}
	out.Ints = spread(ints, s)
	return nil
}

func (c *column) readInts(s slots, out *table.Column) error {
	ints := resize(&c.ints, s.n)
	if err := c.data.read(ints[:s.dense]); err != nil {
		return err
	}
	if c.Kind == table.Date {
		for i, day := range ints[:s.dense] {
			if day != int64(int32(day)) {
				c.data.fail("an ORC date is %d days from 1970", day)
				return c.data.err
			} else if day < table.FirstGregorianDay && c.cur.hybrid {
				ints[i] = table.JulianToProleptic(day)
			}
		}
	}
	out.Ints = spread(ints, s)
	if c.holdsMicros() {
		splitMicros(out, resize(&c.small, s.n))
	}
	return nil
}

func (c *column) readFloats(s slots, out *table.Column) error {
	floats := resize(&c.floats, s.n)
	if c.Kind == table.Float32 {
		for i, src := 0, c.data.take(4*s.dense); len(src) >= 4; i, src = i+1, src[4:] {
			floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(src)))
		}
	} else {
		for i, src := 0, c.data.take(8*s.dense); len(src) >= 8; i, src = i+1, src[8:] {
			floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(src))
		}
	}
	out.Floats = spread(floats, s)
	return c.data.err
}
