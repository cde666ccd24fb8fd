package parquet

import (
	"strings"

	"hcfs/table"
)

// A dialect is what a file's writer meant without saying so in the schema.
type dialect struct {
	bareStrings           bool                  // byte arrays with no annotation are text
	dates, instants, ts96 *table.HybridCalendar // nil if proleptic
}

func (f *footer) dialect(rootName string) dialect {
	d := dialect{bareStrings: strings.HasPrefix(f.createdBy, "impala")}
	switch {
	case f.has(table.SparkVersionKey) || f.has(sparkSchemaKey):
		d.dates, d.ts96 = table.SparkCalendars(f.lookup)
		d.instants = d.dates
	case rootName == "hive_schema" && strings.HasPrefix(f.createdBy, "parquet-mr"):
		// Every Hive makes an INT96's day from its UTC date by the hybrid calendar,
		// whatever it declares. Its INT64 timestamps are always proleptic.
		d.ts96 = table.NewHybridCalendar("UTC")
		if f.hiveDatesAreHybrid() {
			d.dates = d.ts96
		}
	}
	return d
}

// hiveDatesAreHybrid tells three ages apart. Hive 4 declares its calendar. Hive
// 3.1 is proleptic, and known from 3.1.2 on by naming its zone. Older ones are hybrid.
func (f *footer) hiveDatesAreHybrid() bool {
	if proleptic, declared := f.lookup("writer.date.proleptic"); declared {
		return !strings.EqualFold(proleptic, "true")
	}
	return !f.has("writer.time.zone")
}

// calendarOf returns nil for local timestamps too: no writer rebases them.
func (d dialect) calendarOf(p physical, kind table.Kind) *table.HybridCalendar {
	switch {
	case kind == table.Date:
		return d.dates
	case kind == table.Instant && p == typeInt96:
		return d.ts96
	case kind == table.Instant:
		return d.instants
	}
	return nil
}
