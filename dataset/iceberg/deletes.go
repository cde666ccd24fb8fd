package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hcfs/cache"
	"hcfs/dataset"
	"hcfs/dataset/lake"
	"hcfs/table"
	"hcfs/table/project"
)

// deletedPathID is the field id of file_path in a file of position deletes.
const deletedPathID = 2147483546

func (r *reader) describeDeletes(e *entry, file table.Value) (err error) {
	e.owner = cache.NewOwner()
	e.isVector = strings.EqualFold(file.Field("file_format").String(), "puffin")
	e.offset, e.size, e.rows = file.Field("content_offset").Int(), file.Field("content_size_in_bytes").Int(), file.Field("record_count").Int()
	for id := range file.Field("equality_ids").Items {
		e.equalityIDs = append(e.equalityIDs, int32(id.Int()))
	}
	target := file.Field("referenced_data_file").Bytes()
	if low := byID(file.Field("lower_bounds"))[deletedPathID].Bytes(); len(target) == 0 && bytes.Equal(low, byID(file.Field("upper_bounds"))[deletedPathID].Bytes()) {
		target = low
	}
	switch {
	case e.content == equalityDeletes && len(e.equalityIDs) == 0, e.isVector && len(target) == 0:
		return lake.Damagef("a delete file does not say what it applies to")
	case e.content == positionDeletes && len(target) > 0:
		e.target, err = r.locate(string(target))
	}
	return err
}

// A deleteIndex finds the delete files that apply to a data file.
type deleteIndex struct {
	*reader
	byTarget    map[string][]*entry
	byPartition map[string][]*entry
}

func (r *reader) indexDeletes(entries []*entry) (*deleteIndex, error) {
	x := &deleteIndex{r, map[string][]*entry{}, map[string][]*entry{}}
	for _, e := range entries {
		switch {
		case e.content == dataContent:
			continue
		case e.target != "":
			x.byTarget[e.target] = append(x.byTarget[e.target], e)
			continue
		}
		x.byPartition[e.partition] = append(x.byPartition[e.partition], e)
		for i := 0; i < len(e.equalityIDs) && e.content == equalityDeletes; i++ {
			at, column, err := r.keyColumn(e.equalityIDs[i])
			if err != nil {
				return nil, err
			}
			e.keyFields, e.keyColumns = append(e.keyFields, at), append(e.keyColumns, column)
		}
	}
	return x, nil
}

// of returns nil for a data file with no deletes.
func (x *deleteIndex) of(data *entry) *lake.Deletes {
	found := slices.Concat(x.byTarget[data.file.Path], x.byPartition[data.partition])
	if data.partition != "" {
		found = append(found, x.byPartition[""]...) // deletes with no partition apply to all
	}
	// A commit can delete its own rows by position, but not by value.
	found = slices.DeleteFunc(found, func(e *entry) bool {
		return e.sequence < data.sequence || e.sequence == data.sequence && e.content == equalityDeletes
	})
	if slices.ContainsFunc(found, func(e *entry) bool { return e.isVector }) {
		found = slices.DeleteFunc(found, func(e *entry) bool { return e.content == positionDeletes && !e.isVector })
	}
	if len(found) == 0 {
		return nil
	}
	d := &lake.Deletes{Load: func(ctx context.Context, o *dataset.Opener, files []*dataset.File) (*project.Deletes, error) {
		all := &project.Deletes{Positions: roaring64.New()}
		for i, e := range found {
			loaded, err := cache.Share(ctx, o.Cache, cache.Key{Owner: e.owner}, cache.Brief, func() (*deleteFile, error) {
				return x.load(ctx, o, files[i], e)
			})
			if err != nil {
				return nil, err
			}
			if e.content == equalityDeletes {
				all.Keys = append(all.Keys, project.KeySet{Fields: e.keyFields, Keys: loaded.keys})
			} else if positions := loaded.positions[data.file.Path]; positions != nil {
				all.Positions.Or(positions)
			}
		}
		return all, nil
	}}
	var id []byte
	for _, e := range found {
		d.Paths, id = append(d.Paths, e.file.Path), fmt.Append(id, e.content, e.offset, e.equalityIDs)
	}
	d.ID = string(id)
	return d
}

// A deleteFile is the content of one, which many data files may share.
type deleteFile struct {
	positions map[string]*roaring64.Bitmap // by data file
	keys      map[string]bool
}

func (d *deleteFile) Size() (n int) {
	const perEntry = 48
	for at, positions := range d.positions {
		n += perEntry + len(at) + int(positions.GetSizeInBytes())
	}
	for key := range d.keys {
		n += perEntry + len(key)
	}
	return n
}

func (r *reader) load(ctx context.Context, o *dataset.Opener, file *dataset.File, e *entry) (d *deleteFile, err error) {
	d = &deleteFile{positions: map[string]*roaring64.Bitmap{}, keys: map[string]bool{}}
	if e.isVector {
		d.positions[e.target], err = lake.ReadVector(ctx, o, file, e.offset, e.size-lake.VectorFrame, e.rows)
		return d, err
	}
	return d, lake.WithTable(ctx, o, file, func(t table.Table) (err error) {
		add := d.addKey
		if e.content == equalityDeletes {
			t, err = project.Table(t, e.keyColumns)
		} else {
			add = d.positionAdder(r)
		}
		if err != nil {
			return err
		}
		var rows int64
		want := func(f table.Field) bool {
			return e.content == equalityDeletes || f.Name == "file_path" || f.Name == "pos"
		}
		err = table.EachRow(ctx, t, want, func(row table.Value, _ int64) error {
			rows++
			return add(row)
		})
		if err == nil && rows < e.rows {
			err = lake.Damagef("it has %d of its %d deletes", rows, e.rows)
		}
		return err
	})
}

func (d *deleteFile) addKey(row table.Value) error {
	var key []byte
	for v := range row.Items {
		key = project.AppendKey(key, v)
	}
	d.keys[string(key)] = true
	return nil
}

// positionAdder looks a path up once for each run of it, since the rows are sorted by path.
func (d *deleteFile) positionAdder(r *reader) func(row table.Value) error {
	var uri string
	var positions *roaring64.Bitmap
	return func(row table.Value) error {
		if next := row.Field("file_path").Bytes(); positions == nil || string(next) != uri {
			uri = string(next)
			at, err := r.locate(uri)
			if err != nil {
				return err
			}
			if d.positions[at] == nil {
				d.positions[at] = roaring64.New()
			}
			positions = d.positions[at]
		}
		position := row.Field("pos")
		if position.IsNull() || position.Int() < 0 {
			return lake.Damagef("a delete has no position")
		}
		positions.Add(uint64(position.Int()))
		return nil
	}
}
