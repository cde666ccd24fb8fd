package orc

import (
	"bytes"
	"math"
	"math/big"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"hcfs/table"
)

type fieldNumber = protowire.Number

// Where the footer, a stripe's statistics and an index entry keep column statistics.
const (
	footerStatistics = 7
	stripeStatistics = 1
	indexStatistics  = 2
)

// The Java writer's versions that fixed statistics. Other writers start at 6, with all of these.
const (
	fixedMaximums     = 1 // HIVE-8732, which also put strings in byte order
	fixedDecimalNulls = 4 // HIVE-13083
	fixedTimestamps   = 6 // ORC-135, which broke short decimals until the next version
)

// How far, in seconds, a timestamp may lie outside its bounds.
const (
	roundingError = 3                 // writers round milliseconds their own ways before 1970
	zoneError     = 2 * secondsPerDay // and may shift bounds by the wrong offset, or none
)

// trusted reports whether the writer is one whose faults are known well enough to use its statistics.
func (f *file) trusted() bool {
	switch f.writer {
	case writerJava:
		return f.writerVersion >= fixedMaximums
	case writerCPP, writerPresto, writerTrino:
		return true
	}
	return false
}

// covers reports whether a list of statistics counts all its rows. Java keeps
// none for a stripe without a row index, and may merge that file with others.
func (f *file) covers(list []byte, num fieldNumber, rows int64) bool {
	root, _ := lookup(list, num, 0)
	count, _ := lookup(root.bytes, 1, 0)
	return count.value == uint64(rows) || f.nodes[0].kind != typeStruct
}

// clockError is the margin for a column's timestamps in a stripe, or if that is nil, in any.
func (f *file) clockError(column int, s *stripe) int64 {
	if f.nodes[column].Kind == table.Instant || s != nil && s.zone != "" && table.FindZone(s.zone) == table.UTC {
		return roundingError
	}
	return zoneError
}

// stats reads the statistics of some rows of a top-level column. Timestamp
// bounds are widened by margin seconds.
func (f *file) stats(column int, data []byte, rows, margin int64) (s table.Stats) {
	n := &f.nodes[column]
	count, counted := lookup(data, 1, 0)
	if !counted || count.value > uint64(rows) || !f.trusted() ||
		n.Kind == table.Decimal && f.writerVersion < fixedDecimalNulls {
		return s
	}
	if count.value == 0 {
		// A writer that keeps no statistics leaves a zero here too.
		if hasNull, _ := lookup(data, 10, 0); hasNull.value != 0 || rows == 0 {
			s.Nulls, s.AllNull = &rows, rows > 0
		}
		return s
	}
	s.Nulls = new(rows - int64(count.value))
	part := func(num fieldNumber) []byte {
		m, _ := lookup(data, num, 0)
		return m.bytes
	}
	switch n.Kind {
	case table.Bool:
		s.Bounds = boolBounds(part(5), count.value)
	case table.Int:
		// Where C's char is unsigned, the C++ writer's bytes run up to 255.
		if lo, hi, ok := intBounds(part(2), 1); ok && (n.kind != typeByte || lo >= math.MinInt8 && hi <= math.MaxInt8) {
			s.Bounds = &table.Column{Ints: []int64{lo, hi}}
			if n.holdsMicros() {
				splitMicros(s.Bounds, make([]int32, 2))
			}
		}
	case table.Date:
		if lo, hi, ok := intBounds(part(7), 1); ok && (lo >= table.FirstGregorianDay || !f.hybrid) {
			s.Bounds = &table.Column{Ints: []int64{lo, hi}}
		}
	case table.Float32, table.Float64:
		s.Bounds = f.floatBounds(part(3), n.Kind)
	case table.String:
		// Writers differ on whether the bounds of a char(n) are padded.
		if n.kind != typeChar {
			s.Bounds = stringBounds(part(4))
		}
	case table.Decimal:
		broken := f.writer == writerJava && f.writerVersion == fixedTimestamps && n.Precision <= 18
		if !broken && n.Scale != table.OwnScale {
			s.Bounds = decimalBounds(part(6), n.Scale)
		}
	case table.Timestamp, table.Instant:
		if f.writerVersion >= fixedTimestamps {
			s.Bounds = f.timeBounds(part(9), margin)
		}
	}
	return s
}

// pair returns the field num, a minimum, and the maximum after it.
func pair(data []byte, num fieldNumber) (lo, hi message, ok bool) {
	lo, hasLo := lookup(data, num, 0)
	hi, hasHi := lookup(data, num+1, 0)
	return lo, hi, hasLo && hasHi
}

func intBounds(data []byte, num fieldNumber) (lo, hi int64, ok bool) {
	a, b, ok := pair(data, num)
	lo, hi = protowire.DecodeZigZag(a.value), protowire.DecodeZigZag(b.value)
	return lo, hi, ok && lo <= hi
}

func boolBounds(data []byte, count uint64) *table.Column {
	m, _ := lookup(data, 1, 0)
	trues := m.appendValues(nil)
	if m.num == 0 || len(trues) != 1 || trues[0] > count {
		return nil
	}
	return &table.Column{Ints: []int64{int64(trues[0] / count), int64(min(trues[0], 1))}}
}

// floatBounds goes by the sum: a NaN that comes first freezes both bounds, and
// then shows only there. Presto and Trino keep no sum, but drop such bounds.
func (f *file) floatBounds(data []byte, kind table.Kind) *table.Column {
	a, b, ok := pair(data, 1)
	lo, hi := math.Float64frombits(a.value), math.Float64frombits(b.value)
	sum, summed := lookup(data, 3, 0)
	mayBeFrozen := math.IsNaN(math.Float64frombits(sum.value)) || !summed && f.writer <= writerCPP
	if !ok || !(lo <= hi) || mayBeFrozen {
		return nil
	}
	if kind == table.Float32 { // C++ takes the bounds before it narrows the values
		lo, hi = float64(float32(lo)), float64(float32(hi))
	}
	return &table.Column{Floats: []float64{lo, hi}}
}

// stringTotals returns how many strings a column has, and the sum of their lengths.
func stringTotals(statistics []byte) (count, length int64) {
	values, _ := lookup(statistics, 1, 0)
	part, _ := lookup(statistics, 4, 0)
	sum, _ := lookup(part.bytes, 3, 0)
	return int64(values.value), protowire.DecodeZigZag(sum.value)
}

// stringBounds leaves out bounds that were cut short, which have other field
// numbers. Java replaces invalid UTF-8 in a bound, and C++ stops comparing at a zero byte.
func stringBounds(data []byte) *table.Column {
	lo, hi, ok := pair(data, 1)
	for _, bound := range [][]byte{lo.bytes, hi.bytes} {
		ok = ok && !bytes.ContainsRune(bound, utf8.RuneError) && bytes.IndexByte(bound, 0) < 0
	}
	if !ok || bytes.Compare(lo.bytes, hi.bytes) > 0 {
		return nil
	}
	return bytePair(lo.bytes, hi.bytes)
}

func bytePair(lo, hi []byte) *table.Column {
	return &table.Column{
		Offsets: []uint32{0, uint32(len(lo)), uint32(len(lo) + len(hi))},
		Bytes:   append(bytes.Clone(lo), hi...),
	}
}

func decimalBounds(data []byte, scale int) *table.Column {
	a, b, ok := pair(data, 1)
	lo, hi := parseDecimal(a.bytes, scale), parseDecimal(b.bytes, scale)
	if !ok || lo == nil || hi == nil || lo.Cmp(hi) > 0 {
		return nil
	}
	if lo.IsInt64() && hi.IsInt64() {
		return &table.Column{Ints: []int64{lo.Int64(), hi.Int64()}}
	}
	complement := func(v *big.Int) []byte {
		v.Mod(v, new(big.Int).Lsh(big.NewInt(1), 8*wideBytes))
		return v.FillBytes(make([]byte, wideBytes))
	}
	return bytePair(complement(lo), complement(hi))
}

// parseDecimal returns the unscaled value of plain digits, or nil if it is not exact at that scale.
func parseDecimal(text []byte, scale int) *big.Int {
	whole, fraction, _ := strings.Cut(string(text), ".")
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > scale || whole == "" || len(whole) > maxScale {
		return nil
	}
	v, ok := new(big.Int).SetString(whole+fraction+strings.Repeat("0", scale-len(fraction)), 10)
	if !ok || v.BitLen() >= 8*wideBytes {
		return nil
	}
	return v
}

// timeBounds with no margin gives only bounds that rounding cannot have moved.
func (f *file) timeBounds(data []byte, margin int64) *table.Column {
	lo, hi, ok := intBounds(data, 3)
	if !ok || margin == 0 && lo < 0 || f.hybrid && lo/1000-margin <= table.FirstGregorianDay*secondsPerDay {
		return nil
	}
	if margin > 0 {
		return &table.Column{Ints: []int64{lo/1000 - margin, hi/1000 + margin}, Nanos: []int32{0, 0}}
	}
	// The digits after the milliseconds are stored plus one, unless they are the widest possible.
	nanos := []int32{0, 999_999}
	for i, millis := range []int64{lo, hi} {
		if m, _ := lookup(data, 5+fieldNumber(i), 0); m.value >= 1 && m.value <= 1e6 {
			nanos[i] = int32(m.value - 1)
		}
		nanos[i] += int32(millis%1000) * 1e6
	}
	return &table.Column{Ints: []int64{lo / 1000, hi / 1000}, Nanos: nanos}
}
