package catalog_test

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hcfs/format"
	"hcfs/integration/rig"
)

// An avroFile has one deflated block, as Iceberg's small manifests do.
type avroFile struct {
	header, rows, sync []byte
	count              int64
}

func parseAvroFile(t testing.TB, path string) avroFile {
	data, err := os.ReadFile(path)
	rig.Must(t, err)
	sync := data[len(data)-16:]
	header := data[:bytes.Index(data, sync)+len(sync)]
	block := bytes.NewReader(data[len(header):])
	count, _ := binary.ReadVarint(block)
	_, _ = binary.ReadVarint(block) // the stored size
	rows, err := io.ReadAll(flate.NewReader(block))
	rig.Must(t, err)
	return avroFile{header, rows, sync, count}
}

func (f avroFile) with(rows []byte) []byte {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.NoCompression)
	_, _ = w.Write(rows)
	_ = w.Close()
	sizes := binary.AppendVarint(binary.AppendVarint(nil, f.count), int64(packed.Len()))
	return slices.Concat(f.header, sizes, packed.Bytes(), f.sync)
}

// FuzzIcebergManifests changes the rows inside a manifest or a list of them, and reads the table.
func FuzzIcebergManifests(f *testing.F) {
	dir, _ := rig.CopyLoggedTable(f, "iceberg/equality_partitioned")
	paths, err := filepath.Glob(filepath.Join(dir, "metadata/*.avro"))
	rig.Must(f, err)
	var files []avroFile
	for i, path := range paths {
		files = append(files, parseAvroFile(f, path))
		f.Add(uint8(i), files[i].rows)
	}
	f.Fuzz(func(t *testing.T, which uint8, rows []byte) {
		i := int(which) % len(files)
		rig.Must(t, os.WriteFile(paths[i], files[i].with(rows), 0o600))
		defer func() { rig.Must(t, os.WriteFile(paths[i], files[i].with(files[i].rows), 0o600)) }()
		_, err := readPath(t, "", dir+"@where=id>0.csv", streamed)
		if _, isBug := errors.AsType[*format.Bug](err); isBug || err != nil && bytes.Equal(rows, files[i].rows) {
			t.Error(err)
		}
	})
}
