package iceberg

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"hcfs/dataset"
	"hcfs/dataset/lake"
	"hcfs/table"
)

// identityColumn returns the column whose own value a partition field is.
func (r *reader) identityColumn(f specField) (int, bool) {
	at, ok := r.columns[f.Source]
	return at, ok && f.Transform == "identity"
}

func (r *reader) identityValues(s *spec, values []table.Value) (partition []lake.Value) {
	for i, v := range values {
		at, ok := r.identityColumn(s.Fields[i])
		if !ok {
			continue
		}
		text := v.String()
		switch kind := r.table.Columns[at].Type.Kind; {
		case kind == table.Timestamp:
			text = strings.TrimSuffix(text, "Z")
		case kind == table.Float64 && v.Kind() == table.Float32:
			text = strconv.FormatFloat(v.Float(), 'g', -1, 64)
		}
		partition = append(partition, lake.Value{Column: at, Text: text, Null: v.IsNull()})
	}
	return partition
}

// manifestStats reads a manifest's summaries of its partition fields.
func (r *reader) manifestStats(s *spec, summaries table.Value) (all []dataset.ColumnStats) {
	for i, summary := range slices.Collect(summaries.Items) {
		if i >= len(s.Fields) {
			return nil
		}
		if at, ok := r.identityColumn(s.Fields[i]); ok {
			stats := dataset.ColumnStats{Field: r.table.Columns[at].Field}
			stats.Bounds = bounds(stats.Type, summary.Field("lower_bound").Bytes(), summary.Field("upper_bound").Bytes())
			all = append(all, stats)
		}
	}
	return all
}

// fileStats reads a data file's statistics. They also cover partitions by day, hour and the like.
func (r *reader) fileStats(file table.Value) (all []dataset.ColumnStats) {
	lows, highs, nulls := byID(file.Field("lower_bounds")), byID(file.Field("upper_bounds")), byID(file.Field("null_value_counts"))
	for _, c := range r.table.Columns {
		if c.AsStored || len(c.Children) > 0 {
			continue
		}
		stats := dataset.ColumnStats{Field: c.Field}
		stats.Bounds = bounds(c.Type, lows[*c.ID].Bytes(), highs[*c.ID].Bytes())
		if count := nulls[*c.ID]; !count.IsNull() {
			stats.Nulls, stats.AllNull = new(count.Int()), count.Int() == file.Field("record_count").Int()
		}
		all = append(all, stats)
	}
	return all
}

func byID(v table.Value) map[int32]table.Value {
	values := map[int32]table.Value{}
	for id, value := range v.Entries {
		values[int32(id.Int())] = value
	}
	return values
}

// bounds leaves out floats, since a file's bounds ignore its NaNs.
func bounds(t *table.Type, low, high []byte) *table.Column {
	both := new(table.Column)
	for _, bound := range [][]byte{low, high} {
		n, isNumber := littleEndian(bound)
		switch {
		case len(bound) == 0:
			return nil
		case t.Kind == table.String, t.Kind == table.Decimal && len(bound) <= 16:
			both.AppendBytes(bound)
		case isNumber && (t.Kind == table.Int || t.Kind == table.Date):
			both.Ints = append(both.Ints, n)
		case len(bound) == 8 && (t.Kind == table.Timestamp || t.Kind == table.Instant): // four bytes were a date
			at := time.UnixMicro(n)
			if strings.HasSuffix(t.Name, "_ns") {
				at = time.Unix(0, n)
			}
			// Bounds taken from ORC files are cut to milliseconds.
			at = at.Add(time.Duration(2*len(both.Ints)-1) * time.Millisecond)
			both.Ints, both.Nanos = append(both.Ints, at.Unix()), append(both.Nanos, int32(at.Nanosecond()))
		default:
			return nil
		}
	}
	return both
}

func littleEndian(b []byte) (int64, bool) {
	switch len(b) {
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(b))), true
	case 8:
		return int64(binary.LittleEndian.Uint64(b)), true
	}
	return 0, false
}
