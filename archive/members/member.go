// Package members is the list of what an archive holds, in a form that is never loaded whole.
//
// Each directory has a number, and the list is sorted by the number of a member's
// directory and then by its name. So a directory's members lie together, and one
// is found by binary search. The list is cut into blocks, which are stored as the
// states of an index: compressed, sealed, and read one at a time. The last block
// holds the first key of each of the others. docs/index-format.md gives the bytes.
package members

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io/fs"
	"time"

	"hcfs/format"
)

// The limits lie above real use. docs/archives.md lists them.
var (
	Count    = format.Limit{Name: "member count", Max: 10_000_000}
	ListSize = format.Limit{Name: "size of the member list", Max: 1 << 30}
)

// A Dir is the number of a directory. It is higher than that of its parent.
type Dir uint32

// Root is the top of every archive.
const Root Dir = 0

// A Member is a file, directory or link in an archive.
type Member struct {
	Name string // a path for Builder.Add, and its last part in a List
	Mode fs.FileMode
	Size int64
	Dir  Dir // of a directory, its own number

	ModTime   time.Time // zero if the archive has none
	WallClock bool      // ModTime has no zone, and stands as if it were UTC

	Target  string // of a symbolic link, if the list has it
	Refusal string // why its bytes cannot be read, if they cannot

	// Where its bytes are. The format gives both their meaning.
	Offset int64
	Detail []byte
}

// appendTo appends m's record, which starts with its name.
func (m Member) appendTo(dst []byte) []byte {
	wallClock := int64(0)
	if m.WallClock {
		wallClock = 1
	}
	dst = appendBytes(dst, m.Name)
	dst = AppendNumbers(dst, int64(m.Mode), m.Size, int64(m.Dir), m.ModTime.Unix(), int64(m.ModTime.Nanosecond()), wallClock, m.Offset)
	return appendBytes(appendBytes(appendBytes(dst, m.Target), m.Refusal), m.Detail)
}

func appendBytes[T string | []byte](dst []byte, field T) []byte {
	return append(AppendNumbers(dst, int64(len(field))), field...)
}

// AppendNumbers appends what a Decoder reads back.
func AppendNumbers(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

// A Decoder reads a record or its Detail. Past the first field that is malformed, it gives zeros.
type Decoder struct {
	Rest      []byte
	Malformed bool
}

// Number reads one number.
func (d *Decoder) Number() int64 {
	n, width := binary.Varint(d.Rest)
	if width <= 0 {
		d.Rest, d.Malformed = nil, true
		return 0
	}
	d.Rest = d.Rest[width:]
	return n
}

func (d *Decoder) bytes() []byte {
	n := d.Number()
	if n < 0 || n > int64(len(d.Rest)) {
		d.Rest, d.Malformed = nil, true
		return nil
	}
	field := d.Rest[:n:n]
	d.Rest = d.Rest[n:]
	return field
}

func (d *Decoder) member() (m Member) {
	m.Name = string(d.bytes())
	m.Mode, m.Size, m.Dir = fs.FileMode(d.Number()), d.Number(), Dir(d.Number())
	m.ModTime = time.Unix(d.Number(), d.Number())
	m.WallClock, m.Offset = d.Number() != 0, d.Number()
	m.Target, m.Refusal, m.Detail = string(d.bytes()), string(d.bytes()), d.bytes()
	return m
}

// A key is a member's place in the list.
type key struct {
	parent Dir
	name   []byte
}

func (k key) compare(other key) int {
	if k.parent != other.parent {
		return cmp.Compare(k.parent, other.parent)
	}
	return bytes.Compare(k.name, other.name)
}

func (k key) appendTo(dst []byte) []byte {
	return appendBytes(AppendNumbers(dst, int64(k.parent)), k.name)
}

func (d *Decoder) key() key { return key{Dir(d.Number()), d.bytes()} }
