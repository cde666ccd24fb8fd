package parquet

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"

	"hcfs/table"
)

// statistics is the Statistics struct. Absent bounds are nil.
type statistics struct {
	min, max       []byte
	oldMin, oldMax []byte // compared as signed, whatever the type
	nulls          int64  // negative if absent
	truncated      bool
}

func parseStatistics(raw []byte) statistics {
	s, t := statistics{nulls: -1}, newThrift(raw)
	for id := range t.fields {
		switch id {
		case 1:
			s.oldMax = t.bytes()
		case 2:
			s.oldMin = t.bytes()
		case 3:
			s.nulls = t.int()
		case 5:
			s.max = t.bytes()
		case 6:
			s.min = t.bytes()
		case 7, 8:
			s.truncated = !t.bool() || s.truncated
		}
	}
	if t.bad {
		return statistics{nulls: -1}
	}
	return s
}

// chunkStats returns what can be trusted of a flat leaf's statistics.
func (f *file) chunkStats(l *leaf, ch *chunk) (stats table.Stats) {
	s := parseStatistics(ch.stats)
	switch {
	case s.truncated || !f.trustsNaNs(l):
	case s.min != nil && s.max != nil && f.trustsOrder(l):
		stats.Bounds = l.bounds(s.min, s.max)
	case l.signed():
		stats.Bounds = l.bounds(s.oldMin, s.oldMax)
	}
	if s.nulls >= 0 && s.nulls <= ch.slots {
		stats.Nulls, stats.AllNull = new(s.nulls), s.nulls == ch.slots && l.def > 0
	}
	return stats
}

// signed reports whether l's values sort as their physical type does, which every writer gets right.
func (l *leaf) signed() bool {
	return !l.unsorted && l.physical < typeByteArray && l.kind != table.Uint
}

// trustsOrder reports whether the writer compared l's values as their logical type asks.
func (f *file) trustsOrder(l *leaf) bool {
	const typeOrder, totalOrder = 1, 2
	order := 0
	if l.index < len(f.orders) {
		order = int(f.orders[l.index])
	}
	switch {
	case l.unsorted || !f.trustsNaNs(l):
		return false
	case order != typeOrder:
		return l.signed() && (order == 0 || order == totalOrder)
	case l.signed():
		return true
	}
	if version, ok := strings.CutPrefix(f.createdBy, "parquet-cpp version "); ok {
		// It compared all as signed before 1.3, and the bytes of decimals for as long as it had this name.
		return l.kind != table.Decimal && version >= "1.3"
	}
	// Before 1.10 it compared all as signed, and before 1.8 kept bounds in buffers that it reused.
	return !f.isOldJava()
}

// isOldJava reports whether the writer is parquet-mr before 1.10.
func (f *file) isOldJava() bool {
	minor, isOne := strings.CutPrefix(f.createdBy, "parquet-mr version 1.")
	return isOne && strings.IndexByte(minor, '.') <= 1
}

// trustsNaNs reports whether a NaN cannot have spoilt l's bounds unseen. A writer
// that compares with < keeps NaN as both bounds of a page that starts with one.
// It then passes over that page as it joins the chunk's bounds, which look sound
// (PARQUET-1222). Several writers have done so, so only those known not to are trusted.
func (f *file) trustsNaNs(l *leaf) bool {
	if l.kind != table.Float32 && l.kind != table.Float64 {
		return true
	}
	writer, _, hasVersion := strings.Cut(f.createdBy, " version ")
	return writer == "parquet-mr" && hasVersion && !f.isOldJava() || writer == "parquet-cpp-arrow" || writer == "DuckDB"
}

// countsNulls reports whether the writer is known to count every NULL. Several have missed those of
// dictionary columns, as Arrow C++ did (ARROW-12513), whose counts for pages were mended last, in version 12.
func (f *file) countsNulls() bool {
	const mendedArrow = 12
	writer, version, hasVersion := strings.Cut(f.createdBy, " version ")
	major, _, _ := strings.Cut(version, ".")
	n, _ := strconv.Atoi(major)
	return writer == "parquet-mr" && hasVersion && !f.isOldJava() || writer == "parquet-cpp-arrow" && n >= mendedArrow
}

// bounds decodes a least and a greatest value, or returns nil if they are of no use.
func (l *leaf) bounds(lo, hi []byte) *table.Column {
	if lo == nil || hi == nil || l.kind == table.Null {
		return nil
	}
	col := new(table.Column)
	for _, b := range [...][]byte{lo, hi} {
		switch {
		case l.physical == typeByteArray:
			col.Bytes = append(col.Bytes, b...)
			extendOffsets(col, 1)[0] = uint32(len(col.Bytes))
		case l.physical == typeBoolean && len(b) == 1:
			col.Ints = append(col.Ints, int64(b[0]&1))
		case l.physical != typeBoolean && len(b) == l.width:
			l.appendFixed(col, b, 1)
		default:
			return nil
		}
	}
	l.convert(col, 2)
	// Rebasing does not keep the order of old dates and times.
	const day1900 = table.Year1900 / secondsPerDay
	if l.calendar != nil && (col.Ints[0] < table.Year1900+secondsPerDay || l.kind == table.Date && col.Ints[0] < day1900) {
		return nil
	}
	if len(col.Floats) > 0 && (math.IsNaN(col.Floats[0]) || math.IsNaN(col.Floats[1])) || l.compare(col, 0, col, 1) > 0 {
		return nil
	}
	return col
}

// compare orders slots of two columns that bounds returned.
func (l *leaf) compare(a *table.Column, i int, b *table.Column, j int) int {
	switch {
	case len(a.Floats) > 0:
		return cmp.Compare(a.Floats[i], b.Floats[j])
	case len(a.Nanos) > 0:
		return cmp.Or(cmp.Compare(a.Ints[i], b.Ints[j]), cmp.Compare(a.Nanos[i], b.Nanos[j]))
	case l.kind == table.Uint:
		return cmp.Compare(uint64(a.Ints[i]), uint64(b.Ints[j]))
	case len(a.Ints) > 0:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	}
	x, y := a.Bytes[a.Offsets[i]:a.Offsets[i+1]], b.Bytes[b.Offsets[j]:b.Offsets[j+1]]
	if l.kind == table.Decimal {
		return table.TwosComplement(x).Cmp(table.TwosComplement(y))
	}
	return bytes.Compare(x, y)
}
