package dataset

import (
	"slices"

	"hcfs/format"
	"hcfs/table"
)

// A Log is what a Snapshot keeps of the log that it was read from.
type Log struct {
	ID      string // differs for any two states of the log
	Format  string
	Version string
	History []format.Commit
}

// MayMatch reports false if these statistics show that q wants none of the rows that they describe.
func MayMatch(q table.Query, stats []ColumnStats) bool {
	return len(stats) == 0 || q.MayHold(nil, func(column string) (*table.Type, table.Stats) {
		if i := slices.IndexFunc(stats, func(s ColumnStats) bool { return s.Name == column }); i >= 0 {
			return stats[i].Type, stats[i].Stats
		}
		return nil, table.Stats{}
	})
}
