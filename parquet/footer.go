package parquet

import (
	"math"
	"slices"

	"hcfs/format"
	"hcfs/source"
)

// maxRows keeps sums of row numbers far from overflow.
const maxRows = 1 << 56

// A footer is the FileMetaData struct. Its byte slices point into the raw
// footer. Field numbers here and below are those of parquet.thrift.
type footer struct {
	version   int64
	createdBy string
	metadata  []keyValue
	groups    []rowGroup // those that have rows
	allGroups int64
	rows      int64   // the groups' sum: the stated total can be wrong
	orders    []uint8 // each leaf's field of the ColumnOrder union
}

type keyValue struct{ key, value []byte }

type rowGroup struct {
	first, rows int64
	chunks      []chunk
}

type chunk struct {
	physical    physical
	codec       int64
	slots       int64
	start, end  int64 // every page starts in this range
	dataStart   int64 // past the dictionary, if the footer tells of one
	plainSize   int64
	stringBytes int64  // of the byte arrays once decoded, or 0 if not stated
	stats       []byte // raw

	offsetIndex, columnIndex source.Range
}

// plainOf guesses what some of the chunk's stored bytes decompress to.
func (c *chunk) plainOf(stored int64) float64 {
	return float64(stored) * float64(c.plainSize) / float64(c.end-c.start)
}

// parseFooter reads the footer, which lies at off, and returns the schema's elements.
func (f *footer) parseFooter(raw []byte, off int64) (elements []element, err error) {
	t := newThrift(raw)
	hasGroups := false
	for id := range t.fields {
		switch id {
		case 1:
			f.version = t.int()
		case 2:
			for n := range t.items {
				if err := format.Columns.Check(off, int64(max(n, len(elements))-1)); err != nil {
					return nil, err
				}
				if elements == nil {
					elements = make([]element, 0, n)
				}
				elements = append(elements, parseElement(&t))
			}
		case 4:
			hasGroups = true
			for range t.items {
				if err := f.parseGroup(&t, off, len(elements)); err != nil {
					return nil, err
				}
			}
		case 5:
			for range t.items {
				f.metadata = append(f.metadata, parseKeyValue(&t))
			}
		case 6:
			f.createdBy = string(t.bytes())
		case 7:
			for n := range t.items {
				if f.orders == nil {
					f.orders = make([]uint8, 0, n)
				}
				order := 0
				for order = range t.fields {
				}
				f.orders = append(f.orders, uint8(min(order, math.MaxUint8)))
			}
		case 8:
			return nil, errEncrypted(off)
		}
	}
	if t.bad || len(elements) == 0 || !hasGroups {
		return nil, format.Corruptf(off, "malformed Parquet footer")
	}
	return elements, nil
}

func errEncrypted(off int64) error {
	return format.Unsupportedf(off, "Parquet encryption (encrypted columns)")
}

func parseKeyValue(t *thrift) (kv keyValue) {
	for id := range t.fields {
		switch id {
		case 1:
			kv.key = t.bytes()
		case 2:
			kv.value = t.bytes()
		}
	}
	if kv.key == nil {
		t.fail()
	}
	return kv
}

func (f *footer) parseGroup(t *thrift, dataEnd int64, elements int) error {
	g := rowGroup{first: f.rows, rows: -1}
	for id := range t.fields {
		switch id {
		case 1:
			for n := range t.items {
				if g.chunks == nil {
					g.chunks = make([]chunk, 0, min(n, elements))
				}
				c, err := parseChunk(t, dataEnd)
				if err != nil {
					return err
				}
				g.chunks = append(g.chunks, c)
			}
		case 3:
			g.rows = t.int()
		}
	}
	f.allGroups++
	hasSlots := func(c chunk) bool { return c.slots > 0 }
	if g.rows < 0 || g.rows > maxRows-f.rows || g.rows == 0 && slices.ContainsFunc(g.chunks, hasSlots) {
		t.fail()
	} else if g.rows > 0 {
		f.groups = append(f.groups, g)
		f.rows += g.rows
	}
	return nil
}

func parseChunk(t *thrift, dataEnd int64) (c chunk, err error) {
	c.slots = -1
	for id := range t.fields {
		switch id {
		case 1:
			if path := t.bytes(); len(path) > 0 {
				return c, format.Unsupportedf(dataEnd, "a Parquet summary file: its data is in %q", path)
			}
		case 3:
			c.parseMetadata(t)
		case 4:
			c.offsetIndex.Off = t.int()
		case 5:
			c.offsetIndex.Len = t.int()
		case 6:
			c.columnIndex.Off = t.int()
		case 7:
			c.columnIndex.Len = t.int()
		case 8:
			return c, errEncrypted(dataEnd)
		}
	}
	if c.slots < 0 {
		t.fail()
	} else if !t.bad && c.slots > 0 && (c.start < int64(len(magic)) || c.end <= c.start || c.end > dataEnd) {
		return c, format.Corruptf(dataEnd, "a column chunk from %d to %d lies outside the data", c.start, c.end)
	}
	return c, nil
}

func (c *chunk) parseMetadata(t *thrift) {
	var size, dictionary int64
	for id := range t.fields {
		switch id {
		case 1:
			c.physical = physical(t.int())
		case 4:
			c.codec = t.int()
		case 5:
			c.slots = t.int()
		case 6:
			c.plainSize = t.int()
		case 7:
			size = t.int()
		case 9:
			c.dataStart = t.int()
		case 11:
			dictionary = t.int()
		case 12:
			c.stats = t.raw()
		case 16:
			for id := range t.fields {
				if id == 1 {
					c.stringBytes = t.int()
				}
			}
		}
	}
	// Some writers give 0 for no dictionary, and some leave out the offset of one that is there.
	c.start = c.dataStart
	if dictionary > 0 && dictionary < c.dataStart {
		c.start = dictionary
	}
	c.end = c.start + size
}

// lookup returns the value of a key in the file's metadata.
func (f *footer) lookup(key string) (string, bool) {
	for _, kv := range f.metadata {
		if string(kv.key) == key {
			return string(kv.value), true
		}
	}
	return "", false
}

// has is lookup without the copy, since Spark's schema is a long value.
func (f *footer) has(key string) bool {
	return slices.ContainsFunc(f.metadata, func(kv keyValue) bool { return string(kv.key) == key })
}
