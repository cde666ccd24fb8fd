package orc

import (
	"hcfs/format"
	"hcfs/table"
)

const (
	secondsPerDay = 86400
	epoch2015     = 1420070400 // stored seconds count from this wall clock in the writer's zone
	maxSeconds    = 1 << 54    // more than Java's milliseconds can hold
)

// nanoScales undo the removal of trailing zeros that a value's low three bits count.
var nanoScales = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// A clock tells the writer's wall time. It remembers the last offset and how long that holds.
type clock struct {
	zone  *table.Zone
	epoch int64 // the instant that stored seconds count from
	table.Period
}

func (c *column) setClock(s *stripe) error {
	name := s.zone
	if c.Kind == table.Instant {
		name = ""
	}
	z := table.FindZone(name)
	if z == nil {
		return format.Unsupportedf(s.footer.off, "ORC writer time zone %q", name)
	}
	c.clock = clock{zone: z, epoch: z.Instant(epoch2015)}
	return nil
}

func (c *column) readTimestamps(s slots, out *table.Column) error {
	seconds, nanos := resize(&c.ints, s.n), resize(&c.small, s.n)
	coded := resize(&c.cur.scratch, s.dense)
	if err := c.data.read(seconds[:s.dense]); err != nil {
		return err
	} else if err := c.extra.read(coded); err != nil {
		return err
	}
	clock, hybrid, java := &c.clock, c.cur.hybrid, c.cur.writer == writerJava
	for i, code := range coded {
		sec, digits := seconds[i], code>>3
		nano := digits * nanoScales[code&7]
		if !within(digits, 1e9) || !within(nano, 1e9) || !within(sec, maxSeconds) {
			c.extra.fail("an ORC timestamp is out of range")
			return c.extra.err
		}
		sec += clock.epoch
		if nano < 0 { // pyarrow, before 1970
			sec, nano = sec-1, nano+1e9
		} else if sec < 0 && nano >= 1e6 { // the writer divided milliseconds towards zero
			sec--
		}
		if sec < clock.From || sec >= clock.To {
			clock.Period = clock.zone.PeriodAt(sec, java)
		}
		sec += clock.Offset
		if sec < table.FirstGregorianDay*secondsPerDay && hybrid {
			sec = table.RelabelClock(sec)
		}
		seconds[i], nanos[i] = sec, int32(nano)
	}
	out.Ints, out.Nanos = spread(seconds, s), spread(nanos, s)
	return nil
}

func within(v, bound int64) bool { return -bound < v && v < bound }
