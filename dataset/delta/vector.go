package delta

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"hcfs/dataset"
	"hcfs/dataset/lake"
	"hcfs/table/project"
)

// A vector says where a file's deletion vector is.
type vector struct {
	Storage string `json:"storageType"` // u: a file named by a UUID; p: a path; i: inline
	Place   string `json:"pathOrInlineDv"`
	Offset  int64  `json:"offset"`
	Size    int64  `json:"sizeInBytes"`
	Rows    int64  `json:"cardinality"`
}

func (v *vector) deletes(l *lake.Log) (*lake.Deletes, error) {
	const encodedUUID = 20
	d := &lake.Deletes{ID: fmt.Sprint(*v), Load: v.load}
	switch v.Storage {
	case "i":
		return d, nil
	case "p":
		at, err := locate(l, l.Root, v.Place)
		d.Paths = []string{at}
		return d, err
	case "u":
		cut := max(len(v.Place)-encodedUUID, 0)
		id, ok := decodeZ85(v.Place[cut:])
		if !ok || len(id) != 16 {
			return nil, lake.Damagef("a deletion vector has the malformed name %q", v.Place)
		}
		name := fmt.Sprintf("deletion_vector_%x-%x-%x-%x-%x.bin", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		d.Paths = []string{l.Path(v.Place[:cut], name)}
		return d, nil
	}
	return nil, lake.Unsupportedf("deletion vectors of the storage type %q", v.Storage)
}

func (v *vector) load(ctx context.Context, o *dataset.Opener, files []*dataset.File) (d *project.Deletes, err error) {
	d = new(project.Deletes)
	if len(files) > 0 {
		d.Positions, err = lake.ReadVector(ctx, o, files[0], v.Offset, v.Size, v.Rows)
		return d, err
	}
	padded, ok := decodeZ85(v.Place)
	if !ok || v.Size < 0 || v.Size > int64(len(padded)) {
		return nil, lake.Damagef("an inline deletion vector is malformed")
	}
	d.Positions, err = lake.ParseVector(padded[:v.Size], v.Rows)
	return d, err
}

// decodeZ85 reads ZeroMQ's base 85, in which five characters stand for four bytes.
func decodeZ85(text string) (data []byte, ok bool) {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	for ; len(text) >= 5; text = text[5:] {
		var n int64
		for i := range 5 {
			digit := strings.IndexByte(digits, text[i])
			n = 85*n + int64(digit)
			if digit < 0 || n > math.MaxUint32 {
				return nil, false
			}
		}
		data = binary.BigEndian.AppendUint32(data, uint32(n))
	}
	return data, text == ""
}
