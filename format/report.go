package format

// A Report is what `hcfs inspect` prints. Whatever is unknown without a full
// decode is left out.
type Report struct {
	Format  string `json:"format"`
	Version string `json:"version,omitempty"`
	Codec   string `json:"codec,omitempty"`
	Writer  string `json:"writer,omitempty"`

	StoredBytes int64  `json:"stored_bytes"`
	PlainBytes  *int64 `json:"plain_bytes,omitempty"`
	Rows        *int64 `json:"rows,omitempty"`
	Blocks      *int64 `json:"blocks,omitempty"`
	Stripes     *int64 `json:"stripes,omitempty"`
	RowGroups   *int64 `json:"row_groups,omitempty"`

	Compression string `json:"compression,omitempty"` // of a SequenceFile: none, record or block
	KeyClass    string `json:"key_class,omitempty"`
	ValueClass  string `json:"value_class,omitempty"`

	Parts         *int64   `json:"parts,omitempty"`
	SmallParts    *int64   `json:"small_parts,omitempty"`
	Partitions    *int64   `json:"partitions,omitempty"`
	PartitionKeys []string `json:"partition_keys,omitempty"`

	PartitionList []PartitionReport `json:"partition_list,omitempty"` // of a table in a metastore

	DeletedRows *int64   `json:"deleted_rows,omitempty"` // that live files still hold
	History     []Commit `json:"history,omitempty"`

	Schema   []ColumnReport    `json:"schema,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	Inner    *Report           `json:"inner,omitempty"` // the source that a stream wraps
}

// A Commit is one version of a table that has a log.
type Commit struct {
	Version   string `json:"version"`
	Time      string `json:"time"`
	Operation string `json:"operation,omitempty"`
}

// A PartitionReport is a partition and the sizes of its files.
type PartitionReport struct {
	Name        string `json:"name"`
	Location    string `json:"location"`
	Parts       int64  `json:"parts"`
	SmallParts  int64  `json:"small_parts"`
	StoredBytes int64  `json:"stored_bytes"`
}

// A ColumnReport is a column and its statistics, with bounds as the CSV view writes them.
type ColumnReport struct {
	Name  string  `json:"name"`
	Type  string  `json:"type"`
	Nulls *int64  `json:"nulls,omitempty"`
	Min   *string `json:"min,omitempty"`
	Max   *string `json:"max,omitempty"`
}
