package table

// Selects reports whether q wants only some of a table's columns or rows.
func (q Query) Selects() bool { return q.Columns != nil || q.Where != nil || q.Limit != nil }

// IsZero reports whether q changes nothing.
func (q Query) IsZero() bool { return !q.Selects() && !q.Excel && !q.NoHeader }

// And returns q with the options of another, which win where both have one.
func (q Query) And(other Query) Query {
	q.Where = append(q.Where[:len(q.Where):len(q.Where)], other.Where...)
	q.Excel = q.Excel || other.Excel
	q.NoHeader = q.NoHeader || other.NoHeader
	if other.Columns != nil {
		q.Columns = other.Columns
	}
	if other.Limit != nil {
		q.Limit = other.Limit
	}
	return q
}
