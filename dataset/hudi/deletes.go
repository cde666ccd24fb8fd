package hudi

import (
	"encoding/binary"
	"math"
	"math/big"

	"hcfs/dataset/lake"
)

// eachDelete reads a delete block: u32 version | u32 size | an Avro array of
// records, each a key, a partition and an ordering value, all of which may be null.
func eachDelete(content []byte, use func(key string, order ordering)) error {
	frame := readerOf(content)
	if version := frame.number(4); frame.err == nil && version != 3 {
		return lake.Unsupportedf("a Hudi delete block of version %d, which only Java's Kryo can read", version)
	}
	r := &avroReader{readerOf(frame.bytes(frame.number(4)))}
	for count := r.long(); count != 0 && r.err == nil; count = r.long() {
		if count < 0 {
			count = -count
			r.long() // their size
		}
		for ; count > 0 && r.err == nil; count-- {
			key, _ := r.optionalText(), r.optionalText()
			use(key, r.ordering())
		}
	}
	return r.err
}

type avroReader struct{ *fieldReader }

func (r *avroReader) long() int64 {
	var encoded []byte
	for last := byte(0x80); last >= 0x80 && r.err == nil; {
		last = byte(r.number(1))
		encoded = append(encoded, last)
	}
	n, _ := binary.Varint(encoded)
	return n
}

func (r *avroReader) optionalText() string {
	if r.long() == 0 {
		return ""
	}
	return string(r.bytes(r.long()))
}

// ordering reads a union of Hudi's wrapper records. An int that is 0 stands for no value.
func (r *avroReader) ordering() ordering {
	const null, integer, long, float, double, text, date, timestamp = 0, 2, 3, 4, 5, 7, 8, 11
	switch branch := r.long(); branch {
	case null:
	case integer, long, date, timestamp:
		if n := r.long(); n != 0 || branch != integer {
			return ordering{number: big.NewRat(n, 1)}
		}
	case float:
		if b := r.bytes(4); b != nil {
			return floatOrdering(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
		}
	case double:
		if b := r.bytes(8); b != nil {
			return floatOrdering(math.Float64frombits(binary.LittleEndian.Uint64(b)))
		}
	case text:
		return ordering{text: new(string(r.bytes(r.long())))}
	default:
		r.err = lake.Unsupportedf("a Hudi delete whose ordering value is of type %d", branch)
	}
	return ordering{}
}
