package zipfile

import (
	"bytes"
	"errors"
	"io"
	"math"

	"hcfs/format"
	"hcfs/source"
)

// salvage goes from one local header to the next, for the members after the last
// that the directory has given. Those headers have no modes.
func (l *lister) salvage() error {
	listed := l.lastHeader
	in := source.NewWindow(l.ctx, l.file, max(listed, 0))
	defer in.Close()
	l.batch = batch{}
	for {
		h, err := takeLocal(in)
		if err == nil && h.off > listed {
			err = l.add(h.record())
		}
		if format.IsEnd(err) {
			err = l.flush()
			return unlessCorrupt(err)
		}
		if err != nil {
			return unlessCorrupt(err)
		}
	}
}

// unlessCorrupt drops damage after the first, which has been noted.
func unlessCorrupt(err error) error {
	if errors.Is(err, format.ErrCorrupt) {
		return nil
	}
	return err
}

// A local is a local header, with the sizes from wherever its writer put them.
type local struct {
	off          int64
	fixed        []byte
	name, extra  []byte
	crc          uint32
	stored, size uint64
}

// takeLocal moves past one member. It gives io.EOF if none comes next, or if its size cannot be found.
func takeLocal(in *source.Window) (h local, err error) {
	h.off = in.Offset()
	fixed, err := in.Peek(localSize)
	if err != nil {
		return h, err
	}
	if !starts(fixed, localMagic) {
		return h, io.EOF
	}
	nameEnd := localSize + int(le.Uint16(fixed[26:]))
	whole, err := in.Take(nameEnd + int(le.Uint16(fixed[28:])))
	if err != nil {
		return h, err
	}
	whole = bytes.Clone(whole)
	h.fixed, h.name, h.extra = whole[:localSize], whole[localSize:nameEnd], whole[nameEnd:]
	h.crc, h.stored, h.size = le.Uint32(whole[14:]), uint64(le.Uint32(whole[18:])), uint64(le.Uint32(whole[22:]))
	zip64 := extraField(h.extra, extraZip64)
	if len(zip64) >= 16 {
		h.size, h.stored = le.Uint64(zip64), le.Uint64(zip64[8:])
	}
	if le.Uint16(whole[6:])&flagDescriptor != 0 {
		return h, h.takeUpToDescriptor(in, zip64 != nil)
	}
	if h.stored > maxSize {
		return h, io.EOF
	}
	in.Skip(int64(h.stored))
	return h, nil
}

// takeUpToDescriptor looks for a descriptor that states its own distance from the start of the data.
func (h *local) takeUpToDescriptor(in *source.Window, zip64 bool) error {
	for start := in.Offset(); ; {
		distance := uint64(in.Offset() - start)
		wide, size := zip64 || distance >= math.MaxUint32, 16
		if wide {
			size = 24
		}
		data, err := in.Peek(size)
		if err != nil {
			return err
		}
		if starts(data, descriptorMagic) && le.Uint32(data[8:]) == uint32(distance) {
			h.crc, h.stored, h.size = le.Uint32(data[4:]), distance, uint64(le.Uint32(data[12:]))
			if wide {
				h.size = le.Uint64(data[16:])
			}
			in.Skip(int64(size))
			return nil
		}
		next := bytes.Index(data[1:], []byte(descriptorMagic))
		if next < 0 {
			next = len(data) - len(descriptorMagic)
		}
		in.Skip(int64(1 + next))
	}
}

// record returns the record that the directory would have had, with all sizes in a zip64 field.
func (h *local) record() []byte {
	zip64 := le.AppendUint16(le.AppendUint16(nil, extraZip64), 24)
	zip64 = le.AppendUint64(le.AppendUint64(le.AppendUint64(zip64, h.size), h.stored), uint64(h.off))
	extra := h.extra[:min(len(h.extra), math.MaxUint16-len(zip64))]

	r := make([]byte, recordSize)
	copy(r, recordMagic)
	copy(r[6:], h.fixed[4:14]) // version, flags, method, time and date
	le.PutUint32(r[16:], h.crc)
	for _, inZip64 := range []int{20, 24, 42} {
		le.PutUint32(r[inZip64:], math.MaxUint32)
	}
	le.PutUint16(r[28:], uint16(len(h.name)))
	le.PutUint16(r[30:], uint16(len(zip64)+len(extra)))
	return bytes.Join([][]byte{r, h.name, zip64, extra}, nil)
}
