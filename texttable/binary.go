package texttable

import (
	"encoding/binary"
	"math"

	"hcfs/seqfile"
	"hcfs/table"
)

// An RCFile's binary cell is a value in Hive's LazyBinary form. An empty cell is NULL.
//
//	boolean, tinyint, smallint, float, double   big-endian, of fixed size
//	int, bigint, date                           a vint
//	decimal     vint scale, vint size, two's complement
//	timestamp   see readTimestamp
//	list        vint count, a bit for each item that is not NULL, those items
//	map         the same, with two bits and a key and a value for each entry
//	struct      for every 8 fields: a byte of such bits, then those fields
//	union       a byte for the branch, then its value
//
// Inside another value, a string starts with its size as a vint, and a nested value with its size in 4 bytes.

// emptyBinaryString is the cell of an empty string. It is not valid UTF-8.
const emptyBinaryString = "\xbf"

func (b *builder) addBinary(i int, cell []byte) error {
	t, c := b.types[i], &b.batch.Columns[i]
	switch {
	case len(cell) == 0:
		t.appendNull(c)
		return nil
	case t.Kind == table.String && string(cell) == emptyBinaryString:
		cell = nil
	}
	r := binaryReader{builder: b, data: cell}
	r.readWhole(t, c)
	return b.check(!r.failed, i, cell)
}

// A binaryReader gives zeros from its first failure on.
type binaryReader struct {
	*builder
	data   []byte
	failed bool
}

func (r *binaryReader) take(n int64) []byte {
	if n < 0 || n > int64(len(r.data)) {
		r.data, r.failed = nil, true
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

// fixed reads a signed integer of so many bytes.
func (r *binaryReader) fixed(size int) int64 {
	var word [8]byte
	copy(word[:], r.take(int64(size)))
	return int64(binary.BigEndian.Uint64(word[:])) >> (64 - 8*size)
}

func (r *binaryReader) vint() int64 {
	v, size := seqfile.Vint(r.data)
	r.data, r.failed = r.data[size:], r.failed || size == 0
	return v
}

// readWhole reads a value that fills the data.
func (r *binaryReader) readWhole(t *valueType, c *table.Column) {
	switch t.Kind {
	case table.String:
		r.appendString(t, c, r.data)
		return
	case table.Binary:
		appendBytes(c, r.data)
		return
	case table.List, table.Map:
		r.readItems(t, c)
	case table.Struct:
		r.readStruct(t, c)
		if r.layout.AsHive {
			return // the type may have lost fields since
		}
	case table.Union:
		tag := r.fixed(1)
		if tag < 0 || tag >= int64(len(t.children)) {
			r.failed = true
			return
		}
		r.readPart(t.children[tag], startBranch(c, tag), len(r.data) > 0)
	default:
		r.readScalar(t, c)
	}
	r.failed = r.failed || len(r.data) > 0
}

// readPart reads a value inside another.
func (r *binaryReader) readPart(t *valueType, c *table.Column, present bool) {
	var size int64
	switch {
	case !present:
		t.appendNull(c)
		return
	case t.Kind == table.String || t.Kind == table.Binary:
		size = r.vint()
	case t.children != nil:
		size = r.fixed(4)
	default:
		r.readScalar(t, c)
		return
	}
	part := binaryReader{builder: r.builder, data: r.take(size)}
	part.readWhole(t, c)
	r.failed = r.failed || part.failed
}

func (r *binaryReader) readItems(t *valueType, c *table.Column) {
	count := r.vint()
	if count < 0 || count > math.MaxInt32 {
		r.failed = true
	}
	each := int64(len(t.children))
	present := r.take((count*each + 7) / 8)
	for i := int64(0); i < count*each && !r.failed; i++ {
		r.readPart(t.children[i%each], &c.Children[i%each], present[i/8]>>(i%8)&1 != 0)
	}
	endItems(c)
}

// readStruct takes missing fields for ones that were added to the type later.
func (r *binaryReader) readStruct(t *valueType, c *table.Column) {
	var present int64
	for i, child := range t.children {
		if i%8 == 0 {
			present = 0
		}
		if i%8 == 0 && len(r.data) > 0 {
			present = r.fixed(1)
		}
		r.readPart(child, &c.Children[i], present>>(i%8)&1 != 0)
	}
	c.Nulls = append(c.Nulls, false)
}

func (r *binaryReader) readScalar(t *valueType, c *table.Column) {
	fits := true
	switch {
	case t.Kind == table.Null:
		t.appendNull(c)
	case t.Kind == table.Bool:
		v := r.fixed(1)
		fits = v == 0 || v == 1
		appendInt(c, v)
	case t.Kind == table.Int && t.most == math.MaxInt8:
		appendInt(c, r.fixed(1))
	case t.Kind == table.Int && t.most == math.MaxInt16:
		appendInt(c, r.fixed(2))
	case t.Kind == table.Int:
		fits = t.appendInt(c, r.vint())
	case t.Kind == table.Date:
		days := r.vint()
		fits = days == int64(int32(days))
		appendInt(c, days)
	case t.Kind == table.Float32:
		appendFloat(c, float64(math.Float32frombits(uint32(r.fixed(4)))))
	case t.Kind == table.Float64:
		appendFloat(c, math.Float64frombits(uint64(r.fixed(8))))
	case t.Kind == table.Decimal:
		const most = 100 // Hive writes no more than 38 digits
		scale := r.vint()
		digits := r.take(r.vint())
		fits = -most < scale && scale < most && len(digits) > 0 && len(digits) < most
		fits = fits && (t.appendDecimal(c, table.TwosComplement(digits), int(scale)) || r.forgive(t, c))
	default:
		fits = r.readTimestamp(c)
	}
	r.failed = r.failed || !fits
}

// readTimestamp reads 4 bytes: a flag and the low 31 bits of the seconds. With the flag, a vint has the nine
// digits of the nanoseconds in reverse order. If that is complemented, another has the seconds' high bits.
func (r *binaryReader) readTimestamp(c *table.Column) bool {
	head := r.fixed(4)
	seconds, reversed := head&math.MaxInt32, int64(0)
	if head < 0 {
		reversed = r.vint()
	}
	if reversed < 0 {
		reversed = ^reversed
		seconds |= r.vint() << 31
	}
	nanos := 0
	for range 9 {
		nanos, reversed = 10*nanos+int(reversed%10), reversed/10
	}
	appendTime(c, seconds, nanos)
	return reversed == 0
}
