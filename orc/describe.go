package orc

import (
	"context"
	"fmt"
	"slices"

	"hcfs/format"
	"hcfs/table"
)

func (f *file) Describe(ctx context.Context) (format.Report, error) {
	report := format.Report{
		Format:      "orc",
		Version:     fmt.Sprintf("%d.%d", f.major, f.minor),
		Codec:       f.codec.name,
		Writer:      f.writerName(),
		StoredBytes: f.src.Size(),
		Rows:        new(f.rows),
		Stripes:     new(int64(len(f.stripes))),
		Metadata:    f.userMetadata(),
	}
	if f.stride > 0 {
		report.RowGroups = new(int64)
		for i := range f.stripes {
			if s := &f.stripes[i]; s.endRow > s.firstRow {
				last, _, _ := f.groupAt(s, s.endRow-1)
				*report.RowGroups += int64(last) + 1
			}
		}
	}
	summary, err := f.Summary(ctx)
	if err != nil {
		return format.Report{}, err
	}
	report.Schema = table.DescribeFields(f.fields, summary)
	return report, nil
}

func (f *file) Summary(ctx context.Context) (table.Summary, error) {
	inUTC, err := f.writtenInUTC(ctx)
	if err != nil {
		return table.Summary{}, err
	}
	summary := table.Summary{Rows: new(f.rows)}
	var all [][]byte
	if f.covers(f.footer, footerStatistics, f.rows) {
		all = repeated(f.footer, footerStatistics)
	}
	for _, column := range f.columns {
		var stats table.Stats
		if column < len(all) {
			stats = f.stats(column, all[column], f.rows, 0)
		}
		if f.nodes[column].kind == typeTimestamp && !inUTC {
			stats.Bounds = nil
		}
		summary.Fields = append(summary.Fields, stats)
	}
	return summary, nil
}

// writtenInUTC reports whether the bounds of local timestamps are their wall
// clocks, going by the first stripe's zone.
func (f *file) writtenInUTC(ctx context.Context) (bool, error) {
	local := slices.IndexFunc(f.columns, func(column int) bool { return f.nodes[column].kind == typeTimestamp })
	if local < 0 || len(f.stripes) == 0 {
		return false, nil
	}
	r := reader{ctx: ctx, file: f}
	defer r.close()
	first, err := r.stripe(&f.stripes[0])
	if format.IsDamage(err) {
		return false, nil // the footer is still worth showing
	}
	return err == nil && f.clockError(f.columns[local], first) == roundingError, err
}

func (f *file) writerName() string {
	names := [...]string{
		writerJava: "ORC Java", writerCPP: "ORC C++", writerPresto: "Presto",
		writerGo: "Scritchley Go", writerTrino: "Trino", writerCUDF: "cuDF",
	}
	name := fmt.Sprintf("writer %d", f.writer)
	if f.writer < uint64(len(names)) {
		name = names[f.writer]
	}
	if software, _ := lookup(f.footer, 12, 0); len(software.bytes) > 0 {
		name += " " + string(software.bytes)
	}
	return name
}

func (f *file) userMetadata() map[string]string {
	items := repeated(f.footer, 5)
	if len(items) == 0 {
		return nil
	}
	metadata := map[string]string{}
	for _, item := range items {
		name, value, _ := pair(item, 1)
		metadata[string(name.bytes)] = table.MetadataText(value.bytes)
	}
	return metadata
}
