package acid

import (
	"cmp"
	"context"
	"math"
	"strings"

	"hcfs/format"
	"hcfs/table"
)

// A key names a row for life. Every file is sorted by it.
type key struct{ write, bucket, row int64 }

func (a key) compare(b key) int {
	return cmp.Or(cmp.Compare(a.write, b.write), cmp.Compare(a.bucket, b.bucket), cmp.Compare(a.row, b.row))
}

// packBucket gives a bucket in Hive 3's form: version 1, the bucket and the
// statement in one number. Hive 2 stores the bare bucket, and nothing says
// which of the two has numbered the rows of an original file, so all are packed.
func packBucket(bucket, statement int64) int64 {
	if bucket < 0 || bucket >= 1<<12 {
		return bucket
	}
	return 1<<29 | bucket<<16 | max(statement, 0)
}

// A member is a file of an ACID part.
type member struct {
	File
	fields []table.Field // of its rows
	rows   *int64        // nil if a file of events does not say

	// A raw file has rows rather than events: it is older than the table's
	// transactions, or LOAD DATA put it there. Its keys count up from low.
	raw       bool
	low, high key
	mayChange bool // it may hold events other than insertions
}

func isEventSchema(fields []table.Field) bool {
	names := [...]string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"}
	if len(fields) != len(names) || fields[rowField].Type.Kind != table.Struct {
		return false
	}
	for i, f := range fields {
		if !strings.EqualFold(f.Name, names[i]) || i != rowField && f.Type.Kind != table.Int {
			return false
		}
	}
	return true
}

// survey learns the member's fields, and the range of its keys or the number of its rows.
func (m *member) survey(ctx context.Context, t table.Table) error {
	summary, err := t.Summary(ctx)
	if err != nil {
		return err
	}
	m.rows, m.fields = summary.Rows, t.Fields()
	m.raw = !isEventSchema(m.fields)
	switch {
	case !m.raw:
		m.fields = m.fields[rowField].Type.Fields
		m.low, m.high = keyBounds(summary)
		_, lastOperation := intBounds(summary.Field(operationField))
		m.mayChange = m.onlyDeletes() || lastOperation != insertEvent
	case m.onlyDeletes():
		return format.Corruptf(format.NoOffset, "a file in a delete delta holds no ACID events")
	case m.rows == nil:
		m.rows = new(int64)
		*m.rows, err = table.CountRows(ctx, t)
		return err
	}
	return nil
}

func (m *member) onlyDeletes() bool { return m.Write != nil && m.Write.kind == deleteDelta }

// keyBounds goes by a file's statistics, which decide only the order of rows.
func keyBounds(s table.Summary) (low, high key) {
	firstWrite, lastWrite := intBounds(s.Field(originalWriteField))
	firstBucket, lastBucket := intBounds(s.Field(bucketField))
	return key{firstWrite, packBucket(firstBucket, 0), math.MinInt64}, key{lastWrite, packBucket(lastBucket, 0), math.MaxInt64}
}

// intBounds returns the range of an integer field, which is all integers if it is not known.
func intBounds(s table.Stats) (low, high int64) {
	if s.Bounds == nil || s.AllNull {
		return math.MinInt64, math.MaxInt64
	}
	return s.Bounds.Ints[0], s.Bounds.Ints[1]
}
