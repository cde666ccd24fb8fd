package table

import (
	"encoding/binary"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"hcfs/format"
)

// IntervalSize is the size of an Interval's value.
const IntervalSize = 12

// SparkTypeKey is the attribute in which Spark names a type that ORC or Avro lacks.
const SparkTypeKey = "spark.sql.catalyst.type"

// SparkInterval returns the type that Spark means by a name such as "interval day to
// second", if it is an interval. Whatever its fields, one is stored as months or as microseconds.
func SparkInterval(name string) (Type, bool) {
	fields, ok := strings.CutPrefix(name, "interval ")
	if !ok {
		return Type{}, false
	}
	switch first, _, _ := strings.Cut(fields, " "); first {
	case "year", "month":
		return Type{Kind: Months, Name: name}, true
	case "day", "hour", "minute", "second":
		return Type{Kind: Duration, Scale: 6, Name: name}, true
	}
	return Type{}, false
}

// A period is a length of time in the units that do not convert into each other.
type period struct {
	negative                     bool
	months, days, seconds, nanos uint64
}

// periodOf takes a resolved value of the kind Months, Duration or Interval.
func (w *valueWriter) periodOf(v value) (p period) {
	if v.Kind == Interval {
		b := v.col.bytesAt(v.slot)
		if len(b) != IntervalSize {
			w.fail(format.Corruptf(format.NoOffset, "an interval has %d bytes", len(b)))
			return p
		}
		part := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(b[4*i:])) }
		return period{months: part(0), days: part(1), seconds: part(2) / 1e3, nanos: part(2) % 1e3 * 1e6}
	}
	count := uint64(v.col.Ints[v.slot])
	if v.col.Ints[v.slot] < 0 {
		p.negative, count = true, -count
	}
	if v.Kind == Months {
		p.months = count
		return p
	}
	seconds := count / pow10[v.Scale]
	p.days, p.seconds = seconds/secondsPerDay, seconds%secondsPerDay
	p.nanos = count % pow10[v.Scale] * pow10[9-v.Scale]
	return p
}

// appendTo writes p in ISO 8601, without the units that are zero.
func (p period) appendTo(dst []byte) []byte {
	if p == (period{}) {
		return append(dst, "PT0S"...)
	}
	if p.negative {
		dst = append(dst, '-')
	}
	dst = append(dst, 'P')
	dst = appendUnit(dst, p.months/12, 'Y')
	dst = appendUnit(dst, p.months%12, 'M')
	dst = appendUnit(dst, p.days, 'D')
	if p.seconds == 0 && p.nanos == 0 {
		return dst
	}
	dst = append(dst, 'T')
	dst = appendUnit(dst, p.seconds/3600, 'H')
	dst = appendUnit(dst, p.seconds/60%60, 'M')
	if p.nanos == 0 {
		return appendUnit(dst, p.seconds%60, 'S')
	}
	dst, free := room(dst)
	n := putDecimal(free, int64(p.seconds%60*1e9+p.nanos), 9, 9)
	for free[n-1] == '0' {
		n--
	}
	return append(dst[:len(dst)+n], 'S')
}

func appendUnit(dst []byte, count uint64, letter byte) []byte {
	if count == 0 {
		return dst
	}
	return append(strconv.AppendUint(dst, count, 10), letter)
}

var isoPeriod = regexp.MustCompile(`^([-+]?)P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`)

// countOfPeriod turns ISO 8601 text into a decimal number of t's units, for
// Months or a Duration. A month has no length in seconds, so neither takes the other's units.
func countOfPeriod(t *Type, text string) (count string, ok bool) {
	text = strings.ToUpper(text)
	match := isoPeriod.FindStringSubmatch(text)
	if match == nil || strings.HasSuffix(text, "P") || strings.HasSuffix(text, "T") {
		return "", false
	}
	sum := func(counts []string, sizes ...int64) *big.Rat {
		total := new(big.Rat)
		for i, size := range sizes {
			if n, given := new(big.Rat).SetString(counts[i]); given {
				total.Add(total, n.Mul(n, big.NewRat(size, 1)))
			}
		}
		return total
	}
	months, seconds := sum(match[2:], 12, 1), sum(match[4:], 7*secondsPerDay, secondsPerDay, 3600, 60, 1)
	if t.Kind == Months {
		return match[1] + months.FloatString(0), seconds.Sign() == 0
	}
	ticks := seconds.Mul(seconds, new(big.Rat).SetUint64(pow10[t.Scale]))
	places, _ := ticks.FloatPrec()
	return match[1] + ticks.FloatString(places), months.Sign() == 0
}
