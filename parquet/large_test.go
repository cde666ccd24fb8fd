package parquet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	encodings "github.com/parquet-go/parquet-go/encoding"

	"hcfs/cache"
	"hcfs/format"
	"hcfs/format/formattest"
	"hcfs/source"
	"hcfs/table"
)

// An event has a column for each way of resuming. encoding/json writes it as the JSONL view does.
type event struct {
	ID     int64    `parquet:"id,delta" json:"id"`
	Random int64    `parquet:"random,plain" json:"random"`
	Split  int32    `parquet:"split,split" json:"split"`
	Maybe  *int32   `parquet:"maybe" json:"maybe"`
	Flag   bool     `parquet:"flag" json:"flag"`
	Plain  string   `parquet:"plain,plain" json:"plain"`
	Length string   `parquet:"length" json:"length"`
	Prefix string   `parquet:"prefix,delta" json:"prefix"`
	Host   *string  `parquet:"host,dict" json:"host"`
	Unique string   `parquet:"unique,dict" json:"unique"`
	Tags   []string `parquet:"tags,list" json:"tags"`
}

func events(n int) []event {
	rng, all := rand.New(rand.NewPCG(1, 2)), make([]event, n)
	word := func() string { return fmt.Sprintf("%x", rng.Uint64()>>rng.IntN(64)) }
	for i := range all {
		all[i] = event{
			ID: int64(i), Random: rng.Int64(), Split: rng.Int32(), Flag: rng.IntN(2) == 0, Plain: word(),
			Length: word(), Prefix: fmt.Sprint("/東京/", i), Unique: word(), Tags: make([]string, rng.IntN(3)),
		}
		if rng.IntN(4) > 0 {
			all[i].Maybe, all[i].Host = new(rng.Int32()), new(fmt.Sprint("host", rng.IntN(300)))
		}
		for j := range all[i].Tags {
			all[i].Tags[j] = word()
		}
	}
	return all
}

func write[T any](t testing.TB, rows []T, options ...pq.WriterOption) source.Bytes {
	t.Helper()
	var b bytes.Buffer
	if err := pq.Write(&b, rows, append(options, pq.Compression(&pq.Snappy))...); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func withoutIndexes(tbl table.Table) table.Table {
	for _, g := range tbl.(*file).groups {
		for i := range g.chunks {
			g.chunks[i].offsetIndex = source.Range{}
		}
	}
	return tbl
}

func splitsAndEnds(t *testing.T, dec format.Decoder[[]byte]) []format.Point {
	return append(slices.AppendSeq([]format.Point{{}}, dec.Splits(t.Context())), format.Point{})
}

// piece decodes from one point to another, which it has to land on, or to the end if that is zero.
func piece(ctx context.Context, dec format.Decoder[[]byte], from, to format.Point) (text []byte, err error) {
	cur, err := dec.Open(ctx, from)
	if err != nil {
		return nil, err
	}
	defer cur.Close()
	for {
		b, err := cur.Next()
		if errors.Is(err, io.EOF) && to.Pos == 0 {
			return text, nil
		} else if err != nil {
			return nil, err
		}
		text = append(text, b...)
		if pos, ok := cur.Pos(); ok && to.Pos > 0 && to.Equal(format.Point{Pos: pos, State: cur.State()}) {
			return text, nil
		}
	}
}

func TestSplitsOfOneGroupInParallel(t *testing.T) {
	rows := events(15_000)
	var want bytes.Buffer
	for _, e := range rows {
		if err := json.NewEncoder(&want).Encode(e); err != nil {
			t.Fatal(err)
		}
	}
	for name, tbl := range map[string]table.Table{
		"one v1 page":     withoutIndexes(open(t, write(t, rows, pq.PageBufferSize(1<<24), pq.DataPageVersion(1)))),
		"v2 pages":        withoutIndexes(open(t, write(t, rows, pq.PageBufferSize(10<<10)))),
		"with page index": open(t, write(t, rows, pq.PageBufferSize(10<<10), pq.DataPageVersion(1))),
	} {
		dec := table.Text(splitEvery{tbl, 100 << 10}, table.JSONL)
		points := splitsAndEnds(t, dec)
		pieces := make([][]byte, len(points)-1)
		var wg sync.WaitGroup
		for i := range pieces {
			wg.Go(func() {
				var err error
				if pieces[i], err = piece(t.Context(), dec, points[i], points[i+1]); err != nil {
					t.Errorf("%s: split %d: %v", name, i, err)
				}
			})
		}
		wg.Wait()
		if len(pieces) < 10 || !bytes.Equal(bytes.Join(pieces, nil), want.Bytes()) {
			t.Errorf("%s: %d pieces do not make up the rows written", name, len(pieces))
		}
	}
}

// drain reads a scan to its end, and counts its rows.
func drain(ctx context.Context, dec format.Decoder[*table.Batch], each func(*table.Batch)) (rows int, err error) {
	cur, err := dec.Open(ctx, format.Point{})
	if err != nil {
		return 0, err
	}
	defer cur.Close()
	for {
		b, err := cur.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		if rows += b.Rows; each != nil {
			each(b)
		}
	}
}

// A remote is a spy that is told what to fetch, and counts the reads that it was not told of.
type remote struct {
	spy
	asked     []bool
	surprises int
}

func (r *remote) Prefetch(_ context.Context, ranges []source.Range) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, want := range ranges {
		fill(r.asked[want.Off:][:want.Len], true)
	}
}

func (r *remote) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	r.mu.Lock()
	r.surprises += bit(slices.Contains(r.asked[off:][:len(p)], false))
	r.mu.Unlock()
	return r.spy.ReadAt(ctx, p, off)
}

func TestBytesRead(t *testing.T) {
	data := write(t, events(30_000), pq.PageBufferSize(16<<10), pq.DataPageVersion(1))
	const random, tags = 1, 10

	t.Run("one column", func(t *testing.T) {
		src := &spy{Bytes: data}
		f := open(t, src).(*file)
		if src.reads != 1 {
			t.Errorf("the footer took %d reads", src.reads)
		}
		src.bytes = 0
		rows, err := drain(t.Context(), f.Scan([]int{random}, nil), nil)
		if ch := f.groups[0].chunks[random]; err != nil || rows != 30_000 || int64(src.bytes) > (ch.end-ch.start)*11/10 {
			t.Errorf("%d rows from %d bytes of %d, error %v", rows, src.bytes, ch.end-ch.start, err)
		}
	})

	t.Run("no column", func(t *testing.T) {
		src := &spy{Bytes: data}
		if rows, err := drain(t.Context(), open(t, src).Scan(nil, nil), nil); err != nil || rows != 30_000 || src.reads != 1 {
			t.Errorf("%d rows from %d reads, error %v", rows, src.reads, err)
		}
	})

	t.Run("random read in a fresh process", func(t *testing.T) {
		fields := []int{random, tags}
		points := slices.Collect(splitEvery{withoutIndexes(open(t, data)), 100 << 10}.Scan(fields, nil).Splits(t.Context()))
		src := &remote{spy: spy{Bytes: data}, asked: make([]bool, len(data))}
		dec := withoutIndexes(open(t, src)).Scan(fields, nil)
		src.reads, src.surprises = 0, 0
		cur, err := dec.Open(t.Context(), points[len(points)/2])
		if err != nil {
			t.Fatal(err)
		}
		defer cur.Close()
		// Each leaf needs a header and a page, or two of each if the point is at a page's end.
		if _, err := cur.Next(); err != nil || src.reads > 5*len(fields) || src.surprises > 0 {
			t.Errorf("%d reads, %d of them not prefetched, error %v", src.reads, src.surprises, err)
		}
	})
}

// Whatever the budget, splits that fall into the same large pages must not each fetch them.
func TestLargePagesAreReadOnce(t *testing.T) {
	data := write(t, events(20_000), pq.PageBufferSize(1<<24))
	for budget, wantSplits := range map[int64]bool{256 << 20: true, 8 << 20: true, 1 << 20: false} {
		src := &spy{Bytes: data}
		tbl, err := Open(t.Context(), src, cache.New(budget))
		if err != nil {
			t.Fatal(err)
		}
		dec := table.Text(splitEvery{tbl, 200 << 10}, table.CSV)
		points := splitsAndEnds(t, dec)
		for i := range points[1:] {
			if _, err := piece(t.Context(), dec, points[i], points[i+1]); err != nil {
				t.Fatal(err)
			}
		}
		if len(points) > 10 != wantSplits || src.bytes > len(data)*5/4 {
			t.Errorf("budget %d: %d points read %d bytes of %d", budget, len(points), src.bytes, len(data))
		}
	}
}

func TestEveryFailedReadSurfaces(t *testing.T) {
	data := write(t, events(2500), pq.PageBufferSize(16<<10))
	for n := 1; ; n++ {
		src := &spy{Bytes: data, failAt: n}
		_, err := readCSV(t.Context(), src)
		if err == nil && src.reads < n && n > 10 {
			return
		} else if !errors.Is(err, errRead) || format.IsDamage(err) {
			t.Fatalf("read %d: %v", n, err)
		}
	}
}

func TestLongRowsShrinkBatches(t *testing.T) {
	type long struct {
		Plain  string  `parquet:"plain,plain"`
		Prefix string  `parquet:"prefix,delta"`
		Dict   string  `parquet:"dict,dict"`
		List   []int64 `parquet:"list,list"`
	}
	text := strings.Repeat("x", 32<<10)
	tbl := open(t, write(t, slices.Repeat([]long{{text, text, text, make([]int64, 500)}}, 100), pq.PageBufferSize(1<<26)))
	for i, field := range tbl.Fields() {
		rows, err := drain(t.Context(), splitEvery{tbl, 1 << 30}.Scan([]int{i}, nil), func(b *table.Batch) {
			if b.Rows > 40 {
				t.Errorf("%s: a batch of %d rows", field.Name, b.Rows)
			}
		})
		if err != nil || rows != 100 {
			t.Errorf("%s: %d rows, error %v", field.Name, rows, err)
		}
	}
}

func allFields(tbl table.Table) []int {
	fields := make([]int, len(tbl.Fields()))
	for i := range fields {
		fields[i] = i
	}
	return fields
}

// BenchmarkDecode opens a file and decodes every column, here and with parquet-go.
func BenchmarkDecode(b *testing.B) {
	for _, rows := range []int{100, 200_000} {
		data := write(b, events(rows), pq.DataPageVersion(1))
		b.Run(fmt.Sprint(rows, " rows/hcfs"), func(b *testing.B) {
			b.SetBytes(data.Size())
			b.ReportAllocs()
			c := cache.New(64 << 20)
			for b.Loop() {
				tbl, err := Open(b.Context(), data, c)
				if err == nil {
					_, err = drain(b.Context(), tbl.Scan(allFields(tbl), nil), nil)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprint(rows, " rows/parquet-go"), func(b *testing.B) {
			b.SetBytes(data.Size())
			b.ReportAllocs()
			for b.Loop() {
				if err := libraryPages(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// libraryPages has parquet-go decode every page.
func libraryPages(data []byte) error {
	f, err := pq.OpenFile(bytes.NewReader(data), int64(len(data)), pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	for _, g := range f.RowGroups() {
		for _, chunk := range g.ColumnChunks() {
			pages := chunk.Pages()
			page, err := pages.ReadPage()
			for ; err == nil; page, err = pages.ReadPage() {
				pq.Release(page)
			}
			if !errors.Is(err, io.EOF) {
				return err
			}
			pages.Close()
		}
	}
	return nil
}

func TestAWideGroupIsReadWholeAndResumes(t *testing.T) {
	const columns, rows = 4 * table.Wide, 1500
	schema, want := pq.Group{}, []byte(nil)
	for i := range columns {
		schema[fmt.Sprintf("c%04d", i)] = pq.Encoded(pq.Leaf(pq.Int64Type), []encodings.Encoding{&pq.Plain, &pq.RLEDictionary}[i%2])
		want = fmt.Appendf(want, "c%04d,", i)
	}
	var file bytes.Buffer
	w := pq.NewWriter(&file, pq.NewSchema("t", schema), pq.PageBufferSize(4<<10))
	for row := range rows {
		want[len(want)-1] = '\n'
		values := make(pq.Row, columns)
		for i := range values {
			values[i] = pq.Int64Value(int64(row*i%1000)).Level(0, 0, i)
			want = append(strconv.AppendInt(want, values[i].Int64(), 10), ',')
		}
		if _, err := w.WriteRows([]pq.Row{values}); err != nil {
			t.Fatal(err)
		}
	}
	want[len(want)-1] = '\n'
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	r := formattest.Check(t, table.Text(open(t, source.Bytes(file.Bytes())), table.CSV))
	if !bytes.Equal(r.Text, want) || r.Splits != 0 || len(r.Marks) < 3 {
		t.Errorf("%d of %d bytes, %d splits and %d points", len(r.Text), len(want), r.Splits, len(r.Marks))
	}
}

func TestSmallPagesAreReadOnce(t *testing.T) {
	data := write(t, events(60_000), pq.PageBufferSize(2<<10))
	src := &spy{Bytes: data}
	dec := table.Text(splitEvery{withoutIndexes(open(t, src)), 200 << 10}, table.CSV)
	points := splitsAndEnds(t, dec)
	for i := range points[1:] {
		if _, err := piece(t.Context(), dec, points[i], points[i+1]); err != nil {
			t.Fatal(err)
		}
	}
	if len(points) < 10 || src.bytes > len(data)*115/100 {
		t.Errorf("%d points read %d bytes of %d", len(points), src.bytes, len(data))
	}
}
