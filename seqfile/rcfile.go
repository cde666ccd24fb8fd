package seqfile

import (
	"math"

	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
)

// A row group's key is a vint count of rows and, for each column, its stored
// size, its plain size and a string of cell lengths. Those are vints too, and
// a negative one, n, repeats the length before it ^n times more.

const groupHead = 12 // the three lengths

// A cellColumn is what is left of one column of a row group.
type cellColumn struct {
	storedSize, plainSize int64
	lengths               []byte
	size, repeats         int64 // the last cell's, and how many more share it
	at                    int64 // in the group's plain bytes
}

// A groupCursor goes through the row groups of an RCFile.
type groupCursor struct {
	input
	wanted []bool // the columns to decompress; nil for all
	left   int64  // rows still to come from the group
}

func (c *groupCursor) Pos() (int64, bool) { return c.w.Offset(), c.left == 0 && c.err == nil }

// nextGroup moves on if the group is used up. There may be no rows where it stops.
func (c *groupCursor) nextGroup() error {
	if c.err == nil && c.left == 0 {
		var found bool
		found, c.err = c.nextUnit()
		if found {
			c.left, c.err = c.readRowGroup(c.wanted)
		}
	}
	return c.err
}

// A rowCursor writes a line for each row of an RCFile.
type rowCursor struct{ groupCursor }

func (c *rowCursor) Next() ([]byte, error) {
	if err := c.nextGroup(); err != nil {
		return nil, err
	}
	// readRowGroup has checked every length.
	out, plain, columns := c.text[:0], c.plain[1], c.cells
	for ; c.left > 0 && len(out) < pieceSize; c.left-- {
		for i := range columns {
			col := &columns[i]
			col.step()
			out = append(appendCell(out, plain[col.at:col.at+col.size]), '\t')
			col.at += col.size
		}
		out = append(out[:len(out)-min(len(columns), 1)], '\n')
	}
	c.text = out
	return out, nil
}

// appendCell copies a short cell in one move of fixed size, where both buffers have the room.
func appendCell(dst, cell []byte) []byte {
	const wide = 16
	if n := len(dst); len(cell) <= wide && cap(cell) >= wide && cap(dst)-n >= wide {
		*(*[wide]byte)(dst[n : n+wide]) = [wide]byte(cell[:wide])
		return dst[:n+len(cell)]
	}
	return append(dst, cell...)
}

// step sets size to that of the next cell.
func (col *cellColumn) step() {
	if col.repeats > 0 {
		col.repeats--
	} else {
		col.advance()
	}
}

func (col *cellColumn) advance() {
	for {
		n, width := length(col.lengths)
		col.lengths = col.lengths[width:]
		if n >= 0 {
			col.size = n
			return
		} else if ^n > 0 {
			col.repeats = ^n - 1
			return
		}
	}
}

// fits reports whether the cell lengths are those of so many rows, and fill the column.
func (col *cellColumn) fits(rows int64) bool {
	left, size := col.plainSize, int64(-1)
	for lengths := col.lengths; len(lengths) > 0; {
		n, width := length(lengths)
		times := ^n
		if n >= 0 {
			size, times = n, 1
		}
		if width == 0 || size < 0 || size > col.plainSize || times > rows || size*times > left {
			return false
		}
		lengths, rows, left = lengths[width:], rows-times, left-size*times
	}
	return rows == 0 && left == 0
}

// readRowGroup decompresses a group's wanted columns, one after another, into plain[1].
func (in *input) readRowGroup(wanted []bool) (rows int64, err error) {
	if rows, _, err = in.readGroupKey(); err != nil {
		return 0, err
	}
	in.plain[1] = in.plain[1][:0]
	for i := range in.cells {
		col, off := &in.cells[i], in.w.Offset()
		// A file of unknown size may be a pipe, which has to be read all the same.
		skip := wanted != nil && !wanted[i]
		if skip && in.file.src.Size() != source.Unknown {
			in.w.Skip(col.storedSize)
			continue
		}
		stored, err := container.Take(in.w, int(col.storedSize), "a row group")
		if err != nil {
			return 0, err
		}
		if skip {
			continue
		}
		col.at = int64(len(in.plain[1]))
		if in.plain[1], err = in.expand(in.plain[1], stored, off, format.BlockSize.Max); err != nil {
			return 0, err
		}
		if int64(len(in.plain[1]))-col.at != col.plainSize || !col.fits(rows) {
			return 0, format.Corruptf(off, "column %d does not fit the lengths of its %d cells", i, rows)
		}
	}
	if in.w.Offset() > in.file.src.Size() {
		return 0, format.Corruptf(in.file.src.Size(), "the file ends inside a row group")
	}
	return rows, nil
}

func (in *input) skipRowGroup() (int64, error) {
	rows, storedSize, err := in.readGroupKey()
	in.w.Skip(storedSize)
	return rows, err
}

// readGroupKey fills cells, and leaves the window at the first column.
func (in *input) readGroupKey() (rows, storedSize int64, err error) {
	off := in.w.Offset()
	head, err := container.Take(in.w, groupHead, "a row group")
	if err != nil {
		return 0, 0, err
	}
	groupSize, keySize, storedKeySize := int32At(head, 0), int32At(head, 4), int32At(head, 8)
	for _, n := range []int64{groupSize, keySize, storedKeySize} {
		if err := format.BlockSize.Check(off, n); err != nil {
			return 0, 0, err
		}
	}
	stored, err := container.Take(in.w, int(storedKeySize), "a row group")
	if err != nil {
		return 0, 0, err
	}
	if in.plain[0], err = in.expand(in.plain[0][:0], stored, off+groupHead, format.BlockSize.Max); err != nil {
		return 0, 0, err
	}

	key, ok := in.plain[0], int64(len(in.plain[0])) == keySize
	number := func() int64 {
		n, width := vint(key)
		key, ok = key[width:], ok && width > 0 && n >= 0 && n <= math.MaxInt32
		return n
	}
	var plainSize int64
	rows, in.cells = number(), in.cells[:0]
	for ok && len(in.cells) < in.file.columns {
		col := cellColumn{storedSize: number(), plainSize: number()}
		if ok {
			col.lengths, key, ok = cutString(key)
		}
		in.cells = append(in.cells, col)
		storedSize, plainSize = storedSize+col.storedSize, plainSize+col.plainSize
	}
	if !ok || len(key) > 0 || keySize+storedSize != groupSize {
		return 0, 0, format.Corruptf(off, "a row group's key does not fit its %d columns", in.file.columns)
	}
	return rows, storedSize, format.BlockSize.Check(off, plainSize)
}
