package acid

import (
	"encoding/binary"
	"slices"

	"hcfs/format"
)

// A State has, for each stream of the group that is not at its end, these
// varints and then the State of the stream's own point:
//
//	index, row, skip, point's Pos, length of point's State
//	head's write, bucket and row (only in a group of several)

func errBadPoint() error {
	return format.Corruptf(format.NoOffset, "a stored point does not fit the ACID directory")
}

func (p *place) numbers(index, stateLen *int64, merging bool) []*int64 {
	all := []*int64{index, &p.row, &p.skip, &p.point.Pos, stateLen}
	if merging {
		all = append(all, &p.head.write, &p.head.bucket, &p.head.row)
	}
	return all
}

func appendPlace(state []byte, s *stream, merging bool) []byte {
	index, stateLen := int64(s.index), int64(len(s.point.State))
	for _, n := range s.numbers(&index, &stateLen, merging) {
		state = binary.AppendVarint(state, *n)
	}
	return append(state, s.point.State...)
}

func (c *mergeCursor) resume(state []byte) error {
	seen := make([]bool, len(c.scan.groups[c.group]))
	for len(state) > 0 {
		var p place
		var index, stateLen int64
		for _, n := range p.numbers(&index, &stateLen, c.merging()) {
			var size int
			if *n, size = binary.Varint(state); size <= 0 {
				return errBadPoint()
			}
			state = state[size:]
		}
		if index < 0 || index >= int64(len(seen)) || seen[index] || min(p.row, p.skip, stateLen) < 0 || stateLen > int64(len(state)) {
			return errBadPoint()
		}
		p.point.State, state = slices.Clone(state[:stateLen]), state[stateLen:]
		s := c.scan.newStream(c.changes, c.group, int(index))
		s.place, seen[index] = p, true
		c.streams = append(c.streams, s)
	}
	c.started = true
	if len(c.streams) == 0 {
		return errBadPoint()
	}
	return nil
}
