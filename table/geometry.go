package table

import (
	"bytes"
	"encoding/binary"
	"math"

	"hcfs/format"
)

// A geometry is stored as Well-Known Binary (WKB) and shown as Well-Known Text (WKT):
//
//	geometry  u8 1 if little-endian, u32 type, [u32 SRID], body
//	body      a point; or a u32 count of points, of rings, or of geometries
//	ring      a u32 count of points
//	point     2 to 4 doubles
//
// ISO adds 1000 to the type for Z, and 2000 for M. PostGIS and GEOS set its top bits instead.
const (
	wkbHasZ    = 1 << 31
	wkbHasM    = 1 << 30
	wkbHasSRID = 1 << 29
)

type shapeBody uint8

const (
	onePoint shapeBody = iota
	manyPoints
	manyRings
	manyShapes
)

// shapes is indexed by WKB type.
var shapes = [...]struct {
	name   string
	body   shapeBody
	member uint32 // the type of member that is written without its name
}{
	1:  {"POINT", onePoint, 0},
	2:  {"LINESTRING", manyPoints, 0},
	3:  {"POLYGON", manyRings, 0},
	4:  {"MULTIPOINT", manyShapes, 1},
	5:  {"MULTILINESTRING", manyShapes, 2},
	6:  {"MULTIPOLYGON", manyShapes, 3},
	7:  {"GEOMETRYCOLLECTION", manyShapes, 0},
	8:  {"CIRCULARSTRING", manyPoints, 0},
	9:  {"COMPOUNDCURVE", manyShapes, 2},
	10: {"CURVEPOLYGON", manyShapes, 2},
	11: {"MULTICURVE", manyShapes, 2},
	12: {"MULTISURFACE", manyShapes, 3},
	15: {"POLYHEDRALSURFACE", manyShapes, 3},
	16: {"TIN", manyShapes, 17},
	17: {"TRIANGLE", manyRings, 0},
}

// axisSets is indexed by the thousands of an ISO type.
var axisSets = [...]struct {
	name  string
	count int
}{{" ", 2}, {" Z ", 3}, {" M ", 3}, {" ZM ", 4}}

// A wkbReader consumes one geometry. After a failure it yields only zeros.
type wkbReader struct {
	rest      []byte
	bigEndian bool
	err       error
}

func appendWKT(dst, wkb []byte) ([]byte, error) {
	r := wkbReader{rest: wkb}
	dst = r.appendShape(dst, 0, 0)
	if len(r.rest) > 0 {
		r.fail(format.Corruptf(format.NoOffset, "a geometry has %d bytes after its end", len(r.rest)))
	}
	return dst, r.err
}

func (r *wkbReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}

func (r *wkbReader) uint(size int) (n uint64) {
	if len(r.rest) < size {
		r.fail(format.Corruptf(format.NoOffset, "a geometry is cut short"))
		return 0
	}
	var word [8]byte
	stored := r.rest[:size]
	r.rest = r.rest[size:]
	if r.bigEndian {
		copy(word[8-size:], stored)
		return binary.BigEndian.Uint64(word[:])
	}
	copy(word[:], stored)
	return binary.LittleEndian.Uint64(word[:])
}

// appendShape leaves out the name of a geometry whose type is unnamed.
func (r *wkbReader) appendShape(dst []byte, unnamed uint32, depth int64) []byte {
	if err := format.SchemaDepth.Check(format.NoOffset, depth); err != nil {
		r.fail(err)
	}
	order := r.uint(1)
	r.bigEndian = order == 0
	stored := uint32(r.uint(4))
	iso := stored &^ (wkbHasZ | wkbHasM | wkbHasSRID)
	code, axes := iso%1000, iso/1000
	if stored&wkbHasZ != 0 {
		axes |= 1
	}
	if stored&wkbHasM != 0 {
		axes |= 2
	}
	switch {
	case order > 1:
		r.fail(format.Corruptf(format.NoOffset, "a geometry is not WKB: it starts with the byte %d", order))
		return dst
	case int(code) >= len(shapes) || shapes[code].name == "" || int(axes) >= len(axisSets):
		r.fail(format.Unsupportedf(format.NoOffset, "WKB geometry type %d", stored))
		return dst
	}
	if stored&wkbHasSRID != 0 {
		srid := int32(r.uint(4))
		if depth == 0 {
			dst = append(AppendInt(append(dst, "SRID="...), int64(srid)), ';')
		}
	}
	shape := &shapes[code]
	if code != unnamed {
		dst = append(append(dst, shape.name...), axisSets[axes].name...)
	}
	point := func(dst []byte) []byte { return r.appendPoint(dst, axisSets[axes].count) }
	switch shape.body {
	case manyPoints:
		return r.appendList(dst, point)
	case manyRings:
		return r.appendList(dst, func(dst []byte) []byte { return r.appendList(dst, point) })
	case manyShapes:
		return r.appendList(dst, func(dst []byte) []byte { return r.appendShape(dst, shape.member, depth+1) })
	}
	start := len(dst)
	dst = append(point(append(dst, '(')), ')')
	// WKB has no count that could say that a point is empty, so writers store NaN for each axis.
	if bytes.Count(dst[start:], []byte("NaN")) == axisSets[axes].count {
		return append(dst[:start], "EMPTY"...)
	}
	return dst
}

// appendList reads a count, and writes that many items in parentheses.
func (r *wkbReader) appendList(dst []byte, item func([]byte) []byte) []byte {
	count := r.uint(4)
	if count == 0 {
		return append(dst, "EMPTY"...)
	}
	dst = append(dst, '(')
	for i := uint64(0); i < count && r.err == nil; i++ {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = item(dst)
		if err := format.RecordSize.Check(format.NoOffset, int64(len(dst))); err != nil {
			r.fail(err)
		}
	}
	return append(dst, ')')
}

func (r *wkbReader) appendPoint(dst []byte, axes int) []byte {
	for i := range axes {
		if i > 0 {
			dst = append(dst, ' ')
		}
		var free []byte
		dst, free = room(dst)
		n := putFloat(free, math.Float64frombits(r.uint(8)), Float64)
		dst = bytes.TrimSuffix(dst[:len(dst)+n], []byte(".0"))
	}
	return dst
}
