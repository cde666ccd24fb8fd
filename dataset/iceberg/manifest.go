package iceberg

import (
	"context"
	"slices"
	"strconv"

	"hcfs/cache"
	"hcfs/dataset"
	"hcfs/dataset/lake"
	"hcfs/table"
	"hcfs/table/project"
)

// What a file holds. A manifest says only whether its files are data.
const (
	dataContent = iota
	positionDeletes
	equalityDeletes
)

const deletedStatus = 2

type manifest struct {
	path     string
	spec     *spec
	sequence int64 // for the entries that have none
	files    int64 // that are live, or -1 if the list does not say
	ruledOut bool
}

// An entry is a live file of a manifest.
type entry struct {
	file      lake.DataFile
	content   int64
	sequence  int64
	partition string // with its spec; empty if the spec has no partitions

	// The rest is for delete files.
	target      string // the one data file that it applies to, if there is just one
	isVector    bool
	offset      int64
	size, rows  int64
	equalityIDs []int32
	keyFields   []int
	keyColumns  []project.Column
	owner       cache.Owner
}

func (r *reader) readManifests(ctx context.Context, s *snapshot) ([]*entry, error) {
	manifests, err := r.readList(ctx, s)
	if err != nil {
		return nil, err
	}
	entries := make([][]*entry, len(manifests))
	err = lake.Each(ctx, len(manifests), func(ctx context.Context, i int) (err error) {
		if m := &manifests[i]; !m.ruledOut {
			entries[i], err = r.readManifest(ctx, m)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// An Avro file that is cut between two blocks looks whole, so the counts are compared.
	var missing int64
	for _, total := range []string{"total-data-files", "total-delete-files"} {
		stated, _ := strconv.ParseInt(s.Summary[total], 10, 64)
		missing += stated
	}
	for _, m := range manifests {
		missing -= m.files
	}
	if missing > 0 {
		return nil, lake.Damagef("the manifests of snapshot %d lack %d of its files", s.ID, missing)
	}
	return slices.Concat(entries...), nil
}

func (r *reader) readList(ctx context.Context, s *snapshot) (manifests []manifest, err error) {
	add := func(uri string, specID int64, m manifest) (err error) {
		at := slices.IndexFunc(r.meta.Specs, func(s spec) bool { return s.ID == specID })
		if at < 0 {
			return lake.Damagef("partition spec %d is not in the metadata", specID)
		}
		m.spec = &r.meta.Specs[at]
		m.path, err = r.locate(uri)
		manifests = append(manifests, m)
		return err
	}
	if s.List == "" && s.Manifests != nil {
		if len(r.meta.Specs) > 1 {
			return nil, lake.Unsupportedf("an Iceberg snapshot with no manifest list, in a table with several partition specs")
		}
		for i := 0; i < len(s.Manifests) && err == nil; i++ {
			err = add(s.Manifests[i], r.meta.SpecID, manifest{files: -1})
		}
		return manifests, err
	}
	list, err := r.locate(s.List)
	if err != nil {
		return nil, err
	}
	columns := []string{
		"manifest_path", "partition_spec_id", "content", "sequence_number", "partitions", "key_metadata",
		"added_files_count", "existing_files_count", "added_data_files_count", "existing_data_files_count",
	}
	err = r.Rows(ctx, list, columns, func(row table.Value) error {
		if len(row.Field("key_metadata").Bytes()) > 0 {
			return errEncrypted
		}
		m := manifest{sequence: row.Field("sequence_number").Int(), files: -1}
		for _, name := range []string{"_files_count", "_data_files_count"} { // older writers use the second
			if added, existing := row.Field("added"+name), row.Field("existing"+name); !added.IsNull() && !existing.IsNull() {
				m.files = added.Int() + existing.Int()
			}
		}
		if err := add(row.Field("manifest_path").String(), row.Field("partition_spec_id").Int(), m); err != nil {
			return err
		}
		if last := &manifests[len(manifests)-1]; r.Filters() && m.files >= 0 && row.Field("content").Int() == dataContent {
			last.ruledOut = !dataset.MayMatch(r.Query, r.manifestStats(last.spec, row.Field("partitions")))
		}
		return nil
	})
	return manifests, err
}

// readManifest leaves out the data files that the query rules out.
func (r *reader) readManifest(ctx context.Context, m *manifest) (entries []*entry, err error) {
	var live int64
	err = r.Rows(ctx, m.path, []string{"status", "sequence_number", "data_file"}, func(row table.Value) error {
		if row.Field("status").Int() == deletedStatus {
			return nil
		}
		live++
		e, err := r.entryOf(m, row)
		if e != nil {
			entries = append(entries, e)
		}
		return err
	})
	if err == nil && live < m.files {
		err = lake.Damagef("%s has %d of its %d files", m.path, live, m.files)
	}
	m.files = live
	return entries, err
}

func (r *reader) entryOf(m *manifest, row table.Value) (e *entry, err error) {
	file := row.Field("data_file")
	if len(file.Field("key_metadata").Bytes()) > 0 {
		return nil, errEncrypted
	}
	e = &entry{content: file.Field("content").Int(), sequence: m.sequence}
	if own := row.Field("sequence_number"); !own.IsNull() {
		e.sequence = own.Int()
	}
	values := slices.Collect(file.Field("partition").Items)
	if len(values) != len(m.spec.Fields) {
		return nil, lake.Damagef("a file's partition does not fit spec %d", m.spec.ID)
	}
	switch e.content {
	case dataContent:
		e.file.Partition = r.identityValues(m.spec, values)
		if may, err := r.MayMatch(&r.table, e.file.Partition); !may {
			return nil, err
		}
		if r.Filters() && !dataset.MayMatch(r.Query, r.fileStats(file)) {
			return nil, nil
		}
	case positionDeletes, equalityDeletes:
		if err := r.describeDeletes(e, file); err != nil {
			return nil, err
		}
	default:
		return nil, lake.Unsupportedf("Iceberg files of content type %d", e.content)
	}
	e.partition = partitionKey(m.spec, values)
	e.file.Path, err = r.locate(file.Field("file_path").String())
	return e, err
}

func partitionKey(s *spec, values []table.Value) string {
	if !slices.ContainsFunc(s.Fields, func(f specField) bool { return f.Transform != "void" }) {
		return ""
	}
	key := strconv.AppendInt(nil, s.ID, 10)
	for _, v := range values {
		switch v.Kind() {
		case table.Date, table.Timestamp, table.Instant: // writers differ in the Avro types that they give these
			key = append(strconv.AppendInt(append(key, ' '), v.Int(), 10), ' ')
		case table.Int:
			key = append(v.AppendText(append(key, ' ')), ' ')
		default:
			key = project.AppendKey(key, v)
		}
	}
	return string(key)
}
