package hive

import (
	"bytes"
	"context"
	"slices"

	"hcfs/source"
)

// dropMapFileIndex leaves only "data" among the files of a Hadoop MapFile. That
// is a directory of two SequenceFiles, data and index, and perhaps a bloom filter.
func (w *walker) dropMapFileIndex(ctx context.Context, d *directory, entries []source.Entry, files []int32) ([]int32, error) {
	if len(files) > 3 {
		return files, nil
	}
	var names []string
	for _, i := range files {
		names = append(names, entries[i].Name)
	}
	if !slices.Equal(names, []string{"data", "index"}) && !slices.Equal(names, []string{"bloom", "data", "index"}) {
		return files, nil
	}
	// Anyone's files could have these names, so the header has to agree.
	isIndex, err := w.isMapFileIndex(ctx, childPath(d.path, "index"))
	if !isIndex {
		return files, err
	}
	return []int32{files[slices.Index(names, "data")]}, nil
}

// isMapFileIndex reports whether a file is a SequenceFile that names the class of an index's offsets.
func (w *walker) isMapFileIndex(ctx context.Context, name string) (bool, error) {
	const classNames = 1024 // bytes of the header that hold them
	head, err := w.readPart(ctx, name, func(size int64) source.Range { return source.Range{Len: min(size, classNames)} })
	return bytes.HasPrefix(head, []byte("SEQ")) && bytes.Contains(head, []byte("org.apache.hadoop.io.LongWritable")), err
}
