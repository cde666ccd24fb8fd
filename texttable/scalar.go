package texttable

import (
	"bytes"
	"encoding/base64"
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"hcfs/table"
)

const secondsPerDay = 24 * 60 * 60

// appendScalar appends a value that has no parts, and reports whether it fits its type.
func (b *builder) appendScalar(t *valueType, c *table.Column, text []byte) bool {
	switch t.Kind {
	case table.String:
		b.appendString(t, c, text)
		return true
	case table.Binary:
		// Hive writes base64, and takes anything else as it is.
		if decoded, err := base64.StdEncoding.AppendDecode(c.Bytes, text); err == nil {
			c.Bytes, text = decoded, nil
		}
		appendBytes(c, text)
		return true
	}
	if t.Kind != table.Int || !b.layout.AsHive {
		text = bytes.TrimSpace(text)
	}
	if len(text) == 0 || t.Kind == table.Null {
		t.appendNull(c)
		return true
	}
	return b.parseScalar(t, c, text) || b.forgive(t, c)
}

// appendString cuts and pads a char or varchar, if Hive would.
func (b *builder) appendString(t *valueType, c *table.Column, text []byte) {
	if t.length == 0 || !b.layout.AsHive {
		appendBytes(c, text)
		return
	}
	end, count := 0, 0
	for ; end < len(text) && count < t.length; count++ {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	c.Bytes = append(c.Bytes, text[:end]...)
	for ; t.padded && count < t.length; count++ {
		c.Bytes = append(c.Bytes, ' ')
	}
	endBytes(c)
}

// parseScalar appends nothing if it fails.
func (b *builder) parseScalar(t *valueType, c *table.Column, text []byte) bool {
	switch t.Kind {
	case table.Bool:
		switch {
		case bytes.EqualFold(text, []byte("true")):
			appendInt(c, 1)
		case bytes.EqualFold(text, []byte("false")):
			appendInt(c, 0)
		default:
			return false
		}
		return true
	case table.Int:
		v, ok := parseInt(text, b.layout.AsHive)
		return ok && t.appendInt(c, v)
	case table.Float32, table.Float64:
		bits := 64
		if t.Kind == table.Float32 {
			bits = 32
		}
		v, err := strconv.ParseFloat(string(text), bits)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return false
		}
		appendFloat(c, v)
		return true
	case table.Decimal:
		return t.parseDecimal(c, text)
	}
	moment, ok := parseTime(string(text), t.Kind == table.Instant)
	switch {
	case !ok:
		return false
	case t.Kind != table.Date:
		appendTime(c, moment.Unix(), moment.Nanosecond())
		return true
	}
	days, seconds := table.FloorDiv(moment.Unix(), secondsPerDay)
	if seconds != 0 && !b.layout.AsHive {
		return false
	}
	appendInt(c, days)
	return true
}

func (t *valueType) appendInt(c *table.Column, v int64) bool {
	fits := -t.most-1 <= v && v <= t.most
	if fits {
		appendInt(c, v)
	}
	return fits
}

// appendShortInt is the quick way for most integers. It appends nothing if it fails.
func (t *valueType) appendShortInt(c *table.Column, text []byte) bool {
	v, places, ok := parseShort(text)
	return ok && places == 0 && t.appendInt(c, v)
}

// parseInt accepts a fraction of zeros, which pandas gives to integers beside a NULL. Hive drops any fraction.
func parseInt(text []byte, anyFraction bool) (v int64, ok bool) {
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	allowed := "0"
	if anyFraction {
		allowed = "0123456789"
	}
	v, err := strconv.ParseInt(string(whole), 10, 64)
	return v, err == nil && len(bytes.Trim(fraction, allowed)) == 0
}

// parseShort reads a plain number of up to 18 digits, without its point. places counts the digits after that.
func parseShort(text []byte) (v int64, places int, ok bool) {
	negative := text[0] == '-'
	if negative {
		text = text[1:]
	}
	point := -1
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			v = 10*v + int64(c-'0')
		case c == '.' && point < 0 && i > 0:
			point, places = i, len(text)-1-i
		default:
			return 0, 0, false
		}
	}
	if negative {
		v = -v
	}
	return v, places, len(text) > 0 && len(text) <= 18
}

var (
	powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}
	anyDecimal  = regexp.MustCompile(`^([-+]?\d{0,200})\.?(\d{0,200})(?:[eE]([-+]?\d{1,3}))?$`)
)

func (t *valueType) parseDecimal(c *table.Column, text []byte) bool {
	if v, places, ok := parseShort(text); ok && places <= t.Scale && !t.isWide() {
		fits := max(v, -v) < powersOfTen[t.Precision-t.Scale+places]
		if fits {
			appendInt(c, v*powersOfTen[t.Scale-places])
		}
		return fits
	}
	parts := anyDecimal.FindStringSubmatch(string(text))
	if parts == nil {
		return false
	}
	digits, ok := new(big.Int).SetString(parts[1]+parts[2], 10)
	exponent, _ := strconv.Atoi(parts[3]) // 0 if there is none
	return ok && t.appendDecimal(c, digits, len(parts[2])-exponent)
}

func tenTo(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// appendDecimal rounds half away from zero to the type's scale, as Hive does. It uses v up.
func (t *valueType) appendDecimal(c *table.Column, v *big.Int, scale int) bool {
	if scale <= t.Scale {
		v.Mul(v, tenTo(t.Scale-scale))
	} else {
		unit := tenTo(scale - t.Scale)
		half := new(big.Int).Rsh(unit, 1)
		v.Add(v, half.Mul(half, big.NewInt(int64(v.Sign()))))
		v.Quo(v, unit)
	}
	switch {
	case v.CmpAbs(tenTo(t.Precision)) >= 0:
		return false
	case !t.isWide():
		appendInt(c, v.Int64())
		return true
	case v.Sign() < 0:
		v.Add(v, new(big.Int).Lsh(big.NewInt(1), 128))
	}
	appendBytes(c, v.FillBytes(make([]byte, 16)))
	return true
}

// parseTime reads a date, and perhaps a time after a space or T. If zoned, Z, an offset or a zone's
// name may follow. Otherwise only Z may, and the result is the wall clock as if in UTC.
func parseTime(text string, zoned bool) (time.Time, bool) {
	const dateSize = len(time.DateOnly)
	if len(text) <= dateSize {
		t, err := time.Parse("2006-1-2", text)
		return t, err == nil
	}
	layout, zone := time.DateTime, time.UTC
	if text[dateSize] == 'T' {
		layout = "2006-01-02T15:04:05"
	}
	text = strings.TrimSuffix(text, "Z")
	if i := strings.IndexAny(text[dateSize+1:], " +-"); i >= 0 && zoned {
		if i += dateSize + 1; text[i] == ' ' {
			text, zone = text[:i], zoneNamed(text[i+1:])
		} else {
			layout += "-07:00"
		}
	}
	if zone == nil {
		return time.Time{}, false
	}
	t, err := time.ParseInLocation(layout, text, zone)
	return t, err == nil
}

var zones sync.Map // from a name to its *time.Location

// zoneNamed returns nil for an unknown name.
func zoneNamed(name string) *time.Location {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil
	}
	zones.Store(name, zone)
	return zone
}
