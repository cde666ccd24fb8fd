package table

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// A literal is a query's constant, in a column's type. Where the type cannot
// hold it, the fields have a neighbour that it can, with no value between them.
type literal struct {
	int     int64
	nanos   int32
	float   float64
	bytes   []byte
	number  number
	numeral bool // for an Untyped column: number and float have the value too
	tie     Op   // how a value equal to the fields compares with the true constant
}

func (l *literal) breakTie(order int) Op {
	if order == 0 {
		return l.tie
	}
	return outcome(order)
}

func parseLiteral(t *Type, text string) (l literal, ok bool) {
	l.tie = Equal
	var err error
	switch t.Kind {
	case Bool:
		var set bool
		set, err = strconv.ParseBool(text)
		if set {
			l.int = 1
		}
	case Int, Uint, Decimal:
		return l, l.setNumber(t, text)
	case Float32, Float64:
		return l, l.setFloat(t.Kind, text)
	case String:
		l.bytes = []byte(text)
	case Binary:
		l.bytes, err = base64.StdEncoding.DecodeString(text)
	case Hex:
		l.bytes, err = hex.DecodeString(text)
	case Months, Duration:
		count, ok := countOfPeriod(t, text)
		return l, ok && l.setNumber(t, count)
	case UUID:
		l.bytes, err = hex.DecodeString(strings.ReplaceAll(text, "-", ""))
		return l, err == nil && len(l.bytes) == 16
	case Time:
		ok = l.setClock(text)
		l.int = l.int*1e9 + int64(l.nanos)
		return l, ok
	case Date, Timestamp, Instant:
		return l, l.setMoment(t.Kind, text)
	}
	return l, err == nil
}

// A number is exact decimal text, without leading or trailing zeros.
type number struct {
	negative        bool
	whole, fraction []byte
}

func splitNumber(text []byte) number {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	return number{negative && len(whole)+len(fraction) > 0, whole, fraction}
}

func (a number) compare(b number) int {
	order := 1
	if a.negative == b.negative {
		order = cmp.Or(cmp.Compare(len(a.whole), len(b.whole)), bytes.Compare(a.whole, b.whole), bytes.Compare(a.fraction, b.fraction))
	}
	if a.negative {
		return -order
	}
	return order
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1], s[1:]
	}
	return "", s
}

func (l *literal) setNumber(t *Type, text string) bool {
	const maxExponentDigits = 4
	mantissa, exponent, scientific := strings.Cut(strings.ToLower(text), "e")
	_, mantissa = cutSign(mantissa)
	_, exponent = cutSign(exponent)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if !isDigits(whole+fraction) || scientific && (!isDigits(exponent) || len(exponent) > maxExponentDigits) {
		return false
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok {
		return false
	}
	if t.Kind == Decimal {
		places, _ := exact.FloatPrec()
		l.number = splitNumber([]byte(exact.FloatString(places)))
		scale := min(int64(max(t.Scale, 0)), DecimalSize.Max) // a larger one is refused when it is shown
		exact.Mul(exact, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(scale), nil)))
	}
	if !exact.IsInt() {
		l.tie = Less
	}
	switch floor := new(big.Int).Div(exact.Num(), exact.Denom()); {
	case t.Kind == Uint && floor.IsUint64():
		l.int = int64(floor.Uint64())
	case t.Kind == Uint && floor.Sign() < 0:
		l.int, l.tie = 0, Greater
	case t.Kind == Uint:
		l.int, l.tie = -1, Less
	case floor.IsInt64():
		l.int = floor.Int64()
	case floor.Sign() < 0:
		l.int, l.tie = math.MinInt64, Greater
	default:
		l.int, l.tie = math.MaxInt64, Less
	}
	return true
}

// isNumeral reports whether text is a decimal number, such as -1.5 or 2e9.
func isNumeral(text []byte) bool {
	skipSign := func() {
		if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
			text = text[1:]
		}
	}
	skipDigits := func() (n int) {
		for n < len(text) && '0' <= text[n] && text[n] <= '9' {
			n++
		}
		text = text[n:]
		return n
	}
	skipSign()
	digits := skipDigits()
	if len(text) > 0 && text[0] == '.' {
		text = text[1:]
		digits += skipDigits()
	}
	if len(text) > 0 && digits > 0 && (text[0] == 'e' || text[0] == 'E') {
		text = text[1:]
		skipSign()
		digits = skipDigits()
	}
	return digits > 0 && len(text) == 0
}

// setNumeral does nothing unless text is a number.
func (l *literal) setNumeral(text string) {
	var exact literal
	if isNumeral([]byte(text)) && exact.setNumber(&Type{Kind: Decimal}, text) {
		l.numeral, l.number = true, exact.number
		l.float, _ = strconv.ParseFloat(text, 64)
	}
}

// compareNumeral is exact, so that long IDs stay apart. Only a text with an exponent is read as a double.
func (l *literal) compareNumeral(text []byte) int {
	if bytes.ContainsAny(text, "eE") {
		v, _ := strconv.ParseFloat(string(text), 64)
		return cmp.Compare(v, l.float)
	}
	return splitNumber(bytes.TrimPrefix(text, []byte("+"))).compare(l.number)
}

func (l *literal) setFloat(kind Kind, text string) bool {
	width := 64
	if kind == Float32 {
		width = 32
	}
	var err error
	l.float, err = strconv.ParseFloat(text, width)
	if errors.Is(err, strconv.ErrRange) {
		l.tie = outcome(cmp.Compare(l.float, 0)) // an infinity lies beyond it
		return true
	}
	return err == nil
}

// setClock reads HH:MM[:SS[.fraction]] into seconds and nanoseconds.
func (l *literal) setClock(text string) bool {
	text, fraction, hasFraction := strings.Cut(text, ".")
	parts := strings.Split(text, ":")
	if len(parts) == 2 && !hasFraction {
		parts = append(parts, "00")
	}
	if len(parts) != 3 || hasFraction && !isDigits(fraction) {
		return false
	}
	for _, part := range parts {
		if len(part) != 2 || !isDigits(part) || part >= "60" {
			return false
		}
		l.int = 60*l.int + int64(part[0]-'0')*10 + int64(part[1]-'0')
	}
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > 9 {
		l.tie = Less
	}
	for _, digit := range (fraction + "000000000")[:9] {
		l.nanos = 10*l.nanos + digit - '0'
	}
	return l.int < secondsPerDay || l.int == secondsPerDay && fraction == ""
}

// setMoment reads a date, then perhaps a time after a space or T, then perhaps
// Z. Only an Instant takes an offset such as +09:00: the others have no zone.
func (l *literal) setMoment(kind Kind, text string) bool {
	date, clock, hasClock := strings.Cut(strings.Replace(strings.TrimSuffix(text, "Z"), "T", " ", 1), " ")
	days, ok := parseDate(date)
	var zone literal
	if i := strings.IndexAny(clock, "+-"); i >= 0 && kind == Instant && !strings.HasSuffix(text, "Z") {
		ok = ok && len(clock[i:]) == len("+09:00") && zone.setClock(clock[i+1:])
		if clock[i] == '-' {
			zone.int = -zone.int
		}
		clock = clock[:i]
	}
	if !ok || hasClock && !l.setClock(clock) {
		return false
	}
	l.int += days*secondsPerDay - zone.int
	if kind == Date {
		var rest int64
		l.int, rest = FloorDiv(l.int, secondsPerDay)
		if rest != 0 || l.nanos != 0 {
			l.tie = Less
		}
	}
	return true
}

func parseDate(text string) (days int64, ok bool) {
	sign, text := cutSign(text)
	parts := strings.Split(text, "-")
	if len(parts) != 3 || len(parts[0]) < 4 || len(parts[0]) > 9 || len(parts[1]) != 2 || len(parts[2]) != 2 ||
		!isDigits(parts[0]+parts[1]+parts[2]) {
		return 0, false
	}
	year, _ := strconv.Atoi(sign + parts[0])
	month, _ := strconv.Atoi(parts[1])
	day, _ := strconv.Atoi(parts[2])
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t.Unix() / secondsPerDay, int(t.Month()) == month && t.Day() == day
}
