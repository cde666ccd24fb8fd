package seqfile

import (
	"bytes"
	"encoding/binary"
	"strconv"

	"hcfs/codec"
	"hcfs/format"
	"hcfs/format/container"
	"hcfs/source"
)

const (
	seqMagic = "SEQ"
	rcMagic  = "RCF"

	// The SequenceFile version that brought each part of the header.
	versionBlocks   = 4
	versionCodec    = 5
	versionMetadata = 6

	defaultCodec = "org.apache.hadoop.io.compress.DefaultCodec"
	rcKeyClass   = "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer"
	rcColumnsKey = "hive.io.rcfile.column.number"
)

// A unit is what a file's body is made of.
type unit uint8

const (
	records unit = iota
	blocks
	rowGroups
)

type syncBytes [container.SyncSize]byte

// A layout is all that two files must share to be read as one.
type layout struct {
	unit                 unit
	keyClass, valueClass string
	codecName            string
	columns              int // of an RCFile
}

type header struct {
	layout
	version    int
	decompress codec.Block // nil if nothing is compressed
	metadata   map[string]string
	sync       syncBytes
}

// Match reports whether head starts a SequenceFile or an RCFile, of any version.
func Match(head []byte) bool {
	if len(head) < 4 || !hasMagic(head) {
		return false
	}
	switch version := head[3]; {
	case version >= 1 && version <= 3:
		// Hive's text tables put these bytes between fields. In a header, a flag
		// or the high byte of a short length comes next.
		return len(head) == 4 || head[4] == 0 || head[4] == 1 && head[0] == rcMagic[0]
	default:
		return container.IsBinary(version)
	}
}

func hasMagic(b []byte) bool {
	return bytes.HasPrefix(b, []byte(seqMagic)) || bytes.HasPrefix(b, []byte(rcMagic))
}

func readHeader(w *source.Window) (header, error) {
	p := headerParser{w: w, start: w.Offset()}
	h := header{layout: layout{codecName: "none"}}
	magic := p.fixed(4)
	if p.err != nil {
		return h, p.err
	}
	h.version = int(magic[3])
	var compressed bool
	hasCodec, hasMetadata := true, true
	switch name := string(magic[:3]); {
	case name == rcMagic && h.version == 1:
		h.unit, compressed = rowGroups, p.flag()
	case name == rcMagic:
		return h, format.Unsupportedf(p.start+3, "RCFile version %d", h.version)
	case name != seqMagic:
		return h, format.Corruptf(p.start, "neither a SequenceFile nor an RCFile")
	case h.version < versionBlocks || h.version > versionMetadata:
		return h, format.Unsupportedf(p.start+3, "SequenceFile version %d", h.version)
	default:
		hasCodec, hasMetadata = h.version >= versionCodec, h.version >= versionMetadata
		h.keyClass, h.valueClass, compressed = p.string(), p.string(), p.flag()
		if p.flag() {
			h.unit = blocks
		}
		if h.keyClass == rcKeyClass {
			h.unit, h.keyClass, h.valueClass = rowGroups, "", ""
		}
	}
	codecOff, codecClass := w.Offset(), defaultCodec
	if compressed && hasCodec {
		codecClass = p.string()
	}
	if hasMetadata {
		h.metadata = p.pairs()
	}
	h.sync = syncBytes(p.fixed(container.SyncSize))
	if p.err != nil {
		return h, p.err
	}

	if compressed {
		var known bool
		h.decompress, h.codecName, known = codec.ByClass(codecClass)
		if !known {
			return h, format.Unsupportedf(codecOff, "codec %.200q", codecClass)
		}
	} else if h.unit == blocks {
		return h, format.Corruptf(codecOff, "the header declares blocks but no compression")
	}
	if h.unit != rowGroups {
		return h, nil
	}
	var err error
	if h.columns, err = strconv.Atoi(h.metadata[rcColumnsKey]); err != nil {
		return h, format.Corruptf(p.start, "the RCFile header has no column count")
	}
	return h, format.Columns.Check(p.start, int64(h.columns))
}

// A headerParser gives zero values from its first error on.
type headerParser struct {
	w     *source.Window
	start int64
	err   error
}

func (p *headerParser) take(n int64) (data []byte) {
	if p.err == nil {
		data, p.err = container.TakeHeader(p.w, p.start, n)
	}
	return data
}

func (p *headerParser) fixed(n int64) []byte {
	if data := p.take(n); p.err == nil {
		return data
	}
	return make([]byte, n)
}

func (p *headerParser) flag() bool {
	b := p.fixed(1)[0]
	if b > 1 {
		p.err = format.Corruptf(p.w.Offset()-1, "a flag in the header is %d", b)
	}
	return b == 1
}

func (p *headerParser) string() string {
	var n int64
	if p.err == nil {
		n, p.err = readVint(p.w, "its header")
	}
	return string(p.take(n))
}

func (p *headerParser) pairs() map[string]string {
	n := int64(int32(binary.BigEndian.Uint32(p.fixed(4))))
	if p.err == nil {
		p.err = container.MetadataPairs.Check(p.w.Offset()-4, n)
	}
	pairs := map[string]string{}
	for ; n > 0 && p.err == nil; n-- {
		key := p.string()
		pairs[key] = p.string()
	}
	return pairs
}
