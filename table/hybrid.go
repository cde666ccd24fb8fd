package table

import (
	"cmp"
	"strings"
	"sync"
)

const (
	// FirstGregorianDay is 1582-10-15, in days from 1970.
	FirstGregorianDay = -141427

	// Year1900 is the second from which old and new Java agree on every zone.
	Year1900 = -2208988800
)

// SparkVersionKey names Spark's version in a file's metadata, from 2.4 on.
const SparkVersionKey = "org.apache.spark.version"

// A HybridCalendar is old Java's way to count time, as one writer used it: Julian
// before October 1582, and with no local mean time. Columns hold neither, so
// formats convert as they decode. A nil *HybridCalendar stands for a proleptic file.
type HybridCalendar struct{ zone func() *Zone }

// NewHybridCalendar takes the zone in which the writer told one day from the next. An
// unknown one counts as UTC. It is loaded only when an old value is met.
func NewHybridCalendar(zone string) *HybridCalendar {
	return &HybridCalendar{sync.OnceValue(func() *Zone { return cmp.Or(FindZone(zone), UTC) })}
}

// SparkCalendars reads the metadata of a file that Spark wrote. It turned
// proleptic in 3.0, and for Parquet's INT96 in 3.1, unless told to stay as it was.
func SparkCalendars(lookup func(key string) (string, bool)) (dates, int96 *HybridCalendar) {
	version, _ := lookup(SparkVersionKey)
	zone, _ := lookup("org.apache.spark.timeZone")
	calendar := func(since, legacyKey string) *HybridCalendar {
		_, legacy := lookup(legacyKey)
		isOlder := strings.IndexByte(version, '.') <= 1 && version < since
		if legacy || isOlder {
			return NewHybridCalendar(zone)
		}
		return nil
	}
	return calendar("3.0", "org.apache.spark.legacyDateTime"), calendar("3.1", "org.apache.spark.legacyINT96")
}

// Rebase returns the instant with the wall clock that the stored one had for its writer.
func (h *HybridCalendar) Rebase(seconds int64) int64 {
	if seconds >= Year1900 {
		return seconds
	}
	return h.rebaseOld(seconds)
}

func (h *HybridCalendar) rebaseOld(seconds int64) int64 {
	zone := h.zone()
	return zone.Instant(RelabelClock(seconds + zone.standard))
}

// RelabelClock is JulianToProleptic for a wall clock, in seconds.
func RelabelClock(wall int64) int64 {
	days, clock := FloorDiv(wall, secondsPerDay)
	return JulianToProleptic(days)*secondsPerDay + clock
}

// JulianToProleptic takes a day of the hybrid calendar, which is Julian before
// 1582-10-15, and returns the proleptic Gregorian day that has the same label.
// A February 29 that only the Julian calendar has becomes March 1, as in Spark.
func JulianToProleptic(days int64) int64 {
	if days >= FirstGregorianDay {
		return days
	}
	cycle, day := FloorDiv(days-julianMarchOfYear0, 4*365+1)
	year := min(day/365, 3)
	return marchOf(4*cycle+year) + day - 365*year
}
