package avro

import (
	"encoding/binary"
	"math"

	"hcfs/format"
	"hcfs/table"
)

// A null, an empty record and a fixed of size 0 take no bytes, so a block's
// size bounds neither the time that its values take nor the memory.
var (
	rowValues   = format.Limit{Name: "count of values in a row", Max: 32 << 20}
	emptyValues = format.Limit{Name: "count of empty values in a block", Max: 16 << 20}
)

// read appends a value for each edge to that edge's column: a record's
// fields, an array's item, a map's key and value, or a union's branch.
func (d *decoder) read(edges []edge, columns []table.Column) {
	start := d.at
	d.values += len(edges)
	for i := range edges {
		e := &edges[i]
		if e.column == skipped {
			d.skip(e)
			continue
		}
		col := &columns[e.column]
		if e.tags > 0 {
			if d.index(e.tags) == e.nullTag {
				d.fill(e, col)
				continue
			}
			col.Nulls = append(col.Nulls, false)
		}
		switch e.op {
		case opNull:
			col.Nulls = append(col.Nulls, true)
		case opBoolean:
			col.Ints = append(col.Ints, d.boolean())
		case opInt:
			col.Ints = append(col.Ints, d.int())
		case opLong:
			col.Ints = append(col.Ints, d.long())
		case opFloat:
			if b := d.take(4); len(b) == 4 {
				col.Floats = append(col.Floats, float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
			}
		case opDouble:
			if b := d.take(8); len(b) == 8 {
				col.Floats = append(col.Floats, math.Float64frombits(binary.LittleEndian.Uint64(b)))
			}
		case opBytes:
			appendBytes(col, d.bytes())
		case opFixed:
			appendBytes(col, d.take(int64(e.size)))
		case opEnum:
			col.Codes = append(col.Codes, uint32(d.index(int64(e.size))))
		case opRecord:
			if d.enter() {
				d.read(e.edges, d.children(e.node, col))
			}
			d.depth--
		case opList:
			d.list(e.node, col)
		case opUnion:
			d.union(e.node, col)
		default:
			d.logical(e.node, col)
		}
	}
	if d.at == start {
		d.tookNothing(len(edges))
	}
}

// enter goes a level down, and reports whether to go on. Its caller comes back up.
func (d *decoder) enter() bool {
	d.depth++
	d.check(format.SchemaDepth, int64(d.depth))
	return d.ok()
}

// ok reports whether to go on with a loop whose length the file decides.
func (d *decoder) ok() bool {
	d.check(rowValues, int64(d.values))
	return d.err == nil
}

func (d *decoder) tookNothing(values int) {
	d.empty += max(values, 1)
	d.check(emptyValues, int64(d.empty))
}

// checkEmptyItems refuses too many empty items at the first of them, rather than the last.
func (d *decoder) checkEmptyItems(start int, count int64) {
	if d.at == start {
		d.check(emptyValues, count)
	}
}

func (d *decoder) boolean() int64 {
	b := d.take(1)
	if len(b) == 0 || b[0] > 1 {
		d.corrupt("a boolean is neither 0 nor 1")
		return 0
	}
	return int64(b[0])
}

func (d *decoder) list(n *node, col *table.Column) {
	end := col.Offsets[len(col.Offsets)-1]
	for more := d.enter(); more; {
		count, size := d.items()
		more, end = count > 0, end+uint32(count)
		start := d.at
		for ; count > 0 && d.ok(); count-- {
			d.read(n.edges, d.children(n, col))
			d.checkEmptyItems(start, count)
		}
		if size >= 0 && size != int64(d.at-start) {
			d.corrupt("the items of an array or map do not take the %d bytes that it claims", size)
		}
	}
	d.depth--
	col.Offsets = append(col.Offsets, end)
}

func (d *decoder) union(n *node, col *table.Column) {
	tag := d.index(int64(len(n.edges)))
	if d.err != nil {
		return
	}
	branch, children := n.edges[tag:tag+1], d.children(n, col)
	col.Nulls = append(col.Nulls, branch[0].op == opNull)
	col.Ints = append(col.Ints, tag)
	col.Codes = append(col.Codes, 0) // see numberBranches
	d.read(branch, children)
}

// skip passes over a value. It checks only what it needs to find the end.
func (d *decoder) skip(e *edge) {
	if e.tags > 0 && d.index(e.tags) == e.nullTag {
		return
	}
	switch e.stored {
	case opBoolean, opInt, opLong, opEnum:
		d.long()
	case opFloat:
		d.take(4)
	case opDouble:
		d.take(8)
	case opBytes:
		d.bytes()
	case opFixed:
		d.take(int64(e.size))
	case opRecord:
		if d.enter() {
			d.skipAll(e.edges)
		}
		d.depth--
	case opList:
		for more := d.enter(); more; {
			count, size := d.items()
			more = count > 0
			if size >= 0 {
				d.take(size)
				continue
			}
			for start := d.at; count > 0 && d.err == nil; count-- {
				d.skipAll(e.edges)
				d.checkEmptyItems(start, count)
			}
		}
		d.depth--
	case opUnion:
		if tag := d.index(int64(len(e.edges))); d.err == nil {
			d.skip(&e.edges[tag])
		}
	}
}

func (d *decoder) skipAll(edges []edge) {
	start := d.at
	for i := range edges {
		d.skip(&edges[i])
	}
	if d.at == start {
		d.tookNothing(len(edges))
	}
}
