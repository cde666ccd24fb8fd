package table

import (
	"bytes"
	"encoding/binary"

	"hcfs/format"
)

// A RowCounter finds the end of the first rows of a text that comes piece by
// piece, cut anywhere. Start it with Format and Left; it is done when Left is 0.
type RowCounter struct {
	Format Format
	Left   int64 // rows whose end is still to come
	quoted bool  // inside a CSV field, where a newline ends nothing
}

// Take returns how many of the piece's bytes belong to the rows that were left.
func (c *RowCounter) Take(piece []byte) int {
	for done := 0; done < len(piece); {
		if c.Left <= 0 {
			return done
		}
		run := piece[done:]
		quote := -1
		if c.Format == CSV {
			quote = bytes.IndexByte(run, '"')
			if quote >= 0 {
				run = run[:quote+1]
			}
		}
		if !c.quoted {
			rows := int64(bytes.Count(run, []byte{'\n'}))
			if rows >= c.Left {
				for ; c.Left > 0; c.Left-- {
					done += bytes.IndexByte(piece[done:], '\n') + 1
				}
				return done
			}
			c.Left -= rows
		}
		c.quoted = c.quoted != (quote >= 0)
		done += len(run)
	}
	return len(piece)
}

// AppendState appends what Resume needs to go on from here.
func (c *RowCounter) AppendState(dst []byte) []byte {
	return binary.AppendUvarint(dst, uint64(c.Left)<<1|uint64(count(c.quoted)))
}

// Resume reads what AppendState wrote at the start of state, and returns the rest.
func (c *RowCounter) Resume(state []byte) (rest []byte, err error) {
	v, n := binary.Uvarint(state)
	if n <= 0 {
		return nil, format.Corruptf(format.NoOffset, "a stored point has no count of rows")
	}
	c.Left, c.quoted = int64(v>>1), v&1 != 0
	return state[n:], nil
}
