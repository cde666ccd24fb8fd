package zstd

import (
	"errors"

	"hcfs/codec/internal/window"
)

var errTooFar = errors.New("a match reaches back past the window")

// A copier is an execution in progress. Its offsets are as for Ring.Index.
type copier struct {
	out      []byte
	literals []byte
	pos      int // in out
	used     int // of the literals
	lowest   int // that a match may start at
	wrap     int
}

// execute writes b's text at the ring's Pos, where there is room for it.
func (b *block) execute(ring *window.Ring) error {
	c := copier{out: ring.Buf, literals: b.literals, pos: ring.Pos, lowest: ring.Pos - ring.Held, wrap: ring.Wrap}
	// Whole vectors can be copied only for sequences that leave some slack after them.
	roomy := len(b.sequences)
	for end := ring.Pos + b.size; roomy > 0 && end+window.Slack > len(ring.Buf); roomy-- {
		end -= int(b.sequences[roomy-1].literals + b.sequences[roomy-1].match)
	}
	for i := 0; i < len(b.sequences); i++ {
		if i < roomy {
			i += copySequences(&c, b.sequences[i:roomy])
		}
		if i == len(b.sequences) {
			break
		}
		s := b.sequences[i]
		c.pos += copy(c.out[c.pos:], c.literals[c.used:][:s.literals])
		c.used += int(s.literals)
		if s.offset == 0 || c.pos-int(s.offset) < c.lowest {
			return errTooFar
		}
		ring.Repeat(c.pos, int(s.offset), int(s.match))
		c.pos += int(s.match)
	}
	copy(c.out[c.pos:], c.literals[c.used:])
	return nil
}

// mark notes what b's matches read from before a seek point.
func (b *block) mark(marks *window.Marks) {
	pos := marks.Ahead
	for _, s := range b.sequences {
		pos += int(s.literals)
		if from := pos - int(s.offset); from < 0 {
			marks.Add(from, int(s.match))
		}
		pos += int(s.match)
	}
}
