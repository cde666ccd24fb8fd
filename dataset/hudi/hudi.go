// Package hudi says which files make an Apache Hudi table.
//
//	t/.hoodie/                         hoodie.properties, and the timeline of instants
//	t/north/ID_TOKEN_INSTANT.parquet   a base file of the file group ID
//	t/north/.ID_INSTANT.log.1_TOKEN    changes to its rows, in a merge-on-read table
//
// A group counts with its newest committed base file and the logs since: its slice.
// The base file and each block of rows in a log is a part, less the rows that lose the merge.
package hudi

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"hcfs/avro"
	"hcfs/dataset"
	"hcfs/dataset/lake"
	"hcfs/table"
	"hcfs/table/project"
)

const logDir = ".hoodie"

// A reader is one reading of a table.
type reader struct {
	*lake.Log
	properties properties
	timeline   *timeline
	table      lake.Table
}

// Read returns the snapshot that l's query asks for. A version is an instant.
func Read(ctx context.Context, l *lake.Log) (*dataset.Snapshot, error) {
	r := &reader{Log: l, table: lake.Table{Format: "Hudi"}}
	err := l.Read(ctx, l.Path(logDir, "hoodie.properties"), func(text []byte) error {
		r.properties = parseProperties(string(text))
		return r.properties.check()
	})
	if err != nil {
		return nil, err
	}
	if r.timeline, err = r.readTimeline(ctx); err != nil {
		return nil, err
	}
	if err := r.setSchema(); err != nil {
		return nil, err
	}
	groups, err := r.findSlices(ctx)
	if err != nil {
		return nil, err
	}
	parts := make([][]lake.DataFile, len(groups))
	err = lake.Each(ctx, len(groups), func(ctx context.Context, i int) (err error) {
		parts[i], err = r.partsOf(ctx, groups[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	r.table.Files = slices.Concat(parts...)
	return l.Snapshot(ctx, &r.table)
}

type properties map[string]string

// parseProperties reads Java's format, as far as Hudi writes it.
func parseProperties(text string) properties {
	p := properties{}
	for line := range strings.Lines(text) {
		key, value, ok := strings.Cut(strings.TrimSpace(line), "=")
		if ok && !strings.HasPrefix(key, "#") {
			p[strings.TrimSpace(key)] = unescapeProperty(strings.TrimSpace(value))
		}
	}
	return p
}

var unescapeProperty = strings.NewReplacer(`\\`, `\`, `\:`, ":", `\=`, "=", `\#`, "#", `\!`, "!", `\n`, "\n").Replace

func (p properties) version() int {
	version, _ := strconv.Atoi(p["hoodie.table.version"])
	return version
}

// hasCompletionTimes reports whether the table has the layout of Hudi 1.
func (p properties) hasCompletionTimes() bool { return p.version() >= 8 }

func (p properties) check() error {
	const oldest, newest = 3, 9
	switch base := cmp.Or(p["hoodie.table.base.file.format"], "PARQUET"); {
	case p["hoodie.table.version"] == "" || p["hoodie.table.type"] == "":
		return lake.Damagef("it states no table version or type")
	case p.version() < oldest || p.version() > newest:
		return lake.Unsupportedf("Hudi table version %q", p["hoodie.table.version"])
	case base != "PARQUET" && base != "ORC":
		return lake.Unsupportedf("Hudi base files in the format %q", base)
	case p["hoodie.bootstrap.base.path"] != "":
		return lake.Unsupportedf("a bootstrapped Hudi table (hoodie.bootstrap.base.path)")
	case p["hoodie.datasource.write.drop.partition.columns"] == "true":
		return lake.Unsupportedf("a Hudi table whose files lack its partition columns (hoodie.datasource.write.drop.partition.columns)")
	}
	return nil
}

const keyColumn = "_hoodie_record_key"

var metaColumns = []string{"_hoodie_commit_time", "_hoodie_commit_seqno", keyColumn, "_hoodie_partition_path", "_hoodie_file_name"}

func (r *reader) setSchema() error {
	r.table.Schema = cmp.Or(r.timeline.schema, r.properties["hoodie.table.create.schema"])
	if r.table.Schema == "" {
		return nil // nothing has been written
	}
	stated, err := avro.ParseSchema(r.table.Schema)
	if err != nil {
		return err
	}
	var fields []table.Field
	if r.properties["hoodie.populate.meta.fields"] != "false" {
		for _, name := range metaColumns {
			fields = append(fields, table.Field{Name: name, Type: &table.Type{Kind: table.String, Name: "string"}})
		}
	}
	for _, f := range stated {
		if !slices.Contains(metaColumns, f.Name) {
			fields = append(fields, f)
		}
	}
	r.table.Columns = project.ByName(fields)
	return nil
}
