package acid

import (
	"context"
	"io"
	"iter"
	"maps"
	"path"
	"slices"
	"sync"

	"hcfs/dataset"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

var intType = &table.Type{Kind: table.Int}

// A warehouse holds fake files, and counts those open.
type warehouse struct {
	files map[string]*fakeFile

	mu             sync.Mutex
	now, peak      int
	opens, failsAt int
}

func newWarehouse() *warehouse { return &warehouse{files: map[string]*fakeFile{}} }

func (w *warehouse) add(name string, f *fakeFile) { w.files[name] = f }

func (w *warehouse) part() (files []File) {
	writes := map[string]*Write{}
	for name := range w.files {
		if parsed, ok := ParseWrite(path.Dir(name)); ok {
			writes[path.Dir(name)] = parsed
		}
	}
	live := liveWrites(slices.Collect(maps.Values(writes)))
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		if in := writes[path.Dir(name)]; in == nil || slices.Contains(live, in) {
			files = append(files, File{&dataset.File{Origin: detect.Origin{Path: name, Info: source.Info{Size: 1 << 20}}}, in})
		}
	}
	return files
}

func (w *warehouse) open(_ context.Context, f File) (table.Table, io.Closer, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.opens++; w.opens == w.failsAt {
		return nil, nil, errInjected
	}
	w.now++
	w.peak = max(w.peak, w.now)
	if file := w.files[f.Path]; file.unnests {
		return unnester{file}, w, nil
	}
	return w.files[f.Path], w, nil
}

func (w *warehouse) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.now--
	return nil
}

// A fakeFile has integer columns. It resumes at every other batch, and prunes
// each such group by its bounds.
type fakeFile struct {
	fields                      []table.Field // of a row
	rows                        [][]int64     // after the fields of an event, unless raw
	raw, flat, unnests, noStats bool
}

const fakeBatch, fakeGroup = 3, 6

type unnester struct{ *fakeFile }

func (u unnester) Unnest(int) table.Table {
	flat := *u.fakeFile
	flat.flat = true
	return &flat
}

func (f *fakeFile) Fields() (fields []table.Field) {
	if f.raw {
		return f.fields
	}
	for _, name := range []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction"} {
		fields = append(fields, table.Field{Name: name, Type: intType})
	}
	if f.flat {
		return append(fields, f.fields...)
	}
	return append(fields, table.Field{Name: "row", Type: &table.Type{Kind: table.Struct, Fields: f.fields}})
}

func bounds(rows [][]int64, field int) []int64 {
	low, high := rows[0][field], rows[0][field]
	for _, row := range rows {
		low, high = min(low, row[field]), max(high, row[field])
	}
	return []int64{low, high}
}

func (f *fakeFile) Describe(context.Context) (format.Report, error) { return format.Report{}, nil }

func (f *fakeFile) Summary(context.Context) (s table.Summary, _ error) {
	if f.noStats || len(f.rows) == 0 {
		return s, nil
	}
	s.Rows = new(int64(len(f.rows)))
	for i := range f.Fields() {
		s.Fields = append(s.Fields, table.Stats{Bounds: &table.Column{Ints: bounds(f.rows, i)}})
	}
	return s, nil
}

func (f *fakeFile) Scan(fields []int, where []table.Predicate) format.Decoder[*table.Batch] {
	return &fakeCursor{file: f, fields: fields, where: where}
}

type fakeCursor struct {
	file   *fakeFile
	fields []int
	where  []table.Predicate
	row    int
	lent   [][]int64
}

func (c *fakeCursor) Splits(context.Context) iter.Seq[format.Point] {
	return func(yield func(format.Point) bool) {
		for row := fakeGroup; row < len(c.file.rows) && yield(format.Point{Pos: int64(row)}); row += fakeGroup {
		}
	}
}

func (c *fakeCursor) Open(_ context.Context, from format.Point) (format.Cursor[*table.Batch], error) {
	return &fakeCursor{file: c.file, fields: c.fields, where: c.where, row: int(from.Pos)}, nil
}

func (c *fakeCursor) Next() (*table.Batch, error) {
	c.Close()
	rest := c.file.rows[c.row:]
	if len(rest) == 0 {
		return nil, io.EOF
	}
	group := rest[:min(fakeGroup, len(rest))]
	statsOf := func(field int) table.Stats { return table.Stats{Bounds: &table.Column{Ints: bounds(group, field)}} }
	if c.row%fakeGroup == 0 && !table.MayMatch(c.where, statsOf) {
		c.row += len(group)
		return &table.Batch{Position: table.Position{Row: int64(c.row), Known: true}}, nil
	}
	b := &table.Batch{Rows: min(fakeBatch, len(rest)), Position: table.Position{Row: int64(c.row), Known: true}}
	column := func(field int) (values table.Column) {
		for _, row := range rest[:b.Rows] {
			values.Ints = append(values.Ints, row[field])
		}
		c.lent = append(c.lent, values.Ints)
		return values
	}
	for _, field := range c.fields {
		values := column(field)
		for i := range c.file.Fields()[field].Type.Fields {
			values.Children = append(values.Children, column(field+i))
		}
		b.Columns = append(b.Columns, values)
	}
	c.row += b.Rows
	return b, nil
}

func (c *fakeCursor) Pos() (int64, bool) { return int64(c.row), c.row%fakeGroup == 0 }
func (c *fakeCursor) State() []byte      { return nil }

// Close spoils the last batch, as reusing its buffers would.
func (c *fakeCursor) Close() {
	for _, values := range c.lent {
		clear(values)
	}
	c.lent = nil
}
