package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"hcfs/format"
)

// A variant is JSON with more types, in the binary form of Parquet's VariantEncoding.md.
// Its metadata lists the keys, and its value is a tree. All numbers are little-endian.
//
//	metadata  header, count, count+1 offsets, the keys' bytes
//	value     a byte with the basic type in its low two bits, and above them:
//	  primitive     its type; the number or the bytes follow
//	  short string  its length; the bytes follow
//	  object        the widths of: count, key numbers, count+1 offsets; then the values
//	  array         the widths of: count, count+1 offsets; then the values
const (
	basicPrimitive = iota
	basicShortString
	basicObject
	basicArray
)

const variantVersion = 1

// variantDepth is as deep as Spark's JSON parser goes.
var variantDepth = format.Limit{Name: "nesting depth of a variant", Max: 1000}

// primitives is indexed by the number of a primitive type.
var primitives = [...]struct {
	Type
	size      int   // with a decimal's scale; for a string or binary, of the length
	perSecond int64 // of a time or timestamp
}{
	0:  {Type: Type{Kind: Null}},
	1:  {Type: Type{Kind: Bool}},
	2:  {Type: Type{Kind: Bool}},
	3:  {Type{Kind: Int}, 1, 0},
	4:  {Type{Kind: Int}, 2, 0},
	5:  {Type{Kind: Int}, 4, 0},
	6:  {Type{Kind: Int}, 8, 0},
	7:  {Type{Kind: Float64}, 8, 0},
	8:  {Type{Kind: Decimal, Scale: OwnScale}, 5, 0},
	9:  {Type{Kind: Decimal, Scale: OwnScale}, 9, 0},
	10: {Type{Kind: Decimal, Scale: OwnScale}, 17, 0},
	11: {Type{Kind: Date}, 4, 0},
	12: {Type{Kind: Instant}, 8, 1e6},
	13: {Type{Kind: Timestamp}, 8, 1e6},
	14: {Type{Kind: Float32}, 4, 0},
	15: {Type{Kind: Binary}, 4, 0},
	16: {Type{Kind: String}, 4, 0},
	17: {Type{Kind: Time}, 8, 1e6},
	18: {Type{Kind: Instant}, 8, 1e9},
	19: {Type{Kind: Timestamp}, 8, 1e9},
	20: {Type{Kind: UUID}, 16, 0},
}

const primitiveTrue = 1

// variantState is what a valueWriter keeps while it writes one variant.
type variantState struct {
	metadata []byte
	binary   *Type    // how to show bytes
	unspent  int      // of the stored values. Offsets that overlap could make a few bytes stand for gigabytes
	members  []member // a stack: those of each object that is being written
	scalar   Column   // one slot, so that a primitive is written as a column of its type would be
}

// A member is one key of an object, and its value.
type member struct {
	key      []byte
	encoded  []byte
	shredded shreddedValue // in place of encoded, if it has a layout
}

func (w *valueWriter) badVariant(cause string) {
	w.fail(format.Corruptf(format.NoOffset, "a variant %s", cause))
}

// take splits off the first n bytes, or fails and returns nothing.
func (w *valueWriter) take(b []byte, n int) (head, rest []byte) {
	if n > len(b) {
		w.badVariant("is cut short")
		return nil, nil
	}
	return b[:n], b[n:]
}

// spend is take for the bytes of a value, each of which may be read only once.
func (w *valueWriter) spend(b []byte, n int) (head, rest []byte) {
	head, rest = w.take(b, n)
	w.variant.unspent -= n
	if w.variant.unspent < 0 {
		w.badVariant("has values that overlap")
	}
	return head, rest
}

func littleEndian(b []byte) (n int) {
	for i, x := range b {
		n |= int(x) << (8 * i)
	}
	return n
}

// numberAt reads entry i of a list of numbers of one width.
func numberAt(list []byte, width, i int) int { return littleEndian(list[i*width:][:width]) }

// variantKey looks a key up in the metadata.
func (w *valueWriter) variantKey(id int) []byte {
	width := int(w.variant.metadata[0]>>6) + 1
	count, rest := w.take(w.variant.metadata[1:], width)
	offsets, keys := w.take(rest, (littleEndian(count)+1)*width)
	if w.err == nil && id < littleEndian(count) {
		start, end := numberAt(offsets, width, id), numberAt(offsets, width, id+1)
		if start <= end && end <= len(keys) {
			return keys[start:end]
		}
	}
	w.badVariant("has a key that its metadata lacks")
	return nil
}

// appendEncoded writes the value at the start of b.
func (w *valueWriter) appendEncoded(dst, b []byte, depth int64) []byte {
	w.fail(variantDepth.Check(format.NoOffset, depth))
	if len(b) > 0 && b[0]&3 == basicObject {
		first := len(w.variant.members)
		w.pushMembers(b)
		return w.appendMembers(dst, first, depth)
	}
	head, b := w.spend(b, 1)
	if w.err != nil {
		return dst
	}
	switch header := int(head[0] >> 2); head[0] & 3 {
	case basicShortString:
		text, _ := w.spend(b, header)
		return appendJSONString(dst, text)
	case basicArray:
		list := w.openList(b, header&4 != 0, 0, header&3+1)
		dst = append(dst, '[')
		for i := 0; i < list.count && w.fits(dst); i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = w.appendEncoded(dst, list.at(i), depth+1)
		}
		return append(dst, ']')
	default:
		return w.appendPrimitive(dst, header, b)
	}
}

// A variantList is the values of an array or an object.
type variantList struct {
	count, offsetWidth   int
	ids, offsets, values []byte
}

func (w *valueWriter) openList(b []byte, large bool, idWidth, offsetWidth int) variantList {
	countWidth := 1
	if large {
		countWidth = 4
	}
	count, b := w.spend(b, countWidth)
	l := variantList{count: littleEndian(count), offsetWidth: offsetWidth}
	l.ids, b = w.spend(b, l.count*idWidth)
	l.offsets, b = w.spend(b, (l.count+1)*offsetWidth)
	if w.err != nil {
		return variantList{}
	}
	l.values, _ = w.take(b, numberAt(l.offsets, offsetWidth, l.count))
	return l
}

// at returns value i and all after it, since an object's values lie in any order.
func (l *variantList) at(i int) []byte {
	return l.values[min(numberAt(l.offsets, l.offsetWidth, i), len(l.values)):]
}

// pushMembers takes an encoded object.
func (w *valueWriter) pushMembers(object []byte) {
	header := int(object[0] >> 2)
	idWidth := header>>2&3 + 1
	_, body := w.spend(object, 1)
	list := w.openList(body, header&16 != 0, idWidth, header&3+1)
	for i := 0; i < list.count && w.err == nil; i++ {
		m := member{key: w.variantKey(numberAt(list.ids, idWidth, i)), encoded: list.at(i)}
		// The order is checked later. This stops a large object that has one key over and over.
		if i > 0 && bytes.Equal(m.key, w.variant.members[len(w.variant.members)-1].key) {
			w.badVariant("has a key twice in one object")
		}
		w.variant.members = append(w.variant.members, m)
	}
}

// appendMembers writes the members from first on as an object, and pops them. It
// sorts them: shredding splits an object in two, and Spark orders keys by their UTF-16.
func (w *valueWriter) appendMembers(dst []byte, first int, depth int64) []byte {
	end := len(w.variant.members)
	slices.SortFunc(w.variant.members[first:], func(a, b member) int { return bytes.Compare(a.key, b.key) })
	dst = append(dst, '{')
	for i := first; i < end && w.fits(dst); i++ {
		m := w.variant.members[i]
		if i > first {
			dst = append(dst, ',')
			if bytes.Equal(m.key, w.variant.members[i-1].key) {
				w.badVariant("has a key twice in one object")
			}
		}
		dst = append(appendJSONString(dst, m.key), ':')
		if m.shredded.layout != nil {
			dst = w.appendShredded(dst, m.shredded, depth+1)
		} else {
			dst = w.appendEncoded(dst, m.encoded, depth+1)
		}
	}
	clear(w.variant.members[first:])
	w.variant.members = w.variant.members[:first]
	return append(dst, '}')
}

func (w *valueWriter) appendPrimitive(dst []byte, number int, b []byte) []byte {
	if number >= len(primitives) {
		w.fail(format.Unsupportedf(format.NoOffset, "type %d in a variant", number))
		return dst
	}
	p := &primitives[number]
	stored, rest := w.spend(b, p.size)
	if p.Kind == String || p.Kind == Binary {
		stored, _ = w.spend(rest, littleEndian(stored))
	}
	if w.err != nil {
		return dst
	}
	c := &w.variant.scalar
	c.Reset()
	switch p.Kind {
	case Null:
	case String:
		return appendJSONString(dst, stored)
	case Bool:
		c.Ints = append(c.Ints, 0)
		if number == primitiveTrue {
			c.Ints[0] = 1
		}
	case Int, Date:
		c.Ints = append(c.Ints, signed(stored))
	case Time:
		micros := signed(stored)
		if micros < 0 || micros > secondsPerDay*p.perSecond {
			w.badVariant("has a time of day that is out of range")
		}
		c.Ints = append(c.Ints, micros*(1e9/p.perSecond))
	case Timestamp, Instant:
		seconds, ticks := FloorDiv(signed(stored), p.perSecond)
		c.Ints, c.Nanos = append(c.Ints, seconds), append(c.Nanos, int32(ticks*(1e9/p.perSecond)))
	case Float32:
		c.Floats = append(c.Floats, float64(math.Float32frombits(binary.LittleEndian.Uint32(stored))))
	case Float64:
		c.Floats = append(c.Floats, math.Float64frombits(binary.LittleEndian.Uint64(stored)))
	case Decimal:
		c.Scales = append(c.Scales, int32(stored[0]))
		c.Bytes, c.Offsets = append(c.Bytes, stored[1:]...), append(c.Offsets, 0, uint32(len(stored)-1))
		slices.Reverse(c.Bytes)
	default:
		c.Bytes, c.Offsets = append(c.Bytes, stored...), append(c.Offsets, 0, uint32(len(stored)))
	}
	return w.appendScalar(dst, value{&p.Type, c, 0})
}

// signed reads 1 to 8 bytes of little-endian two's complement.
func signed(b []byte) int64 {
	unused := 64 - 8*len(b)
	return int64(littleEndian(b)) << unused >> unused
}

// appendScalar writes a primitive of a variant, encoded or shredded.
func (w *valueWriter) appendScalar(dst []byte, v value) []byte {
	if v.Kind == Binary {
		v.Type = w.variant.binary
	}
	return w.appendJSON(dst, v)
}
